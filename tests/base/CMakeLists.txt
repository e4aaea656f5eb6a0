warmstart_test(base INTERNAL base.c)
warmstart_test(handles handles.c)
