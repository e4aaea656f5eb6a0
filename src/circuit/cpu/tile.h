/* The CPU's kernel, which is compiled once for each instruction set. */
#ifndef WS_CIRCUIT_CPU_TILE_H
#define WS_CIRCUIT_CPU_TILE_H

#include "circuit/numeric/full_gradient.h"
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

/* Evaluates a tile of 1 or WS_LANES rows, in `scratch` of ws_tile_bytes. */
typedef void ws_tile_function(const ws_job *job, ws_u64 first_row, size_t rows, void *scratch);
ws_tile_function ws_run_tile_baseline, ws_run_tile_avx2, ws_run_tile_avx512;

/* NULL if the processor lacks those instructions. */
ws_tile_function *ws_find_tile_function(ws_vectors vectors);

#endif
