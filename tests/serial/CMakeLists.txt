warmstart_test(serial INTERNAL fake.c scheduler.c ../support/allocations.c)
foreach(call calloc realloc posix_memalign)
    target_link_options(test_serial PRIVATE -Wl,--wrap=${call})
endforeach()
