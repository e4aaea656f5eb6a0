/* Assignments of one row: a forward pass in the full format, and then for each assignment a walk
 * down from the root that takes one term of every sum that it meets. The program keeps its values.
 */
#ifndef WS_CIRCUIT_NUMERIC_ASSIGN_H
#define WS_CIRCUIT_NUMERIC_ASSIGN_H

#include "full_row.h"

/* A walk's stack holds the factors that wait, which is one for each level at most. */
#define WS_STACK_ENTRIES(settings) ((ws_u64)(settings).level_count + 1)

WS_INLINE ws_u64 ws_scramble(ws_u64 state, ws_u64 word)
{
    const ws_u64 golden_ratio = 0x9e3779b97f4a7c15;
    state += (word + 1) * golden_ratio;
    for (int round = 0; round < 3; round++)
        state = (state ^ state >> 31) * golden_ratio;
    return state ^ state >> 32;
}

/* In [0, 1). Each choice has a number of its own, so the order of the work cannot matter. */
WS_INLINE double ws_uniform(const ws_full_row *state, ws_u32 sample, ws_u32 slot)
{
    const ws_settings *settings = &state->job->settings;
    const ws_u64 *seeds = (const ws_u64 *)state->job->tables[WS_TABLE_SEED];
    ws_u64 seed = settings->seed;
    if (seeds)
        seed += seeds[ws_job_index(state->job, WS_TABLE_SEED, state->row, 0)];

    ws_u64 row = ws_scramble(ws_scramble(0, seed), settings->row_offset + state->row);
    return (double)(ws_scramble(ws_scramble(row, sample), slot) >> 11) * 0x1p-53;
}

WS_INLINE void ws_assign(const ws_full_row *state, ws_u32 sample, ws_u32 variable, int value)
{
    const ws_job *job = state->job;
    ws_u32 column = sample * job->settings.variables + variable;
    signed char *assignments = (signed char *)job->tables[WS_TABLE_ASSIGNMENTS];
    assignments[ws_job_index(job, WS_TABLE_ASSIGNMENTS, state->row, column)] = (signed char)value;
}

/* What the variable is if the walk does not come to it. Its literals' values are normalised. */
WS_INLINE bool ws_choose_freely(const ws_full_row *state, ws_u32 sample, ws_u32 variable)
{
    ws_u32 slot = ws_literal_slot(variable, 0);
    if (state->job->settings.maximise)
        return !ws_full_exceeds(state->values[slot + 1], state->values[slot]);
    return ws_uniform(state, sample, slot) < ws_full_to_double(state->values[slot]);
}

/* Gives the operands of one term, and never of a term that is zero. */
WS_INLINE const ws_slot *ws_choose_term(const ws_full_row *state, ws_u32 sample, ws_u32 slot)
{
    const ws_settings *settings = &state->job->settings;
    ws_u64 index = slot - ws_literal_slot(settings->variables, 0);
    const ws_slot *operands = ws_job_operands(state->job) + index * WS_OPERANDS;
    if (operands[2] == WS_SLOT_ZERO)
        return operands;

    const ws_slot *chosen = operands;
    ws_full best = ws_full_of(0);
    double left = settings->maximise ? 0 : ws_uniform(state, sample, slot);
    for (int at = 0; at < WS_OPERANDS && left >= 0; at += 2) {
        ws_full term =
            ws_full_multiply(state->values[operands[at]], state->values[operands[at + 1]]);
        if (!ws_full_exceeds(term, best))
            continue;

        chosen = operands + at;
        if (settings->maximise)
            best = term;
        else
            left -= ws_full_to_double(ws_full_divide(term, state->values[slot]));
    }
    return chosen;
}

WS_INLINE void ws_walk(const ws_full_row *state, ws_u32 sample, ws_u32 root, ws_u32 *stack)
{
    ws_u32 first_result = ws_literal_slot(state->job->settings.variables, 0);
    stack[0] = ws_job_root_slot(state->job, root);
    for (ws_u32 height = 1; height > 0;) {
        ws_u32 slot = stack[--height];
        if (slot >= first_result) {
            const ws_slot *term = ws_choose_term(state, sample, slot);
            stack[height++] = term[0];
            stack[height++] = term[1];
        } else if (slot >= WS_SLOT_FIRST_LITERAL) {
            ws_assign(state, sample, (slot - WS_SLOT_FIRST_LITERAL) / 2, slot % 2 ? -1 : 1);
        }
    }
}

WS_INLINE void ws_assign_samples(ws_full_row *state, ws_u32 first, ws_u32 end, ws_u32 *stack)
{
    const ws_job *job = state->job;
    ws_full_part inputs = ws_full_forward(state);
    ws_u32 root = ws_job_root(job, state->row, 0);
    ws_full z;
    int result = ws_full_judge(state, inputs, root, &z);
    if (first == 0 && state->thread == 0)
        ws_job_write_result(job, state->row, 0, result,
                            result == WS_RESULT_OK ? ws_full_log(z) : 0);

    if (!job->settings.maximise)
        ws_full_make_sums_exact(state);

    ws_u64 variables = job->settings.variables;
    for (ws_u64 at = first * variables + state->thread; at < end * variables;
         at += state->threads) {
        ws_u32 sample = (ws_u32)(at / variables);
        ws_u32 variable = (ws_u32)(at % variables);
        int value = ws_choose_freely(state, sample, variable) ? 1 : -1;
        ws_assign(state, sample, variable, result == WS_RESULT_OK ? value : 0);
    }
    WS_BARRIER();

    for (ws_u64 sample = (ws_u64)first + state->thread; result == WS_RESULT_OK && sample < end;
         sample += state->threads)
        ws_walk(state, (ws_u32)sample, root, stack);
}

/* With more blocks than rows, several share a row's samples, and each makes the forward pass. A
 * block's part of the workspace is its row's values, and then a stack for each thread. */
WS_OUTLINE void ws_assign_rows(const ws_job *job, char *workspace, ws_u32 block, ws_u32 blocks,
                               ws_u32 thread, ws_u32 threads)
{
    const ws_settings *settings = &job->settings;
    char *scratch = workspace + block * settings->tile_bytes;
    ws_u32 *stack =
        (ws_u32 *)(scratch + WS_FULL_ROW_BYTES(*settings)) + thread * WS_STACK_ENTRIES(*settings);

    ws_u64 shares = blocks > settings->row_count ? blocks / settings->row_count : 1;
    for (ws_u64 at = block; at < settings->row_count * shares; at += blocks) {
        ws_full_row state = ws_full_row_in(job, at / shares, scratch, thread, threads);
        ws_assign_samples(&state, (ws_u32)(at % shares * settings->samples / shares),
                          (ws_u32)((at % shares + 1) * settings->samples / shares), stack);
    }
}

#endif
