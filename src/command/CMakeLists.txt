target_sources(warmstart_objects PRIVATE
    command.c
    dag.c
    flatten.c)
