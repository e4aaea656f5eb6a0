// One tile of rows from inputs to gradients, in one block.
#pragma once

#include "rows.cuh"

WS_INLINE ws_u32 exchange_bytes(ws_u32 tile_shift)
{
    return (blockDim.x / 32 * (ws_u32)sizeof(ws_verdict)) << tile_shift;
}

// Gives whether this thread's row is left for the full format. There is no barrier at the end.
WS_INLINE bool evaluate_tile(const ws_job &job, Row row, void *memory, void *exchange)
{
    const ws_settings &settings = job.settings;
    Values values = values_at(settings, memory);
    Team team = block_team(settings.tile_shift);
    Instructions instructions = {ws_job_operands(&job), ws_job_targets(&job),
                                 ws_job_level_ends(&job)};

    // Without seeds, the gradient's levels need nothing from the roots, and run with theirs.
    bool gradients = ws_job_wants_gradients(&job);
    bool seed = WS_MANY_ROOTS && gradients && settings.seed_count;
    ws_u32 first_levels = gradients && !seed ? settings.level_count : settings.forward_levels;

    offer(load_inputs(job, row, values, team), exchange, settings.tile_shift);
    __syncthreads();
    run_levels<false>(instructions, values, team, 0, first_levels);
    __syncthreads();

    ws_verdict verdict = settle_roots(job, row, values, exchange, true, seed);
    if (seed) {
        __syncthreads();
        run_levels<false>(instructions, values, team, first_levels, settings.level_count);
        __syncthreads();
    }

    write_gradients(job, row, values, team, verdict);
    return row.real && !ws_verdict_holds(verdict);
}
