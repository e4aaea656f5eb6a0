// From a caller's inputs to the values of the literals, by the rules of numeric/weights.h.
#ifndef WEIGHTS_GLSL
#define WEIGHTS_GLSL

#include "tables.glsl"

// The larger log weight of a variable must be within 2 to this power, for a fast format.
const int LARGEST_LOG_BITS = 27;

// A log weight below minus 2 to this power is raised to it: still less than a fast format can hold.
const int LOWEST_LOG_BITS = 31;

bool input_is_logarithmic()
{
    return call.input_kind == WS_FROM_LOGS || call.input_kind == WS_FROM_LOGITS;
}

// One literal's weight or log weight. Those of logits still have to be divided by their sum.
uint64_t given_side(Given given, uint side)
{
    if (call.input_kind == WS_FROM_LOGITS) {
        uint64_t logit = side == 0 ? given.first : given.first ^ SIGN_BIT;
        return is_negative(logit) || is_nan(logit) ? logit : 0UL;
    }
    if (side == 0)
        return given.first;
    if (call.input_kind != WS_FROM_PROBABILITIES)
        return given.second;
    return is_finite(given.first) ? doubleBitsToUint64(1.0LF - uint64BitsToDouble(given.first))
                                  : NAN_BITS;
}

bool is_undefined_weight(uint64_t bits)
{
    return is_nan(bits) || (!input_is_logarithmic() && is_negative(bits));
}

bool is_excluded(Given given, uint side)
{
    return side == 0 ? given.evidence < 0 : given.evidence > 0;
}

// What the inputs of a row, or of a part of it, amount to.
struct Summary {
    Wide scale;    // Smoothed: the product of the sums. As written: a bound on every value.
    int64_t depth; // No model that weighs anything weighs less than 2^-depth.
    bool misfit;   // Only the full format will do.
};

const Summary EMPTY_SUMMARY = Summary(WIDE_ONE, 0L, false);

Summary summary_join(Summary a, Summary b)
{
    return Summary(wide_multiply(a.scale, b.scale), a.depth + b.depth, a.misfit || b.misfit);
}

u64vec4 summary_to_part(Summary summary)
{
    return u64vec4(doubleBitsToUint64(summary.scale.fraction), summary.scale.exponent,
                   summary.depth, summary.misfit ? 1 : 0);
}

Summary summary_of_part(u64vec4 part)
{
    return Summary(Wide(uint64BitsToDouble(part.x), int64_t(part.y)), int64_t(part.z), part.w != 0);
}

struct Weighed {
    Wide yes, no;
    dvec2 priors; // Of logits: the two probabilities, before any evidence.
    Summary summary;
};

bool is_misfit(uint64_t bits)
{
    uint64_t largest = input_is_logarithmic() ? POWER_BITS(LARGEST_LOG_BITS) : INFINITY_BITS - 1;
    return is_undefined_weight(bits) || int64_t(bits) > int64_t(largest);
}

Wide side_weight(uint64_t bits)
{
    if (!input_is_logarithmic())
        return wide_of_bits(bits);

    uint64_t bounded = (bits & SIGN_BIT) | min(size_bits(bits), POWER_BITS(LOWEST_LOG_BITS));
    Wide weight = wide_exp(uint64BitsToDouble(bounded));
    return is_finite(bits) ? weight : WIDE_ZERO;
}

int64_t weight_depth(Wide weight)
{
    return weight.fraction == 0 ? 0L : max(-weight.exponent, 0L);
}

Weighed weigh(Given given)
{
    uint64_t first = given_side(given, 0);
    uint64_t second = given_side(given, 1);
    Wide yes = side_weight(first);
    Wide no = side_weight(second);

    dvec2 priors = dvec2(0);
    if (call.input_kind == WS_FROM_LOGITS) {
        Wide both = wide_add(yes, no);
        yes = wide_divide(yes, both);
        no = wide_divide(no, both);
        priors = dvec2(wide_to_double(yes), wide_to_double(no));
    }
    yes = is_excluded(given, 0) ? WIDE_ZERO : yes;
    no = is_excluded(given, 1) ? WIDE_ZERO : no;

    Wide sum = wide_add(yes, no);
    bool misfit = is_misfit(first) || is_misfit(second) || sum.exponent < -(1L << LARGEST_LOG_BITS);
    if (smoothed) {
        yes = wide_divide(yes, sum);
        no = wide_divide(no, sum);
    } else {
        sum = sum.exponent < 0 ? WIDE_ONE : sum;
    }
    return Weighed(yes, no, priors, Summary(sum, max(weight_depth(yes), weight_depth(no)), misfit));
}

#endif
