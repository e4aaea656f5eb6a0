// The last dispatch of every executor: a workgroup for each row that the fast format could not
// hold. The tiles' values are no longer needed, so their memory is its scratch space.
//
// All that a row carries from one phase to the next is in the workspace, so the host may spread the
// phases over several dispatches.
#version 460
#extension GL_GOOGLE_include_directive : require

#include "full_row.glsl"

shared uint any_left;

bool is_left(uint row)
{
    return workspace[settings.flags_at + row] != 0;
}

// Usually there is none, and then this is all that the dispatch does.
bool group_has_rows(uint first)
{
    if (gl_LocalInvocationIndex == 0)
        any_left = 0;
    barrier();

    bool found = false;
    for (uint row = first + gl_LocalInvocationIndex * gl_NumWorkGroups.x; row < call.row_count;
         row += gl_WorkGroupSize.x * gl_NumWorkGroups.x)
        found = is_left(row) || found;
    if (found)
        atomicOr(any_left, 1u, gl_ScopeWorkgroup, 0, 0);
    barrier();
    return any_left != 0;
}

bool does(uint round, uint step)
{
    uint phase = round * WS_STEPS + step;
    return phase >= call.first_phase && phase < call.end_phase;
}

void run_round(uint row, uint round)
{
    int grid = round > WS_ROUND_VALUES ? int(workspace[grid_at()]) : 0;
    bool loads = round <= WS_ROUND_VALUES || (round == WS_ROUND_EXACT_SUMS && grid != 0);
    if (does(round, WS_STEP_LOAD) && loads)
        full_load(row, round == WS_ROUND_INFINITIES, grid);
    workspace_barrier();

    Inputs inputs = inputs_of_part(read_quad(inputs_at()));
    bool needless = round == WS_ROUND_INFINITIES && !saw_zero_and_infinity(inputs);
    bool backward = round == WS_ROUND_GRADIENTS;
    ws_span span = backward ? backward_span() : forward_span();
    if (does(round, WS_STEP_RUN) && (loads || backward) && !needless)
        full_run(ws_span(max(span.first, call.span.first), min(span.end, call.span.end),
                         max(span.level, call.span.level)));

    if (does(round, WS_STEP_READ) && !needless) {
        Verdict verdict = full_read_roots(inputs, row, round);
        if (backward)
            full_write_gradients(row, verdict, grid);
    }
    workspace_barrier();
}

void main()
{
    read_settings();
    machine.tile_shift = 0;

    uint row = call.first_row + gl_WorkGroupID.x;
    uint end = group_has_rows(row) ? call.row_count : 0;
    for (;; row += gl_NumWorkGroups.x) {
        while (row < end && !is_left(row))
            row += gl_NumWorkGroups.x;
        if (row >= end)
            break;

        for (uint round = call.first_phase / WS_STEPS; round * WS_STEPS < call.end_phase; round++)
            run_round(row, round);
    }
}
