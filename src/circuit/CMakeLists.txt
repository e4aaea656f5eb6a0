target_sources(warmstart_objects PRIVATE
    assignment.c
    builder.c
    circuit.c
    constraints.c
    decomposable.c
    evaluation.c
    finish.c
    free_variables.c
    host.c
    key.c
    lowering/backward.c
    lowering/draft.c
    lowering/forward.c
    lowering/program.c
    lowering/schedule.c
    lowering/stored.c
    plan.c
    precision.c
    tables.c
    upload.c)

add_subdirectory(analysis)
add_subdirectory(cpu)
add_subdirectory(formats)
add_subdirectory(gpu)
