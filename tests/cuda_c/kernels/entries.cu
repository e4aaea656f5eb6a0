struct mixed {
    char tag;
    double weight;
    short pair[2];
};

__constant__ int table[3] = {10, 20, 30};
__device__ unsigned long long calls;
__device__ float never_used[5];
__device__ const int limit = 4;

__device__ int twice(int value)
{
    return 2 * value;
}

__device__ void not_a_kernel(int *values)
{
    values[0] = 0;
}

__global__ void look_up(int *values)
{
    values[threadIdx.x] = twice(table[threadIdx.x]) + limit;
    atomicAdd(&calls, 1);
}

namespace outer::inner {

template <class T, int count> __global__ void stage(T *values, mixed extra)
{
    __shared__ T staged[count];
    extern __shared__ float unused[];
    staged[threadIdx.x] = values[threadIdx.x] * extra.weight + extra.pair[1] + extra.tag;
    __syncthreads();
    values[threadIdx.x] = staged[count - 1 - threadIdx.x];
}

} // namespace outer::inner

__global__ void uses_more_shared_memory(int *values)
{
    __shared__ int staged[1000];
    staged[threadIdx.x] = values[0];
    __syncthreads();
    values[1] = staged[values[2]];
}
