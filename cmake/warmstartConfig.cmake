# find_package(warmstart) gives the targets warmstart::warmstart (the shared library),
# warmstart::static and warmstart::command, and the function warmstart_embed_kernels.
if(CMAKE_VERSION VERSION_LESS 3.20)
    set(warmstart_FOUND FALSE)
    set(warmstart_NOT_FOUND_MESSAGE "warmstart needs CMake 3.20 or later")
    return()
endif()

if(NOT TARGET warmstart::static)
    include(${CMAKE_CURRENT_LIST_DIR}/warmstartTargets.cmake)

    # The Vulkan and WebGPU back ends load files from the libraries' folder.
    set_property(TARGET warmstart::static APPEND PROPERTY INTERFACE_LINK_OPTIONS
                 "LINKER:-rpath,$<TARGET_FILE_DIR:warmstart::static>")
endif()
include(${CMAKE_CURRENT_LIST_DIR}/WarmstartEmbed.cmake)
