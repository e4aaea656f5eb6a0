/* The least that a kernel can do, and the fastest way for one to move memory. */
extern "C" __global__ void nothing()
{
}

extern "C" __global__ void copy(const float4 *source, float4 *target)
{
    size_t at = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    target[at] = source[at];
}
