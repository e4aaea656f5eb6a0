#include "circuit/gpu/passes.h"

#include <warmstart/graph.h>

enum {
    ALIGNMENT = 256,
    ROW_THREADS = 256, /* Per block, in the kernels that work on variables. */
    MOST_LOADING_BLOCKS = 64,
    BYTES_PER_MARKING_BLOCK = 8192,
    EXTRA_PARAMETERS = 2
};

static ws_status run_pass(const ws_passes *runner, ws_stream *stream, const ws_call *call)
{
    const ws_settings *settings = &call->settings;
    ws_arg args[WS_PARAMETER_COUNT + EXTRA_PARAMETERS];
    ws_arg *last = &args[WS_PARAMETER_COUNT + 1];
    memcpy(args, call->args, sizeof call->args);
    args[WS_PARAMETER_COUNT] = ws_arg_bytes(&runner->layout, sizeof runner->layout);

    uint32_t tiles = ws_tiles_of_call(call);
    ws_launch launch = {
        .struct_size = sizeof launch,
        .grid = {.x = runner->layout.loading_blocks + runner->marking_blocks, .y = tiles},
        .block = {.x = ROW_THREADS},
        .shared_bytes = ws_exchange_bytes(ROW_THREADS, settings->tile_shift),
        .args = args,
        .arg_count = WS_COUNT_OF(args)};

    /* A captured pass shares nothing with other work of the plan, so it can run beside that. */
    ws_buffer *pass = runner->pass && !ws_stream_is_capturing(stream) ? runner->pass : NULL;
    *last = ws_arg_write(pass);
    WS_TRY(ws_stream_launch(stream, runner->load, &launch));

    launch.flags = WS_LAUNCH_OVERLAP;
    if (call->gradients && settings->seed_count) {
        WS_TRY(runner->run_phase(runner, stream, call, WS_PHASE_FORWARD, pass));
        launch.grid.x = 1;
        *last = ws_arg_i32(true);
        WS_TRY(ws_stream_launch(stream, runner->finish, &launch));
        WS_TRY(runner->run_phase(runner, stream, call, WS_PHASE_BACKWARD, pass));
    } else {
        WS_TRY(runner->run_phase(runner, stream, call,
                                 call->gradients ? WS_PHASE_BOTH : WS_PHASE_FORWARD, pass));
    }

    launch.grid.x = call->gradients ? runner->finishing_blocks : 1;
    *last = ws_arg_i32(false);
    WS_TRY(ws_stream_launch(stream, runner->finish, &launch));

    launch.grid = (ws_dim3){(uint32_t)WS_MIN(settings->row_count, runner->leftover_blocks), 1, 1};
    launch.block.x = runner->leftover_threads;
    launch.shared_bytes = 0;
    launch.arg_count = WS_PARAMETER_COUNT;
    return ws_stream_launch(stream, runner->leftovers, &launch);
}

static ws_status enqueue(ws_runner *base, ws_stream *stream, ws_call *call)
{
    const ws_passes *runner = (ws_passes *)base;
    ws_settings *settings = &call->settings;
    size_t rows = settings->row_count;
    size_t rows_per_pass = (size_t)runner->most_tiles << settings->tile_shift;

    for (; settings->first_row < rows; settings->first_row += rows_per_pass) {
        settings->row_count = WS_MIN(rows_per_pass, rows - settings->first_row);
        WS_TRY(run_pass(runner, stream, call));
    }
    return WS_OK;
}

static ws_status lay_out(ws_plan *plan, const ws_gpu_choice *choice, ws_passes *runner)
{
    ws_settings *settings = &plan->settings;
    size_t tile_rows = (size_t)1 << choice->tile_shift;
    size_t full_bytes = WS_FULL_ROW_BYTES(*settings);
    size_t variable_blocks = ws_divide_up(WS_MAX(settings->variables, 1) * tile_rows, ROW_THREADS);
    size_t extra_bytes =
        tile_rows * (WS_MIN(variable_blocks, MOST_LOADING_BLOCKS) * sizeof(ws_summary) + 1);
    size_t counter_bytes = choice->flows ? WS_TICKET_COUNTERS * sizeof(uint32_t) : 0;
    settings->tile_bytes =
        ws_round_up(ws_values_bytes(settings, choice) + counter_bytes, ALIGNMENT);

    /* The tiles' memory must also hold one row in the full format. */
    size_t tiles =
        WS_MIN(ws_tile_count(plan->options.max_rows, choice->tile_shift), WS_MOST_PASS_TILES);
    size_t tile_cost = WS_MAX(settings->tile_bytes, full_bytes) + extra_bytes;
    WS_TRY(ws_plan_fit(plan, tile_cost, 0, tiles, &tiles));
    runner->most_tiles = (uint32_t)tiles;

    size_t busy_blocks = ws_divide_up((size_t)plan->device_info.units * WS_BLOCKS_PER_UNIT, tiles);
    runner->finishing_blocks = (uint32_t)WS_MIN(variable_blocks, busy_blocks);
    if (choice->flows)
        runner->marking_blocks = (uint32_t)WS_MIN(
            ws_divide_up(settings->tile_bytes, BYTES_PER_MARKING_BLOCK), busy_blocks / 2 + 1);
    ws_pass_layout *layout = &runner->layout;
    layout->loading_blocks = WS_MIN(runner->finishing_blocks, MOST_LOADING_BLOCKS);
    layout->summaries_offset = WS_MAX(tiles * settings->tile_bytes, full_bytes);
    settings->flags_offset =
        layout->summaries_offset + tiles * tile_rows * layout->loading_blocks * sizeof(ws_summary);
    plan->info.workspace_bytes = settings->flags_offset + tiles * tile_rows;

    runner->leftover_blocks =
        (uint32_t)WS_MIN(layout->summaries_offset / full_bytes, plan->device_info.units);
    return WS_OK;
}

ws_status ws_passes_prepare(ws_plan *plan, const ws_program *program, const ws_gpu_choice *choice,
                            ws_passes *passes)
{
    const ws_settings *settings = &plan->settings;
    size_t usual_width = program->instruction_count / WS_MAX(program->level_count, 1);
    passes->base.enqueue = enqueue;
    passes->leftover_threads =
        (uint32_t)WS_MIN(ws_round_up(usual_width + 1, WS_WARP), WS_MOST_THREADS);
    WS_TRY(lay_out(plan, choice, passes));
    passes->tiling =
        (ws_tiling){settings->targets_offset, settings->level_ends_offset, settings->tile_bytes,
                    settings->tile_shift,     settings->spare_bits,        settings->bias};

    ws_device *device = plan->device;
    ws_gpu_variant variant = ws_variant_of(plan, choice);
    ws_gpu_kernel levels = choice->flows ? WS_KERNEL_FLOW : WS_KERNEL_STAGE;
    WS_TRY(ws_gpu_load_kernel(device, variant, WS_KERNEL_LOAD, &passes->load));
    WS_TRY(ws_gpu_load_kernel(device, variant, levels, &passes->levels));
    WS_TRY(ws_gpu_load_kernel(device, variant, WS_KERNEL_FINISH, &passes->finish));
    return ws_gpu_load_kernel(device, variant, WS_KERNEL_LEFTOVERS, &passes->leftovers);
}

void ws_passes_free(ws_passes *passes)
{
    ws_buffer_release(passes->pass);
    ws_kernel_release(passes->load);
    ws_kernel_release(passes->levels);
    ws_kernel_release(passes->finish);
    ws_kernel_release(passes->leftovers);
}

void ws_phase_levels(const ws_program *program, ws_phase phase, uint32_t *first, uint32_t *end)
{
    ws_phase gradients = program->seed_count ? WS_PHASE_BACKWARD : WS_PHASE_BOTH;
    *first = phase == WS_PHASE_BACKWARD ? program->forward_levels : 0;
    if (phase == WS_PHASE_FORWARD)
        *end = program->forward_levels;
    else
        *end = program->has_gradients && phase == gradients ? program->level_count : *first;
}
