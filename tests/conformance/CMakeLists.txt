warmstart_test(conformance main.c suite.c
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
    streams.c
    updates.c)
warmstart_test(device_faults faults_main.c suite.c faults.c)
warmstart_test(runtime INTERNAL internals.c suite.c)

if(WARMSTART_HAVE_CUDA)
    target_sources(test_conformance PRIVATE driver.c native.c)
    target_sources(test_device_faults PRIVATE cublas.c driver.c driver_errors.c)
    foreach(test test_conformance test_device_faults test_runtime)
        target_compile_definitions(${test} PRIVATE WS_HAVE_CUDA)
        target_include_directories(${test} SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
        target_link_libraries(${test} PRIVATE ${CMAKE_DL_LIBS})
    endforeach()
endif()
