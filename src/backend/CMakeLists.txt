target_sources(warmstart_objects PRIVATE
    backends.c)

add_subdirectory(cpu)
add_subdirectory(cuda)
