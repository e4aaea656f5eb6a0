find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(warmstart_objects SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

target_sources(warmstart_objects PRIVATE
    array.c
    build_id.c
    file.c
    hash.c
    literal.c
    log.c
    map.c
    memory.c
    replace.c
    sized.c
    status.c
    text.c
    thread.c
    version.c)
