/* The CPU's loops over inputs and gradients. Each kind of input gets a loop of its own, with no
 * branch left in it. */
#ifndef WS_CIRCUIT_CPU_CHUNKS_H
#define WS_CIRCUIT_CPU_CHUNKS_H

#include "circuit/cpu/tile.h"

/* What a chunk's gradients are made from, and what they come to. */
typedef struct ws_chunk_flow {
    double fractions[2][WS_LANES], exponents[2][WS_LANES]; /* Of the adjoints. */
    double total[WS_LANES], magnitude[WS_LANES], unit_fraction[WS_LANES], unit_exponent[WS_LANES];
    double gradients[2][WS_LANES];
} ws_chunk_flow;

WS_INLINE ws_given ws_chunk_given(const ws_chunk *chunk, size_t lane)
{
    return (ws_given){chunk->first[lane], chunk->second[lane], chunk->evidence[lane]};
}

WS_INLINE ws_wide ws_chunk_literal(const ws_chunk *chunk, size_t lane, int side)
{
    return (ws_wide){chunk->fractions[side][lane], chunk->exponents[side][lane]};
}

WS_INLINE ws_summary ws_chunk_summary(const ws_chunk *chunk, size_t lane)
{
    return (ws_summary){{chunk->scale_fraction[lane], chunk->scale_exponent[lane]},
                        chunk->depth[lane]};
}

WS_INLINE void ws_chunk_set_summary(ws_chunk *chunk, size_t lane, ws_summary summary)
{
    chunk->scale_fraction[lane] = summary.scale.fraction;
    chunk->scale_exponent[lane] = summary.scale.exponent;
    chunk->depth[lane] = summary.depth;
}

WS_INLINE void ws_weigh_lanes(ws_chunk *chunk, ws_u32 input, bool smooth)
{
    for (size_t lane = 0; lane < WS_LANES; lane++) {
        ws_weighed weighed = ws_weigh(input, smooth, ws_chunk_given(chunk, lane));
        for (int side = 0; side < 2; side++) {
            chunk->fractions[side][lane] = weighed.literals[side].fraction;
            chunk->exponents[side][lane] = weighed.literals[side].exponent;
            chunk->priors[side][lane] = weighed.priors[side];
        }
        ws_chunk_set_summary(chunk, lane, weighed.summary);
    }
}

WS_INLINE void ws_differentiate_lanes(const ws_chunk *restrict chunk, ws_chunk_flow *restrict flow,
                                      ws_gradient_rules rules)
{
    for (size_t lane = 0; lane < WS_LANES; lane++) {
        ws_weighed weighed = {{ws_chunk_literal(chunk, lane, 0), ws_chunk_literal(chunk, lane, 1)},
                              {chunk->priors[0][lane], chunk->priors[1][lane]},
                              ws_chunk_summary(chunk, lane)};
        ws_verdict verdict = {flow->total[lane],
                              flow->magnitude[lane],
                              {flow->unit_fraction[lane], flow->unit_exponent[lane]}};
        ws_wide yes = {flow->fractions[0][lane], flow->exponents[0][lane]};
        ws_wide no = {flow->fractions[1][lane], flow->exponents[1][lane]};

        ws_gradient gradient =
            ws_gradient_of(rules, verdict, ws_flow_of(rules.smooth, weighed, yes, no, verdict.unit),
                           ws_chunk_given(chunk, lane));
        flow->gradients[0][lane] = gradient.sides[0];
        flow->gradients[1][lane] = gradient.sides[1];
    }
}

WS_INLINE void ws_weigh_input(ws_chunk *chunk, ws_u32 input, bool smooth)
{
    if (smooth)
        ws_weigh_lanes(chunk, input, true);
    else
        ws_weigh_lanes(chunk, input, false);
}

WS_INLINE void ws_differentiate_input(const ws_chunk *chunk, ws_chunk_flow *flow, ws_u32 input,
                                      ws_gradient_rules rules)
{
    double noise = rules.noise;
    if (rules.smooth && rules.lone_root)
        ws_differentiate_lanes(chunk, flow, (ws_gradient_rules){input, true, true, noise});
    else if (rules.smooth)
        ws_differentiate_lanes(chunk, flow, (ws_gradient_rules){input, true, false, noise});
    else if (rules.lone_root)
        ws_differentiate_lanes(chunk, flow, (ws_gradient_rules){input, false, true, noise});
    else
        ws_differentiate_lanes(chunk, flow, (ws_gradient_rules){input, false, false, noise});
}

static __attribute__((noinline, unused)) void ws_weigh_chunk(ws_chunk *chunk, ws_u32 input,
                                                             bool smooth)
{
    if (input == WS_FROM_LOGS)
        ws_weigh_input(chunk, WS_FROM_LOGS, smooth);
    else if (input == WS_FROM_WEIGHTS)
        ws_weigh_input(chunk, WS_FROM_WEIGHTS, smooth);
    else if (input == WS_FROM_PROBABILITIES)
        ws_weigh_input(chunk, WS_FROM_PROBABILITIES, smooth);
    else
        ws_weigh_input(chunk, WS_FROM_LOGITS, smooth);
}

static __attribute__((noinline, unused)) void
ws_differentiate_chunk(const ws_chunk *chunk, ws_chunk_flow *flow, ws_gradient_rules rules)
{
    if (rules.input == WS_FROM_LOGS)
        ws_differentiate_input(chunk, flow, WS_FROM_LOGS, rules);
    else if (rules.input == WS_FROM_WEIGHTS)
        ws_differentiate_input(chunk, flow, WS_FROM_WEIGHTS, rules);
    else if (rules.input == WS_FROM_PROBABILITIES)
        ws_differentiate_input(chunk, flow, WS_FROM_PROBABILITIES, rules);
    else
        ws_differentiate_input(chunk, flow, WS_FROM_LOGITS, rules);
}

#endif
