warmstart_test(serial INTERNAL fake.c scheduler.c LIBRARIES test_allocation_faults)
