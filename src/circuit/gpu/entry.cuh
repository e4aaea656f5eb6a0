// One thread's instruction of a bundle, and what running one takes. bundle.h has the layout.
#pragma once

#include "run.cuh"

#include "bundle.h"

#if WS_IN_SHARED

typedef ws_u32 Pair;
typedef uint2 TwoPairs;

WS_INLINE Pair pair_of(TwoPairs pairs, int which)
{
    return which ? pairs.y : pairs.x;
}

WS_INLINE ws_u32 index_of(Pair pair, int side)
{
    return side ? pair >> 16 : pair & 0xffff;
}

#else

typedef uint2 Pair;
typedef uint4 TwoPairs;

WS_INLINE Pair pair_of(TwoPairs pairs, int which)
{
    return which ? make_uint2(pairs.z, pairs.w) : make_uint2(pairs.x, pairs.y);
}

WS_INLINE ws_u32 index_of(Pair pair, int side)
{
    return side ? pair.y : pair.x;
}

#endif

struct Entry {
    TwoPairs head;
    Pair second;
    TwoPairs rest;

    __device__ __forceinline__ ws_u32 control() const
    {
        return index_of(pair_of(head, 0), 1);
    }

    __device__ __forceinline__ Pair term(int at) const
    {
        return at == 0 ? pair_of(head, 1) : at == 1 ? second : pair_of(rest, at - 2);
    }
};

// The assembler would rather work out a loop's constants again at every turn than keep them, which
// doubles the length of a short one. It cannot see through a shuffle.
template <typename Value> WS_INLINE Value in_register(Value value)
{
#ifndef __WARMSTART_CPU__
    value = __shfl_xor_sync(0xffffffff, value, 0);
#endif
    return value;
}

// Unlike __syncthreads, this lets warps meet from different places in the code.
WS_INLINE void pass_barrier()
{
#ifdef __WARMSTART_CPU__
    __syncthreads();
#else
    asm volatile("barrier.sync 0;" ::: "memory");
#endif
}

WS_INLINE void pass_barriers(ws_u32 count)
{
#pragma unroll 1
    for (; count > 0; count--)
        pass_barrier();
}
