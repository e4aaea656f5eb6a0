/* The headers in this folder are compiled twice: as C for the CPU's executor, and as CUDA C++
 * inside the GPU's kernels. This one hides the differences. */
#ifndef WS_CIRCUIT_NUMERIC_PORTABLE_H
#define WS_CIRCUIT_NUMERIC_PORTABLE_H

typedef unsigned int ws_u32;
typedef unsigned long long ws_u64;

#ifdef __cplusplus

#define WS_INLINE static __device__ __forceinline__
#define WS_OUTLINE static __device__ __noinline__
#define WS_BARRIER() __syncthreads()
#define WS_MULTIPLY_ADD(a, b, c) fma(a, b, c)

WS_INLINE ws_u64 ws_bits_of(double value)
{
    return (ws_u64)__double_as_longlong(value);
}

WS_INLINE double ws_from_bits(ws_u64 bits)
{
    return __longlong_as_double((long long)bits);
}

#else

#include <math.h>
#include <stdbool.h>
#include <string.h>

#define WS_INLINE static inline __attribute__((always_inline))
#define WS_OUTLINE static inline
#define WS_BARRIER() ((void)0)

#ifdef FP_FAST_FMA
#define WS_MULTIPLY_ADD(a, b, c) fma(a, b, c)
#else
#define WS_MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

WS_INLINE ws_u64 ws_bits_of(double value)
{
    ws_u64 bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

WS_INLINE double ws_from_bits(ws_u64 bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif

#define WS_INFINITY ws_from_bits(0x7ff0000000000000)
#define WS_NAN ws_from_bits(0x7ff8000000000000)

/* Unlike fmin and fmax, these are one vector instruction on every processor. A NaN in `value`
 * stays. */
WS_INLINE double ws_at_least(double value, double bound)
{
    return value < bound ? bound : value;
}

WS_INLINE double ws_at_most(double value, double bound)
{
    return value > bound ? bound : value;
}

#endif
