/* Written for nvcc, which has the host's headers. */
#include <algorithm>
#include <assert.h>
#include <cfloat>
#include <cuda/std/cstdint>
#include <cuda/std/type_traits>
#include <cuda_runtime.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* None of these may reach the shim. */
#define T 1
#define a 2
#define value 3
#include <cuda_fp16.h>
#undef value

using namespace std;

__global__ void standard(float *result)
{
    static_assert(cuda::std::is_same<decltype(sqrt(1.0f) + fmin(1.0f, 2.0f)), float>::value, "");
    cuda::std::uint32_t two = a;
    float x = *result;
    assert(x >= 0);
    printf("thread %u has %.1f\n", threadIdx.x, x);
    *result = sqrt(x) + pow(x, two) + abs(-x) + __expf(x - 4) + min(x, FLT_MAX) + max(T, 0) +
              fminf(x, INFINITY) + fmax(x, 1.0) + isnan(x) + rsqrt(x) + __half2float(x) +
              ldexp(x, 1) + lrintf(x) + std::floor(x) + sqrt(4);
}
