warmstart_test(optimiser INTERNAL main.c fixture.c
    failures.c
    fusion.c
    memory.c
    passes.c
    property.c
    ptx.c
    refit.c
    shaders.c
    sources.c
    LIBRARIES conformance_fixture test_allocation_faults)

if(WARMSTART_HAVE_CUDA)
    target_compile_definitions(test_optimiser PRIVATE WS_HAVE_CUDA)
endif()
