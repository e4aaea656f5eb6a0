add_library(test_kernel_rig OBJECT rig.c)
target_link_libraries(test_kernel_rig PRIVATE test_support)

function(kernel_test name)
    warmstart_test(${name} ${ARGN})
    target_link_libraries(test_${name} PRIVATE test_kernel_rig)
endfunction()

kernel_test(store store.c)
kernel_test(kernel_loader loader.c)
kernel_test(kernel_memory memory.c)
kernel_test(kernel_disk disk.c)
kernel_test(kernel_headers headers.c)
kernel_test(kernel_nvrtc INTERNAL nvrtc.c)
kernel_test(kernel_directives INTERNAL directives.c)

# NVRTC as other versions of it, and other machines, would have it.
get_target_property(library_sources warmstart_objects SOURCES)
if(library_sources MATCHES "nvrtc/locate.c")
    kernel_test(kernel_unlisted INTERNAL unlisted.c)
    kernel_test(kernel_locate INTERNAL locate.c)
    target_link_options(test_kernel_unlisted PRIVATE -Wl,--wrap=ws_nvrtc_load)
    target_link_options(test_kernel_locate PRIVATE -Wl,--wrap=access,--wrap=dlopen,--wrap=dlsym)
    target_include_directories(test_kernel_unlisted SYSTEM PRIVATE ${NVRTC_INCLUDE_DIR})
    target_include_directories(test_kernel_locate SYSTEM PRIVATE ${NVRTC_INCLUDE_DIR})
endif()

kernel_test(kernel_compiles INTERNAL compiles.c scripted.c)
kernel_test(kernel_processes INTERNAL processes.c scripted.c
            LIBRARIES test_allocation_faults test_file_faults)

include(${PROJECT_SOURCE_DIR}/cmake/WarmstartEmbed.cmake)
kernel_test(kernel_embedded embedded.c lux.c)
warmstart_embed_kernels(test_kernel_embedded
    fixtures/numbers.cu fixtures/numbers.cu:sized<double> fixtures/double.wgsl
    DEFINES BASE=100 INCLUDE_DIRS fixtures/include)

kernel_test(kernel_user_text user_text.c)
add_dependencies(test_kernel_user_text warmstart_command)

kernel_test(kernel_commands commands.c)
add_dependencies(test_kernel_commands warmstart_command embedded_kernel)
