// The steps of one row in the full format, by the rules of numeric/full_row.h and
// numeric/full_gradient.h. The whole workgroup calls each.
#ifndef FULL_ROW_GLSL
#define FULL_ROW_GLSL

#include "full.glsl"
#include "gradient.glsl"

const uint SAW_ZERO = 1;
const uint SAW_INFINITY = 2;
const uint SAW_UNDEFINED = 4;

// What the inputs of a row, or of a part of it, amount to.
struct Inputs {
    Full scale;
    uint saw;
};

u64vec4 inputs_to_part(Inputs inputs)
{
    return full_to_words(inputs.scale) | u64vec4(0, 0, 0, uint64_t(inputs.saw) << 32);
}

Inputs inputs_of_part(u64vec4 part)
{
    return Inputs(full_of_words(part), uint(part.w >> 32));
}

u64vec4 join_input_parts(u64vec4 first, u64vec4 second)
{
    Inputs a = inputs_of_part(first);
    Inputs b = inputs_of_part(second);
    return inputs_to_part(Inputs(full_multiply(a.scale, b.scale), a.saw | b.saw));
}

DEFINE_TEAM_JOIN(join_team_inputs, join_input_parts)
DEFINE_TEAM_JOIN(join_team_largest, max)

bool saw_zero_and_infinity(Inputs inputs)
{
    return (inputs.saw & (SAW_ZERO | SAW_INFINITY)) == (SAW_ZERO | SAW_INFINITY);
}

// A workgroup's part of the workspace has the row's Inputs and its grid, then the values, and then
// for each root whether some model has an infinite weight, zeros aside.
uint inputs_at()
{
    return gl_WorkGroupID.x * settings.full_row_words;
}

uint grid_at()
{
    return inputs_at() + WS_PART_WORDS;
}

uint value_at(uint slot)
{
    return inputs_at() + WS_FULL_STATE_WORDS + slot * WS_FULL_WORDS;
}

uint reaches_infinity_at(uint root)
{
    return value_at(settings.slot_count) + root;
}

Full read_full(uint slot)
{
    return full_of_words(read_quad(value_at(slot)));
}

void write_full(uint slot, Full value)
{
    write_quad(value_at(slot), full_to_words(value));
}

// A grid is the biased exponent of the largest huge log among the roots, or 0 for none. Gives
// `coarse` on a multiple of 2^-48 of that. Rounding away from 0 leaves a mask a mask.
double round_to_grid(double coarse, int grid)
{
    int exponent = grid - F64_BIAS - 48;
    if (grid == 0 || abs(coarse) >= power_of_two(exponent + F64_FRACTION_BITS))
        return coarse;

    double size = ceil(abs(coarse) * power_of_two(-exponent)) * power_of_two(exponent);
    return coarse < 0 ? -size : size;
}

struct FullVariable {
    Full yes, no;
    Full sum; // 1 if the circuit is evaluated as written.
    dvec2 priors;
    uint saw;
};

Full full_side_weight(uint64_t bits, inout uint saw)
{
    if (!is_undefined_weight(bits))
        return input_is_logarithmic() ? full_exp(bits) : full_of_bits(bits);

    saw |= SAW_UNDEFINED;
    return FULL_ONE;
}

Full full_literal(Full weight, bool excluded, bool zeros_as_one, inout uint saw)
{
    if (excluded)
        return FULL_ZERO;

    saw |= full_is_zero(weight) ? SAW_ZERO : weight.order > 0 ? SAW_INFINITY : 0;
    if (full_is_zero(weight))
        return zeros_as_one ? FULL_ONE : FULL_ZERO;
    return weight;
}

FullVariable full_weigh(Given given, bool zeros_as_one, int grid)
{
    uint saw = 0;
    Full yes = full_side_weight(given_side(given, 0), saw);
    Full no = full_side_weight(given_side(given, 1), saw);

    dvec2 priors = dvec2(0);
    if (call.input_kind == WS_FROM_LOGITS) {
        Full both = full_add(yes, no);
        yes = full_divide(yes, both);
        no = full_divide(no, both);
        priors = dvec2(full_to_double(yes), full_to_double(no));
    }
    yes = full_literal(yes, is_excluded(given, 0), zeros_as_one, saw);
    no = full_literal(no, is_excluded(given, 1), zeros_as_one, saw);

    Full sum = smoothed ? full_add(yes, no) : FULL_ONE;
    yes = full_divide(yes, sum);
    no = full_divide(no, sum);
    yes.coarse = round_to_grid(yes.coarse, grid);
    no.coarse = round_to_grid(no.coarse, grid);
    return FullVariable(yes, no, sum, priors, saw);
}

void full_load(uint row, bool zeros_as_one, int grid)
{
    Team team = group_team();
    Inputs inputs = Inputs(FULL_ONE, 0);
    for (uint variable = team.member; variable < settings.variables; variable += team.size) {
        FullVariable weighed = full_weigh(read_given(row, variable), zeros_as_one, grid);
        write_full(literal_slot(variable, 0), weighed.yes);
        write_full(literal_slot(variable, 1), weighed.no);
        inputs = Inputs(full_multiply(inputs.scale, weighed.sum), inputs.saw | weighed.saw);
    }
    for (uint at = team.member; at < WS_SLOT_FIRST_LITERAL + settings.seed_count; at += team.size)
        write_full(at < WS_SLOT_FIRST_LITERAL ? at : seed_slot(at - WS_SLOT_FIRST_LITERAL),
                   at == WS_SLOT_ONE ? FULL_ONE : FULL_ZERO);

    u64vec4 whole = join_team_inputs(inputs_to_part(inputs), settings.variables);
    if (team.member == 0)
        write_quad(inputs_at(), whole);
}

void full_execute(uint index, bool narrow)
{
    Full sum = FULL_ZERO;
    for (uint term = index * WS_MAX_TERMS, end = term + WS_MAX_TERMS; term < end; term++) {
        uint left = slot_in(0, 2 * term, narrow);
        if (left == WS_SLOT_ZERO)
            break;
        Full right = read_full(slot_in(0, 2 * term + 1, narrow));
        sum = full_add(sum, full_multiply(read_full(left), right));
    }
    write_full(slot_in(machine.targets_at, index, narrow), sum);
}

void full_run(ws_span span)
{
    Team team = group_team();
    bool narrow = settings.narrow != 0;
    for (uint start = span.first, level = span.level; start < span.end;) {
        uint level_end = min(program[machine.level_ends_at + level], span.end);
        if (start + team.member < level_end)
            full_execute(start + team.member, narrow);

        start = min(start + team.size, level_end);
        if (start == level_end) {
            level++;
            workspace_barrier();
        }
    }
}

// What one column of the results is about.
struct FullRoot {
    uint root, result;
    Full value, z;
};

// Infinity times zero is undefined, but adding it to an infinite Z changes nothing. So a root is
// undefined if it is infinite with every zero taken as 1, and is not with the zeros in place. The
// round that finds the former is `probing`.
FullRoot full_judge(Inputs inputs, uint row, uint column, bool probing)
{
    uint root = root_of(row, column);
    if (root >= settings.root_count || (inputs.saw & SAW_UNDEFINED) != 0)
        return FullRoot(0, WS_RESULT_UNDEFINED, FULL_ZERO, FULL_ZERO);

    Full value = read_full(root_slot(root));
    Full z = full_multiply(value, inputs.scale);
    uint result = full_is_zero(z) ? WS_RESULT_ZERO : WS_RESULT_OK;
    if (saw_zero_and_infinity(inputs) && !probing && !full_is_infinite(z) &&
        workspace[reaches_infinity_at(root)] != 0)
        result = WS_RESULT_UNDEFINED;
    return FullRoot(root, result, value, z);
}

// Does with each root what the round is for. Gives the row's verdict, whose `unit` is not used.
//
// If a root cannot avoid huge logs of unlike sizes, their sums round, and a share of Z could come
// out as anything. So the round of values also finds a grid on which every sum that matters is
// exact, for the next round to run again on.
Verdict full_read_roots(Inputs inputs, uint row, uint round)
{
    Team team = group_team();
    Verdict verdict = EMPTY_VERDICT;
    bool sets_seeds = round == WS_ROUND_EXACT_SUMS && settings.seed_count != 0;
    int grid = 0;
    for (uint column = first_column(); column < call.columns; column += team.size) {
        FullRoot found = full_judge(inputs, row, column, round == WS_ROUND_INFINITIES);
        Verdict part = verdict_of_root(row, column, found.result, WIDE_ONE);
        verdict = add_to_verdict(verdict, part);
        if (!full_is_zero(found.value))
            grid = max(grid, biased_exponent(doubleBitsToUint64(found.value.coarse)));
        if (column % team.size != team.member)
            continue;

        if (round == WS_ROUND_INFINITIES && found.result != WS_RESULT_UNDEFINED)
            workspace[reaches_infinity_at(found.root)] = full_is_infinite(found.z) ? 1UL : 0UL;
        if (round == WS_ROUND_VALUES)
            write_result(row, column, found.result, full_log(found.z));
        if (sets_seeds && found.result == WS_RESULT_OK)
            write_full(seed_slot(found.root), full_divide(full_of_wide(part.unit), found.value));
    }

    if (round == WS_ROUND_VALUES) {
        uint64_t largest = join_team_largest(u64vec4(grid, 0, 0, 0), call.columns).x;
        if (team.member == 0)
            workspace[grid_at()] = largest;
    }
    return share_verdict(verdict);
}

void full_write_gradients(uint row, Verdict verdict, int grid)
{
    Team team = group_team();
    Full divisor = settings.seed_count != 0 ? FULL_ONE : read_full(root_slot(0));
    divisor.fine = wide_divide(divisor.fine, flow_factor(verdict));

    for (uint variable = team.member; variable < settings.variables; variable += team.size) {
        Given given = read_given(row, variable);
        FullVariable weighed = full_weigh(given, false, grid);
        Full yes = read_full(adjoint_slot(variable, 0));
        Full no = read_full(adjoint_slot(variable, 1));
        Full per_weight = full_multiply(divisor, weighed.sum);

        Flow flow;
        flow.shares = dvec2(full_to_double(full_divide(full_multiply(yes, weighed.yes), divisor)),
                            full_to_double(full_divide(full_multiply(no, weighed.no), divisor)));
        flow.literals = dvec2(full_to_double(weighed.yes), full_to_double(weighed.no));
        flow.priors = weighed.priors;

        // Rates are read only where the inputs are not logs, and then no number has a coarse part.
        flow.yes_rate = linear_to_wide(full_divide(yes, per_weight));
        flow.no_rate = linear_to_wide(full_divide(no, per_weight));
        flow.free_rate = linear_to_wide(full_divide(FULL_ONE, weighed.sum));
        write_gradient(row, variable, gradient_of(verdict, flow, given, settings.f64_noise));
    }
}

#endif
