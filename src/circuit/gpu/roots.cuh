// What a tile's roots come to, once they have their values and the summaries are on offer.
#pragma once

#include "rows.cuh"

struct Offers {
    void *exchange;
    ws_u32 warps;
};

WS_INLINE bool is_last_member(const ws_settings &settings)
{
    Team team = block_team(settings.tile_shift);
    return team.member == team.size - 1;
}

#if WS_MANY_ROOTS

WS_INLINE ws_verdict settle_root(const ws_job &job, Row row, Values values, ws_summary summary,
                                 ws_u32 column, bool write)
{
    ws_u32 root = ws_job_root(&job, row.index, column);
    if (root >= job.settings.root_count)
        return ws_verdict{0, WS_OUT_OF_RANGE, ws_wide_of(0)};

    ws_u32 slot = ws_job_root_slot(&job, root);
    ws_wide value = to_wide(values.format, values[slot]);
    int result = ws_judge_root(&job, job.settings.limits, summary, slot, value);
    if (write && row.real)
        ws_write_root(&job, row.index, column, result, summary, value);
    return ws_verdict_of_root(&job, row.index, column, result, value);
}

// The whole block calls this, and each thread gets its row's verdict.
WS_INLINE ws_verdict settle_roots(const ws_job &job, Row row, Values values, Offers offers,
                                  bool write, bool seed)
{
    const ws_settings &settings = job.settings;
    ws_u32 shift = settings.tile_shift;
    Team team = block_team(shift);
    ws_summary summary = collect(ws_summary_empty(), offers.exchange, offers.warps, shift);

    ws_verdict verdict = {0, 0, ws_wide_of(0)};
    if (settings.columns == 1) {
        verdict = settle_root(job, row, values, summary, 0, write && is_last_member(settings));
    } else {
        ws_verdict part = verdict;
        for (ws_u32 column = team.member; column < settings.columns; column += team.size)
            part = join(part, settle_root(job, row, values, summary, column, write));
        __syncthreads();
        offer(part, offers.exchange, shift);
        __syncthreads();
        verdict = collect(verdict, offers.exchange, blockDim.x / 32, shift);
    }

    if (seed && ws_verdict_holds(verdict)) {
        for (ws_u32 column = team.member; column < settings.columns; column += team.size) {
            ws_wide unit = settle_root(job, row, values, summary, column, false).unit;
            values[ws_job_seed_slot(&job, ws_job_root(&job, row.index, column))] =
                store(values.format, number_of(ws_wide_divide(unit, verdict.unit)));
        }
    }
    return verdict;
}

#else

// With one root, the gradients do not wait for the summary. They go by this guess, and where that
// was wrong the full format writes over them.
WS_INLINE int guess_result(const ws_settings &settings, ws_wide root)
{
    return root.exponent >= settings.limits.lowest ? WS_RESULT_OK : WS_RESULT_ZERO;
}

// The last warp calls this, because it is the least likely to have gradients to work out. Gives
// whether this thread's row is left for the full format.
WS_INLINE bool judge_lone_root(const ws_job &job, Row row, Offers offers, ws_u32 slot, ws_wide root)
{
    const ws_settings &settings = job.settings;
    ws_summary summary =
        collect(ws_summary_empty(), offers.exchange, offers.warps, settings.tile_shift);
    int result = ws_judge_root(&job, settings.limits, summary, slot, root);
    bool holds = result == guess_result(settings, root) && ws_job_root(&job, row.index, 0) == 0;
    if (holds && row.real && is_last_member(settings))
        ws_write_root(&job, row.index, 0, result, summary, root);
    return row.real && !holds;
}

// Writes the gradients of `team`'s variables, and with `judge`, log Z. Gives the last member of
// each row whether that is left for the full format.
WS_INLINE bool finish_lone_root(const ws_job &job, Row row, Values values, Exits exits, Team team,
                                Offers offers, bool judge)
{
    bool judges = judge && threadIdx.x / 32 == blockDim.x / 32 - 1;
    bool has_variables = team.member < job.settings.variables;
    if (!judges && !has_variables)
        return false;

    ws_wide root = to_wide(values.format, values[exits.first_root]);
    bool left = judges && judge_lone_root(job, row, offers, exits.first_root, root);
    if (has_variables)
        write_gradients(
            job, row, values, exits, team,
            ws_verdict_of_root(&job, row.index, 0, guess_result(job.settings, root), root));
    return left;
}

#endif
