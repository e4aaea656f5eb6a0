target_sources(warmstart_objects PRIVATE
    callback.c
    capture.c
    defaults.c
    event.c
    future.c
    group.c
    lease.c
    monitor.c
    pool.c
    prepare.c
    prepare_launch.c
    stats.c
    stream.c
    task_graph.c
    task_plan.c
    task_run.c
    wait.c)
