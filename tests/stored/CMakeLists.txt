warmstart_test(stored stored.c)
