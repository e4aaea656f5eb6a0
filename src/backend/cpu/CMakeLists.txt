target_sources(warmstart_objects PRIVATE
    backend.c
    event.c
    execute.c
    function.c
    graph.c
    machine.c
    pool.c
    stream.c)

add_subdirectory(cuda_c)
