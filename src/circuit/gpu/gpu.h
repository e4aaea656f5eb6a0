/* The executors that run CUDA kernels, on a GPU or on the CPU back end. */
#ifndef WS_CIRCUIT_GPU_GPU_H
#define WS_CIRCUIT_GPU_GPU_H

#include "circuit/numeric/full_gradient.h"
#include "circuit/plan.h"

enum { WS_WARP = 32, WS_MOST_TILE_SHIFT = 5, WS_MOST_THREADS = 1024 };

/* This many blocks for each multiprocessor keep a device busy. */
enum { WS_BLOCKS_PER_UNIT = 8 };

/* A pass of the levels executor has a row of the grid for each tile. */
enum { WS_MOST_PASS_TILES = 65535 };

enum { WS_RING_BYTES_PER_THREAD = 16 };

typedef struct ws_gpu_choice {
    ws_executor executor;
    ws_format format;
    bool narrow; /* Operands take 16 bits. */
    uint32_t tile_shift;
    uint32_t threads;
    bool flows;         /* The levels executor runs them in one launch, and not as a graph. */
    uint32_t row_shift; /* A thread runs each instruction for 2^row_shift rows. */
} ws_gpu_choice;

/* Picks what a model of the device expects to be fastest. `narrow` is set already, and so is
 * `format`, which this may change to the compact one. */
ws_status ws_gpu_choose(const ws_plan *plan, const ws_program *program, ws_tuning tuning,
                        ws_gpu_choice *choice);

static inline uint32_t ws_value_bytes(ws_format format)
{
    return format == WS_FORMAT_SPLIT     ? sizeof(ws_wide)
           : format == WS_FORMAT_COMPACT ? sizeof(float)
                                         : sizeof(double);
}

static inline uint32_t ws_slot_bytes(const ws_gpu_choice *choice)
{
    return ws_value_bytes(choice->format) << choice->tile_shift;
}

/* An instruction of a tile takes 2^shift threads. */
static inline uint32_t ws_thread_shift(const ws_gpu_choice *choice)
{
    return choice->tile_shift - choice->row_shift;
}

/* The fast format's values for one tile. */
static inline size_t ws_values_bytes(const ws_settings *settings, const ws_gpu_choice *choice)
{
    return (size_t)settings->slot_count * ws_slot_bytes(choice);
}

/* Shared memory for joining the parts of each row. */
static inline size_t ws_exchange_bytes(uint32_t threads, uint32_t tile_shift)
{
    return threads / WS_WARP * sizeof(ws_verdict) << tile_shift;
}

/* The global executor's ring of its latest values. */
static inline uint32_t ws_ring_bytes(const ws_gpu_choice *choice)
{
    return choice->threads * WS_RING_BYTES_PER_THREAD;
}

/* What a block of the shared or the global executor asks for. */
static inline size_t ws_block_shared_bytes(const ws_settings *settings, const ws_gpu_choice *choice)
{
    bool shared = choice->executor == WS_EXECUTOR_SHARED;
    return ws_exchange_bytes(choice->threads, choice->tile_shift) +
           (shared ? ws_values_bytes(settings, choice) : ws_ring_bytes(choice));
}

static inline size_t ws_tile_count(size_t rows, uint32_t tile_shift)
{
    return ws_divide_up(rows, (size_t)1 << tile_shift);
}

/* Whether a level is so narrow that one block per tile is through it before a launch would be. */
static inline bool ws_level_is_narrow(const ws_program *program, uint32_t level,
                                      uint32_t thread_shift)
{
    return (size_t)ws_level_width(program, level) << thread_shift <= WS_MOST_THREADS;
}

typedef enum ws_gpu_kernel {
    WS_KERNEL_TILES,
    WS_KERNEL_LOAD,
    WS_KERNEL_STAGE,
    WS_KERNEL_FLOW,
    WS_KERNEL_FINISH,
    WS_KERNEL_LEFTOVERS,
    WS_KERNEL_ASSIGN,
    WS_KERNEL_MIXED
} ws_gpu_kernel;

/* Kernels depend on this but not on the circuit, so a few of them serve every plan. */
typedef struct ws_gpu_variant {
    ws_format format;
    bool narrow, many_roots, in_shared;
    uint32_t row_shift;
} ws_gpu_variant;

static inline ws_gpu_variant ws_variant_of(const ws_plan *plan, const ws_gpu_choice *choice)
{
    return (ws_gpu_variant){choice->format, choice->narrow, plan->settings.root_count > 1,
                            choice->executor == WS_EXECUTOR_SHARED, choice->row_shift};
}

ws_status ws_gpu_load_kernel(ws_device *device, ws_gpu_variant variant, ws_gpu_kernel which,
                             ws_kernel **kernel);

ws_status ws_tiles_prepare(ws_plan *plan, const ws_program *program, const ws_gpu_choice *choice);
ws_status ws_flow_prepare(ws_plan *plan, const ws_program *program, const ws_gpu_choice *choice);
ws_status ws_stages_prepare(ws_plan *plan, const ws_program *program, const ws_gpu_choice *choice);

#endif
