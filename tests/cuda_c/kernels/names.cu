/* Names and text that the CPU's translator and shim could mistake for their own. */
typedef unsigned long long uint64_t;
typedef unsigned uint;

struct shape {
    dim3 blockDim;
    int texture;

    __device__ virtual int sides() const
    {
        return 4;
    }
};

template <class T> __device__ int operator<<(shape, T amount)
{
    return amount;
}

__device__ float *first(float *values)
{
    return values;
}

__host__ __device__ __forceinline__ int lane(int block)
{
    return block;
}

static __device__ inline unsigned never_called()
{
    unsigned number;
    asm volatile("mov.u32 %0, %%laneid;" : "=r"(number));
    return number;
}

#define block 1'000'000
#define value "extern __shared__ int x[]; asm(\"}\");"
#define threads R"tag(")"{ __device__ <<<)tag"

extern "C" {
__global__ void names(int *result)
{
    extern __shared__ int words[];
    asm volatile("" ::: "memory");
    auto add = [=](int a, int b) { return a + b + (words == nullptr); };

    shape *square = new shape;
    int sides = square->sides();
    delete square;

    static_assert(sizeof value == 37 && sizeof threads == 20 && '{' != '"', "literals stay");
    *result = add(lane(block), 234'560) + sides + (shape() << 3);
}
}
