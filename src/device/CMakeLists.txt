target_sources(warmstart_objects PRIVATE
    batch.c
    buffer.c
    choose.c
    collector.c
    device.c
    open.c
    pace.c
    queue.c)

# Background threads run the library's code until the process ends, so dlclose must not unmap it.
if(NOT APPLE)
    target_link_options(warmstart_objects INTERFACE LINKER:-z,nodelete)
endif()
