/* The CPU's loops over a span's inputs and gradients. Each kind of input gets a loop of its own in
 * each format, with no branch left in it. */
#ifndef WS_CIRCUIT_CPU_SPANS_H
#define WS_CIRCUIT_CPU_SPANS_H

#include "circuit/cpu/plain.h"
#include "circuit/cpu/tile.h"

/* A ws_summary for each lane, field by field so that they vectorise. */
typedef struct ws_lane_summaries {
    double fractions[WS_LANES], exponents[WS_LANES], depths[WS_LANES];
} ws_lane_summaries;

/* Likewise, a ws_verdict. In plain doubles, the unit's fraction is all of it. */
typedef struct ws_lane_verdicts {
    double totals[WS_LANES], magnitudes[WS_LANES];
    double unit_fractions[WS_LANES], unit_exponents[WS_LANES];
} ws_lane_verdicts;

/* One span at work. Its pairs count up to a multiple of WS_LANES. */
typedef struct ws_stage {
    ws_span_sides given;
    ws_span_sides adjoint_fractions, adjoint_exponents;
    ws_span_sides gradients;
    ws_lane_summaries summaries;
    ws_lane_verdicts verdicts;
    size_t pairs;
} ws_stage;

WS_INLINE ws_summary ws_lane_summary(const ws_lane_summaries *all, size_t lane)
{
    return (ws_summary){{all->fractions[lane], all->exponents[lane]}, all->depths[lane]};
}

WS_INLINE void ws_set_lane_summary(ws_lane_summaries *all, size_t lane, ws_summary summary)
{
    all->fractions[lane] = summary.scale.fraction;
    all->exponents[lane] = summary.scale.exponent;
    all->depths[lane] = summary.depth;
}

/* Only the last step of a span brings the fractions of the summaries back between 1 and 2. */
WS_INLINE void ws_weigh_pair(ws_span *restrict span, ws_stage *restrict stage, size_t pair,
                             size_t lane, ws_gradient_rules rules, bool wide)
{
    ws_given given = {stage->given[0][pair], stage->given[1][pair], span->evidence[pair]};
    ws_weighed weighed;
    if (wide) {
        weighed = ws_weigh(rules.input, rules.smooth, given);
    } else {
        ws_plain_weighed plain = ws_plain_weigh(rules.input, rules.smooth, given);
        weighed = (ws_weighed){{{plain.literals[0], 0}, {plain.literals[1], 0}},
                               {plain.priors[0], plain.priors[1]},
                               {{plain.sum, plain.shift}, plain.misfit}};
    }

    for (int side = 0; side < 2; side++) {
        span->fractions[side][pair] = weighed.literals[side].fraction;
        if (wide)
            span->exponents[side][pair] = weighed.literals[side].exponent;
        if (rules.input == WS_FROM_LOGITS)
            span->priors[side][pair] = weighed.priors[side];
    }
    if (!ws_input_is_logarithmic(rules.input)) {
        span->sum_fractions[pair] = weighed.summary.scale.fraction;
        if (wide)
            span->sum_exponents[pair] = weighed.summary.scale.exponent;
    }
    stage->summaries.fractions[lane] *= weighed.summary.scale.fraction;
    stage->summaries.exponents[lane] += weighed.summary.scale.exponent;
    stage->summaries.depths[lane] += weighed.summary.depth;
}

WS_INLINE void ws_weigh_pairs(ws_span *restrict span, ws_stage *restrict stage,
                              ws_gradient_rules rules, bool wide)
{
    for (size_t first = 0; first < stage->pairs; first += WS_LANES) {
#pragma GCC unroll 1
        for (size_t lane = 0; lane < WS_LANES; lane++)
            ws_weigh_pair(span, stage, first + lane, lane, rules, wide);
    }

#pragma GCC unroll 1
    for (size_t lane = 0; lane < WS_LANES; lane++) {
        ws_summary summary = ws_lane_summary(&stage->summaries, lane);
        summary.scale = ws_wide_scaled(summary.scale.fraction, summary.scale.exponent);
        ws_set_lane_summary(&stage->summaries, lane, summary);
    }
}

/* What ws_weigh_pair kept, with zeros for the rest. */
WS_INLINE ws_weighed ws_span_weighed(const ws_span *span, size_t pair, ws_u32 input, bool wide)
{
    ws_weighed weighed = {0};
    for (int side = 0; side < 2; side++) {
        weighed.literals[side].fraction = span->fractions[side][pair];
        weighed.literals[side].exponent = wide ? span->exponents[side][pair] : 0;
        weighed.priors[side] = input == WS_FROM_LOGITS ? span->priors[side][pair] : 0;
    }
    if (!ws_input_is_logarithmic(input))
        weighed.summary.scale =
            (ws_wide){span->sum_fractions[pair], wide ? span->sum_exponents[pair] : 0};
    return weighed;
}

WS_INLINE ws_gradient ws_differentiate_pair(const ws_span *span, const ws_stage *stage, size_t pair,
                                            size_t lane, ws_gradient_rules rules, bool wide)
{
    const ws_lane_verdicts *all = &stage->verdicts;
    ws_verdict verdict = {all->totals[lane],
                          all->magnitudes[lane],
                          {all->unit_fractions[lane], all->unit_exponents[lane]}};
    ws_given given = {.evidence = span->evidence[pair]};
    ws_weighed weighed = ws_span_weighed(span, pair, rules.input, wide);
    double adjoints[2] = {stage->adjoint_fractions[0][pair], stage->adjoint_fractions[1][pair]};

    if (wide) {
        ws_wide yes = {adjoints[0], stage->adjoint_exponents[0][pair]};
        ws_wide no = {adjoints[1], stage->adjoint_exponents[1][pair]};
        ws_flow flow = ws_flow_of(rules.smooth, weighed, yes, no, verdict.unit);
        return ws_gradient_of(rules, verdict, flow, given);
    }
    ws_plain_weighed plain = {
        .literals = {weighed.literals[0].fraction, weighed.literals[1].fraction},
        .priors = {weighed.priors[0], weighed.priors[1]},
        .sum = weighed.summary.scale.fraction};
    return ws_plain_gradient(rules, verdict, verdict.unit.fraction, plain, adjoints, given);
}

/* Results go by way of an array that the compiler can see overlaps nothing. */
WS_INLINE void ws_differentiate_pairs(const ws_span *span, ws_stage *stage, ws_gradient_rules rules,
                                      bool wide)
{
    for (size_t first = 0; first < stage->pairs; first += WS_LANES) {
        double sides[2][WS_LANES];
#pragma GCC unroll 1
        for (size_t lane = 0; lane < WS_LANES; lane++) {
            ws_gradient gradient =
                ws_differentiate_pair(span, stage, first + lane, lane, rules, wide);
            sides[0][lane] = gradient.sides[0];
            sides[1][lane] = gradient.sides[1];
        }
        for (int side = 0; side < 2; side++)
            memcpy(&stage->gradients[side][first], sides[side], sizeof sides[side]);
    }
}

/* Each of these makes one more of the rules a constant. */
typedef enum ws_span_step { WS_WEIGH, WS_DIFFERENTIATE } ws_span_step;

WS_INLINE void ws_step_by_roots(ws_span_step step, ws_span *span, ws_stage *stage,
                                ws_gradient_rules rules, bool wide)
{
    if (step == WS_WEIGH) {
        ws_weigh_pairs(span, stage, rules, wide);
    } else if (rules.lone_root) {
        rules.lone_root = true;
        ws_differentiate_pairs(span, stage, rules, wide);
    } else {
        rules.lone_root = false;
        ws_differentiate_pairs(span, stage, rules, wide);
    }
}

WS_INLINE void ws_step_by_smoothing(ws_span_step step, ws_span *span, ws_stage *stage,
                                    ws_gradient_rules rules, ws_u32 input, bool wide)
{
    rules.input = input;
    if (rules.smooth) {
        rules.smooth = true;
        ws_step_by_roots(step, span, stage, rules, wide);
    } else {
        rules.smooth = false;
        ws_step_by_roots(step, span, stage, rules, wide);
    }
}

WS_INLINE void ws_step_by_input(ws_span_step step, ws_span *span, ws_stage *stage,
                                ws_gradient_rules rules, bool wide)
{
    if (rules.input == WS_FROM_LOGS)
        ws_step_by_smoothing(step, span, stage, rules, WS_FROM_LOGS, wide);
    else if (rules.input == WS_FROM_WEIGHTS)
        ws_step_by_smoothing(step, span, stage, rules, WS_FROM_WEIGHTS, wide);
    else if (rules.input == WS_FROM_PROBABILITIES)
        ws_step_by_smoothing(step, span, stage, rules, WS_FROM_PROBABILITIES, wide);
    else
        ws_step_by_smoothing(step, span, stage, rules, WS_FROM_LOGITS, wide);
}

/* From `given` and the span's evidence to the rest of the span, and into `summaries`. */
WS_OUTLINE_LOOP void ws_weigh_span(ws_span *restrict span, ws_stage *restrict stage,
                                   ws_gradient_rules rules, bool wide)
{
    if (wide)
        ws_step_by_input(WS_WEIGH, span, stage, rules, true);
    else
        ws_step_by_input(WS_WEIGH, span, stage, rules, false);
}

/* From the span, the adjoints and `verdicts` to `gradients`. */
WS_OUTLINE_LOOP void ws_differentiate_span(ws_span *restrict span, ws_stage *restrict stage,
                                           ws_gradient_rules rules, bool wide)
{
    if (wide)
        ws_step_by_input(WS_DIFFERENTIATE, span, stage, rules, true);
    else
        ws_step_by_input(WS_DIFFERENTIATE, span, stage, rules, false);
}

#endif
