// The inner loop of the shared and the global executor.
#pragma once

#if WS_IN_SHARED
#include "in_shared.cuh"
#else
#include "in_global.cuh"
#endif

// One thread's way through the program.
struct Bundles {
    const TwoPairs *heads, *rests;
    const Pair *seconds;
    ws_u32 stride;
    void *ring;
    ws_u32 index;   // Of `next`.
    ws_u32 due = 0; // Its level.
    Entry next = {};

    __device__ __forceinline__ void start(ws_u32 bundle_shift, ws_u32 thread_shift)
    {
        ws_u32 entry = threadIdx.x % 32 >> thread_shift & ((1u << bundle_shift) - 1);
        index = (threadIdx.x / 32 << bundle_shift) + entry;
        fetch(WS_BUNDLE_SECOND | WS_BUNDLE_REST);
    }

    // The whole block calls this, from level 0 on and without a gap. It ends with a barrier.
    __device__ __forceinline__ void run(Slots<Element> values, ws_u32 first_level, ws_u32 end_level)
    {
        if (first_level == 0)
            due = next.control() >> WS_BUNDLE_FIRST_SHIFT & WS_BUNDLE_BARRIERS;

        Memory memory(values, ring);
        Format format = values.format;
        if (WS_FORMAT == WS_FORMAT_PACKED)
            format = Format{format.spare_bits, format.bias, in_register(format.spare_factor),
                            in_register(format.exponent_shift)};

        // A turn ends with the barriers, not starts: the assembler has a loop wait for all its
        // loads at the top, and that would hold the whole block up.
        ws_u32 waits = approach(first_level, end_level);
        while (due < end_level) {
            Entry present = next;
            ws_u32 control = present.control();
            index += stride;
            fetch(control >> WS_BUNDLE_NEXT_SHIFT);
            if (!(control & WS_BUNDLE_SECOND))
                memory.execute<1>(present, format, waits);
            else if (!(control & WS_BUNDLE_REST))
                memory.execute<2>(present, format, waits);
            else
                memory.execute<4>(present, format, waits);

            ws_u32 level = due;
            due += control & WS_BUNDLE_BARRIERS;
            waits = approach(level, end_level);
        }
        pass_barriers(waits);
    }

    // Passes all but the last few barriers before the next bundle, and gives how many are left.
    __device__ __forceinline__ ws_u32 approach(ws_u32 level, ws_u32 end_level) const
    {
        ws_u32 waits = min(due, end_level) - level;
#pragma unroll 1
        for (; waits > Memory::BARRIERS_AHEAD; waits--)
            pass_barrier();
        return waits;
    }

    __device__ __forceinline__ void fetch(ws_u32 planes)
    {
        next.head = __ldg(heads + index);
        if (planes & WS_BUNDLE_SECOND)
            next.second = __ldg(seconds + index);
        if (planes & WS_BUNDLE_REST)
            next.rest = __ldg(rests + index);
    }
};
