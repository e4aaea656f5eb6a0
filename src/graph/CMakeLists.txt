target_sources(warmstart_objects PRIVATE
    build.c
    cache.c
    critical_path.c
    dot.c
    executable.c
    graph.c
    inspect.c
    shape.c
    timing.c
    update.c)
