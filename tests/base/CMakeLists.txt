warmstart_test(base INTERNAL base.c)
