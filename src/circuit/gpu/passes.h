/* The levels executor spreads each level over the whole device. A pass is a kernel for the inputs,
 * the levels, and two kernels for the results; with several roots, the seeds are set between the
 * levels of each direction. stages.c and flow.c are two ways to run the levels. */
#ifndef WS_CIRCUIT_GPU_PASSES_H
#define WS_CIRCUIT_GPU_PASSES_H

#include "circuit/gpu/gpu.h"
#include "circuit/gpu/pass.h"

/* Levels that run with nothing between them. */
typedef enum ws_phase {
    WS_PHASE_FORWARD,
    WS_PHASE_BACKWARD,
    WS_PHASE_BOTH,
    WS_PHASE_COUNT
} ws_phase;

typedef struct ws_passes ws_passes;

/* A runner's own state starts with this. */
struct ws_passes {
    ws_runner base;
    /* `pass` is null if the first kernel was not given it. */
    ws_status (*run_phase)(const ws_passes *passes, ws_stream *stream, const ws_call *call,
                           ws_phase phase, ws_buffer *pass);
    ws_buffer *pass; /* A ws_pass, if `run_phase` wants one outside captures. */

    ws_kernel *load, *levels, *finish, *leftovers;
    ws_pass_layout layout;
    ws_tiling tiling;
    uint32_t most_tiles;
    uint32_t marking_blocks, finishing_blocks, leftover_blocks, leftover_threads;
};

/* Sets all but `base.destroy`, `run_phase` and `pass`. */
ws_status ws_passes_prepare(ws_plan *plan, const ws_program *program, const ws_gpu_choice *choice,
                            ws_passes *passes);
void ws_passes_free(ws_passes *passes);

/* The levels of a phase. The range is empty if no evaluation of this program has that phase. */
void ws_phase_levels(const ws_program *program, ws_phase phase, uint32_t *first, uint32_t *end);

static inline uint32_t ws_tiles_of_call(const ws_call *call)
{
    return (uint32_t)ws_tile_count(call->settings.row_count, call->settings.tile_shift);
}

#endif
