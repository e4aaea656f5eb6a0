target_sources(warmstart_objects PRIVATE
    backends.c
    bindings.c
    constant.c
    companion.c
    drivers.c
    host.c
    quiet.c
    serial/dispatch.c
    serial/entry.c
    serial/event.c
    serial/graph.c
    serial/serial.c
    serial/stream.c)
set_source_files_properties(companion.c TARGET_DIRECTORY warmstart_objects PROPERTIES
    COMPILE_DEFINITIONS "WS_INSTALL_LIBDIR=\"${CMAKE_INSTALL_FULL_LIBDIR}\"")

foreach(backend cpu cuda vulkan webgpu metal)
    add_subdirectory(${backend})
endforeach()
