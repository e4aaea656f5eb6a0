/* numeric/weights.h and numeric/gradient.h for a row that fits plain doubles. Most rows do, and
 * these take a third of the work. Any other row is marked, and goes on to wide numbers. */
#ifndef WS_CIRCUIT_CPU_PLAIN_H
#define WS_CIRCUIT_CPU_PLAIN_H

#include "circuit/numeric/gradient.h"

/* The sum of a variable's weights is within this factor of 1, so a span's product is in range. */
#define WS_PLAIN_SUM_RANGE 0x1p100

/* So is a gradient, if no adjoint times the unit is above 2 to this power. */
#define WS_PLAIN_RATE_EXPONENT 890

typedef struct ws_plain_weighed {
    double literals[2], priors[2];
    double sum, shift; /* The summary's scale is sum * 2^shift. */
    double misfit;     /* 0 or NaN. */
} ws_plain_weighed;

WS_INLINE ws_wide ws_plain_exp(double power)
{
    return ws_wide_exp(ws_at_most(ws_at_least(power, WS_LOWEST_LOG), WS_LARGEST_LOG));
}

WS_INLINE double ws_plain_of(ws_wide value, double shift)
{
    return value.fraction * ws_power_of_two(ws_at_most(value.exponent - shift, WS_F64_BIAS));
}

WS_INLINE ws_plain_weighed ws_plain_weigh(ws_u32 input, bool smooth, ws_given given)
{
    double yes = ws_given_side(input, given, 0);
    double no = ws_given_side(input, given, 1);
    ws_plain_weighed result = {.misfit = ws_side_misfit(input, yes) + ws_side_misfit(input, no)};

    if (input == WS_FROM_LOGITS) {
        double odds = ws_plain_of(ws_plain_exp(yes + no), 0);
        double likelier = 1 / (1 + odds);
        yes = result.priors[0] = given.first < 0 ? odds * likelier : likelier;
        no = result.priors[1] = given.first < 0 ? likelier : odds * likelier;
    }

    double nothing = input == WS_FROM_LOGS ? WS_LOWEST_LOG : 0;
    yes = ws_given_excludes(given, 0) ? nothing : yes;
    no = ws_given_excludes(given, 1) ? nothing : no;
    if (input == WS_FROM_LOGS) {
        ws_wide sides[2] = {ws_plain_exp(yes), ws_plain_exp(no)};
        if (smooth) {
            result.shift = ws_at_least(sides[0].exponent, sides[1].exponent);
            result.misfit += result.shift >= -WS_LARGEST_LOG ? 0 : WS_NAN;
        }
        yes = ws_plain_of(sides[0], result.shift);
        no = ws_plain_of(sides[1], result.shift);
    }

    double sum = yes + no;
    if (input != WS_FROM_LOGS || !smooth) {
        result.misfit += sum >= 1 / WS_PLAIN_SUM_RANGE ? 0 : WS_NAN;
        result.misfit += sum <= WS_PLAIN_SUM_RANGE ? 0 : WS_NAN;
    }
    double factor = smooth ? 1 / sum : 1;
    result.literals[0] = yes * factor;
    result.literals[1] = no * factor;
    result.sum = smooth ? sum : ws_at_least(sum, 1);
    return result;
}

WS_INLINE bool ws_plain_holds_gradients(bool smooth, ws_summary summary, ws_verdict verdict)
{
    double bound = smooth ? 0 : summary.scale.exponent + 1;
    bool in_range = verdict.unit.exponent + bound <= WS_PLAIN_RATE_EXPONENT &&
                    verdict.unit.exponent >= -WS_PLAIN_RATE_EXPONENT;
    return fabs(verdict.total) < WS_INFINITY && (verdict.magnitude == 0 || in_range);
}

/* `unit` is the verdict's, as a double. */
WS_INLINE ws_gradient ws_plain_gradient(ws_gradient_rules rules, ws_verdict verdict, double unit,
                                        ws_plain_weighed weighed, const double adjoints[2],
                                        ws_given given)
{
    ws_flow flow = {0};
    double rates[2];
    for (int side = 0; side < 2; side++) {
        rates[side] = adjoints[side] * unit;
        flow.shares[side] = rates[side] * weighed.literals[side];
        flow.literals[side] = weighed.literals[side];
        flow.priors[side] = weighed.priors[side];
    }
    if (ws_input_is_logarithmic(rules.input))
        return ws_gradient_of(rules, verdict, flow, given);

    /* A probability moves both weights, oppositely, so the free part cancels unless one is out. */
    bool cancels = (rules.input == WS_FROM_PROBABILITIES) & (given.evidence == 0);
    double free_share = ws_free_share(rules, verdict, flow.shares[0], flow.shares[1]);
    free_share = cancels ? 0 : free_share;
    for (int side = 0; side < 2; side++)
        rates[side] = ws_given_excludes(given, side) ? 0 : rates[side] + free_share;
    if (rules.input == WS_FROM_PROBABILITIES)
        rates[0] -= rates[1];

    ws_gradient gradient;
    double per_sum = rules.smooth ? 1 / weighed.sum : 1;
    for (int side = 0; side < 2; side++) {
        double rate = rates[side] * per_sum * (rules.lone_root ? verdict.total : 1);
        gradient.sides[side] = verdict.magnitude == 0 ? 0 : rate;
    }
    return gradient;
}

#endif
