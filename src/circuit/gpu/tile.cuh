// One tile of rows from inputs to gradients, in one block.
#pragma once

#include "roots.cuh"

WS_INLINE ws_u32 exchange_bytes(ws_u32 tile_shift)
{
    return (blockDim.x / 32 * (ws_u32)sizeof(ws_verdict)) << tile_shift;
}

// Gives whether this thread's row is left for the full format; with one root, only the row's last
// member learns that. There is no barrier at the end. `program.run` runs a range of levels, and
// ends with a barrier.
template <typename Program>
WS_INLINE bool evaluate_tile(const ws_job &job, Program program, Row row, void *memory,
                             void *exchange)
{
    const ws_settings &settings = job.settings;
    ws_u32 shift = settings.tile_shift;
    Values values = values_at(settings, memory);
    Slots<Element> elements = elements_at(memory, shift, values.format);
    Team team = block_team(shift);
    Exits exits = find_exits(job, team);

    // Warps that get no variable skip the inputs.
    ws_u32 members = max(min(max(settings.variables, settings.seed_count), team.size), 1u);
    Offers offers = {exchange, ((members << shift) + 31) / 32};
    if (threadIdx.x / 32 < offers.warps)
        offer(load_inputs(job, row, values, team), exchange, shift);
    __syncthreads();

    // Without seeds, the gradient's levels need nothing from the roots, and run with theirs.
    bool gradients = ws_job_wants_gradients(&job);
    bool seed = WS_MANY_ROOTS && gradients && settings.seed_count;
    ws_u32 first_levels = gradients && !seed ? settings.level_count : settings.forward_levels;
    program.run(elements, 0, first_levels);

#if WS_MANY_ROOTS
    ws_verdict verdict = settle_roots(job, row, values, offers, true, seed);
    if (seed) {
        __syncthreads();
        program.run(elements, first_levels, settings.level_count);
    }
    write_gradients(job, row, values, exits, team, verdict);
    return row.real && !ws_verdict_holds(verdict);
#else
    return finish_lone_root(job, row, values, exits, team, offers, true);
#endif
}
