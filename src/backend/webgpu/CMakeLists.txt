# wgpu-native is loaded at run time, from a folder beside the library that also holds the compiler.
option(WARMSTART_WEBGPU "Build the WebGPU back end if wgpu-native is there" ON)

set(user_cache $ENV{XDG_CACHE_HOME})
if(NOT user_cache)
    set(user_cache $ENV{HOME}/.cache)
endif()
set(WARMSTART_WGPU_DIR ${user_cache}/warmstart-deps/wgpu-native-27.0.4.0 CACHE PATH
    "The prefix of wgpu-native 27.0.4, such as the folder that scripts/fetch-wgpu filled")

set(wgpu_name libwgpu_native${CMAKE_SHARED_LIBRARY_SUFFIX})
set(wgpu_library ${WARMSTART_WGPU_DIR}/lib/${wgpu_name})
if(NOT WARMSTART_WEBGPU OR NOT EXISTS ${wgpu_library}
   OR NOT EXISTS ${WARMSTART_WGPU_DIR}/include/wgpu.h)
    set(WARMSTART_HAVE_WEBGPU OFF CACHE INTERNAL "")
    message(STATUS "No WebGPU back end: it needs WARMSTART_WEBGPU, and scripts/fetch-wgpu run first")
    return()
endif()
set(WARMSTART_HAVE_WEBGPU ON CACHE INTERNAL "")

include(GNUInstallDirs)
set(folder warmstart-webgpu)
set(shared_sources gpu.c library.c pipeline.c)

target_compile_definitions(warmstart_objects PRIVATE WS_HAVE_WEBGPU)
target_include_directories(warmstart_objects SYSTEM PRIVATE ${WARMSTART_WGPU_DIR}/include)
target_sources(warmstart_objects PRIVATE ${shared_sources}
    backend.c
    dispatch.c
    files.c
    function.c
    image.c
    memory.c
    queue.c
    staging.c
    transfer.c)
set_source_files_properties(files.c TARGET_DIRECTORY warmstart_objects PROPERTIES
    COMPILE_DEFINITIONS "WS_WGPU_LIBRARY=\"${wgpu_name}\"")
warmstart_embed_text(warmstart_objects ws_wgpu_transfer_wgsl transfer.wgsl)

set(base_sources array.c file.c hash.c map.c memory.c status.c text.c thread.c)
list(TRANSFORM base_sources PREPEND ${PROJECT_SOURCE_DIR}/src/base/)
add_executable(warmstart-wgsl ${shared_sources} ${base_sources}
    ../constant.c
    ../quiet.c
    wgsl/doubles.c
    wgsl/limits.c
    wgsl/main.c
    wgsl/module.c
    wgsl/naga.c
    wgsl/overrides.c
    wgsl/remainders.c
    wgsl/signature.c
    wgsl/steps.c
    wgsl/tokens.c
    wgsl/types.c
    wgsl/zeroing.c)
target_include_directories(warmstart-wgsl PRIVATE ${PROJECT_SOURCE_DIR}/include
                           ${PROJECT_SOURCE_DIR}/src)
target_include_directories(warmstart-wgsl SYSTEM PRIVATE ${WARMSTART_WGPU_DIR}/include
                           ${XXHASH_INCLUDE_DIR})
target_link_libraries(warmstart-wgsl PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
set_target_properties(warmstart-wgsl PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
configure_file(${wgpu_library} ${PROJECT_BINARY_DIR}/${folder}/${wgpu_name} COPYONLY)

# The two libraries are defined after this folder is read.
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL add_dependencies warmstart warmstart-wgsl)
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR}
               CALL add_dependencies warmstart_static warmstart-wgsl)

install(TARGETS warmstart-wgsl DESTINATION ${CMAKE_INSTALL_LIBDIR}/${folder} COMPONENT webgpu)
install(FILES ${wgpu_library} DESTINATION ${CMAKE_INSTALL_LIBDIR}/${folder} COMPONENT webgpu)
