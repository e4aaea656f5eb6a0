// Reads the roots of a pass: to set the seeds between its two graphs, or to write its results.
// Grid: blocks per tile by tiles.
#include "rows.cuh"

#include "pass.h"

extern "C" __global__ void finish_pass(WS_JOB_PARAMETERS, const ws_pass_layout layout, int seed)
{
    extern __shared__ __align__(16) char exchange[];
    const ws_job job = WS_JOB;
    ws_u32 shift = settings.tile_shift;
    Team team = block_team(shift);
    let_next_kernel_start();
    await_previous_kernel();

    const ws_summary *summaries = (const ws_summary *)(workspace + layout.summaries_offset);
    ws_summary summary = ws_summary_empty();
    for (ws_u32 block = team.member; block < layout.loading_blocks; block += team.size) {
        ws_u32 part = blockIdx.y * layout.loading_blocks + block;
        summary = join(summary, summaries[(part << shift) + row_in_tile(shift)]);
    }
    offer(summary, exchange, shift);
    __syncthreads();

    Row row = row_of(settings, blockIdx.y);
    Values values = values_at(settings, workspace + blockIdx.y * settings.tile_bytes);
    bool write = !seed && blockIdx.x == 0;
    ws_verdict verdict = settle_roots(job, row, values, exchange, write, seed);
    if (!seed)
        write_gradients(job, row, values, grid_team(shift), verdict);

    bool *flags = (bool *)(workspace + settings.flags_offset);
    if (write && row.real && team.member == 0)
        flags[row.index - settings.first_row] = !ws_verdict_holds(verdict);
}
