// From a row's roots and a variable's adjoints to the caller's gradients, by the rules of
// numeric/roots.h and numeric/gradient.h.
#ifndef GRADIENT_GLSL
#define GRADIENT_GLSL

#include "team.glsl"
#include "weights.glsl"

const uint UNDEFINED = 1;    // The row's gradients are NaN.
const uint OUT_OF_RANGE = 2; // The full format must evaluate the row.

// Sums over the roots of a row that have a Z above zero. Two are in units of 2^scale, which keeps
// them normal doubles whatever the upstream gradients are.
struct Verdict {
    double total;     // Of their upstream gradients.
    double magnitude; // Of the sizes of those.
    int scale;
    uint trouble;
    Wide unit; // What an adjoint of 1 stands for.
};

const Verdict EMPTY_VERDICT = Verdict(0.0LF, 0.0LF, -4096, 0, WIDE_ZERO);

// One root's part, in which `unit` is the adjoint that the root should get.
Verdict verdict_of_root(uint row, uint column, uint result, Wide value)
{
    uint64_t bits = read_upstream(row, column);
    Verdict verdict = EMPTY_VERDICT;
    if (result == WS_RESULT_OUT_OF_RANGE) {
        verdict.trouble = OUT_OF_RANGE;
    } else if (result == WS_RESULT_UNDEFINED || (result == WS_RESULT_OK && !is_finite(bits))) {
        verdict.trouble = UNDEFINED;
    } else if (result == WS_RESULT_OK) {
        // A lone root's gradient is worked out for an upstream of 1, and scaled last.
        Wide upstream = wide_of_bits(bits);
        verdict = Verdict(upstream.fraction, abs(upstream.fraction),
                          short_exponent(upstream.exponent), 0,
                          wide_divide(has_lone_root() ? WIDE_ONE : upstream, value));
    }
    return verdict;
}

// The unit becomes the largest of the roots', so that no seed is much above 1.
Verdict verdict_join(Verdict a, Verdict b)
{
    int scale = max(a.scale, b.scale);
    dvec2 sums = dvec2(a.total, a.magnitude) * power_of_two(a.scale - scale) +
                 dvec2(b.total, b.magnitude) * power_of_two(b.scale - scale);
    return Verdict(sums.x, sums.y, scale, a.trouble | b.trouble,
                   Wide(1.0LF, max(a.unit.exponent, b.unit.exponent)));
}

u64vec4 verdict_to_part(Verdict verdict)
{
    return u64vec4(doubleBitsToUint64(dvec2(verdict.total, verdict.magnitude)),
                   packUint2x32(uvec2(verdict.scale, verdict.trouble)), verdict.unit.exponent);
}

Verdict verdict_of_part(u64vec4 part)
{
    uvec2 halves = unpackUint2x32(part.z);
    return Verdict(uint64BitsToDouble(part.x), uint64BitsToDouble(part.y), int(halves.x), halves.y,
                   Wide(1.0LF, int64_t(part.w)));
}

u64vec4 join_verdict_parts(u64vec4 a, u64vec4 b)
{
    return verdict_to_part(verdict_join(verdict_of_part(a), verdict_of_part(b)));
}

DEFINE_TEAM_JOIN(join_team_verdicts, join_verdict_parts)

// A team shares out a row's columns. If there is only one, each member takes that, and so has the
// verdict without waiting for the others.
uint first_column()
{
    return has_lone_root() ? 0 : group_team().member;
}

Verdict add_to_verdict(Verdict so_far, Verdict part)
{
    return has_lone_root() ? part : verdict_join(so_far, part);
}

// The whole workgroup calls this.
Verdict share_verdict(Verdict own)
{
    if (has_lone_root())
        return own;
    return verdict_of_part(join_team_verdicts(verdict_to_part(own), call.columns));
}

// How Z depends on one variable, in the circuit as written. Each pair is true, then false. With
// many roots, the shares and the rates of the literals are in the verdict's units.
struct Flow {
    dvec2 shares;           // The part of Z that passes through the literal.
    dvec2 literals;         // The literal's value in the program.
    dvec2 priors;           // As in Weighed.
    Wide yes_rate, no_rate; // d log Z / d w, by way of the literal.
    Wide free_rate;         // The same, per share of Z in which neither literal occurs.
};

// What takes a share or a rate into those units.
Wide flow_factor(Verdict verdict)
{
    return Wide(1.0LF, has_lone_root() ? 0 : -verdict.scale);
}

// The share of Z in which the variable does not occur is whatever its literals leave over. Less
// than the rounding error is none, so a literal that no model has gets a marginal of exactly 0.
double free_share(Verdict verdict, dvec2 shares, double noise)
{
    double left = (has_lone_root() ? 1.0LF : verdict.total) - (shares.x + shares.y);
    bool counts = has_lone_root() ? left > noise : abs(left) > noise * verdict.magnitude;
    return smoothed && counts ? left : 0.0LF;
}

dvec2 marginals_of(Verdict verdict, Flow flow, double noise)
{
    dvec2 sides = has_lone_root() ? min(flow.shares, 1.0LF) : flow.shares;
    sides += free_share(verdict, sides, noise) * flow.literals;

    double whole = sides.x + sides.y;
    if (has_lone_root() && smoothed && whole > 0.5LF)
        sides = min(dvec2(quotient(sides.x, whole), quotient(sides.y, whole)), 1.0LF);
    return sides;
}

// Nothing is divided by a weight, so these are right where a weight is 0.
void find_rates(Verdict verdict, Flow flow, Given given, double noise, out Wide yes, out Wide no)
{
    // A probability moves both weights, oppositely, so the free part cancels unless one is out.
    bool probability = call.input_kind == WS_FROM_PROBABILITIES;
    bool cancels = probability && given.evidence == 0;
    double share = cancels ? 0.0LF : free_share(verdict, flow.shares, noise);
    Wide free_rate = wide_multiply(wide_scaled(share, 0), flow.free_rate);

    yes = is_excluded(given, 0) ? WIDE_ZERO : wide_add(flow.yes_rate, free_rate);
    no = is_excluded(given, 1) ? WIDE_ZERO : wide_add(flow.no_rate, free_rate);
    if (probability)
        yes = wide_subtract(yes, no);
}

// Gives both sides as results.
u64vec2 gradient_of(Verdict verdict, Flow flow, Given given, double noise)
{
    Wide yes, no;
    if (input_is_logarithmic()) {
        dvec2 sides = marginals_of(verdict, flow, noise);
        if (call.input_kind == WS_FROM_LOGITS)
            sides.x = sides.x * flow.priors.y - sides.y * flow.priors.x;
        yes = wide_scaled(sides.x, 0);
        no = wide_scaled(sides.y, 0);
    } else {
        find_rates(verdict, flow, given, noise, yes, no);
    }

    Wide total = wide_scaled(verdict.total, verdict.scale);
    if (verdict.trouble != 0 || total.exponent > F64_BIAS)
        return u64vec2(nan_result());
    if (verdict.magnitude == 0)
        return u64vec2(0);

    Wide factor = has_lone_root() ? total : Wide(1.0LF, verdict.scale);
    return u64vec2(result_of(wide_multiply(yes, factor)), result_of(wide_multiply(no, factor)));
}

#endif
