/* The shared and the global executor: one launch, in which each block takes tile after tile. */
#include "circuit/gpu/bundles.h"

enum {
    TILE_ALIGNMENT = 256,
    WORKSPACE_PER_FLAG = 64,
    MOST_FLAGS = 1 << 20,
    EXTRA_PARAMETERS = 1 + WS_PLANE_COUNT
};

typedef struct tiles_runner {
    ws_runner base;
    ws_kernel *kernel;
    ws_bundles bundles;
    uint32_t threads;
    size_t shared_bytes;
    size_t most_blocks;
    size_t most_rows; /* Of one launch: each takes a flag in the workspace. */
} tiles_runner;

static ws_status enqueue(ws_runner *base, ws_stream *stream, ws_call *call)
{
    const tiles_runner *runner = (tiles_runner *)base;
    ws_settings *settings = &call->settings;
    ws_arg args[WS_PARAMETER_COUNT + EXTRA_PARAMETERS];
    memcpy(args, call->args, sizeof call->args);
    const ws_bundles *bundles = &runner->bundles;
    args[WS_PARAMETER_COUNT] = ws_arg_bytes(&bundles->bundling, sizeof bundles->bundling);
    for (size_t plane = 0; plane < WS_PLANE_COUNT; plane++)
        args[WS_PARAMETER_COUNT + 1 + plane] =
            ws_arg_range(WS_ARG_READ, bundles->buffer, plane * bundles->plane_stride, WS_TO_END);

    ws_launch launch = {.struct_size = sizeof launch,
                        .block = {.x = runner->threads},
                        .shared_bytes = runner->shared_bytes,
                        .args = args,
                        .arg_count = WS_COUNT_OF(args)};

    for (size_t rows = settings->row_count; settings->first_row < rows;
         settings->first_row += runner->most_rows) {
        settings->row_count = WS_MIN(runner->most_rows, rows - settings->first_row);
        launch.grid.x = (uint32_t)WS_MIN(ws_tile_count(settings->row_count, settings->tile_shift),
                                         runner->most_blocks);
        WS_TRY(ws_stream_launch(stream, runner->kernel, &launch));
    }
    return WS_OK;
}

static void destroy(ws_runner *base)
{
    ws_kernel_release(((tiles_runner *)base)->kernel);
    ws_buffer_release(((tiles_runner *)base)->bundles.buffer);
    ws_free(base);
}

ws_status ws_tiles_prepare(ws_plan *plan, const ws_program *program, const ws_gpu_choice *choice)
{
    tiles_runner *runner = ws_allocate(1, sizeof *runner);
    if (!runner)
        return WS_NO_MEMORY;
    runner->base = (ws_runner){enqueue, destroy};
    plan->runner = &runner->base;

    /* A block's part of the workspace serves the full format, and the values unless they are
     * shared. */
    ws_settings *settings = &plan->settings;
    bool shared = choice->executor == WS_EXECUTOR_SHARED;
    size_t values_bytes = ws_values_bytes(settings, choice);
    settings->tile_bytes = ws_round_up(
        WS_MAX(shared ? 0 : values_bytes, (size_t)WS_FULL_ROW_BYTES(*settings)), TILE_ALIGNMENT);
    runner->threads = choice->threads;
    runner->shared_bytes = ws_block_shared_bytes(settings, choice);

    uint32_t resident;
    WS_TRY(ws_gpu_load_kernel(plan->device, ws_variant_of(plan, choice), WS_KERNEL_TILES,
                              &runner->kernel));
    WS_TRY(ws_kernel_resident_blocks(runner->kernel, runner->threads, runner->shared_bytes,
                                     &resident));

    size_t most_flags =
        ws_round_up(plan->options.max_workspace_bytes / WORKSPACE_PER_FLAG + 1, WS_WARP);
    runner->most_rows = WS_MIN(plan->options.max_rows, WS_MIN(most_flags, MOST_FLAGS));
    size_t tiles = ws_tile_count(runner->most_rows, choice->tile_shift);
    WS_TRY(ws_plan_fit(plan, settings->tile_bytes, runner->most_rows,
                       WS_MIN(tiles, WS_MAX(resident, 1)), &runner->most_blocks));
    settings->flags_offset = runner->most_blocks * settings->tile_bytes;
    plan->info.workspace_bytes = settings->flags_offset + runner->most_rows;

    WS_TRY(ws_bundles_upload(plan->device, program, choice, &runner->bundles));
    plan->info.program_bytes += ws_buffer_size(runner->bundles.buffer);
    return WS_OK;
}
