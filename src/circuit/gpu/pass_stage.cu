// A node of the graph of levels. Grid: blocks per tile by tiles.
#include "run.cuh"

#include "pass.h"

// Either `pass` or `workspace` is null.
extern "C" __global__ void __launch_bounds__(1024)
    run_stage(const ws_tiling tiling, const ws_stage stage, const char *program,
              const ws_pass *pass, char *workspace)
{
    // The next launch then has its blocks in place, with their instructions, when this one ends.
    let_next_kernel_start();

    ws_pass present = pass ? *pass : ws_pass{workspace, gridDim.y};
    if (blockIdx.y >= present.tile_count)
        return;

    char *tile = present.values + blockIdx.y * tiling.tile_bytes;
#if __CUDA_ARCH__ >= 750
    __builtin_assume(__isGlobal(tile));
#endif
    Slots<Element> values =
        elements_at(tile, tiling.tile_shift, Format{tiling.spare_bits, tiling.bias});
    Instructions instructions = {(const ws_slot *)program,
                                 (const ws_slot *)(program + tiling.targets_offset),
                                 (const ws_u32 *)(program + tiling.level_ends_offset)};

    // Neighbouring instructions often share operands, so a block takes a range of them.
    ws_u32 start = stage.start + blockIdx.x * stage.share;
    Cursor at = {start, stage.first_level, min(start + stage.share, stage.end),
                 __ldg(instructions.level_ends + stage.first_level + 1)};
    run_levels<true>(instructions, values, at, stage.end_level);
}
