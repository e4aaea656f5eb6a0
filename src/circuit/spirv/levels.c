/* The levels executor: a dispatch for the inputs, one for each level or run of narrow ones, and one
 * for the results. With several roots, another sets the seeds between the two directions. */
#include <warmstart/graph.h>

#include "circuit/spirv/spirv.h"

enum { GROUPS_PER_UNIT = 8, MOST_INSTRUCTIONS_PER_THREAD = 4 };

static ws_status launch_stages(const ws_spirv_levels *levels, const ws_spirv_stages *stages,
                               ws_stream *stream, const ws_spirv_part *part)
{
    for (size_t at = 0; at < stages->dispatches.count; at++) {
        const ws_spirv_dispatch *dispatch = &stages->dispatches.items[at];
        ws_spirv_stage stage = {levels->machine, dispatch->span};
        ws_arg args[] = {part->buffers[WS_BINDING_PROGRAM], part->buffers[WS_BINDING_WORKSPACE],
                         ws_arg_bytes(&stage, sizeof stage)};
        ws_launch launch = {.struct_size = sizeof launch,
                            .grid = {.x = dispatch->groups, .y = part->tiles},
                            .args = args,
                            .arg_count = WS_COUNT_OF(args)};
        WS_TRY(ws_stream_launch(stream, dispatch->kernel, &launch));
    }
    return WS_OK;
}

static ws_status run_stages(const ws_spirv_levels *levels, const ws_spirv_stages *stages,
                            ws_stream *stream, const ws_spirv_part *part)
{
    if (stages->executable && part->tiles == levels->most_tiles && !ws_stream_is_capturing(stream))
        return ws_stream_replay(stream, stages->executable);
    return launch_stages(levels, stages, stream, part);
}

ws_status ws_spirv_levels_run(const ws_spirv_levels *levels, ws_stream *stream, ws_spirv_part *part)
{
    WS_TRY(ws_spirv_launch(stream, levels->load, part, levels->loading_groups, part->tiles));
    if (!part->gradients || levels->has_seeds)
        WS_TRY(run_stages(levels, &levels->forward, stream, part));
    if (!part->gradients)
        return ws_spirv_launch(stream, levels->finish, part, 1, part->tiles);

    if (levels->has_seeds) {
        part->call.seeding = true;
        WS_TRY(ws_spirv_launch(stream, levels->finish, part, 1, part->tiles));
        part->call.seeding = false;
    }
    WS_TRY(run_stages(levels, &levels->gradients, stream, part));
    return ws_spirv_launch(stream, levels->finish, part, levels->finishing_groups, part->tiles);
}

typedef struct planner {
    const ws_plan *plan;
    const ws_program *program;
    const ws_spirv_choice *choice;
    ws_spirv_levels *levels;
} planner;

/* A wide level gets a thread for each instruction and row, until the device is full several times
 * over. After that a thread takes a few, and fetches each while it runs the one before. */
static uint32_t groups_for_level(const planner *state, uint32_t level)
{
    const ws_device_info *device = &state->plan->device_info;
    size_t work = (size_t)ws_level_width(state->program, level) << state->choice->tile_shift;
    size_t groups = ws_divide_up(work, state->choice->threads);
    size_t share =
        ws_divide_up(groups * state->levels->most_tiles, (size_t)device->units * GROUPS_PER_UNIT);
    groups = ws_divide_up(groups, WS_MIN(share, MOST_INSTRUCTIONS_PER_THREAD));
    return (uint32_t)WS_MIN(groups, device->max_grid[0]);
}

/* Where the run of narrow levels from `level` ends. */
static uint32_t end_of_run(const planner *state, uint32_t level, uint32_t end_level)
{
    const ws_spirv_choice *choice = state->choice;
    size_t team = choice->most_threads >> choice->tile_shift;
    size_t turns = 1;
    for (; level < end_level && ws_spirv_level_is_narrow(state->program, choice, level); level++) {
        turns += ws_divide_up(ws_level_width(state->program, level), team);
        if (turns > choice->most_turns)
            break;
    }
    return level;
}

static ws_status plan_stages(const planner *state, uint32_t first_level, uint32_t end_level,
                             ws_spirv_stages *stages)
{
    ws_spirv_levels *levels = state->levels;
    for (uint32_t level = first_level, end; level < end_level; level = end) {
        end = WS_MAX(end_of_run(state, level, end_level), level + 1);
        bool is_run = end - level > 1;
        ws_kernel **kernel = is_run ? &levels->narrow_stage : &levels->wide_stage;
        if (!*kernel)
            WS_TRY(ws_spirv_load_kernel(
                state->plan, state->choice, is_run ? WS_SHADER_NARROW_STAGE : WS_SHADER_WIDE_STAGE,
                is_run ? state->choice->most_threads : state->choice->threads, kernel));

        ws_spirv_dispatch dispatch = {
            *kernel,
            {ws_level_start(state->program, level), ws_level_start(state->program, end), level},
            is_run ? 1 : groups_for_level(state, level)};
        WS_TRY(ws_array_push(&stages->dispatches, dispatch));
    }
    return WS_OK;
}

static ws_status record_stages(const planner *state, ws_stream *stream, ws_spirv_stages *stages)
{
    if (stages->dispatches.count < 2)
        return WS_OK;

    ws_spirv_part part = {.tiles = state->levels->most_tiles};
    part.buffers[WS_BINDING_PROGRAM] = ws_arg_read(state->plan->program);
    part.buffers[WS_BINDING_WORKSPACE] = ws_arg_write(state->plan->workspace);

    ws_graph *graph = NULL;
    WS_TRY(ws_stream_begin_capture(stream, WS_CAPTURE_RELAXED));
    ws_status status = launch_stages(state->levels, stages, stream, &part);
    WS_TRY(ws_stream_end_capture(stream, NULL, &graph));
    if (status == WS_OK)
        status = ws_graph_instantiate(graph, &stages->executable);
    ws_graph_release(graph);
    return status;
}

ws_status ws_spirv_levels_prepare(const ws_plan *plan, const ws_program *program,
                                  const ws_spirv_choice *choice, ws_spirv_levels *levels)
{
    WS_TRY(ws_spirv_load_kernel(plan, choice, WS_SHADER_LOAD, choice->threads, &levels->load));
    WS_TRY(ws_spirv_load_kernel(plan, choice, WS_SHADER_FINISH, choice->threads, &levels->finish));

    planner state = {plan, program, choice, levels};
    levels->has_seeds = program->seed_count > 0;
    WS_TRY(plan_stages(&state, 0, program->forward_levels, &levels->forward));
    if (program->has_gradients)
        WS_TRY(plan_stages(&state, levels->has_seeds ? program->forward_levels : 0,
                           program->level_count, &levels->gradients));
    if (!plan->workspace)
        return WS_OK;

    ws_stream *stream;
    WS_TRY(ws_stream_create(plan->device, NULL, &stream));
    ws_status status = record_stages(&state, stream, &levels->forward);
    if (status == WS_OK)
        status = record_stages(&state, stream, &levels->gradients);
    ws_stream_release(stream);
    return status;
}

void ws_spirv_levels_free(ws_spirv_levels *levels)
{
    ws_executable_release(levels->forward.executable);
    ws_executable_release(levels->gradients.executable);
    ws_array_free(&levels->forward.dispatches);
    ws_array_free(&levels->gradients.dispatches);
    ws_kernel_release(levels->load);
    ws_kernel_release(levels->wide_stage);
    ws_kernel_release(levels->narrow_stage);
    ws_kernel_release(levels->finish);
}
