find_path(GMP_INCLUDE_DIR gmp.h REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)
target_include_directories(warmstart_objects SYSTEM PRIVATE ${GMP_INCLUDE_DIR})
target_link_libraries(warmstart_objects PUBLIC ${GMP_LIBRARY})

target_sources(warmstart_objects PRIVATE
    check.c
    count.c
    digits.c
    dyadic.c
    exclusion.c
    witness.c)
