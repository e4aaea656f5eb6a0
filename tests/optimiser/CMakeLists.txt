warmstart_test(optimiser INTERNAL main.c fixture.c
    dead_writes.c
    failures.c
    fusion.c
    memory.c
    merging.c
    ordering.c
    property.c
    ptx.c
    refit.c
    shaders.c
    sources.c
    structure.c
    LIBRARIES conformance_fixture test_allocation_faults)

if(WARMSTART_HAVE_CUDA)
    target_compile_definitions(test_optimiser PRIVATE WS_HAVE_CUDA)
endif()
