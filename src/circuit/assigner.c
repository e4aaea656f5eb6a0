/* The one executor of plans for the most probable assignment and for samples. */
#include "circuit/gpu/gpu.h"
#include "circuit/numeric/assign.h"

enum {
    GPU_THREADS = 256,
    GPU_BLOCKS_PER_UNIT = 2,
    ALIGNMENT = 256,
    /* A block's forward pass is worth repeating for this many samples per thread. */
    SAMPLES_PER_THREAD = 16,
    /* Blocks that share one row's samples, beyond those that the largest batch needs. */
    SPARE_BYTES = 64 << 20
};

typedef struct assigner {
    ws_runner base;
    ws_kernel *kernel;
    uint32_t threads;
    size_t most_blocks;
} assigner;

static void run_block(const ws_block *block, void *const *args)
{
    ws_job job = ws_job_of_args(args);
    ws_assign_rows(&job, *(char **)args[WS_PARAMETER_WORKSPACE], block->index.x, block->grid.x, 0,
                   1);
}

static ws_status enqueue(ws_runner *base, ws_stream *stream, ws_call *call)
{
    const assigner *runner = (assigner *)base;
    size_t shares =
        ws_divide_up(call->settings.samples, (size_t)runner->threads * SAMPLES_PER_THREAD);
    ws_launch launch = {
        .struct_size = sizeof launch,
        .grid = {.x = (uint32_t)WS_MIN(call->settings.row_count * shares, runner->most_blocks)},
        .block = {.x = runner->threads},
        .args = call->args,
        .arg_count = WS_PARAMETER_COUNT};
    return ws_stream_launch(stream, runner->kernel, &launch);
}

static void destroy(ws_runner *base)
{
    ws_kernel_release(((assigner *)base)->kernel);
    ws_free(base);
}

ws_status ws_assigner_prepare(ws_plan *plan, const ws_program *program)
{
    ws_executor executor = plan->options.executor ? plan->options.executor : WS_EXECUTOR_GLOBAL;
    if (executor != WS_EXECUTOR_VECTOR && executor != WS_EXECUTOR_GLOBAL)
        return ws_fail(WS_UNSUPPORTED, "the %s executor gives no assignments",
                       ws_executor_name(executor));

    assigner *runner = ws_allocate(1, sizeof *runner);
    if (!runner)
        return WS_NO_MEMORY;
    bool in_c = executor == WS_EXECUTOR_VECTOR;
    *runner = (assigner){{enqueue, destroy}, .threads = in_c ? 1 : GPU_THREADS};
    plan->runner = &runner->base;
    plan->info.executor = executor;

    ws_settings *settings = &plan->settings;
    size_t stack_bytes = runner->threads * WS_STACK_ENTRIES(*settings) * sizeof(uint32_t);
    settings->tile_bytes = ws_round_up(WS_FULL_ROW_BYTES(*settings) + stack_bytes, ALIGNMENT);
    size_t useful = plan->options.max_rows + SPARE_BYTES / settings->tile_bytes;
    size_t resident = (size_t)plan->device_info.units * (in_c ? 1 : GPU_BLOCKS_PER_UNIT);
    WS_TRY(
        ws_plan_fit(plan, settings->tile_bytes, 0, WS_MIN(useful, resident), &runner->most_blocks));
    plan->info.workspace_bytes = runner->most_blocks * settings->tile_bytes;

    ws_function_source source = {
        .struct_size = sizeof source, .function = run_block, .name = "assign_rows"};
    WS_TRY(in_c ? ws_kernel_from_function(plan->device, &source, &runner->kernel)
                : ws_gpu_load_kernel(plan->device, (ws_gpu_variant){0}, WS_KERNEL_ASSIGN,
                                     &runner->kernel));
    return ws_plan_upload(plan, program, false);
}
