# What the project's programs share: options, JSON, .npy files and messages.
add_library(cli_common STATIC
    common/files.c
    common/json.c
    common/npy.c
    common/options.c
    common/report.c)
target_include_directories(cli_common PUBLIC .)
target_link_libraries(cli_common PUBLIC warmstart m)

add_executable(warmstart_command
    cache.c
    circuit_assign.c
    circuit_check.c
    circuit_count.c
    circuit_eval.c
    circuit_input.c
    circuit_save.c
    circuit_weights.c
    commands.c
    devices.c
    embed_entries.c
    embed_gather.c
    embed_output.c
    kernel_arguments.c
    kernel_build.c
    kernel_embed.c
    kernel_input.c
    kernel_run.c
    main.c
    manual.c)

# `kernel embed` must read literals as the library does, which does not export that.
target_sources(warmstart_command PRIVATE ${PROJECT_SOURCE_DIR}/src/base/literal.c)
target_include_directories(warmstart_command PRIVATE ${PROJECT_SOURCE_DIR}/src)

warmstart_embed_text(warmstart_command cli_manual_frame warmstart.1.in)
target_link_libraries(warmstart_command PRIVATE cli_common)
set_target_properties(warmstart_command PROPERTIES
    OUTPUT_NAME warmstart
    EXPORT_NAME command
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_executable(warmstart::command ALIAS warmstart_command)

if(NOT CMAKE_CROSSCOMPILING)
    add_custom_command(TARGET warmstart_command POST_BUILD
        COMMAND warmstart_command --manual > warmstart.1
        BYPRODUCTS ${PROJECT_BINARY_DIR}/warmstart.1
        WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
