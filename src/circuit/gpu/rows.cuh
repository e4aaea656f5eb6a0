// The steps around the levels, for one tile: inputs, roots and gradients.
#pragma once

#include "gradient.h"
#include "parameters.cuh"
#include "run.cuh"

struct Row {
    ws_u64 index; // In the batch.
    bool real;    // Rows that pad the last tile repeat the last real one, and write nothing.
};

WS_INLINE Row row_of(const ws_settings &settings, ws_u64 tile)
{
    ws_u64 row = (tile << settings.tile_shift) + row_in_tile(settings.tile_shift);
    bool real = row < settings.row_count;
    return Row{settings.first_row + (real ? row : settings.row_count - 1), real};
}

WS_INLINE Values values_at(const ws_settings &settings, void *tile)
{
    return Values{(Stored *)tile + row_in_tile(settings.tile_shift), settings.tile_shift,
                  Format{settings.spare_bits, settings.bias}};
}

WS_INLINE double swap_lanes(double value, int distance)
{
    return __shfl_xor_sync(0xffffffff, value, distance);
}

WS_INLINE ws_wide swap_lanes(ws_wide value, int distance)
{
    return ws_wide{swap_lanes(value.fraction, distance), swap_lanes(value.exponent, distance)};
}

WS_INLINE ws_summary swap_lanes(ws_summary value, int distance)
{
    return ws_summary{swap_lanes(value.scale, distance), swap_lanes(value.depth, distance)};
}

WS_INLINE ws_verdict swap_lanes(ws_verdict value, int distance)
{
    return ws_verdict{swap_lanes(value.total, distance), swap_lanes(value.magnitude, distance),
                      swap_lanes(value.unit, distance)};
}

WS_INLINE ws_summary join(ws_summary a, ws_summary b)
{
    return ws_summary_join(a, b);
}

WS_INLINE ws_verdict join(ws_verdict a, ws_verdict b)
{
    return ws_verdict_join(a, b);
}

template <typename Part> WS_INLINE Part join_in_warp(Part part, ws_u32 tile_shift)
{
    for (int distance = 1 << tile_shift; distance < 32; distance *= 2)
        part = join(part, swap_lanes(part, distance));
    return part;
}

// Joins the parts of each row's threads in a fixed order, in two steps with a barrier between.
// `exchange` is shared memory for a ws_verdict per warp and row.
template <typename Part> WS_INLINE void offer(Part part, void *exchange, ws_u32 tile_shift)
{
    part = join_in_warp(part, tile_shift);
    if (threadIdx.x % 32 >> tile_shift == 0)
        ((Part *)exchange)[(threadIdx.x / 32 << tile_shift) + threadIdx.x % 32] = part;
}

template <typename Part> WS_INLINE Part collect(Part empty, const void *exchange, ws_u32 tile_shift)
{
    Part part = empty;
    for (ws_u32 at = threadIdx.x % 32; at < blockDim.x / 32 << tile_shift; at += 32)
        part = join(part, ((const Part *)exchange)[at]);
    return join_in_warp(part, tile_shift);
}

// Gives the summary of this thread's variables.
WS_INLINE ws_summary load_inputs(const ws_job &job, Row row, Values values, Team team)
{
    const ws_settings &settings = job.settings;
    ws_summary summary = ws_summary_empty();
    for (ws_u32 variable = team.member; variable < settings.variables; variable += team.size) {
        ws_weighed weighed =
            ws_weigh(settings.input, settings.smooth, ws_job_given(&job, row.index, variable));
        values[ws_literal_slot(variable, 0)] = from_wide(values.format, weighed.literals[0]);
        values[ws_literal_slot(variable, 1)] = from_wide(values.format, weighed.literals[1]);
        summary = join(summary, weighed.summary);
    }

    Stored zero = from_wide(values.format, ws_wide_of(0));
    for (ws_u32 root = team.member; root < settings.seed_count; root += team.size)
        values[ws_job_seed_slot(&job, root)] = zero;
    if (team.member == 0) {
        values[WS_SLOT_ZERO] = zero;
        values[WS_SLOT_ONE] = from_wide(values.format, ws_wide_of(1));
    }
    return summary;
}

WS_INLINE ws_verdict settle_root(const ws_job &job, Row row, Values values, ws_summary summary,
                                 ws_u32 column, bool write)
{
    ws_u32 root = ws_job_root(&job, row.index, column);
    if (root >= job.settings.root_count)
        return ws_verdict{0, WS_OUT_OF_RANGE, ws_wide_of(0)};

    ws_u32 slot = ws_job_root_slot(&job, root);
    ws_wide value = to_wide(values.format, values[slot]);
    int result = ws_judge_root(&job, job.settings.limits, summary, slot, value);
    if (write && row.real)
        ws_write_root(&job, row.index, column, result, summary, value);
    return ws_verdict_of_root(&job, row.index, column, result, value);
}

// The whole block calls this, once the roots have their values and the summaries are on offer. Each
// thread gets its row's verdict.
WS_INLINE ws_verdict settle_roots(const ws_job &job, Row row, Values values, void *exchange,
                                  bool write, bool seed)
{
    const ws_settings &settings = job.settings;
    Team team = block_team(settings.tile_shift);
    ws_summary summary = collect(ws_summary_empty(), exchange, settings.tile_shift);

    // The last member writes, because it is the least likely to have gradients to work out.
    ws_verdict verdict = {0, 0, ws_wide_of(0)};
    if (!WS_MANY_ROOTS || settings.columns == 1) {
        verdict = settle_root(job, row, values, summary, 0, write && team.member == team.size - 1);
    } else {
        ws_verdict part = verdict;
        for (ws_u32 column = team.member; column < settings.columns; column += team.size)
            part = join(part, settle_root(job, row, values, summary, column, write));
        __syncthreads();
        offer(part, exchange, settings.tile_shift);
        __syncthreads();
        verdict = collect(verdict, exchange, settings.tile_shift);
    }

    if (WS_MANY_ROOTS && seed && ws_verdict_holds(verdict)) {
        for (ws_u32 column = team.member; column < settings.columns; column += team.size) {
            ws_wide unit = settle_root(job, row, values, summary, column, false).unit;
            values[ws_job_seed_slot(&job, ws_job_root(&job, row.index, column))] =
                from_wide(values.format, ws_wide_divide(unit, verdict.unit));
        }
    }
    return verdict;
}

// Weighing a variable again costs less than keeping its weights would.
WS_INLINE void write_gradients(const ws_job &job, Row row, Values values, Team team,
                               ws_verdict verdict)
{
    const ws_settings &settings = job.settings;
    if (!row.real || !ws_verdict_holds(verdict) || !ws_job_wants_gradients(&job))
        return;

    ws_gradient_rules rules = ws_rules_of(&job, settings.limits.noise);
    for (ws_u32 variable = team.member; variable < settings.variables; variable += team.size) {
        Stored yes = values[ws_job_adjoint_slot(&job, variable, 0)];
        Stored no = values[ws_job_adjoint_slot(&job, variable, 1)];
        ws_given given = ws_job_given(&job, row.index, variable);
        ws_flow flow =
            ws_flow_of(settings.smooth, ws_weigh(settings.input, settings.smooth, given),
                       to_wide(values.format, yes), to_wide(values.format, no), verdict.unit);
        ws_write_gradient(&job, row.index, variable, ws_gradient_of(rules, verdict, flow, given));
    }
}
