/* The CPU's kernel, which is compiled once for each instruction set. */
#ifndef WS_CIRCUIT_CPU_TILE_H
#define WS_CIRCUIT_CPU_TILE_H

#include "circuit/numeric/full_row.h"
#include "circuit/plan.h"

/* A tile has this many rows, one to a lane, or a single row. */
enum { WS_LANES = 8 };

/* The inputs of WS_LANES pairs of a variable and a row, field by field so that they vectorise. Pair
 * i of a tile is variable i / rows and row i % rows. */
typedef struct ws_chunk {
    double first[WS_LANES], second[WS_LANES], evidence[WS_LANES];
    double fractions[2][WS_LANES], exponents[2][WS_LANES], priors[2][WS_LANES];
    double scale_fraction[WS_LANES], scale_exponent[WS_LANES], depth[WS_LANES];
} ws_chunk;

static inline size_t ws_chunk_count(const ws_settings *settings, size_t rows)
{
    return ws_divide_up(settings->variables * rows, WS_LANES);
}

/* A block's part of the workspace: the chunks, then the values in whichever format is running. */
static inline size_t ws_tile_bytes(const ws_settings *settings, size_t rows)
{
    const size_t page = 4096;
    size_t values =
        WS_MAX(settings->slot_count * rows * sizeof(ws_wide), (size_t)WS_FULL_ROW_BYTES(*settings));
    return ws_round_up(ws_chunk_count(settings, rows) * sizeof(ws_chunk) + values, page);
}

/* The block's size in x is the rows of a tile. Block b takes every tile t with t % blocks == b. */
void ws_run_tiles_baseline(const ws_block *block, void *const *args);
void ws_run_tiles_avx2(const ws_block *block, void *const *args);
void ws_run_tiles_avx512(const ws_block *block, void *const *args);

#endif
