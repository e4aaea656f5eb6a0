# The Vulkan loader is opened at run time. SPIRV-Tools and SPIRV-Cross go into a library of their own.
option(WARMSTART_VULKAN "Build the Vulkan back end if its headers and libraries are there" ON)
set(WARMSTART_HAVE_VULKAN OFF CACHE INTERNAL "")

find_path(VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS $ENV{VULKAN_SDK}/include)
find_path(SPIRV_TOOLS_INCLUDE_DIR spirv-tools/libspirv.h HINTS $ENV{VULKAN_SDK}/include)
find_path(SPIRV_CROSS_INCLUDE_DIR spirv_cross/spirv_cross_c.h HINTS $ENV{VULKAN_SDK}/include)

# Static where they can be had, so that an installed copy or a wheel needs neither.
set(spirv_libraries)
foreach(name SPIRV-Tools spirv-cross-c spirv-cross-cpp spirv-cross-hlsl spirv-cross-msl
             spirv-cross-reflect spirv-cross-glsl spirv-cross-core)
    find_library(${name}_LIBRARY NAMES lib${name}.a ${name} HINTS $ENV{VULKAN_SDK}/lib)
    list(APPEND spirv_libraries ${${name}_LIBRARY})
endforeach()

set(is_recent)
if(VULKAN_INCLUDE_DIR)
    file(STRINGS ${VULKAN_INCLUDE_DIR}/vulkan/vulkan_core.h is_recent
         REGEX "^#define VK_EXT_pipeline_robustness ")
endif()

if(NOT WARMSTART_VULKAN OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT is_recent OR
   NOT SPIRV_TOOLS_INCLUDE_DIR OR NOT SPIRV_CROSS_INCLUDE_DIR OR spirv_libraries MATCHES NOTFOUND)
    message(STATUS "No Vulkan back end: it needs WARMSTART_VULKAN, Linux, the headers of Vulkan "
                   "1.3.221 or later, SPIRV-Tools and SPIRV-Cross")
    return()
endif()

set(WARMSTART_HAVE_VULKAN ON CACHE INTERNAL "")
target_compile_definitions(warmstart_objects PRIVATE WS_HAVE_VULKAN)
target_include_directories(warmstart_objects SYSTEM PRIVATE
    ${VULKAN_INCLUDE_DIR} ${SPIRV_TOOLS_INCLUDE_DIR} ${SPIRV_CROSS_INCLUDE_DIR})

target_sources(warmstart_objects PRIVATE
    adapter.c
    api.c
    backend.c
    batch.c
    device.c
    encode.c
    heap.c
    instance.c
    memory.c
    pipeline.c
    recording.c
    wrap.c)

add_subdirectory(spirv)
