// The steps around the levels, for one tile: inputs and gradients.
#pragma once

#include "join.cuh"
#include "parameters.cuh"
#include "variable.cuh"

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

// Gives the summary of this thread's variables.
WS_INLINE ws_summary load_inputs(const ws_job &job, Row row, Values values, Team team)
{
    const ws_settings &settings = job.settings;
    Tally tally;
#pragma unroll 1
    for (ws_u32 index = team.member; index < settings.variables; index += team.size) {
        Variable variable = weigh(settings, given_of(job, row.index, index));
        values[ws_literal_slot(index, 0)] = store(values.format, variable.literals[0]);
        values[ws_literal_slot(index, 1)] = store(values.format, variable.literals[1]);
        tally.add(variable);
    }

    Stored zero = store(values.format, Number{0, ZERO_EXPONENT});
    if (WS_MANY_ROOTS)
        for (ws_u32 root = team.member; root < settings.seed_count; root += team.size)
            values[ws_job_seed_slot(&job, root)] = zero;
    if (team.member == 0) {
        values[WS_SLOT_ZERO] = zero;
        values[WS_SLOT_ONE] = store(values.format, Number{1, 0});
    }
    return tally.summary();
}

// Where a thread finds the first results that it needs. Reading this before the levels run takes
// two trips to memory off the path after them.
struct Exits {
    ws_u32 first_root;
    uint2 adjoints; // Of the thread's first variable.
};

WS_INLINE uint2 adjoint_slots(const ws_job &job, ws_u32 index)
{
    const uint2 *pairs = (const uint2 *)(job.program + job.settings.adjoint_slots_offset);
    return index < job.settings.variables ? pairs[index] : uint2{};
}

WS_INLINE Exits find_exits(const ws_job &job, Team team)
{
    return Exits{ws_job_root_slot(&job, 0),
                 ws_job_wants_gradients(&job) ? adjoint_slots(job, team.member) : uint2{}};
}

template <bool from_literals>
WS_INLINE void write_gradients(const ws_job &job, Row row, Values values, uint2 slots, Team team,
                               ws_verdict verdict)
{
    const ws_settings &settings = job.settings;
    ws_gradient_rules rules = ws_rules_of(&job, settings.limits.noise);
    if (from_literals)
        rules.input = rules.input == WS_FROM_LOGITS ? WS_FROM_LOGITS : WS_FROM_LOGS;
    rules.lone_root |= !WS_MANY_ROOTS;
    Number unit = number_of(verdict.unit);

#pragma unroll 1
    for (ws_u32 index = team.member; index < settings.variables; index += team.size) {
        const Stored adjoints[] = {values[slots.x], values[slots.y]};
        slots = adjoint_slots(job, index + team.size);

        ws_given given = {};
        ws_flow flow;
        if (from_literals) {
            const Stored literals[] = {values[ws_literal_slot(index, 0)],
                                       values[ws_literal_slot(index, 1)]};
            flow = flow_of_literals(values.format, literals, adjoints, unit);
        } else {
            given = given_of(job, row.index, index);
            flow = flow_of_given(settings, values.format, given, adjoints, verdict.unit);
        }
        ws_write_gradient(&job, row.index, index, ws_gradient_of(rules, verdict, flow, given));
    }
}

WS_INLINE void write_gradients(const ws_job &job, Row row, Values values, Exits exits, Team team,
                               ws_verdict verdict)
{
    if (!row.real || !ws_verdict_holds(verdict) || !ws_job_wants_gradients(&job))
        return;
    if (literals_suffice(job))
        write_gradients<true>(job, row, values, exits.adjoints, team, verdict);
    else
        write_gradients<false>(job, row, values, exits.adjoints, team, verdict);
}
