find_package(ZLIB REQUIRED)
find_package(LibLZMA REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
target_include_directories(warmstart_objects SYSTEM PRIVATE
    ${ZLIB_INCLUDE_DIRS} ${LIBLZMA_INCLUDE_DIRS} ${ZSTD_INCLUDE_DIR})
target_link_libraries(warmstart_objects PUBLIC
    ${ZLIB_LIBRARIES} ${LIBLZMA_LIBRARIES} ${ZSTD_LIBRARY})

target_sources(warmstart_objects PRIVATE
    c2d.c
    codec.c
    d4.c
    decimal.c
    file_key.c
    ids.c
    input.c
    load.c
    reader.c
    saved.c
    sdd.c
    tokens.c
    vtree.c
    weights.c
    weights_reader.c
    xgcf.c)
