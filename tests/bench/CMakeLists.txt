# The benchmarks read /proc.
if(APPLE)
    return()
endif()

# The Python files here are run by pytest, with the package's tests.
warmstart_test(bench cells.c LIBRARIES bench_cells)
add_dependencies(test_bench warmstart_bench)
