// Kernels that every device runs.

extern "C" __global__ void add(int *values, int amount, int count)
{
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count)
        values[index] += amount;
}

// Appends a decimal digit, so that the result spells the order of the launches.
extern "C" __global__ void append(int *number, int digit)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
    *number = (*number * 10 + digit) % 100000007;
}

struct record {
    char tag;
    double weight;
    int values[5];
};

extern "C" __global__ void echo(double *out, int a, unsigned b, long long c, unsigned long long d,
                                float e, double f, record g, const int *absent)
{
    double seen[] = {(double)a, (double)b,     (double)c, (double)d,           e,
                     f,         (double)g.tag, g.weight,  (double)g.values[4], absent ? 1.0 : 0.0};
    for (int index = 0; index < 10; index++)
        out[index] = seen[index];
}

extern "C" __global__ void visit(int *visits)
{
    int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    int index = block * blockDim.x * blockDim.y * blockDim.z + thread;
    atomicAdd(&visits[index], index + 1);
}

extern "C" __global__ void reverse(int *values, int count)
{
    extern __shared__ int staged[];
    for (int index = threadIdx.x; index < count; index += blockDim.x)
        staged[index] = values[index];
    __syncthreads();
    for (int index = threadIdx.x; index < count; index += blockDim.x)
        values[index] = staged[count - 1 - index];
}

__device__ int total;
__constant__ int step;

extern "C" __global__ void accumulate(int times)
{
    total += step * times;
}

// Two launches of this both count a meeting only if they run at the same time.
extern "C" __global__ void meet(int *state)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
    int *arrivals = state;
    int *meetings = state + 1;
    atomicAdd(arrivals, 1);

    const long long patience = 5000000000;
    for (long long start = clock64(); clock64() - start < patience;) {
        if (atomicAdd(arrivals, 0) == 2) {
            atomicAdd(meetings, 1);
            return;
        }
    }
}

extern "C" __global__ void fault(int fails)
{
    if (fails)
        __trap();
}
