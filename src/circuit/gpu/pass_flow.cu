// All the levels in one launch, for a program in which no slot is written twice. A value is its own
// signal: a thread reads its operands until none is pending. Grid: chunks by tiles.
//
// Blocks draw their chunks in order, so whatever a block waits for belongs to one that has started,
// in whichever order the device starts them.
#include "run.cuh"

#include "pass.h"

struct Flowing {
    Slots<volatile ws_u64> values;
    ws_u32 first_value; // Earlier slots were written by an earlier kernel.
};

WS_INLINE bool is_pending(ws_u64 bits)
{
    return bits >> 32 == WS_PENDING;
}

template <int terms> WS_INLINE void execute_terms(const Instruction &instruction, Flowing flow)
{
    ws_u32 slots[2 * terms];
    ws_u64 bits[2 * terms];
    bool pending[2 * terms];
#pragma unroll
    for (int at = 0; at < 2 * terms; at++) {
        uint2 term = term_of(instruction, at / 2);
        slots[at] = at % 2 ? term.y : term.x;
        pending[at] = slots[at] >= flow.first_value;
        if (!pending[at])
            bits[at] = (const ws_u64 &)flow.values[slots[at]];
    }

    for (bool waits = true; waits;) {
#pragma unroll
        for (int at = 0; at < 2 * terms; at++)
            if (pending[at])
                bits[at] = flow.values[slots[at]];

        waits = false;
#pragma unroll
        for (int at = 0; at < 2 * terms; at++) {
            pending[at] &= is_pending(bits[at]);
            waits |= pending[at];
        }
    }

    Stored left[terms], right[terms];
#pragma unroll
    for (int term = 0; term < terms; term++) {
        memcpy(&left[term], &bits[2 * term], sizeof(Stored));
        memcpy(&right[term], &bits[2 * term + 1], sizeof(Stored));
    }

    // A row that overflows can give any bits, and its readers must not wait for ever.
    Stored sum = sum_of_products(flow.values.format, left, right);
    ws_u64 result;
    memcpy(&result, &sum, sizeof result);
    flow.values[instruction.target] = is_pending(result) ? result >> 1 : result;
}

extern "C" __global__ void run_flow(const ws_tiling tiling, const char *program,
                                    const ws_chunk *chunks, char *workspace, ws_u32 first_value,
                                    ws_u32 counter)
{
    __shared__ ws_u32 ticket;
    char *tile = workspace + blockIdx.y * tiling.tile_bytes;
    let_next_kernel_start();
    await_previous_kernel();
    if (threadIdx.x == 0)
        ticket =
            atomicAdd((ws_u32 *)(tile + tiling.tile_bytes) - WS_TICKET_COUNTERS + counter, 1) + 1;
    __syncthreads();

    ws_u32 shift = tiling.tile_shift;
    Flowing flow = {{(ws_u64 *)tile + row_in_tile(shift), shift, {tiling.spare_bits, tiling.bias}},
                    first_value};
    ws_chunk chunk = chunks[ticket];
    ws_u32 index = chunk.start + block_team(shift).member;
    Instruction instruction = {};
    if (index < chunk.end)
        instruction = fetch(Instructions{(const ws_slot *)program,
                                         (const ws_slot *)(program + tiling.targets_offset)},
                            index);

    // If every thread polled from the start, that would crowd out the work that it waits for.
    if (threadIdx.x == 0 && chunk.gate)
        while (is_pending(flow.values[chunk.gate])) {
        }
    __syncthreads();
    if (index < chunk.end)
        execute(instruction, flow);
}
