#error the CPU back end does not support cuComplex.h
