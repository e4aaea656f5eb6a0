/* Dispatches for the rows that a fast format left. The host cannot know which those are, so it
 * queues enough for all of them: one, unless the device limits a shader's loops. */
#include "circuit/spirv/spirv.h"

enum {
    /* More would cost the usual dispatch, which finds no row, more than it gives the others. */
    MOST_THREADS = 256,
    TURNS_PER_STEP = WS_MAX_TERMS + 2 /* Of a team through one instruction each. */
};

static ws_status launch_phases(const ws_spirv_leftovers *leftovers, ws_stream *stream,
                               ws_spirv_part *part, uint32_t first_phase, uint32_t end_phase)
{
    part->call.first_phase = first_phase;
    part->call.end_phase = end_phase;
    uint32_t groups = WS_MIN(leftovers->groups, part->call.row_count - part->call.first_row);
    return ws_spirv_launch(stream, leftovers->kernel, part, groups, 1);
}

static ws_status launch_round(const ws_spirv_leftovers *leftovers, ws_stream *stream,
                              ws_spirv_part *part, uint32_t round)
{
    const ws_span_array *slices =
        round == WS_ROUND_GRADIENTS ? &leftovers->backward_slices : &leftovers->forward_slices;
    uint32_t run = round * WS_STEPS + WS_STEP_RUN;
    WS_TRY(launch_phases(leftovers, stream, part, run - 1, run));
    for (size_t at = 0; at < slices->count; at++) {
        part->call.span = slices->items[at];
        WS_TRY(launch_phases(leftovers, stream, part, run, run + 1));
    }
    return launch_phases(leftovers, stream, part, run + 1, run + 2);
}

ws_status ws_spirv_leftovers_run(const ws_spirv_leftovers *leftovers, ws_stream *stream,
                                 ws_spirv_part *part)
{
    uint32_t rounds = part->gradients ? WS_ROUNDS : WS_ROUND_VALUES + 1;
    size_t rows = part->call.row_count;
    size_t at_once = leftovers->groups * WS_MAX(leftovers->rows_per_group, 1);
    part->call.span = (ws_span){0, UINT32_MAX, 0};

    for (size_t first = 0; first < rows; first += at_once) {
        part->call.first_row = (uint32_t)first;
        part->call.row_count = (uint32_t)WS_MIN(first + at_once, rows);
        if (leftovers->rows_per_group)
            WS_TRY(launch_phases(leftovers, stream, part, 0, rounds * WS_STEPS));
        for (uint32_t round = 0; round < rounds && !leftovers->rows_per_group; round++)
            WS_TRY(launch_round(leftovers, stream, part, round));
    }
    return WS_OK;
}

static size_t count_steps(const ws_program *program, uint32_t level, uint32_t end_level,
                          uint32_t threads)
{
    size_t steps = 0;
    for (; level < end_level; level++)
        steps += ws_divide_up(ws_level_width(program, level), threads);
    return steps;
}

static ws_status slice_levels(const ws_program *program, uint32_t level, uint32_t end_level,
                              uint32_t threads, size_t most_steps, ws_span_array *slices)
{
    uint32_t start = ws_level_start(program, level);
    while (level < end_level) {
        ws_span slice = {.first = start, .level = level};
        for (size_t step = 0; step < most_steps && level < end_level; step++) {
            start = WS_MIN(start + threads, program->level_ends[level]);
            level += start == program->level_ends[level];
        }
        slice.end = start;
        WS_TRY(ws_array_push(slices, slice));
    }
    return WS_OK;
}

ws_status ws_spirv_leftovers_prepare(const ws_plan *plan, const ws_program *program,
                                     const ws_spirv_choice *choice, ws_spirv_leftovers *leftovers)
{
    uint32_t threads = WS_MIN(choice->most_threads, MOST_THREADS);
    uint32_t middle = program->forward_levels;
    size_t steps = WS_ROUND_GRADIENTS * count_steps(program, 0, middle, threads) +
                   count_steps(program, middle, program->level_count, threads);
    size_t turns = steps * TURNS_PER_STEP + WS_ROUNDS * ws_spirv_row_turns(program, threads);
    leftovers->rows_per_group =
        choice->most_turns == UINT32_MAX ? WS_MAX_ROWS : choice->most_turns / turns;

    if (!leftovers->rows_per_group) {
        size_t most_steps = choice->most_turns / TURNS_PER_STEP;
        WS_TRY(slice_levels(program, 0, middle, threads, most_steps, &leftovers->forward_slices));
        WS_TRY(slice_levels(program, middle, program->level_count, threads, most_steps,
                            &leftovers->backward_slices));
    }
    return ws_spirv_load_kernel(plan, choice, WS_SHADER_LEFTOVERS, threads, &leftovers->kernel);
}

void ws_spirv_leftovers_free(ws_spirv_leftovers *leftovers)
{
    ws_array_free(&leftovers->forward_slices);
    ws_array_free(&leftovers->backward_slices);
    ws_kernel_release(leftovers->kernel);
}
