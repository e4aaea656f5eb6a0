/* From the adjoints of a variable's two literals to the caller's gradients. */
#ifndef WS_CIRCUIT_NUMERIC_GRADIENT_H
#define WS_CIRCUIT_NUMERIC_GRADIENT_H

#include "roots.h"

/* How Z depends on one variable, in the circuit as written. Each pair is true, then false. */
typedef struct ws_flow {
    double shares[2];   /* The part of Z that passes through the literal. */
    double literals[2]; /* The literal's value in the program. */
    double priors[2];   /* As in ws_weighed. */
    ws_wide rates[2];   /* d log Z / d w, by way of the literal. */
    ws_wide free_rate;  /* The same, per share of Z in which neither literal occurs. */
} ws_flow;

typedef struct ws_gradient {
    double sides[2];
} ws_gradient;

/* What does not vary within a row. */
typedef struct ws_gradient_rules {
    ws_u32 input;
    bool smooth;
    bool lone_root;
    double noise;
} ws_gradient_rules;

WS_INLINE ws_gradient_rules ws_rules_of(const ws_job *job, double noise)
{
    ws_gradient_rules rules;
    rules.input = job->settings.input;
    rules.smooth = job->settings.smooth;
    rules.lone_root = job->settings.columns == 1;
    rules.noise = noise;
    return rules;
}

WS_INLINE ws_flow ws_flow_of(bool smooth, ws_weighed weighed, ws_wide adjoint_true,
                             ws_wide adjoint_false, ws_wide unit)
{
    ws_wide adjoints[2] = {adjoint_true, adjoint_false};
    ws_flow flow;
    flow.free_rate = smooth ? ws_wide_divide(ws_wide_of(1), weighed.summary.scale) : ws_wide_of(1);
    for (int side = 0; side < 2; side++) {
        ws_wide rate = ws_wide_multiply(adjoints[side], unit);
        flow.shares[side] = ws_wide_to_double(ws_wide_multiply(rate, weighed.literals[side]));
        flow.literals[side] = ws_wide_to_double(weighed.literals[side]);
        flow.priors[side] = weighed.priors[side];
        flow.rates[side] = ws_wide_multiply(rate, flow.free_rate);
    }
    return flow;
}

/* The share of Z in which the variable does not occur is whatever its literals leave over. Less
 * than the rounding error is none, so a literal that no model has gets a marginal of exactly 0. */
WS_INLINE double ws_free_share(ws_gradient_rules rules, ws_verdict verdict, double yes, double no)
{
    double left = (rules.lone_root ? 1 : verdict.total) - (yes + no);
    bool counts =
        rules.lone_root ? left > rules.noise : fabs(left) > rules.noise * verdict.magnitude;
    return (rules.smooth & counts) ? left : 0;
}

WS_INLINE ws_gradient ws_marginals(ws_gradient_rules rules, ws_verdict verdict, ws_flow flow)
{
    double yes = rules.lone_root ? ws_at_most(flow.shares[0], 1) : flow.shares[0];
    double no = rules.lone_root ? ws_at_most(flow.shares[1], 1) : flow.shares[1];
    if (rules.smooth) {
        double free_share = ws_free_share(rules, verdict, yes, no);
        yes += free_share * flow.literals[0];
        no += free_share * flow.literals[1];
    }

    double whole = (rules.lone_root & rules.smooth & (yes + no > 0)) ? yes + no : 1;
    double factor = rules.lone_root ? verdict.total : 1;
    ws_gradient marginals = {{yes / whole * factor, no / whole * factor}};
    return marginals;
}

/* Nothing is divided by a weight, so these are right where a weight is 0. */
WS_INLINE ws_gradient ws_linear_gradient(ws_gradient_rules rules, ws_verdict verdict, ws_flow flow,
                                         ws_given given)
{
    double free_share = ws_free_share(rules, verdict, flow.shares[0], flow.shares[1]);
    ws_wide free_rate = ws_wide_multiply(ws_wide_of(free_share), flow.free_rate);

    /* A probability moves both weights, oppositely, so the free part cancels unless one is out. */
    bool cancels = (rules.input == WS_FROM_PROBABILITIES) & (given.evidence == 0);
    free_rate = ws_wide_select(cancels, ws_wide_of(0), free_rate);

    ws_wide rates[2];
    for (int side = 0; side < 2; side++)
        rates[side] = ws_wide_select(ws_given_excludes(given, side), ws_wide_of(0),
                                     ws_wide_add(flow.rates[side], free_rate));
    if (rules.input == WS_FROM_PROBABILITIES)
        rates[0] = ws_wide_subtract(rates[0], rates[1]);

    ws_wide factor = ws_wide_of(rules.lone_root ? verdict.total : 1);
    ws_gradient gradient = {{ws_wide_to_double(ws_wide_multiply(rates[0], factor)),
                             ws_wide_to_double(ws_wide_multiply(rates[1], factor))}};
    return gradient;
}

WS_INLINE ws_gradient ws_gradient_of(ws_gradient_rules rules, ws_verdict verdict, ws_flow flow,
                                     ws_given given)
{
    ws_gradient gradient = ws_input_is_logarithmic(rules.input)
                               ? ws_marginals(rules, verdict, flow)
                               : ws_linear_gradient(rules, verdict, flow, given);
    if (rules.input == WS_FROM_LOGITS)
        gradient.sides[0] = gradient.sides[0] * flow.priors[1] - gradient.sides[1] * flow.priors[0];

    bool undefined = !(fabs(verdict.total) < WS_INFINITY);
    for (int side = 0; side < 2; side++) {
        double defined = verdict.magnitude == 0 ? 0 : gradient.sides[side];
        gradient.sides[side] = undefined ? WS_NAN : defined;
    }
    return gradient;
}

WS_INLINE void ws_write_gradient(const ws_job *job, ws_u64 row, ws_u32 variable,
                                 ws_gradient gradient)
{
    ws_job_write(job, WS_TABLE_GRAD_TRUE, row, variable, gradient.sides[0]);
    ws_job_write(job, WS_TABLE_GRAD_FALSE, row, variable, gradient.sides[1]);
}

#endif
