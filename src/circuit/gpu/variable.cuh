// One variable of one row, on its way in and out. These are ws_weigh and ws_flow_of for a GPU: the
// exponents are integers, and nothing is normalised until it is stored.
#pragma once

#include "gradient.h"
#include "number.cuh"

// A lower log weight is raised to this, which is still below what any fast format can hold.
constexpr double LOWEST_LOG = -0x1p29;

WS_INLINE Number zero_if(bool condition, Number value)
{
    return condition ? Number{0, ZERO_EXPONENT} : value;
}

WS_INLINE Number exponential(double value)
{
    double power = ws_at_least(value, LOWEST_LOG);
    double rounded = fma(power, WS_LOG2_E, WS_ROUNDER);
    return Number{ws_reduced_exp(power, rounded - WS_ROUNDER), __double2loint(rounded)};
}

WS_INLINE Number relative_to(Number value, int exponent)
{
    return Number{value.fraction, (int)((ws_u32)value.exponent - (ws_u32)exponent)};
}

WS_INLINE Number sum_of(const Number (&weights)[2])
{
    int largest = max(weights[0].exponent, weights[1].exponent);
    return Number{to_double(relative_to(weights[0], largest)) +
                      to_double(relative_to(weights[1], largest)),
                  largest};
}

// A weight that is the whole sum becomes exactly 1.
WS_INLINE void divide_by_sum(Number (&weights)[2], Number sum)
{
    double inverse = 1 / sum.fraction;
#pragma unroll
    for (int side = 0; side < 2; side++) {
        Number weight = relative_to(weights[side], sum.exponent);
        weights[side] = Number{weight.fraction == sum.fraction ? 1 : weight.fraction * inverse,
                               max(weight.exponent, ZERO_EXPONENT)};
    }
}

struct Variable {
    Number literals[2];
    double priors[2]; // Of logits: the two probabilities, before any evidence.
    Number scale;     // Its factor in ws_summary's.
    bool fits;        // If not, only the full format will do, and the rest means nothing.
};

// The input is a template parameter so that the two sides' long chains of arithmetic interleave.
template <ws_u32 input> WS_INLINE Variable weigh_as(ws_given given)
{
    Variable variable = {{}, {}, {}, true};
    Number(&literals)[2] = variable.literals;
#pragma unroll
    for (int side = 0; side < 2; side++) {
        double value = ws_given_side(input, given, side);
        if (ws_input_is_logarithmic(input)) {
            literals[side] = zero_if(value == -WS_INFINITY, exponential(value));
            variable.fits &= value <= WS_LARGEST_LOG;
        } else {
            literals[side] = number_of(ws_wide_of(value));
            variable.fits &= (value >= 0) & (value < WS_INFINITY);
        }
    }

    if (input == WS_FROM_LOGITS) {
        divide_by_sum(literals, sum_of(literals));
        variable.priors[0] = to_double(literals[0]);
        variable.priors[1] = to_double(literals[1]);
    }
    return variable;
}

WS_INLINE Variable weigh(const ws_settings &settings, ws_given given)
{
    Variable variable = settings.input == WS_FROM_LOGS     ? weigh_as<WS_FROM_LOGS>(given)
                        : settings.input == WS_FROM_LOGITS ? weigh_as<WS_FROM_LOGITS>(given)
                        : settings.input == WS_FROM_WEIGHTS
                            ? weigh_as<WS_FROM_WEIGHTS>(given)
                            : weigh_as<WS_FROM_PROBABILITIES>(given);
    Number(&literals)[2] = variable.literals;
    literals[0] = zero_if(ws_given_excludes(given, 0), literals[0]);
    literals[1] = zero_if(ws_given_excludes(given, 1), literals[1]);

    Number sum = sum_of(literals);
    variable.fits &= sum.exponent >= -(int)WS_LARGEST_LOG;
    variable.scale = sum;
    if (settings.smooth)
        divide_by_sum(literals, sum);
    else if (wrapping_sum(sum.exponent, excess_exponent(sum.fraction)) < 0)
        variable.scale = Number{1, 0};
    return variable;
}

// Like ws_job_given, but all the loads start before any conversion waits for one.
template <typename Real> WS_INLINE ws_given read_given(const ws_job &job, ws_u64 row, ws_u32 index)
{
    const Real *firsts = (const Real *)job.tables[WS_TABLE_WEIGHTS_TRUE];
    const Real *seconds = (const Real *)job.tables[WS_TABLE_WEIGHTS_FALSE];
    const signed char *evidence = (const signed char *)job.tables[WS_TABLE_EVIDENCE];
    Real first = firsts[ws_job_index(&job, WS_TABLE_WEIGHTS_TRUE, row, index)];
    Real second = seconds ? seconds[ws_job_index(&job, WS_TABLE_WEIGHTS_FALSE, row, index)] : 0;
    int known = evidence ? evidence[ws_job_index(&job, WS_TABLE_EVIDENCE, row, index)] : 0;
    return ws_given{first, second, (double)known};
}

WS_INLINE ws_given given_of(const ws_job &job, ws_u64 row, ws_u32 index)
{
    return job.settings.is_f32 ? read_given<float>(job, row, index)
                               : read_given<double>(job, row, index);
}

// A ws_summary, while one thread adds its variables to it.
struct Tally {
    double fraction = 1;
    long long exponent = 0, depth = 0;
    bool fits = true;

    __device__ __forceinline__ void add(const Variable &variable)
    {
        double product = fraction * variable.scale.fraction;
        fraction = with_power(product, HIGH_ONE);
        exponent += wrapping_sum(variable.scale.exponent, excess_exponent(product));
        fits &= variable.fits;

        int lowest = 0;
#pragma unroll
        for (Number literal : variable.literals)
            if (literal.fraction != 0)
                lowest =
                    min(lowest, wrapping_sum(literal.exponent, excess_exponent(literal.fraction)));
        depth -= lowest;
    }

    __device__ __forceinline__ ws_summary summary() const
    {
        return ws_summary{{fraction, (double)exponent}, fits ? (double)depth : WS_NAN};
    }
};

// Marginals need no more of a variable than its literals, which are still in their slots. Nor do
// the gradients of logits, unless evidence has changed those.
WS_INLINE bool literals_suffice(const ws_job &job)
{
    return job.settings.input == WS_FROM_LOGS ||
           (job.settings.input == WS_FROM_LOGITS && !job.tables[WS_TABLE_EVIDENCE]);
}

// With many roots a share has its upstream gradient in it, so its exponent may be beyond a double's
// where the whole is not.
WS_INLINE double share_of(Number value)
{
    if (!WS_MANY_ROOTS)
        return to_double(value);

    int half = value.exponent / 2;
    return to_double(Number{to_double(Number{value.fraction, half}), value.exponent - half});
}

WS_INLINE ws_flow flow_of_literals(Format format, const Stored (&literals)[2],
                                   const Stored (&adjoints)[2], Number unit)
{
    ws_flow flow = {};
#pragma unroll
    for (int side = 0; side < 2; side++) {
        Number literal = load(format, literals[side]);
        flow.shares[side] =
            share_of(multiply(multiply(load(format, adjoints[side]), unit), literal));
        flow.literals[side] = flow.priors[side] = to_double(literal);
    }
    return flow;
}

WS_INLINE ws_flow flow_of_given(const ws_settings &settings, Format format, ws_given given,
                                const Stored (&adjoints)[2], ws_wide unit)
{
    Variable variable = weigh(settings, given);
    ws_weighed weighed = {{wide_of(variable.literals[0]), wide_of(variable.literals[1])},
                          {variable.priors[0], variable.priors[1]},
                          {wide_of(variable.scale), 0}};
    return ws_flow_of(settings.smooth, weighed, to_wide(format, adjoints[0]),
                      to_wide(format, adjoints[1]), unit);
}
