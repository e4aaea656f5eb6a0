// The first kernel of a pass. Grid: loading blocks by tiles.
#include "rows.cuh"

#include "pass.h"

extern "C" __global__ void load_pass(WS_JOB_PARAMETERS, const ws_pass_layout layout, ws_pass *pass)
{
    extern __shared__ __align__(16) char exchange[];
    const ws_job job = WS_JOB;
    ws_u32 shift = settings.tile_shift;
    if (blockIdx.x == 0 && blockIdx.y == 0 && threadIdx.x == 0)
        *pass = ws_pass{workspace, gridDim.y};

    Values values = values_at(settings, workspace + blockIdx.y * settings.tile_bytes);
    offer(load_inputs(job, row_of(settings, blockIdx.y), values, grid_team(shift)), exchange,
          shift);
    __syncthreads();

    ws_summary summary = collect(ws_summary_empty(), exchange, shift);
    ws_summary *summaries = (ws_summary *)(workspace + layout.summaries_offset);
    if (block_team(shift).member == 0)
        summaries[((blockIdx.y * gridDim.x + blockIdx.x) << shift) + threadIdx.x] = summary;
}
