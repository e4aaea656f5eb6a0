warmstart_test(backlog backlog.c LIBRARIES conformance_fixture)
warmstart_test(soak soak.c LIBRARIES conformance_fixture ${CMAKE_DL_LIBS})

warmstart_test(sweeps INTERNAL main.c
    circuit_caches.c
    circuits.c
    damage.c
    graphs.c
    kernels.c
    planted.c
    plans.c
    scenario.c
    store.c
    streams.c
    sweep.c
    LIBRARIES conformance_fixture test_allocation_faults test_backend_faults test_file_faults)
