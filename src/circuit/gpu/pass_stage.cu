// A node of the graph of levels. Grid: blocks per tile by the most tiles of a pass.
#include "run.cuh"

#include "pass.h"

extern "C" __global__ void __launch_bounds__(1024)
    run_stage(const ws_stage stage, const char *program, const ws_pass *pass)
{
    // The next launch then has its blocks in place, with their instructions, when this one ends.
    let_next_kernel_start();

    ws_pass present = *pass;
    if (blockIdx.y >= present.tile_count)
        return;

    Stored *tile = (Stored *)(present.values + blockIdx.y * stage.tile_bytes);
#if __CUDA_ARCH__ >= 750
    __builtin_assume(__isGlobal(tile));
#endif
    Values values = {tile + row_in_tile(stage.tile_shift), stage.tile_shift,
                     Format{stage.spare_bits, stage.bias}};
    Instructions instructions = {(const ws_slot *)program,
                                 (const ws_slot *)(program + stage.targets_offset),
                                 (const ws_u32 *)(program + stage.level_ends_offset)};
    run_levels<true>(instructions, values, grid_team(stage.tile_shift), stage.first_level,
                     stage.end_level);
}
