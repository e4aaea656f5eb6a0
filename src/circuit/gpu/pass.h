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
    ws_u32 loading_blocks; /* The first kernel's other blocks mark values as pending. */
} ws_pass_layout;

/* What a kernel needs to run instructions. */
typedef struct ws_tiling {
    ws_u64 targets_offset, level_ends_offset, tile_bytes;
    ws_u32 tile_shift, spare_bits;
    int bias;
} ws_tiling;

/* One launch of the graph: one level over many blocks, or a run of narrow ones in a block per tile.
 */
typedef struct ws_stage {
    ws_u32 first_level, end_level;
    ws_u32 start, end; /* Of the first level's instructions. */
    ws_u32 share;      /* How many of those each block takes. */
} ws_stage;

/* Where values flow, every bit of a tile after its inputs starts as 1: the values, which are
 * pending until their upper half is anything else, and a ticket counter for each of two launches,
 * which end the tile. */
#define WS_PENDING 0xffffffffu
enum { WS_TICKET_COUNTERS = 2 };

/* The instructions that one block runs where values flow, all from one level. */
typedef struct ws_chunk {
    ws_u32 start, end;
    ws_u32 gate; /* The slot of an earlier value, or 0. Until that is there, one thread polls. */
} ws_chunk;

#endif
