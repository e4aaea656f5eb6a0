# It needs no SDK: Metal and the Objective-C runtime are loaded at run time. Elsewhere, only
# tests/metal compiles these sources.
set(sources
    archive.c
    backend.c
    constants.c
    device.c
    encode.c
    event.c
    layout.c
    library.c
    memory.c
    pipeline.c
    runtime.c
    serve.c
    source.c
    stream.c)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_property(GLOBAL PROPERTY WARMSTART_METAL_SOURCES ${sources})

if(NOT APPLE)
    return()
endif()

set(architectures ${CMAKE_OSX_ARCHITECTURES})
if(NOT architectures)
    set(architectures ${CMAKE_SYSTEM_PROCESSOR})
endif()
if(NOT architectures STREQUAL arm64)
    message(STATUS "No Metal back end: it is for Apple silicon, and this is ${architectures}")
    return()
endif()

target_compile_definitions(warmstart_objects PRIVATE WS_HAVE_METAL)
target_sources(warmstart_objects PRIVATE ${sources})
