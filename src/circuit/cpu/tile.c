/* One tile of rows on the CPU: in plain doubles first, then in wide numbers for the rows that need
 * them, then in the full format for those that still do. WS_RUN_TILE names this build's entry. */
#include "circuit/cpu/chunks.h"
#include "circuit/cpu/levels.h"
#include "circuit/precision.h"

typedef struct tile {
    const ws_job *job;
    ws_chunk *chunks;
    double *values;
    ws_u64 first_row;
    size_t filled; /* Rows past these repeat the last, and are not written. */
    ws_summary summaries[WS_LANES];
    ws_verdict verdicts[WS_LANES];
    bool pending[WS_LANES];
} tile;

WS_INLINE void load(tile *state, size_t rows)
{
    const ws_job job = *state->job;
    size_t pair_count = job.settings.variables * rows;
    ws_chunk totals;
    for (size_t lane = 0; lane < WS_LANES; lane++)
        ws_chunk_set_summary(&totals, lane, ws_summary_empty());

    for (size_t pair = 0; pair < pair_count; pair += WS_LANES) {
        ws_chunk *chunk = &state->chunks[pair / WS_LANES];
        for (size_t lane = 0; lane < WS_LANES; lane++) {
            size_t at = WS_MIN(pair + lane, pair_count - 1);
            ws_u64 row = state->first_row + WS_MIN(at % rows, state->filled - 1);
            ws_given given = ws_job_given(&job, row, (ws_u32)(at / rows));
            chunk->first[lane] = given.first;
            chunk->second[lane] = given.second;
            chunk->evidence[lane] = given.evidence;
        }
        ws_weigh_chunk(chunk, job.settings.input, job.settings.smooth);

        for (size_t lane = pair_count - pair; lane < WS_LANES; lane++)
            ws_chunk_set_summary(chunk, lane, ws_summary_empty());
        for (size_t lane = 0; lane < WS_LANES; lane++)
            ws_chunk_set_summary(
                &totals, lane,
                ws_summary_join(ws_chunk_summary(&totals, lane), ws_chunk_summary(chunk, lane)));
    }

    for (size_t lane = 0; lane < WS_LANES; lane++) {
        ws_summary *summary = &state->summaries[lane % rows];
        *summary = ws_summary_join(lane < rows ? ws_summary_empty() : *summary,
                                   ws_chunk_summary(&totals, lane));
    }
}

WS_INLINE void fill_slot(tile *state, ws_u32 slot, double value, size_t rows, bool wide)
{
    for (size_t row = 0; row < rows; row++)
        ws_slot_set(ws_slot_at(state->values, slot, rows, wide), row, rows, wide,
                    ws_wide_of(value));
}

WS_INLINE void set_inputs(tile *state, size_t rows, bool wide)
{
    const ws_settings *settings = &state->job->settings;
    fill_slot(state, WS_SLOT_ZERO, 0, rows, wide);
    fill_slot(state, WS_SLOT_ONE, 1, rows, wide);
    for (ws_u32 root = 0; root < settings->seed_count; root++)
        fill_slot(state, ws_job_seed_slot(state->job, root), 0, rows, wide);

    for (ws_u32 variable = 0; variable < settings->variables; variable++) {
        const ws_chunk *restrict chunk = &state->chunks[variable * rows / WS_LANES];
        size_t first_lane = variable * rows % WS_LANES;
        for (int side = 0; side < 2; side++) {
            double *restrict slot =
                ws_slot_at(state->values, ws_literal_slot(variable, side), rows, wide);
            for (size_t row = 0; row < rows; row++)
                ws_slot_set(slot, row, rows, wide, ws_chunk_literal(chunk, first_lane + row, side));
        }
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
    ws_limits limits = wide ? ws_split_limits(&job->settings) : ws_plain_limits(&job->settings);
    int result = ws_judge_root(job, limits, state->summaries[row], slot, value);
    ws_write_root(job, batch_row, column, result, state->summaries[row], value);
    return ws_verdict_of_root(job, batch_row, column, result, value);
}

static ws_verdict settle_row(const tile *state, size_t row, size_t rows, bool wide)
{
    const ws_job *job = state->job;
    ws_verdict verdict = settle_root(state, row, 0, rows, wide);
    for (ws_u32 column = 1; column < job->settings.columns; column++)
        verdict = ws_verdict_join(verdict, settle_root(state, row, column, rows, wide));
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

WS_INLINE void gather_adjoints(const tile *state, size_t pair, ws_chunk_flow *restrict flow,
                               size_t rows, bool wide)
{
    ws_u32 last = state->job->settings.variables - 1;
    for (size_t lane = 0; lane < WS_LANES; lane += rows) {
        ws_u32 variable = WS_MIN((ws_u32)((pair + lane) / rows), last);
        for (int side = 0; side < 2; side++) {
            const double *slot = ws_slot_at(
                state->values, ws_job_adjoint_slot(state->job, variable, side), rows, wide);
            for (size_t row = 0; row < rows; row++) {
                ws_wide adjoint = ws_slot_get(slot, row, rows, wide);
                flow->fractions[side][lane + row] = adjoint.fraction;
                flow->exponents[side][lane + row] = adjoint.exponent;
            }
        }
    }
}

WS_INLINE void write_gradients(const tile *state, size_t rows, bool wide)
{
    const ws_job job = *state->job;
    ws_gradient_rules rules = ws_rules_of(&job, job.settings.f64_noise);
    size_t pair_count = job.settings.variables * rows;

    ws_chunk_flow flow;
    for (size_t lane = 0; lane < WS_LANES; lane++) {
        ws_verdict verdict = state->verdicts[lane % rows];
        flow.total[lane] = verdict.total;
        flow.magnitude[lane] = verdict.magnitude;
        flow.unit_fraction[lane] = verdict.unit.fraction;
        flow.unit_exponent[lane] = verdict.unit.exponent;
    }

    for (size_t pair = 0; pair < pair_count; pair += WS_LANES) {
        gather_adjoints(state, pair, &flow, rows, wide);
        ws_differentiate_chunk(&state->chunks[pair / WS_LANES], &flow, rules);
        for (size_t lane = 0; lane < WS_LANES && pair + lane < pair_count; lane++) {
            ws_gradient gradient = {{flow.gradients[0][lane], flow.gradients[1][lane]}};
            if (ws_verdict_holds(state->verdicts[lane % rows]))
                ws_write_gradient(&job, state->first_row + lane % rows,
                                  (ws_u32)((pair + lane) / rows), gradient);
        }
    }
}

/* Finishes the pending rows that this format can. Gives whether any are left. */
WS_INLINE bool attempt(tile *state, size_t rows, bool wide)
{
    const ws_job *job = state->job;
    set_inputs(state, rows, wide);
    ws_run_levels(job, state->values, 0, job->settings.forward_levels, rows, wide);

    bool any_finished = false;
    bool any_left = false;
    for (size_t row = 0; row < rows; row++) {
        state->verdicts[row] = (ws_verdict){.magnitude = WS_OUT_OF_RANGE};
        if (state->pending[row]) {
            state->verdicts[row] = settle_row(state, row, rows, wide);
            state->pending[row] = !ws_verdict_holds(state->verdicts[row]);
            any_finished |= !state->pending[row];
            any_left |= state->pending[row];
        }
    }

    if (any_finished && ws_job_wants_gradients(job)) {
        ws_run_levels(job, state->values, job->settings.forward_levels, job->settings.level_count,
                      rows, wide);
        write_gradients(state, rows, wide);
    }
    return any_left;
}

WS_INLINE void run_tile(tile *state, size_t rows)
{
    for (size_t row = 0; row < rows; row++)
        state->pending[row] = row < state->filled;

    load(state, rows);
    if (!attempt(state, rows, false) || !attempt(state, rows, true))
        return;

    for (size_t row = 0; row < rows; row++)
        if (state->pending[row])
            ws_full_evaluate(state->job, state->first_row + row, state->values, 0, 1);
}

void WS_RUN_TILE(const ws_job *job, ws_u64 first_row, size_t rows, void *scratch)
{
    tile state = {.job = job, .chunks = scratch, .first_row = first_row};
    state.values = (double *)(state.chunks + ws_chunk_count(&job->settings, rows));
    state.filled = WS_MIN(rows, job->settings.first_row + job->settings.row_count - first_row);
    if (rows == 1)
        run_tile(&state, 1);
    else
        run_tile(&state, WS_LANES);
}
