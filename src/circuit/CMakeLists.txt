target_sources(warmstart_objects PRIVATE
    builder.c
    circuit.c
    decomposable.c
    finish.c)

add_subdirectory(formats)
