/* The CPU's executor: one launch of a C kernel, with a block for each thread that is worth using.
 */
#include <stdatomic.h>

#include "circuit/cpu/tile.h"

enum {
    /* Fewer rows than this are faster one at a time than in a tile that is mostly padding. */
    FEWEST_TILED_ROWS = 3,
    /* Waking a thread takes about as long as this many products. */
    PRODUCTS_PER_BLOCK = 20000,
    /* What a variable's input and gradient cost, in products. */
    PRODUCTS_PER_VARIABLE = 10,
    /* A thread claims this fraction of its share of what is left. */
    CLAIMS_PER_SHARE = 3
};

typedef struct vector_runner {
    ws_runner base;
    ws_kernel *kernel, *helper;
    size_t tile_rows;
    size_t most_blocks;
    size_t tiles_per_block; /* The fewest that are worth a block. */
} vector_runner;

ws_tile_function *ws_find_tile_function(ws_vectors vectors)
{
    bool any = vectors == WS_VECTORS_AUTO;
#ifdef __x86_64__
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
    if (has_avx512 && (any || vectors == WS_VECTORS_AVX512))
        return ws_run_tiles_avx512;
    if (has_avx2 && (any || vectors == WS_VECTORS_AVX2))
        return ws_run_tiles_avx2;
#endif
    return any || vectors == WS_VECTORS_BASELINE ? ws_run_tiles_baseline : NULL;
}

/* A batch in tiles, for some threads. Each has its own share of the workspace. */
typedef struct division {
    size_t tile_rows, shares;
} division;

static division divide(const vector_runner *runner, size_t rows)
{
    size_t tile_rows = rows < FEWEST_TILED_ROWS ? 1 : runner->tile_rows;
    size_t shares = ws_divide_up(rows, tile_rows) / runner->tiles_per_block;
    return (division){tile_rows, WS_MAX(WS_MIN(shares, runner->most_blocks), 1)};
}

static void run_tiles(const ws_job *job, char *workspace, size_t tile_rows, size_t share,
                      size_t first_tile, size_t end_tile)
{
    ws_tile_function *run = ws_find_tile_function((ws_vectors)job->settings.vectors);
    run(job, first_tile * tile_rows, WS_MIN(end_tile * tile_rows, job->settings.row_count),
        tile_rows, workspace + share * ws_tile_bytes(&job->settings, tile_rows));
}

/* The block's size in x is the rows of a tile. */
static void run_block(const ws_block *block, void *const *args)
{
    ws_job job = ws_job_of_args(args);
    size_t tiles = ws_divide_up(job.settings.row_count, block->size.x);
    size_t share = block->index.x;
    run_tiles(&job, *(char **)args[WS_PARAMETER_WORKSPACE], block->size.x, share,
              tiles * share / block->grid.x, tiles * (share + 1) / block->grid.x);
}

static ws_status enqueue(ws_runner *base, ws_stream *stream, ws_call *call)
{
    const vector_runner *runner = (vector_runner *)base;
    division how = divide(runner, call->settings.row_count);
    ws_launch launch = {.struct_size = sizeof launch,
                        .grid = {.x = (uint32_t)how.shares},
                        .block = {.x = (uint32_t)how.tile_rows},
                        .args = call->args,
                        .arg_count = WS_PARAMETER_COUNT};
    return ws_stream_launch(stream, runner->kernel, &launch);
}

/* Threads claim tiles as they go, so one that starts late or runs slowly holds up no other. */
typedef struct host_work {
    const ws_job *job;
    char *workspace;
    division how;
    atomic_size_t *next_tile;
} host_work;

static void claim_tiles(const host_work *work, size_t share)
{
    size_t tiles = ws_divide_up(work->job->settings.row_count, work->how.tile_rows);
    size_t claims = work->how.shares > 1 ? work->how.shares * CLAIMS_PER_SHARE : 1;
    for (size_t first = atomic_load(work->next_tile); first < tiles;) {
        size_t end = first + ws_divide_up(tiles - first, claims);
        if (atomic_compare_exchange_weak(work->next_tile, &first, end)) {
            run_tiles(work->job, work->workspace, work->how.tile_rows, share, first, end);
            first = end;
        }
    }
}

/* The caller's thread has share 0. */
static void help_host(const ws_block *block, void *const *args)
{
    claim_tiles(args[0], block->index.x + 1);
}

ws_status ws_vector_evaluate_host(ws_plan *plan, const ws_job *job, ws_buffer *workspace)
{
    const vector_runner *runner = (vector_runner *)plan->runner;
    atomic_size_t next_tile = 0;
    host_work work = {job, ws_buffer_host(workspace), divide(runner, job->settings.row_count),
                      &next_tile};
    ws_launch launch = {.struct_size = sizeof launch,
                        .grid = {.x = (uint32_t)work.how.shares - 1},
                        .args = (ws_arg[]){ws_arg_bytes(&work, sizeof work)},
                        .arg_count = 1};
    if (work.how.shares > 1)
        WS_TRY(ws_stream_launch(plan->host_stream, runner->helper, &launch));

    claim_tiles(&work, 0);
    return work.how.shares > 1 ? ws_stream_synchronize(plan->host_stream) : WS_OK;
}

static void destroy(ws_runner *base)
{
    ws_kernel_release(((vector_runner *)base)->kernel);
    ws_kernel_release(((vector_runner *)base)->helper);
    ws_free(base);
}

static ws_status size_workspace(ws_plan *plan, vector_runner *runner)
{
    size_t rows = plan->options.max_rows;
    bool tiled = rows >= FEWEST_TILED_ROWS &&
                 ws_tile_bytes(&plan->settings, WS_LANES) <= plan->options.max_workspace_bytes;
    runner->tile_rows = tiled ? WS_LANES : 1;

    size_t bytes = ws_tile_bytes(&plan->settings, runner->tile_rows);
    size_t wanted = WS_MIN(ws_divide_up(rows, runner->tile_rows), plan->device_info.units);
    WS_TRY(ws_plan_fit(plan, bytes, 0, wanted, &runner->most_blocks));
    plan->info.workspace_bytes = bytes * runner->most_blocks;
    return WS_OK;
}

ws_status ws_vector_prepare(ws_plan *plan, const ws_program *program, ws_tuning tuning)
{
    vector_runner *runner = ws_allocate(1, sizeof *runner);
    if (!runner)
        return WS_NO_MEMORY;
    runner->base = (ws_runner){enqueue, destroy};
    plan->runner = &runner->base;
    plan->info.executor = WS_EXECUTOR_VECTOR;

    size_t products = 1 + program->term_count + (size_t)PRODUCTS_PER_VARIABLE * program->variables;
    runner->tiles_per_block = ws_divide_up(PRODUCTS_PER_BLOCK, products);
    WS_TRY(size_workspace(plan, runner));

    ws_function_source source = {
        .struct_size = sizeof source, .function = run_block, .name = "evaluate_circuit"};
    plan->settings.vectors = tuning.vectors;
    if (!ws_find_tile_function(tuning.vectors))
        return ws_fail(WS_UNSUPPORTED, "this processor lacks those vector instructions");
    WS_TRY(ws_kernel_from_function(plan->device, &source, &runner->kernel));
    source.function = help_host;
    WS_TRY(ws_kernel_from_function(plan->device, &source, &runner->helper));
    return ws_plan_upload(plan, program, false);
}
