target_sources(warmstart_objects PRIVATE
    capture.c
    event.c
    prepare.c
    prepare_launch.c
    stream.c)
