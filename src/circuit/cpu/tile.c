/* Tiles of rows on the CPU: in plain doubles first, then in wide numbers for the rows that need
 * them, then in the full format for those that still do. WS_RUN_TILES names this build's entry. */
#include <stdalign.h>

#include "circuit/cpu/levels.h"
#include "circuit/cpu/spans.h"
#include "circuit/cpu/transfer.h"
#include "circuit/precision.h"

enum { CACHE_LINE = 64 };

typedef struct tile {
    alignas(CACHE_LINE) ws_stage stage;
    const ws_job *job;
    ws_gradient_rules rules;
    ws_limits limits[2]; /* Of plain doubles, and of wide numbers. */
    ws_span *spans;
    double *values;

    ws_u64 first_row;
    size_t filled;
    unsigned pending; /* A bit for each row that has no results yet. */
    ws_summary summaries[WS_LANES];
    ws_verdict verdicts[WS_LANES];
} tile;

/* For each kind of input, a variable that changes no summary: true weighs 1, and false 0. */
static const double NEUTRAL[][2] = {
    [WS_FROM_LOGS] = {0, -INFINITY},
    [WS_FROM_WEIGHTS] = {1, 0},
    [WS_FROM_PROBABILITIES] = {1, 0},
    [WS_FROM_LOGITS] = {INFINITY, 0},
};

WS_INLINE ws_window open_span(tile *state, size_t index, size_t rows)
{
    size_t first = index * (WS_SPAN_PAIRS / rows);
    size_t variables = WS_MIN(WS_SPAN_PAIRS / rows, state->job->settings.variables - first);
    state->stage.pairs = ws_round_up(variables * rows, WS_LANES);
    return (ws_window){state->first_row, rows, state->filled, first, variables};
}

WS_INLINE void copy_rows(double *restrict target, const double *restrict source, size_t rows)
{
    memcpy(target, source, rows * sizeof *target);
}

WS_INLINE void load_span(tile *state, size_t index, size_t rows, bool wide)
{
    const ws_job *job = state->job;
    ws_span *span = &state->spans[index];
    ws_window window = open_span(state, index, rows);
    for (int side = 0; side < 2; side++)
        ws_read_span(job, WS_TABLE_WEIGHTS_TRUE + side, &window, NEUTRAL[job->settings.input][side],
                     state->stage.given[side]);
    ws_read_span(job, WS_TABLE_EVIDENCE, &window, 0, span->evidence);
    ws_weigh_span(span, &state->stage, state->rules, wide);

    double *slots =
        ws_slot_at(state->values, ws_literal_slot((ws_u32)window.first_variable, 0), rows, wide);
    for (size_t variable = 0; variable < window.variables; variable++) {
        for (int side = 0; side < 2; side++) {
            double *slot = ws_slot_at(slots, 2 * variable + side, rows, wide);
            copy_rows(slot, &span->fractions[side][variable * rows], rows);
            if (wide)
                copy_rows(slot + rows, &span->exponents[side][variable * rows], rows);
        }
    }
}

WS_INLINE void fill_slot(tile *state, ws_u32 slot, double value, size_t rows, bool wide)
{
    for (size_t row = 0; row < rows; row++)
        ws_slot_set(ws_slot_at(state->values, slot, rows, wide), row, rows, wide,
                    ws_wide_of(value));
}

WS_INLINE void load(tile *state, size_t rows, bool wide)
{
    const ws_settings *settings = &state->job->settings;
    fill_slot(state, WS_SLOT_ZERO, 0, rows, wide);
    fill_slot(state, WS_SLOT_ONE, 1, rows, wide);
    for (ws_u32 root = 0; root < settings->seed_count; root++)
        fill_slot(state, ws_job_seed_slot(state->job, root), 0, rows, wide);

    /* Plain doubles keep no count of the depth, so they cannot tell a Z of 0 from an underflow. */
    ws_lane_summaries *lanes = &state->stage.summaries;
    for (size_t lane = 0; lane < WS_LANES; lane++)
        ws_set_lane_summary(lanes, lane, (ws_summary){{1, 0}, wide ? 0 : WS_INFINITY});
    for (size_t index = 0; index < ws_span_count(settings, rows); index++)
        load_span(state, index, rows, wide);

    for (size_t row = 0; row < rows; row++) {
        ws_summary summary = ws_lane_summary(lanes, row);
        for (size_t lane = rows; lane < WS_LANES; lane++) {
            summary.scale.fraction *= lanes->fractions[lane];
            summary.scale.exponent += lanes->exponents[lane];
            summary.depth += lanes->depths[lane];
        }
        summary.scale = ws_wide_scaled(summary.scale.fraction, summary.scale.exponent);
        state->summaries[row] = summary;
    }
}

/* Writes one root's results if this format got them right. */
static ws_verdict settle_root(const tile *state, size_t row, ws_u32 column, size_t rows, bool wide)
{
    const ws_job *job = state->job;
    ws_u64 batch_row = state->first_row + row;
    ws_u32 root = ws_job_root(job, batch_row, column);
    if (root >= job->settings.root_count)
        return (ws_verdict){.magnitude = WS_OUT_OF_RANGE};

    ws_u32 slot = ws_job_root_slot(job, root);
    ws_wide value = ws_slot_get(ws_slot_at(state->values, slot, rows, wide), row, rows, wide);
    int result = ws_judge_root(job, state->limits[wide], state->summaries[row], slot, value);
    ws_write_root(job, batch_row, column, result, state->summaries[row], value);
    return ws_verdict_of_root(job, batch_row, column, result, value);
}

static ws_verdict settle_row(const tile *state, size_t row, size_t rows, bool wide)
{
    const ws_job *job = state->job;
    ws_verdict verdict = settle_root(state, row, 0, rows, wide);
    for (ws_u32 column = 1; column < job->settings.columns; column++)
        verdict = ws_verdict_join(verdict, settle_root(state, row, column, rows, wide));
    if (!wide && !ws_plain_holds_gradients(job->settings.smooth, state->summaries[row], verdict))
        verdict.magnitude = WS_OUT_OF_RANGE;
    if (!job->settings.seed_count || !ws_verdict_holds(verdict))
        return verdict;

    for (ws_u32 column = 0; column < job->settings.columns; column++) {
        ws_u32 slot = ws_job_seed_slot(job, ws_job_root(job, state->first_row + row, column));
        ws_wide seed =
            ws_wide_divide(settle_root(state, row, column, rows, wide).unit, verdict.unit);
        ws_slot_set(ws_slot_at(state->values, slot, rows, wide), row, rows, wide, seed);
    }
    return verdict;
}

WS_INLINE void gather_adjoints(tile *state, ws_window window, size_t rows, bool wide)
{
    ws_stage *stage = &state->stage;
    for (size_t variable = 0; variable < stage->pairs / rows; variable++) {
        ws_u32 named = (ws_u32)(window.first_variable + WS_MIN(variable, window.variables - 1));
        for (int side = 0; side < 2; side++) {
            const double *slot =
                ws_slot_at(state->values, ws_job_adjoint_slot(state->job, named, side), rows, wide);
            copy_rows(&stage->adjoint_fractions[side][variable * rows], slot, rows);
            if (wide)
                copy_rows(&stage->adjoint_exponents[side][variable * rows], slot + rows, rows);
        }
    }
}

WS_INLINE void write_gradients(tile *state, unsigned finished, size_t rows, bool wide)
{
    ws_lane_verdicts *lanes = &state->stage.verdicts;
    for (size_t lane = 0; lane < WS_LANES; lane++) {
        ws_verdict verdict = state->verdicts[lane % rows];
        lanes->totals[lane] = verdict.total;
        lanes->magnitudes[lane] = verdict.magnitude;
        lanes->unit_fractions[lane] = wide ? verdict.unit.fraction : ws_plain_of(verdict.unit, 0);
        lanes->unit_exponents[lane] = verdict.unit.exponent;
    }

    for (size_t index = 0; index < ws_span_count(&state->job->settings, rows); index++) {
        ws_window window = open_span(state, index, rows);
        gather_adjoints(state, window, rows, wide);
        ws_differentiate_span(&state->spans[index], &state->stage, state->rules, wide);
        for (int side = 0; side < 2; side++)
            ws_write_span(state->job, WS_TABLE_GRAD_TRUE + side, &window, finished,
                          state->stage.gradients[side]);
    }
}

/* Finishes the pending rows that this format can. */
WS_INLINE void attempt(tile *state, size_t rows, bool wide)
{
    const ws_job *job = state->job;
    load(state, rows, wide);
    ws_run_levels(job, state->values, 0, job->settings.forward_levels, rows, wide);

    unsigned finished = 0;
    for (size_t row = 0; row < rows; row++) {
        state->verdicts[row] = (ws_verdict){.magnitude = WS_OUT_OF_RANGE};
        if (state->pending >> row & 1)
            state->verdicts[row] = settle_row(state, row, rows, wide);
        finished |= (unsigned)ws_verdict_holds(state->verdicts[row]) << row;
    }
    state->pending &= ~finished;

    if (finished && ws_job_wants_gradients(job)) {
        ws_run_levels(job, state->values, job->settings.forward_levels, job->settings.level_count,
                      rows, wide);
        write_gradients(state, finished, rows, wide);
    }
}

WS_INLINE void run_tile(tile *state, size_t rows)
{
    state->pending = (1U << state->filled) - 1;
    attempt(state, rows, false);
    if (state->pending)
        attempt(state, rows, true);

    for (size_t row = 0; row < rows; row++)
        if (state->pending >> row & 1)
            ws_full_evaluate(state->job, state->first_row + row, state->values, 0, 1);
}

void WS_RUN_TILES(const ws_job *job, ws_u64 first_row, ws_u64 end_row, size_t rows, void *scratch)
{
    ws_float_mode mode = ws_enter_default_floats();
    tile state;
    state.job = job;
    state.rules = ws_rules_of(job, job->settings.f64_noise);
    state.limits[false] = ws_plain_limits(&job->settings);
    state.limits[true] = ws_split_limits(&job->settings);
    state.spans = scratch;
    state.values = (double *)(state.spans + ws_span_count(&job->settings, rows));

    for (state.first_row = first_row; state.first_row < end_row; state.first_row += rows) {
        state.filled = WS_MIN(rows, end_row - state.first_row);
        if (rows == 1)
            run_tile(&state, 1);
        else
            run_tile(&state, WS_LANES);
    }
    ws_restore_floats(mode);
}
