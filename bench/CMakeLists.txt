add_executable(warmstart_bench
    cell.c
    circuits.c
    main.c
    peers.c
    timing.c)
target_link_libraries(warmstart_bench PRIVATE cli_common)
set_target_properties(warmstart_bench PROPERTIES
    OUTPUT_NAME warmstart-bench
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
