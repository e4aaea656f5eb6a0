warmstart_test(vector vector.c)
