warmstart_test(cuda_c_behaviour behaviour.c harness.c)
warmstart_test(cuda_c_sources sources.c harness.c)
warmstart_test(cuda_c_refusals refusals.c harness.c)
warmstart_test(cuda_c_modules INTERNAL modules.c)
