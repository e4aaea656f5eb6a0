// The shared and the global executor: each block takes tile after tile. WS_IN_SHARED says where the
// values are.
#include "bundle.cuh"
#include "full_gradient.h"
#include "tile.cuh"

WS_OUTLINE void evaluate_leftovers(const ws_job *job, char *workspace)
{
    const ws_settings &settings = job->settings;
    const bool *flags = (const bool *)(workspace + settings.flags_offset);
    ws_u64 tile_rows = 1u << settings.tile_shift;
    for (ws_u64 first = blockIdx.x * tile_rows; first < settings.row_count;
         first += gridDim.x * tile_rows)
        for (ws_u64 row = first; row < first + tile_rows && row < settings.row_count; row++)
            if (flags[row])
                ws_full_evaluate(job, settings.first_row + row,
                                 workspace + blockIdx.x * settings.tile_bytes, threadIdx.x,
                                 blockDim.x);
}

extern "C" __global__ void __launch_bounds__(1024)
    evaluate_tiles(WS_JOB_PARAMETERS, const ws_bundling bundling, const TwoPairs *heads,
                   const TwoPairs *rests, const Pair *seconds)
{
    extern __shared__ __align__(16) char shared[];
    const ws_job job = WS_JOB;
    ws_u32 shift = settings.tile_shift;
    char *on_chip = shared + exchange_bytes(shift);
    char *memory = WS_IN_SHARED ? on_chip : workspace + blockIdx.x * settings.tile_bytes;

    // The full format comes after the loop, where a call costs the loop no registers.
    bool any_left = false;
    for (ws_u32 tile = blockIdx.x; tile << shift < (ws_u32)settings.row_count; tile += gridDim.x) {
        Row row = row_of(settings, tile);
        Bundles program = {heads, rests, seconds, bundling.stride, on_chip};
        program.start(bundling.shift, shift - WS_ROW_SHIFT);
        bool left = evaluate_tile(job, program, row, memory, shared);
        if (row.real && is_last_member(settings))
            ((bool *)(workspace + settings.flags_offset))[row.index - settings.first_row] = left;
        any_left = __syncthreads_or(left || any_left);
    }
    if (any_left)
        evaluate_leftovers(share_job(job), workspace);
}
