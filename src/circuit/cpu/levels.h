/* The CPU's inner loops. `rows` and `wide` are constants wherever these are inlined.
 *
 * A plain slot is `rows` doubles. A wide one is `rows` fractions and then `rows` exponents. */
#ifndef WS_CIRCUIT_CPU_LEVELS_H
#define WS_CIRCUIT_CPU_LEVELS_H

#include "circuit/cpu/float_mode.h"
#include "circuit/cpu/tile.h"

WS_INLINE double *ws_slot_at(double *values, size_t slot, size_t rows, bool wide)
{
    return values + slot * rows * (wide ? 2 : 1);
}

WS_INLINE ws_wide ws_slot_get(const double *slot, size_t row, size_t rows, bool wide)
{
    return wide ? (ws_wide){slot[row], slot[rows + row]} : ws_wide_of(slot[row]);
}

WS_INLINE void ws_slot_set(double *slot, size_t row, size_t rows, bool wide, ws_wide value)
{
    if (wide) {
        slot[row] = value.fraction;
        slot[rows + row] = value.exponent;
    } else {
        slot[row] = value.fraction * ws_power_of_two(ws_at_most(value.exponent, WS_F64_BIAS));
    }
}

WS_INLINE double ws_plain_sum(const double *const *operands, size_t terms, size_t row)
{
    double sum = operands[0][row] * operands[1][row];
    for (size_t term = 1; term < terms; term++)
        sum = WS_MULTIPLY_ADD(operands[2 * term][row], operands[2 * term + 1][row], sum);
    return sum;
}

WS_INLINE ws_wide ws_wide_sum(const double *const *operands, size_t terms, size_t row, size_t rows)
{
    double exponents[WS_MAX_TERMS];
    double largest = exponents[0] = operands[0][rows + row] + operands[1][rows + row];
    for (size_t term = 1; term < terms; term++) {
        exponents[term] = operands[2 * term][rows + row] + operands[2 * term + 1][rows + row];
        largest = ws_at_least(largest, exponents[term]);
    }

    double sum = 0;
    for (size_t term = 0; term < terms; term++) {
        double product = operands[2 * term][row] * operands[2 * term + 1][row];
        double scale = ws_power_of_two(exponents[term] - largest);
        sum = terms == 1 ? product : WS_MULTIPLY_ADD(product, scale, sum);
    }
    return ws_wide_scaled(sum, largest);
}

WS_INLINE void ws_run_instruction(double *values, const ws_slot *slots, ws_slot target,
                                  size_t terms, size_t rows, bool wide)
{
    const double *operands[WS_OPERANDS];
    for (size_t at = 0; at < 2 * terms; at++)
        operands[at] = ws_slot_at(values, slots[at], rows, wide);

    double *result = ws_slot_at(values, target, rows, wide);
#pragma omp simd
    for (size_t row = 0; row < rows; row++) {
        if (wide)
            ws_slot_set(result, row, rows, true, ws_wide_sum(operands, terms, row, rows));
        else
            result[row] = ws_plain_sum(operands, terms, row);
    }
}

/* Within a level, instructions of one length are together, so these branches predict well. */
WS_INLINE void ws_run_any_length(double *values, const ws_slot *slots, ws_slot target, size_t rows,
                                 bool wide)
{
    if (slots[2] == WS_SLOT_ZERO)
        ws_run_instruction(values, slots, target, 1, rows, wide);
    else if (slots[4] == WS_SLOT_ZERO)
        ws_run_instruction(values, slots, target, 2, rows, wide);
    else if (slots[6] == WS_SLOT_ZERO)
        ws_run_instruction(values, slots, target, 3, rows, wide);
    else
        ws_run_instruction(values, slots, target, WS_MAX_TERMS, rows, wide);
}

/* Instructions or values that take more than a core's own cache are asked for before they are
 * needed. For smaller ones, asking costs up to a fifth of the time and gains nothing. The distances
 * are in instructions. */
enum { WS_CACHED_BYTES = 2 << 20, WS_VALUES_AHEAD = 24, WS_PROGRAM_AHEAD = 128 };

WS_INLINE void ws_prefetch_slot(double *values, ws_slot slot, size_t rows, bool wide)
{
    const double *start = ws_slot_at(values, slot, rows, wide);
    __builtin_prefetch(start);
    if (wide && rows > 1)
        __builtin_prefetch(start + rows);
}

WS_INLINE void ws_prefetch_values(double *values, const ws_slot *slots, ws_slot target, size_t rows,
                                  bool wide)
{
    ws_prefetch_slot(values, target, rows, wide);
#pragma GCC unroll 4
    for (size_t at = 0; at < WS_OPERANDS; at += 2) {
        if (at && slots[at] == WS_SLOT_ZERO)
            break;
        ws_prefetch_slot(values, slots[at], rows, wide);
        ws_prefetch_slot(values, slots[at + 1], rows, wide);
    }
}

WS_INLINE void ws_run_levels(const ws_job *job, double *values, ws_u32 first_level,
                             ws_u32 end_level, size_t rows, bool wide)
{
    const ws_u32 *ends = ws_job_level_ends(job);
    const ws_slot *operands = ws_job_operands(job);
    const ws_slot *targets = ws_job_targets(job);
    size_t index = first_level ? ends[first_level - 1] : 0;
    size_t end = end_level ? ends[end_level - 1] : 0;

    size_t slot_bytes = rows * (wide ? sizeof(ws_wide) : sizeof(double));
    bool many_values = job->settings.slot_count * slot_bytes > WS_CACHED_BYTES;
    bool is_large = many_values || end * WS_OPERANDS * sizeof *operands > WS_CACHED_BYTES;

    ws_flush_subnormals(true);
    for (; is_large && index + WS_PROGRAM_AHEAD < end; index++) {
        size_t soon = index + WS_VALUES_AHEAD;
        __builtin_prefetch(operands + (index + WS_PROGRAM_AHEAD) * WS_OPERANDS);
        if (many_values)
            ws_prefetch_values(values, operands + soon * WS_OPERANDS, targets[soon], rows, wide);
        ws_run_any_length(values, operands + index * WS_OPERANDS, targets[index], rows, wide);
    }
    for (; index < end; index++)
        ws_run_any_length(values, operands + index * WS_OPERANDS, targets[index], rows, wide);
    ws_flush_subnormals(false);
}

#endif
