include(${PROJECT_SOURCE_DIR}/cmake/Spirv.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/WarmstartEmbed.cmake)

# Every language's kernels, where test_shader_path finds them.
set(folder ${PROJECT_BINARY_DIR}/tests/kernels)
file(MAKE_DIRECTORY ${folder})
file(GLOB texts CONFIGURE_DEPENDS kernels/wgsl/*.wgsl kernels/metal/*.metal)
foreach(text ${texts})
    configure_file(${text} ${folder} COPYONLY)
endforeach()

file(GLOB shaders CONFIGURE_DEPENDS kernels/spirv/*.comp)
set(modules)
if(WARMSTART_GLSLANG)
    foreach(shader ${shaders})
        get_filename_component(entry ${shader} NAME_WE)
        warmstart_compile_glsl(${folder}/${entry}.spv ${shader} ENTRY ${entry})
        list(APPEND modules ${folder}/${entry}.spv)
    endforeach()
endif()
add_custom_target(conformance_kernels DEPENDS ${modules})

# The fixture, which the tests of streams and of the optimiser use too.
add_library(conformance_fixture STATIC kernels.c suite.c)
target_link_libraries(conformance_fixture PUBLIC test_support)
add_dependencies(conformance_fixture conformance_kernels)

# The tests and their main(), for any program that links some build of the library.
add_library(conformance_suite OBJECT main.c
    bindings.c
    buffers.c
    captures.c
    devices.c
    events.c
    executable_cache.c
    functions.c
    gpu.c
    graphs.c
    inspection.c
    launches.c
    lifetimes.c
    loading.c
    mixtures.c
    streams.c
    updates.c)
target_link_libraries(conformance_suite PUBLIC conformance_fixture ${CMAKE_DL_LIBS})

set(embedded ${texts} ${modules})
list(FILTER embedded INCLUDE REGEX "/constant_value[.]")
warmstart_embed_kernels(conformance_suite kernels/cuda/constant_value.cu ${embedded}
    DEFINES VALUE=21)

warmstart_test(conformance LIBRARIES conformance_suite)
warmstart_test(device_faults faults_main.c faults.c LIBRARIES conformance_fixture)
warmstart_test(runtime INTERNAL internals.c LIBRARIES conformance_fixture)

if(WARMSTART_HAVE_CUDA)
    target_sources(conformance_suite PRIVATE driver.c native.c)
    target_sources(test_device_faults PRIVATE cublas.c driver.c driver_errors.c)
    foreach(test conformance_suite test_device_faults test_runtime)
        target_compile_definitions(${test} PRIVATE WS_HAVE_CUDA)
        target_include_directories(${test} SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
        target_link_libraries(${test} PRIVATE ${CMAKE_DL_LIBS})
    endforeach()
endif()
