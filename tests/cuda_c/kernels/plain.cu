/* Each thread has its own copy of a parameter, and may change it. */
extern "C" __global__ void add_index(int *__restrict__ values, int count)
{
    int row = (blockIdx.x * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y;
    int index = row * blockDim.x + threadIdx.x;
    values += index;
    if (index < count)
        *values += index + 1;
}
