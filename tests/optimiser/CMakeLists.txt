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
    ../support/allocations.c
    LIBRARIES conformance_fixture)
foreach(call calloc realloc posix_memalign)
    target_link_options(test_optimiser PRIVATE -Wl,--wrap=${call})
endforeach()

if(WARMSTART_HAVE_CUDA)
    target_compile_definitions(test_optimiser PRIVATE WS_HAVE_CUDA)
endif()
