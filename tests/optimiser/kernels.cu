// Element-wise kernels, which spell their index in several ways, and one that is not.

__device__ int position()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

extern "C" __global__ void scale(float *x, float a, int n)
{
    if (position() < n)
        x[position()] *= a;
}

extern "C" __global__ void shift(float *x, float a, int n)
{
    size_t index = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (index < (size_t)n)
        x[index] += a;
}

extern "C" __global__ void affine(float *x, float a, int n)
{
    unsigned index = threadIdx.x + blockDim.x * blockIdx.x;
    if (index >= (unsigned)n)
        return;
    x[index] = x[index] * a + 0.3f;
}

// Each argument gives another result, in any order.
extern "C" __global__ void blend(unsigned *target, const unsigned *source, unsigned salt, int n)
{
    if (position() < n)
        target[position()] = target[position()] * 31 + source[position()] + salt;
}

extern "C" __global__ void assign(unsigned *target, const unsigned *source, unsigned salt, int n)
{
    if (position() < n)
        target[position()] = source[position()] * 17 + salt;
}

// One thread walks both ranges, so they may overlap in any way.
extern "C" __global__ void smear(unsigned *target, const unsigned *source, unsigned salt, int n)
{
    for (int index = 0; position() == 0 && index < n; index++)
        target[index] = target[index] * 7 + source[n - 1 - index] + salt;
}
