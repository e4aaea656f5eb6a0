warmstart_test(streams main.c streams.c
    callbacks.c
    creation.c
    pools.c
    stats.c
    task_orders.c
    tasks.c
    waits.c
    LIBRARIES conformance_fixture)
warmstart_test(stream_faults faults.c streams.c LIBRARIES conformance_fixture)

if(WARMSTART_HAVE_CUDA)
    target_sources(test_streams PRIVATE native.c ../conformance/driver.c)
    target_compile_definitions(test_streams PRIVATE WS_HAVE_CUDA)
    target_include_directories(test_streams SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
    target_link_libraries(test_streams PRIVATE ${CMAKE_DL_LIBS})
endif()
