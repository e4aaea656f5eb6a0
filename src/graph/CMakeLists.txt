target_sources(warmstart_objects PRIVATE
    build.c
    cache.c
    critical_path.c
    dot.c
    executable.c
    graph.c
    inspect.c
    optimise.c
    shape.c
    timing.c
    update.c)

add_subdirectory(passes)
