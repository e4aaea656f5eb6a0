// The steps around the levels, for one tile in a fast format: inputs, roots and gradients.
#ifndef ROWS_GLSL
#define ROWS_GLSL

#include "gradient.glsl"
#include "run.glsl"

// Rows that pad the last tile repeat the last real one, and write nothing.
bool row_is_real()
{
    return (gl_WorkGroupID.y << machine.tile_shift) + row_in_tile() < call.row_count;
}

uint own_row()
{
    return min((gl_WorkGroupID.y << machine.tile_shift) + row_in_tile(), call.row_count - 1);
}

u64vec4 join_summary_parts(u64vec4 a, u64vec4 b)
{
    return summary_to_part(summary_join(summary_of_part(a), summary_of_part(b)));
}

DEFINE_TEAM_JOIN(join_team_summaries, join_summary_parts)

// Where one workgroup of load.comp leaves its summary of this row.
uint summary_at(uint group)
{
    uint part = gl_WorkGroupID.y * settings.loading_groups + group;
    return settings.summaries_at + ((part << machine.tile_shift) + row_in_tile()) * WS_PART_WORDS;
}

// The whole workgroup calls this. Gives the summary of the variables that it took.
u64vec4 load_inputs(Team team)
{
    uint variables = settings.variables;
    Summary summary = EMPTY_SUMMARY;
    for (uint variable = team.member; variable < variables; variable += team.size) {
        Weighed weighed = weigh(read_given(own_row(), variable));
        write_value(literal_slot(variable, 0), from_wide(weighed.yes));
        write_value(literal_slot(variable, 1), from_wide(weighed.no));
        summary = summary_join(summary, weighed.summary);
    }

    if (MANY_ROOTS != 0)
        for (uint root = team.member; root < settings.seed_count; root += team.size)
            write_value(seed_slot(root), from_wide(WIDE_ZERO));
    if (team.member == 0) {
        write_value(WS_SLOT_ZERO, from_wide(WIDE_ZERO));
        write_value(WS_SLOT_ONE, from_wide(WIDE_ONE));
    }
    return join_team_summaries(summary_to_part(summary), variables);
}

// Whether the fast format got this column's root right, as numeric/roots.h decides it.
uint judge_root(Summary summary, uint column, out Wide value)
{
    uint root = root_of(own_row(), column);
    bool exists = root < settings.root_count;
    uint slot = root_slot(exists ? root : 0);
    value = to_wide(read_value(slot));

    int64_t bound = smoothed ? 0L : summary.scale.exponent + 1;
    int64_t lowest = settings.lowest + bound;
    if (!exists || summary.misfit || bound > settings.highest)
        return WS_RESULT_OUT_OF_RANGE;
    if (value.exponent >= lowest)
        return WS_RESULT_OK;
    return slot == WS_SLOT_ZERO || -summary.depth - 1 >= lowest ? WS_RESULT_ZERO
                                                                : WS_RESULT_OUT_OF_RANGE;
}

bool verdict_holds(Verdict verdict)
{
    return (verdict.trouble & OUT_OF_RANGE) == 0;
}

// The whole workgroup calls this, once the roots have their values. With `write`, it writes their
// results, and whether the row is left for the full format.
Verdict settle_roots(Summary summary, bool write)
{
    // Of a lone root the last member does, because it is the least likely to have gradients to
    // work out.
    Team team = group_team();
    bool is_last = team.member == team.size - 1;
    write = write && row_is_real();

    Verdict verdict = EMPTY_VERDICT;
    for (uint column = first_column(); column < call.columns; column += team.size) {
        Wide value;
        uint result = judge_root(summary, column, value);
        if (write && (is_last || !has_lone_root()) && result != WS_RESULT_OUT_OF_RANGE) {
            Wide z = smoothed ? wide_multiply(value, summary.scale) : value;
            write_result(own_row(), column, result, wide_scaled(wide_log(z), 0));
        }
        verdict = add_to_verdict(verdict, verdict_of_root(own_row(), column, result, value));
    }

    verdict = share_verdict(verdict);
    if (write && is_last)
        workspace[settings.flags_at + own_row()] = verdict_holds(verdict) ? 0UL : 1UL;
    return verdict;
}

void set_seeds(Summary summary, Verdict verdict)
{
    Team team = group_team();
    uint columns = verdict_holds(verdict) ? call.columns : 0;
    for (uint column = team.member; column < columns; column += team.size) {
        Wide value;
        uint result = judge_root(summary, column, value);
        Wide unit = verdict_of_root(own_row(), column, result, value).unit;
        write_value(seed_slot(root_of(own_row(), column)),
                    from_wide(wide_divide(unit, verdict.unit)));
    }
}

void write_gradients(Team team, Verdict verdict)
{
    bool wanted = row_is_real() && verdict_holds(verdict) && wants_gradients();
    uint variables = wanted ? settings.variables : 0;
    Wide unit = wide_multiply(verdict.unit, flow_factor(verdict));

    for (uint variable = team.member; variable < variables; variable += team.size) {
        Wide yes = wide_multiply(to_wide(read_value(adjoint_slot(variable, 0))), unit);
        Wide no = wide_multiply(to_wide(read_value(adjoint_slot(variable, 1))), unit);

        // Marginals need only the literals, which are still in their slots.
        Given given = Given(0UL, 0UL, 0);
        Weighed weighed = Weighed(WIDE_ZERO, WIDE_ZERO, dvec2(0), EMPTY_SUMMARY);
        if (call.input_kind == WS_FROM_LOGS) {
            weighed.yes = to_wide(read_value(literal_slot(variable, 0)));
            weighed.no = to_wide(read_value(literal_slot(variable, 1)));
        } else {
            given = read_given(own_row(), variable);
            weighed = weigh(given);
        }

        Flow flow = Flow(dvec2(wide_to_double(wide_multiply(yes, weighed.yes)),
                               wide_to_double(wide_multiply(no, weighed.no))),
                         dvec2(wide_to_double(weighed.yes), wide_to_double(weighed.no)),
                         weighed.priors, yes, no, WIDE_ONE);
        if (smoothed && !input_is_logarithmic()) {
            flow.free_rate = wide_divide(WIDE_ONE, weighed.summary.scale);
            flow.yes_rate = wide_multiply(yes, flow.free_rate);
            flow.no_rate = wide_multiply(no, flow.free_rate);
        }
        write_gradient(own_row(), variable, gradient_of(verdict, flow, given, settings.noise));
    }
}

#endif
