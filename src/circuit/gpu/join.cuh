// Joining what the threads of each row have found, in a fixed order.
#pragma once

#include "roots.h"
#include "run.cuh"

WS_INLINE double swap_lanes(double value, int distance)
{
    return __shfl_xor_sync(0xffffffff, value, distance);
}

WS_INLINE ws_wide swap_lanes(ws_wide value, int distance)
{
    return ws_wide{swap_lanes(value.fraction, distance), swap_lanes(value.exponent, distance)};
}

WS_INLINE ws_summary swap_lanes(ws_summary value, int distance)
{
    return ws_summary{swap_lanes(value.scale, distance), swap_lanes(value.depth, distance)};
}

WS_INLINE ws_verdict swap_lanes(ws_verdict value, int distance)
{
    return ws_verdict{swap_lanes(value.total, distance), swap_lanes(value.magnitude, distance),
                      swap_lanes(value.unit, distance)};
}

// Leaves the scale's fraction to grow: a few hundred parts can be joined before it is tidied.
WS_INLINE ws_summary join(ws_summary a, ws_summary b)
{
    return ws_summary{{a.scale.fraction * b.scale.fraction, a.scale.exponent + b.scale.exponent},
                      a.depth + b.depth};
}

WS_INLINE ws_summary tidy(ws_summary part)
{
    return ws_summary{{with_power(part.scale.fraction, HIGH_ONE),
                       part.scale.exponent + excess_exponent(part.scale.fraction)},
                      part.depth};
}

WS_INLINE ws_verdict join(ws_verdict a, ws_verdict b)
{
    return ws_verdict_join(a, b);
}

WS_INLINE ws_verdict tidy(ws_verdict part)
{
    return part;
}

template <typename Part> WS_INLINE Part join_in_warp(Part part, ws_u32 tile_shift)
{
#pragma unroll 1
    for (int distance = 1 << tile_shift; distance < 32; distance *= 2)
        part = join(part, swap_lanes(part, distance));
    return tidy(part);
}

// A join has two steps with a barrier between: the block's first warps offer, and any may collect.
// `exchange` is shared memory for a ws_verdict per warp and row.
template <typename Part> WS_INLINE void offer(Part part, void *exchange, ws_u32 tile_shift)
{
    part = join_in_warp(part, tile_shift);
    if (threadIdx.x % 32 >> tile_shift == 0)
        ((Part *)exchange)[(threadIdx.x / 32 << tile_shift) + threadIdx.x % 32] = part;
}

template <typename Part>
WS_INLINE Part collect(Part empty, const void *exchange, ws_u32 warps, ws_u32 tile_shift)
{
    Part part = empty;
#pragma unroll 1
    for (ws_u32 at = threadIdx.x % 32; at < warps << tile_shift; at += 32)
        part = join(part, ((const Part *)exchange)[at]);
    return join_in_warp(part, tile_shift);
}
