/* From a caller's inputs to the values of the literals, for the fast number formats.
 *
 * Smoothing adds no gates. Dividing a variable's two weights by their sum s makes the gate that
 * smoothing would add, "true or false", worth exactly 1, so leaving it out changes nothing:
 * Z is the circuit's value as written, times the product of every s. */
#ifndef WS_CIRCUIT_NUMERIC_WEIGHTS_H
#define WS_CIRCUIT_NUMERIC_WEIGHTS_H

#include "job.h"
#include "wide.h"

/* A lower log weight is raised to this, which is still below what any fast format can hold. */
#define WS_LOWEST_LOG (-0x1p31)

/* The larger log weight of a variable must be within this, so that sums of exponents are exact. */
#define WS_LARGEST_LOG 0x1p27

WS_INLINE bool ws_input_is_logarithmic(ws_u32 input)
{
    return input == WS_FROM_LOGS || input == WS_FROM_LOGITS;
}

/* One literal's weight or log weight. Those of logits still have to be divided by their sum. */
WS_INLINE double ws_given_side(ws_u32 input, ws_given given, ws_u32 side)
{
    if (input == WS_FROM_LOGITS)
        return ws_at_most(side ? -given.first : given.first, 0);
    if (input == WS_FROM_PROBABILITIES)
        return side ? 1 - given.first : given.first;
    return side ? given.second : given.first;
}

WS_INLINE bool ws_given_excludes(ws_given given, ws_u32 side)
{
    return side ? given.evidence > 0 : given.evidence < 0;
}

/* What the inputs of a row, or of a part of it, amount to. */
typedef struct ws_summary {
    /* Smoothed: the product of the sums. As written: a bound on every value in the program. */
    ws_wide scale;
    /* No model that weighs anything weighs less than 2^-depth. NaN if only the full format will do.
     */
    double depth;
} ws_summary;

WS_INLINE ws_summary ws_summary_empty(void)
{
    ws_summary summary = {{1, 0}, 0};
    return summary;
}

WS_INLINE ws_summary ws_summary_join(ws_summary a, ws_summary b)
{
    a.scale = ws_wide_multiply(a.scale, b.scale);
    a.depth += b.depth;
    return a;
}

typedef struct ws_weighed {
    ws_wide literals[2];
    double priors[2]; /* Of logits: the two probabilities, before any evidence. */
    ws_summary summary;
} ws_weighed;

/* 0, or NaN if the weight is not for a fast format. Adding these up vectorises; flags do not. */
WS_INLINE double ws_side_misfit(ws_u32 input, double value)
{
    if (ws_input_is_logarithmic(input))
        return value <= WS_LARGEST_LOG ? 0 : WS_NAN;
    return value >= 0 ? 0 * value : WS_NAN;
}

WS_INLINE ws_wide ws_side_weight(ws_u32 input, double value)
{
    if (!ws_input_is_logarithmic(input))
        return ws_wide_of(value);

    ws_wide weight = ws_wide_exp(ws_at_most(ws_at_least(value, WS_LOWEST_LOG), WS_LARGEST_LOG));
    return ws_wide_select(value == -WS_INFINITY, ws_wide_of(0), weight);
}

WS_INLINE double ws_weight_depth(ws_wide weight)
{
    return weight.fraction == 0 ? 0 : ws_at_least(-weight.exponent, 0);
}

WS_INLINE ws_weighed ws_weigh(ws_u32 input, bool smooth, ws_given given)
{
    double first = ws_given_side(input, given, 0);
    double second = ws_given_side(input, given, 1);
    double misfit = ws_side_misfit(input, first) + ws_side_misfit(input, second);
    ws_wide yes = ws_side_weight(input, first);
    ws_wide no = ws_side_weight(input, second);

    ws_weighed result;
    result.priors[0] = result.priors[1] = 0;
    if (input == WS_FROM_LOGITS) {
        ws_wide both = ws_wide_add(yes, no);
        yes = ws_wide_divide(yes, both);
        no = ws_wide_divide(no, both);
        result.priors[0] = ws_wide_to_double(yes);
        result.priors[1] = ws_wide_to_double(no);
    }
    yes = ws_wide_select(ws_given_excludes(given, 0), ws_wide_of(0), yes);
    no = ws_wide_select(ws_given_excludes(given, 1), ws_wide_of(0), no);

    ws_wide sum = ws_wide_add(yes, no);
    misfit += sum.exponent >= -WS_LARGEST_LOG ? 0 : WS_NAN;
    if (smooth) {
        yes = ws_wide_divide(yes, sum);
        no = ws_wide_divide(no, sum);
    } else {
        sum = ws_wide_select(sum.exponent < 0, ws_wide_of(1), sum);
    }

    result.literals[0] = yes;
    result.literals[1] = no;
    result.summary.scale = sum;
    result.summary.depth = misfit + ws_at_least(ws_weight_depth(yes), ws_weight_depth(no));
    return result;
}

#endif
