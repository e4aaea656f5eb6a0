// The first kernel of a pass. Grid: blocks by tiles.
#include "rows.cuh"

#include "pass.h"

WS_INLINE void mark_pending(const ws_job &job, char *tile, ws_u32 block, ws_u32 blocks)
{
    const ws_settings &settings = job.settings;
    ws_u64 inputs = (ws_u64)ws_job_seed_slot(&job, settings.seed_count) << settings.tile_shift;
    for (ws_u64 at = inputs + block * blockDim.x + threadIdx.x;
         at < settings.tile_bytes / sizeof(ws_u64); at += blocks * blockDim.x)
        ((ws_u64 *)tile)[at] = ~0ull;
}

// `pass` is null where the launches that follow need none.
extern "C" __global__ void load_pass(WS_JOB_PARAMETERS, const ws_pass_layout layout, ws_pass *pass)
{
    extern __shared__ __align__(16) char exchange[];
    const ws_job job = WS_JOB;
    ws_u32 shift = settings.tile_shift;
    ws_u32 loaders = layout.loading_blocks;
    char *tile = workspace + blockIdx.y * settings.tile_bytes;
    let_next_kernel_start();
    if (blockIdx.x >= loaders) {
        mark_pending(job, tile, blockIdx.x - loaders, gridDim.x - loaders);
        return;
    }

    if (pass && blockIdx.x == 0 && blockIdx.y == 0 && threadIdx.x == 0)
        *pass = ws_pass{workspace, gridDim.y};
    offer(load_inputs(job, row_of(settings, blockIdx.y), values_at(settings, tile),
                      grid_team(shift, loaders)),
          exchange, shift);
    __syncthreads();

    ws_summary summary = collect(ws_summary_empty(), exchange, blockDim.x / 32, shift);
    ws_summary *summaries = (ws_summary *)(workspace + layout.summaries_offset);
    if (block_team(shift).member == 0)
        summaries[((blockIdx.y * loaders + blockIdx.x) << shift) + threadIdx.x] = summary;
}
