# Only headers are needed to build: the driver and NVRTC are loaded at run time.
set(cuda_hints ${CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda /opt/cuda)
find_path(CUDA_INCLUDE_DIR cudaTypedefs.h HINTS ${cuda_hints} PATH_SUFFIXES include)

# NVIDIA's wheels for CUDA 12 keep each component's headers in a folder of its own.
find_path(NVRTC_INCLUDE_DIR nvrtc.h
    HINTS ${CUDA_INCLUDE_DIR} ${CUDA_INCLUDE_DIR}/../../cuda_nvrtc/include)
option(WARMSTART_CUDA "Build the CUDA back end if its headers are there" ON)

set(cuda_version 0)
if(WARMSTART_CUDA AND NOT APPLE AND EXISTS "${CUDA_INCLUDE_DIR}/cuda.h" AND NVRTC_INCLUDE_DIR)
    file(STRINGS ${CUDA_INCLUDE_DIR}/cuda.h version_line REGEX "^#define CUDA_VERSION")
    string(REGEX MATCH "[0-9]+" cuda_version "${version_line}")
endif()

if(cuda_version LESS 12000)
    set(WARMSTART_HAVE_CUDA OFF CACHE INTERNAL "")
    message(STATUS "No CUDA back end: it needs WARMSTART_CUDA and the headers of CUDA 12 or later")
    return()
endif()

set(WARMSTART_HAVE_CUDA ON CACHE INTERNAL "")
target_compile_definitions(warmstart_objects PRIVATE WS_HAVE_CUDA)
target_include_directories(warmstart_objects SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})

target_sources(warmstart_objects PRIVATE
    backend.c
    capture.c
    device.c
    driver.c
    event.c
    executable.c
    image.c
    import.c
    litter.c
    lower.c
    memory.c
    module.c
    plan.c
    ptx.c
    stream.c)
warmstart_embed_text(warmstart_objects ws_cuda_fill_ptx fill.ptx)

add_subdirectory(nvrtc)
