/* log Z and the gradients of one row in the full format: the answer to every row that a fast format
 * cannot be trusted with. */
#ifndef WS_CIRCUIT_NUMERIC_FULL_GRADIENT_H
#define WS_CIRCUIT_NUMERIC_FULL_GRADIENT_H

#include "full_row.h"
#include "gradient.h"

WS_INLINE void ws_full_write_roots(const ws_full_row *state, ws_full_part inputs)
{
    const ws_job *job = state->job;
    for (ws_u32 column = state->thread; column < job->settings.columns; column += state->threads) {
        ws_full z;
        int result = ws_full_judge(state, inputs, ws_job_root(job, state->row, column), &z);
        ws_job_write_result(job, state->row, column, result,
                            result == WS_RESULT_OK ? ws_full_log(z) : 0);
    }
}

/* Counts the upstream gradients in units of `scale`. Every thread gets the verdict, whose own
 * `unit` is not used. */
WS_INLINE ws_verdict ws_full_set_seeds(const ws_full_row *state, ws_full_part inputs, double scale)
{
    const ws_job *job = state->job;
    for (ws_u32 root = state->thread; root < job->settings.seed_count; root += state->threads)
        state->values[ws_job_seed_slot(job, root)] = ws_full_of(0);
    WS_BARRIER();

    ws_verdict verdict = {0, 0, {0, 0}};
    for (ws_u32 column = 0; column < job->settings.columns; column++) {
        ws_u32 root = ws_job_root(job, state->row, column);
        ws_full z;
        int result = ws_full_judge(state, inputs, root, &z);
        double upstream = ws_upstream_of(job, state->row, column) / scale;
        ws_verdict part = ws_verdict_of_upstream(job, upstream, result, ws_wide_of(1));
        verdict = ws_verdict_join(verdict, part);
        if (job->settings.seed_count && result == WS_RESULT_OK &&
            column % state->threads == state->thread)
            state->values[ws_job_seed_slot(job, root)] =
                ws_full_divide(ws_full_of_wide(part.unit), ws_full_root_value(state, root));
    }
    WS_BARRIER();
    return verdict;
}

WS_INLINE void ws_full_write_gradients(const ws_full_row *state, ws_verdict verdict, double scale)
{
    const ws_job *job = state->job;
    const ws_settings *settings = &job->settings;
    ws_gradient_rules rules = ws_rules_of(job, settings->f64_noise);
    ws_full divisor = settings->seed_count ? ws_full_of(1) : ws_full_root_value(state, 0);
    if (fabs(verdict.total * scale) == WS_INFINITY)
        verdict.total = WS_NAN;

    for (ws_u32 variable = state->thread; variable < settings->variables;
         variable += state->threads) {
        ws_given given = ws_job_given(job, state->row, variable);
        ws_full_variable weighed = ws_full_weigh(state, given, false);

        ws_flow flow;
        flow.free_rate = ws_full_to_wide(ws_full_divide(ws_full_of(1), weighed.sum));
        for (ws_u32 side = 0; side < 2; side++) {
            ws_full adjoint = state->values[ws_job_adjoint_slot(job, variable, side)];
            ws_full through = ws_full_multiply(adjoint, weighed.literals[side]);
            flow.shares[side] = ws_full_to_double(ws_full_divide(through, divisor));
            flow.literals[side] = ws_full_to_double(weighed.literals[side]);
            flow.priors[side] = weighed.priors[side];
            flow.rates[side] =
                ws_full_to_wide(ws_full_divide(adjoint, ws_full_multiply(divisor, weighed.sum)));
        }

        ws_gradient gradient = ws_gradient_of(rules, verdict, flow, given);
        for (ws_u32 side = 0; side < 2; side++)
            gradient.sides[side] *= scale;
        ws_write_gradient(job, state->row, variable, gradient);
    }
}

/* `scratch` has WS_FULL_ROW_BYTES. */
WS_OUTLINE void ws_full_evaluate(const ws_job *job, ws_u64 row, void *scratch, ws_u32 thread,
                                 ws_u32 threads)
{
    ws_full_row state = ws_full_row_in(job, row, scratch, thread, threads);
    ws_full_part inputs = ws_full_forward(&state);
    ws_full_write_roots(&state, inputs);
    if (ws_job_wants_gradients(job)) {
        ws_full_make_sums_exact(&state);
        double scale = 1;
        ws_verdict verdict = ws_full_set_seeds(&state, inputs, scale);
        if (!ws_verdict_holds(verdict)) {
            scale = WS_HUGE_UPSTREAM_UNIT;
            verdict = ws_full_set_seeds(&state, inputs, scale);
        }
        ws_full_run(&state, job->settings.forward_levels, job->settings.level_count);
        ws_full_write_gradients(&state, verdict, scale);
    }
}

#endif
