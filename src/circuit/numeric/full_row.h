/* One row's values in the full format. A block of GPU threads calls each function together; the
 * CPU, with one thread. */
#ifndef WS_CIRCUIT_NUMERIC_FULL_ROW_H
#define WS_CIRCUIT_NUMERIC_FULL_ROW_H

#include "full.h"
#include "weights.h"

enum { WS_LOADING_THREADS = 32 };
enum { WS_SAW_ZERO = 1, WS_SAW_INFINITY = 2, WS_SAW_UNDEFINED = 4 };

/* What one loading thread found in its variables. */
typedef struct ws_full_part {
    ws_full scale;
    ws_u64 saw;
} ws_full_part;

typedef struct ws_full_row {
    const ws_job *job;
    ws_u64 row;
    ws_u32 thread, threads;
    ws_full *values;
    ws_full_part *parts;
    bool *reaches_infinity; /* Per root: some model has an infinite weight, zeros aside. */
    double grid; /* If not 0, the literals' huge logs are rounded to multiples of this. */
} ws_full_row;

/* A macro, so that the host can use it beside the kernels. */
#define WS_FULL_ROW_BYTES(settings)                                                                \
    (((ws_u64)(settings).slot_count + (settings).root_count / sizeof(ws_full) + 1) *               \
         sizeof(ws_full) +                                                                         \
     WS_LOADING_THREADS * sizeof(ws_full_part))

typedef struct ws_full_variable {
    ws_full literals[2];
    ws_full sum; /* 1 if the circuit is evaluated as written. */
    double priors[2];
    ws_u32 saw;
} ws_full_variable;

WS_INLINE ws_full ws_full_side_weight(ws_u32 input, ws_given given, ws_u32 side, ws_u32 *saw)
{
    double value = ws_given_side(input, given, side);
    bool logarithmic = ws_input_is_logarithmic(input);
    if (value >= (logarithmic ? -WS_INFINITY : 0))
        return logarithmic ? ws_full_exp(value) : ws_full_of(value);

    *saw |= WS_SAW_UNDEFINED;
    return ws_full_of(1);
}

WS_INLINE ws_full ws_full_combine(const ws_settings *settings, ws_full a, ws_full b)
{
    if (settings->maximise)
        return ws_full_exceeds(b, a) ? b : a;
    return ws_full_add(a, b);
}

WS_OUTLINE ws_full_variable ws_full_weigh(const ws_full_row *state, ws_given given,
                                          bool zeros_as_one)
{
    const ws_settings *settings = &state->job->settings;
    ws_u32 input = settings->input;
    ws_full_variable result;
    ws_full *literals = result.literals;
    result.saw = 0;
    for (ws_u32 side = 0; side < 2; side++)
        literals[side] = ws_full_side_weight(input, given, side, &result.saw);

    ws_full both = input == WS_FROM_LOGITS ? ws_full_add(literals[0], literals[1]) : ws_full_of(1);
    for (ws_u32 side = 0; side < 2; side++) {
        literals[side] = ws_full_divide(literals[side], both);
        result.priors[side] = ws_full_to_double(literals[side]);
        if (ws_given_excludes(given, side)) {
            literals[side] = ws_full_of(0);
        } else if (ws_full_is_zero(literals[side])) {
            result.saw |= WS_SAW_ZERO;
            literals[side] = ws_full_of(zeros_as_one);
        } else if (literals[side].order > 0) {
            result.saw |= WS_SAW_INFINITY;
        }
    }

    result.sum =
        settings->smooth ? ws_full_combine(settings, literals[0], literals[1]) : ws_full_of(1);
    for (ws_u32 side = 0; side < 2; side++) {
        literals[side] = ws_full_divide(literals[side], result.sum);
        double coarse = literals[side].coarse;
        if (fabs(coarse) < state->grid * 0x1p52)
            literals[side].coarse =
                copysign(ceil(fabs(coarse) / state->grid) * state->grid, coarse);
    }
    return result;
}

WS_OUTLINE ws_full_part ws_full_load(const ws_full_row *state, bool zeros_as_one)
{
    const ws_settings *settings = &state->job->settings;
    ws_u32 loaders = state->threads < WS_LOADING_THREADS ? state->threads : WS_LOADING_THREADS;
    ws_full_part part = {ws_full_of(1), 0};

    WS_BARRIER();
    if (state->thread < loaders) {
        for (ws_u32 variable = state->thread; variable < settings->variables; variable += loaders) {
            ws_full_variable weighed =
                ws_full_weigh(state, ws_job_given(state->job, state->row, variable), zeros_as_one);
            state->values[ws_literal_slot(variable, 0)] = weighed.literals[0];
            state->values[ws_literal_slot(variable, 1)] = weighed.literals[1];
            part.scale = ws_full_multiply(part.scale, weighed.sum);
            part.saw |= weighed.saw;
        }
        state->parts[state->thread] = part;
    }
    if (state->thread == 0) {
        state->values[WS_SLOT_ZERO] = ws_full_of(0);
        state->values[WS_SLOT_ONE] = ws_full_of(1);
    }
    WS_BARRIER();

    part = state->parts[0];
    for (ws_u32 loader = 1; loader < loaders; loader++) {
        part.scale = ws_full_multiply(part.scale, state->parts[loader].scale);
        part.saw |= state->parts[loader].saw;
    }
    return part;
}

WS_OUTLINE void ws_full_run(const ws_full_row *state, ws_u32 first_level, ws_u32 end_level)
{
    const ws_u32 *ends = ws_job_level_ends(state->job);
    ws_full *values = state->values;
    for (ws_u32 level = first_level; level < end_level; level++) {
        ws_u32 index = (level ? ends[level - 1] : 0) + state->thread;
        for (; index < ends[level]; index += state->threads) {
            const ws_slot *operands = ws_job_operands(state->job) + (ws_u64)index * WS_OPERANDS;
            ws_full sum = ws_full_multiply(values[operands[0]], values[operands[1]]);
            for (int at = 2; at < WS_OPERANDS && operands[at] != WS_SLOT_ZERO; at += 2)
                sum = ws_full_combine(
                    &state->job->settings, sum,
                    ws_full_multiply(values[operands[at]], values[operands[at + 1]]));
            values[ws_job_targets(state->job)[index]] = sum;
        }
        WS_BARRIER();
    }
}

WS_INLINE ws_full ws_full_root_value(const ws_full_row *state, ws_u32 root)
{
    return state->values[ws_job_root_slot(state->job, root)];
}

WS_INLINE bool ws_full_is_infinite(ws_full value)
{
    return !ws_full_is_zero(value) && value.order > 0;
}

WS_INLINE bool ws_saw_zero_and_infinity(ws_full_part inputs)
{
    return (inputs.saw & WS_SAW_ZERO) && (inputs.saw & WS_SAW_INFINITY);
}

/* Infinity times zero is undefined, but adding it to an infinite Z changes nothing. So a root is
 * undefined if it is infinite with every zero taken as 1, and is not with the zeros in place. */
WS_INLINE void ws_full_find_infinities(const ws_full_row *state)
{
    const ws_settings *settings = &state->job->settings;
    ws_full_part inputs = ws_full_load(state, true);
    ws_full_run(state, 0, settings->forward_levels);
    for (ws_u32 root = state->thread; root < settings->root_count; root += state->threads)
        state->reaches_infinity[root] =
            ws_full_is_infinite(ws_full_multiply(ws_full_root_value(state, root), inputs.scale));
}

WS_INLINE int ws_full_judge(const ws_full_row *state, ws_full_part inputs, ws_u32 root, ws_full *z)
{
    *z = ws_full_of(1);
    if (root >= state->job->settings.root_count || (inputs.saw & WS_SAW_UNDEFINED))
        return WS_RESULT_UNDEFINED;

    *z = ws_full_multiply(ws_full_root_value(state, root), inputs.scale);
    if (ws_saw_zero_and_infinity(inputs) && state->reaches_infinity[root] &&
        !ws_full_is_infinite(*z))
        return WS_RESULT_UNDEFINED;
    return ws_full_is_zero(*z) ? WS_RESULT_ZERO : WS_RESULT_OK;
}

/* `scratch` has WS_FULL_ROW_BYTES. */
WS_INLINE ws_full_row ws_full_row_in(const ws_job *job, ws_u64 row, void *scratch, ws_u32 thread,
                                     ws_u32 threads)
{
    ws_full *values = (ws_full *)scratch;
    ws_full_part *parts = (ws_full_part *)(values + job->settings.slot_count);
    ws_full_row state = {
        job, row, thread, threads, values, parts, (bool *)(parts + WS_LOADING_THREADS), 0};
    return state;
}

/* Gives every root its value. */
WS_INLINE ws_full_part ws_full_forward(const ws_full_row *state)
{
    ws_full_part inputs = ws_full_load(state, false);
    if (ws_saw_zero_and_infinity(inputs)) {
        ws_full_find_infinities(state);
        ws_full_load(state, false);
    }
    ws_full_run(state, 0, state->job->settings.forward_levels);
    return inputs;
}

/* Call this once log Z is written. If a root cannot avoid huge logs of unlike sizes, their sums
 * round, and a share of Z could come out as anything. So run again with them on a grid on which
 * every sum that matters is exact. Rounding away from 0 leaves a mask a mask. */
WS_INLINE void ws_full_make_sums_exact(ws_full_row *state)
{
    const ws_settings *settings = &state->job->settings;
    double largest = 0;
    for (ws_u32 column = 0; column < settings->columns; column++) {
        ws_u32 root = ws_job_root(state->job, state->row, column);
        if (root < settings->root_count && !ws_full_is_zero(ws_full_root_value(state, root)))
            largest = ws_at_least(largest, fabs(ws_full_root_value(state, root).coarse));
    }
    if (largest == 0)
        return;

    state->grid = ws_power_of_two(ws_wide_of(largest).exponent - 48);
    ws_full_load(state, false);
    ws_full_run(state, 0, settings->forward_levels);
}

#endif
