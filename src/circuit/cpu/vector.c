/* The CPU's executor: one launch of a C kernel, with a block for each thread that is worth using.
 */
#include "circuit/cpu/tile.h"

enum {
    /* Fewer rows than this are faster one at a time than in a tile that is mostly padding. */
    FEWEST_TILED_ROWS = 3,
    /* Waking a thread takes about as long as this many products. */
    PRODUCTS_PER_BLOCK = 20000,
    /* What a variable's input and gradient cost, in products. */
    PRODUCTS_PER_VARIABLE = 10
};

typedef struct vector_runner {
    ws_runner base;
    ws_kernel *kernel;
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
        return ws_run_tile_avx512;
    if (has_avx2 && (any || vectors == WS_VECTORS_AVX2))
        return ws_run_tile_avx2;
#endif
    return any || vectors == WS_VECTORS_BASELINE ? ws_run_tile_baseline : NULL;
}

/* The block's size in x is the rows of a tile. The blocks take the tiles in turn. */
static void run_block(const ws_block *block, void *const *args)
{
    ws_job job = ws_job_of_args(args);
    ws_tile_function *run_tile = ws_find_tile_function((ws_vectors)job.settings.vectors);
    size_t rows = block->size.x;
    char *scratch = *(char **)args[WS_PARAMETER_WORKSPACE] +
                    block->index.x * ws_tile_bytes(&job.settings, rows);
    for (size_t row = block->index.x * rows; row < job.settings.row_count;
         row += block->grid.x * rows)
        run_tile(&job, row, rows, scratch);
}

static ws_status enqueue(ws_runner *base, ws_stream *stream, ws_call *call)
{
    const vector_runner *runner = (vector_runner *)base;
    size_t rows = call->settings.row_count;
    size_t tile_rows = rows < FEWEST_TILED_ROWS ? 1 : runner->tile_rows;
    size_t blocks = ws_divide_up(rows, tile_rows) / runner->tiles_per_block;

    ws_launch launch = {.struct_size = sizeof launch,
                        .grid = {.x = (uint32_t)WS_MAX(WS_MIN(blocks, runner->most_blocks), 1)},
                        .block = {.x = (uint32_t)tile_rows},
                        .args = call->args,
                        .arg_count = WS_PARAMETER_COUNT};
    return ws_stream_launch(stream, runner->kernel, &launch);
}

static void destroy(ws_runner *base)
{
    ws_kernel_release(((vector_runner *)base)->kernel);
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
    return ws_plan_upload(plan, program, false);
}
