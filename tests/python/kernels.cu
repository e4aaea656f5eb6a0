/* The kernels of the Python tests. Each costs a compile, so the tests share these few. */

__global__ void saxpy(float *y, const float *x, float a, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] = a * x[i] + y[i];
}

struct pair {
    short small;
    double large;
};

/* A module with a variable is never optimised, so only this kernel's has one. */
#ifdef COUNTED
__device__ int launches;

__global__ void values(double *out, char a, unsigned long long b, bool c, pair d, const int *absent)
{
    double all[] = {(double)a, (double)b, (double)c, (double)d.small, d.large, (double)!absent};
    for (int i = 0; i < 6; i++)
        out[i] = all[i];
    launches++;
}
#endif

/* Waits for the host to set the flag, and then adds 1 to the value. */
__global__ void held(volatile int *flag, float *value)
{
    while (!*flag)
        continue;
    *value += 1;
}
