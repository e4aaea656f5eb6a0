target_sources(warmstart_objects PRIVATE
    build.c
    cache.c
    dependencies.c
    directives.c
    disk.c
    headers.c
    job.c
    kernel.c
    language.c
    load.c
    locks.c
    memory.c
    record.c
    references.c
    registry.c
    request.c
    snapshot.c)
