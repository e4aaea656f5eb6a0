target_sources(warmstart_objects PRIVATE
    entry.c
    folder.c
    held.c
    lock.c
    store.c
    survey.c
    upkeep.c)
