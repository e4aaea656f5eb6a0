#ifndef VALUE
#define VALUE 7
#endif

extern "C" __global__ void constant_value(int *out)
{
    *out = VALUE;
}
