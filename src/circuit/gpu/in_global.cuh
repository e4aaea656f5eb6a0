// How a bundle reaches values in global memory. A value that was just written there takes longer to
// read than a level takes to run, so the latest are also in a ring in shared memory, and the others
// are read a few levels ahead.
#pragma once

#include "entry.cuh"

struct Memory {
    static constexpr ws_u32 BARRIERS_AHEAD = WS_BUNDLE_LEVELS_AHEAD;
    Element *tile, *ring;

    __device__ __forceinline__ Memory(Slots<Element> values, void *ring_start)
        : tile(values.base),
          ring((Element *)ring_start + in_register(row_in_tile(values.tile_shift)))
    {
    }

    template <int terms>
    __device__ __forceinline__ void execute(const Entry &entry, Format format, ws_u32 waits) const
    {
        if (entry.control() & WS_BUNDLE_LATE) {
            pass_barriers(waits);
            waits = 0;
        }

        Element factors[2][terms] = {};
#pragma unroll
        for (int at = 0; at < 2 * terms; at++) {
            ws_u32 index = index_of(entry.term(at / 2), at % 2);
            if (index < WS_IN_RING)
                factors[at % 2][at / 2] = tile[index];
        }
        pass_barriers(waits);
#pragma unroll
        for (int at = 0; at < 2 * terms; at++) {
            ws_u32 index = index_of(entry.term(at / 2), at % 2);
            if (index >= WS_IN_RING)
                factors[at % 2][at / 2] = ring[index - WS_IN_RING];
        }

        Element sum = sum_of_products(format, factors[0], factors[1]);
        if (entry.control() & WS_BUNDLE_TO_RING)
            ring[entry.control() >> WS_BUNDLE_RING_SHIFT] = sum;
        tile[index_of(pair_of(entry.head, 0), 0)] = sum;
    }
};
