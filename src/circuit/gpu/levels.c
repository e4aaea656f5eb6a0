/* The levels executor: a kernel for the inputs, a graph with a launch per level, and two kernels
 * for the results. With several roots, the seeds are set between a graph for each direction. */
#include <warmstart/graph.h>

#include "circuit/gpu/gpu.h"
#include "circuit/gpu/pass.h"

enum {
    ALIGNMENT = 256,
    ROW_THREADS = 256, /* Per block, in the kernels that work on variables. */
    BLOCKS_PER_UNIT = 8,
    MOST_LOADING_BLOCKS = 64,
    MOST_TILES = 65535,
    MOST_INSTRUCTIONS_PER_THREAD = 4,
    EXTRA_PARAMETERS = 2
};

typedef struct stage_launch {
    ws_stage stage;
    uint32_t blocks, threads;
} stage_launch;

/* Levels that run without the host between them. */
typedef struct phase {
    WS_ARRAY(stage_launch) launches;
    ws_executable *executable; /* NULL if there are no launches. */
} phase;

enum { PHASE_FORWARD, PHASE_BACKWARD, PHASE_BOTH, PHASE_COUNT };

typedef struct levels_runner {
    ws_runner base;
    ws_kernel *load, *stage, *finish, *leftovers;
    ws_buffer *program; /* The plan's. */
    ws_buffer *pass;
    phase phases[PHASE_COUNT];
    ws_pass_layout layout;
    uint32_t most_tiles;
    uint32_t finishing_blocks, leftover_blocks, leftover_threads;
} levels_runner;

static ws_status launch_stages(const levels_runner *runner, const phase *levels, ws_stream *stream)
{
    for (size_t at = 0; at < levels->launches.count; at++) {
        const stage_launch *step = &levels->launches.items[at];
        ws_arg args[] = {ws_arg_opaque(&step->stage, sizeof step->stage),
                         ws_arg_read(runner->program), ws_arg_read(runner->pass)};

        /* Stages read `pass` before they wait, so the first must not overlap its writer. */
        ws_launch launch = {.struct_size = sizeof launch,
                            .grid = {.x = step->blocks, .y = runner->most_tiles},
                            .block = {.x = step->threads},
                            .flags = at ? WS_LAUNCH_OVERLAP : 0,
                            .args = args,
                            .arg_count = WS_COUNT_OF(args)};
        WS_TRY(ws_stream_launch(stream, runner->stage, &launch));
    }
    return WS_OK;
}

/* Under a capture the launches go in one by one, so that the last can overlap the next kernel. */
static ws_status run_phase(const levels_runner *runner, int which, ws_stream *stream)
{
    const phase *levels = &runner->phases[which];
    if (!levels->executable || ws_stream_is_capturing(stream))
        return launch_stages(runner, levels, stream);
    return ws_stream_replay(stream, levels->executable);
}

static ws_status run_pass(const levels_runner *runner, ws_stream *stream, const ws_call *call)
{
    const ws_settings *settings = &call->settings;
    ws_arg args[WS_PARAMETER_COUNT + EXTRA_PARAMETERS];
    ws_arg *last = &args[WS_PARAMETER_COUNT + 1];
    memcpy(args, call->args, sizeof call->args);
    args[WS_PARAMETER_COUNT] = ws_arg_bytes(&runner->layout, sizeof runner->layout);

    uint32_t tiles = (uint32_t)ws_tile_count(settings->row_count, settings->tile_shift);
    ws_launch launch = {.struct_size = sizeof launch,
                        .grid = {.x = runner->layout.loading_blocks, .y = tiles},
                        .block = {.x = ROW_THREADS},
                        .shared_bytes = ws_exchange_bytes(ROW_THREADS, settings->tile_shift),
                        .args = args,
                        .arg_count = WS_COUNT_OF(args)};
    *last = ws_arg_write(runner->pass);
    WS_TRY(ws_stream_launch(stream, runner->load, &launch));

    launch.flags = WS_LAUNCH_OVERLAP;
    if (call->gradients && settings->seed_count) {
        WS_TRY(run_phase(runner, PHASE_FORWARD, stream));
        launch.grid.x = 1;
        *last = ws_arg_i32(true);
        WS_TRY(ws_stream_launch(stream, runner->finish, &launch));
        WS_TRY(run_phase(runner, PHASE_BACKWARD, stream));
    } else {
        WS_TRY(run_phase(runner, call->gradients ? PHASE_BOTH : PHASE_FORWARD, stream));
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
    const levels_runner *runner = (levels_runner *)base;
    ws_settings *settings = &call->settings;
    size_t rows = settings->row_count;
    size_t rows_per_pass = (size_t)runner->most_tiles << settings->tile_shift;

    for (; settings->first_row < rows; settings->first_row += rows_per_pass) {
        settings->row_count = WS_MIN(rows_per_pass, rows - settings->first_row);
        WS_TRY(run_pass(runner, stream, call));
    }
    return WS_OK;
}

static void destroy(ws_runner *base)
{
    levels_runner *runner = (levels_runner *)base;
    for (int which = 0; which < PHASE_COUNT; which++) {
        ws_executable_release(runner->phases[which].executable);
        ws_array_free(&runner->phases[which].launches);
    }
    ws_buffer_release(runner->pass);
    ws_kernel_release(runner->load);
    ws_kernel_release(runner->stage);
    ws_kernel_release(runner->finish);
    ws_kernel_release(runner->leftovers);
    ws_free(runner);
}

static ws_status lay_out(ws_plan *plan, const ws_gpu_choice *choice, levels_runner *runner)
{
    ws_settings *settings = &plan->settings;
    size_t tile_rows = (size_t)1 << choice->tile_shift;
    size_t full_bytes = WS_FULL_ROW_BYTES(*settings);
    size_t variable_blocks = ws_divide_up(WS_MAX(settings->variables, 1) * tile_rows, ROW_THREADS);
    size_t extra_bytes =
        tile_rows * (WS_MIN(variable_blocks, MOST_LOADING_BLOCKS) * sizeof(ws_summary) + 1);
    settings->tile_bytes = ws_round_up(ws_values_bytes(settings, choice), ALIGNMENT);

    /* The tiles' memory must also hold one row in the full format. */
    size_t tiles = WS_MIN(ws_tile_count(plan->options.max_rows, choice->tile_shift), MOST_TILES);
    size_t tile_cost = WS_MAX(settings->tile_bytes, full_bytes) + extra_bytes;
    WS_TRY(ws_plan_fit(plan, tile_cost, 0, tiles, &tiles));
    runner->most_tiles = (uint32_t)tiles;

    size_t busy_blocks = ws_divide_up((size_t)plan->device_info.units * BLOCKS_PER_UNIT, tiles);
    runner->finishing_blocks = (uint32_t)WS_MIN(variable_blocks, busy_blocks);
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

/* A wide level gets a thread for each instruction and row, until the device is full several times
 * over. After that a thread takes a few, and fetches each while it runs the one before. */
static void shape_level(const ws_plan *plan, const levels_runner *runner, size_t work,
                        stage_launch *step)
{
    size_t blocks = ws_divide_up(work, step->threads);
    size_t busy_blocks = (size_t)plan->device_info.units * BLOCKS_PER_UNIT;
    size_t share = ws_divide_up(blocks * runner->most_tiles, busy_blocks);
    step->blocks = (uint32_t)ws_divide_up(blocks, WS_MIN(share, MOST_INSTRUCTIONS_PER_THREAD));
}

static ws_status plan_phase(const ws_plan *plan, const ws_program *program, uint32_t threads,
                            uint32_t first_level, uint32_t end_level, int which)
{
    levels_runner *runner = (levels_runner *)plan->runner;
    const ws_settings *settings = &plan->settings;
    uint32_t shift = settings->tile_shift;

    for (uint32_t level = first_level, end; level < end_level; level = end) {
        size_t widest = 0;
        end = level;
        do {
            widest = WS_MAX(widest, program->level_ends[end] - ws_level_start(program, end));
            end++;
        } while (end < end_level && ws_level_is_narrow(program, level, shift) &&
                 ws_level_is_narrow(program, end, shift));

        stage_launch step = {{settings->targets_offset, settings->level_ends_offset,
                              settings->tile_bytes, level, end, shift, settings->spare_bits,
                              settings->bias},
                             .blocks = 1,
                             .threads = threads};
        if (end - level > 1)
            step.threads = (uint32_t)ws_round_up(widest << shift, WS_WARP);
        else
            shape_level(plan, runner, widest << shift, &step);
        WS_TRY(ws_array_push(&runner->phases[which].launches, step));
    }
    return WS_OK;
}

static ws_status record_phase(const levels_runner *runner, phase *levels, ws_stream *stream)
{
    if (!levels->launches.count)
        return WS_OK;

    ws_graph *graph = NULL;
    WS_TRY(ws_stream_begin_capture(stream, WS_CAPTURE_RELAXED));
    ws_status status = launch_stages(runner, levels, stream);
    ws_status ended = ws_stream_end_capture(stream, NULL, &graph);
    if (ended != WS_OK)
        return ended;

    if (status == WS_OK)
        status = ws_graph_instantiate(graph, &levels->executable);
    ws_graph_release(graph);
    return status;
}

static ws_status build_graphs(const ws_plan *plan, const ws_program *program, uint32_t threads)
{
    levels_runner *runner = (levels_runner *)plan->runner;
    uint32_t middle = program->forward_levels;
    WS_TRY(plan_phase(plan, program, threads, 0, middle, PHASE_FORWARD));
    if (program->seed_count)
        WS_TRY(plan_phase(plan, program, threads, middle, program->level_count, PHASE_BACKWARD));
    else if (program->has_gradients)
        WS_TRY(plan_phase(plan, program, threads, 0, program->level_count, PHASE_BOTH));

    ws_stream *stream;
    ws_status status = ws_stream_create(plan->device, NULL, &stream);
    for (int which = 0; which < PHASE_COUNT && status == WS_OK; which++)
        status = record_phase(runner, &runner->phases[which], stream);
    ws_stream_release(stream);
    return status;
}

ws_status ws_levels_prepare(ws_plan *plan, const ws_program *program, const ws_gpu_choice *choice)
{
    levels_runner *runner = ws_allocate(1, sizeof *runner);
    if (!runner)
        return WS_NO_MEMORY;
    runner->base = (ws_runner){enqueue, destroy};
    runner->program = plan->program;
    plan->runner = &runner->base;

    size_t usual_width = program->instruction_count / WS_MAX(program->level_count, 1);
    runner->leftover_threads =
        (uint32_t)WS_MIN(ws_round_up(usual_width + 1, WS_WARP), WS_MOST_THREADS);
    WS_TRY(lay_out(plan, choice, runner));
    WS_TRY(ws_buffer_create(plan->device, sizeof(ws_pass), NULL, &runner->pass));
    ws_gpu_variant variant = ws_variant_of(plan, choice);
    WS_TRY(ws_gpu_load_kernel(plan->device, variant, WS_KERNEL_LOAD, &runner->load));
    WS_TRY(ws_gpu_load_kernel(plan->device, variant, WS_KERNEL_STAGE, &runner->stage));
    WS_TRY(ws_gpu_load_kernel(plan->device, variant, WS_KERNEL_FINISH, &runner->finish));
    WS_TRY(ws_gpu_load_kernel(plan->device, variant, WS_KERNEL_LEFTOVERS, &runner->leftovers));
    return build_graphs(plan, program, choice->threads);
}
