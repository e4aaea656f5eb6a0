target_sources(warmstart_objects PRIVATE
    build.c
    executable.c
    graph.c)
