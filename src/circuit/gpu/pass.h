/* What the host and the kernels of the levels executor agree on. A pass is as many tiles as the
 * workspace holds. */
#ifndef WS_CIRCUIT_GPU_PASS_H
#define WS_CIRCUIT_GPU_PASS_H

/* The first kernel of a pass leaves this for the graph of levels, so that one graph serves every
 * batch size and workspace. */
typedef struct ws_pass {
    char *values;
    ws_u32 tile_count;
} ws_pass;

/* After the tiles, the workspace has a summary for each row and each block that loads it, and then
 * a flag for each row that is left for the full format. */
typedef struct ws_pass_layout {
    ws_u64 summaries_offset;
    ws_u32 loading_blocks;
} ws_pass_layout;

/* One launch of the graph: one level over many blocks, or a run of narrow ones in a block per tile.
 */
typedef struct ws_stage {
    ws_u64 targets_offset, level_ends_offset, tile_bytes;
    ws_u32 first_level, end_level;
    ws_u32 tile_shift, spare_bits;
    int bias;
} ws_stage;

#endif
