# The benchmarks read /proc.
if(APPLE)
    return()
endif()

# The tests use this part too.
add_library(bench_cells STATIC cell.c folders.c timing.c workload.c)
target_include_directories(bench_cells PUBLIC .)
target_link_libraries(bench_cells PUBLIC cli_common)

add_executable(warmstart_bench
    answers.c
    circuit_cache.c
    circuits.c
    driver.c
    first_gradient.c
    floor.c
    kernel_cache.c
    launch.c
    main.c
    optimiser.c
    streams.c
    turns.c)
target_link_libraries(warmstart_bench PRIVATE bench_cells ${CMAKE_DL_LIBS})
set_target_properties(warmstart_bench PROPERTIES
    OUTPUT_NAME warmstart-bench
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
warmstart_embed_text(warmstart_bench bench_floor_cu floor.cu)
warmstart_embed_text(warmstart_bench bench_scale_cu scale.cu)
warmstart_embed_text(warmstart_bench bench_cupy_cache_py cupy_cache.py)
warmstart_embed_text(warmstart_bench bench_optimiser_cu optimiser.cu)
