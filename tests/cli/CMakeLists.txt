warmstart_test(cli circuit_assign.c circuit_eval.c circuit_queries.c common.c kernel_run.c main.c
               shaders.c usage.c)
target_link_libraries(test_cli PRIVATE cli_common)
add_dependencies(test_cli warmstart_command conformance_kernels)

warmstart_test(examples examples.c)
add_dependencies(test_examples demo make_sudoku)
