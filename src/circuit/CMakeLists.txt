target_sources(warmstart_objects PRIVATE
    builder.c
    circuit.c
    decomposable.c
    finish.c
    lowering/backward.c
    lowering/draft.c
    lowering/forward.c
    lowering/program.c
    lowering/schedule.c)

add_subdirectory(formats)
