target_sources(warmstart_objects PRIVATE
    cache.c
    kernel.c
    registry.c)
