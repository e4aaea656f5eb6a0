// Reads the roots of a pass: to set the seeds between its two directions, or to write its results.
// Grid: blocks per tile by tiles.
#include "roots.cuh"

#include "pass.h"

WS_INLINE void offer_summaries(const ws_summary *summaries, ws_u32 count, void *exchange,
                               ws_u32 shift)
{
    Team team = block_team(shift);
    ws_summary summary = ws_summary_empty();
    for (ws_u32 block = team.member; block < count; block += team.size)
        summary =
            join(summary, summaries[((blockIdx.y * count + block) << shift) + row_in_tile(shift)]);
    offer(summary, exchange, shift);
    __syncthreads();
}

extern "C" __global__ void finish_pass(WS_JOB_PARAMETERS, const ws_pass_layout layout, int seed)
{
    extern __shared__ __align__(16) char exchange[];
    const ws_job job = WS_JOB;
    Row row = row_of(settings, blockIdx.y);
    Values values = values_at(settings, workspace + blockIdx.y * settings.tile_bytes);
    Team team = grid_team(settings.tile_shift, gridDim.x);
    Exits exits = find_exits(job, team);
    Offers offers = {exchange, blockDim.x / 32};
    bool write = !seed && blockIdx.x == gridDim.x - 1;
    let_next_kernel_start();
    await_previous_kernel();

    if (WS_MANY_ROOTS || write)
        offer_summaries((const ws_summary *)(workspace + layout.summaries_offset),
                        layout.loading_blocks, exchange, settings.tile_shift);
#if WS_MANY_ROOTS
    ws_verdict verdict = settle_roots(job, row, values, offers, write, seed);
    if (!seed)
        write_gradients(job, row, values, exits, team, verdict);
    bool left = !ws_verdict_holds(verdict);
#else
    bool left = finish_lone_root(job, row, values, exits, team, offers, write);
#endif

    if (write && row.real && is_last_member(settings))
        ((bool *)(workspace + settings.flags_offset))[row.index - settings.first_row] = left;
}
