/* The kernel of the cache benchmark. Each value of SHIFT makes another kernel. */
extern "C" __global__ void scale(float *values, float factor, int count)
{
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at < count)
        values[at] = values[at] * factor + SHIFT;
}
