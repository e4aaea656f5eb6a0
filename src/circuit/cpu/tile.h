/* The CPU's kernel, which is compiled once for each instruction set. */
#ifndef WS_CIRCUIT_CPU_TILE_H
#define WS_CIRCUIT_CPU_TILE_H

#include "circuit/numeric/full_gradient.h"
#include "circuit/plan.h"

/* A tile has WS_LANES rows, one to a lane, or a single row.
 *
 * Its inputs and gradients are worked on as pairs of a variable and a row. Pair i is variable
 * i / rows and row i % rows, so the lanes of a single row are variables. They go in spans that are
 * long enough to keep the processor busy, and short enough to stay in its nearest cache. */
enum { WS_LANES = 8, WS_SPAN_PAIRS = 64 };

/* For a loop that is too long to repeat wherever it is used. */
#if __has_attribute(noclone)
#define WS_OUTLINE_LOOP static __attribute__((noinline, noclone, unused))
#else
#define WS_OUTLINE_LOOP static __attribute__((noinline, unused))
#endif

/* A number for the true literal of each pair, and one for the false. */
typedef double ws_span_sides[2][WS_SPAN_PAIRS];

/* What a span's gradients need of its inputs. Plain doubles use only the fractions. */
typedef struct ws_span {
    ws_span_sides fractions, exponents; /* Of the literals. */
    ws_span_sides priors;               /* As in ws_weighed. */
    double evidence[WS_SPAN_PAIRS];
    double sum_fractions[WS_SPAN_PAIRS], sum_exponents[WS_SPAN_PAIRS];
} ws_span;

static inline size_t ws_span_count(const ws_settings *settings, size_t rows)
{
    return ws_divide_up(settings->variables * rows, WS_SPAN_PAIRS);
}

/* A block's part of the workspace: the spans, then the values in whichever format is running. */
static inline size_t ws_tile_bytes(const ws_settings *settings, size_t rows)
{
    const size_t page = 4096;
    size_t values =
        WS_MAX(settings->slot_count * rows * sizeof(ws_wide), (size_t)WS_FULL_ROW_BYTES(*settings));
    return ws_round_up(ws_span_count(settings, rows) * sizeof(ws_span) + values, page);
}

/* Evaluates the rows from `first_row` up to `end_row`, in tiles of 1 or WS_LANES rows, and in
 * `scratch` of ws_tile_bytes. */
typedef void ws_tile_function(const ws_job *job, ws_u64 first_row, ws_u64 end_row, size_t rows,
                              void *scratch);
ws_tile_function ws_run_tiles_baseline, ws_run_tiles_avx2, ws_run_tiles_avx512;

/* NULL if the processor lacks those instructions. */
ws_tile_function *ws_find_tile_function(ws_vectors vectors);

#endif
