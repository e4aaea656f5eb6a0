// The shared and the global executor: a tile of rows from inputs to gradients, in one workgroup.
#version 460
#extension GL_GOOGLE_include_directive : require

#include "rows.glsl"

void main()
{
    read_settings();
    Team team = group_team();

    // Without seeds, the gradient's levels need nothing from the roots, and run with theirs.
    bool seeds = MANY_ROOTS != 0 && wants_gradients();
    ws_span span = forward_span();
    if (wants_gradients() && !seeds)
        span.end = settings.instruction_count;

    Summary summary = summary_of_part(load_inputs(team));
    values_barrier();
    run(span, team);
    values_barrier();

    Verdict verdict = settle_roots(summary, true);
    if (seeds) {
        set_seeds(summary, verdict);
        values_barrier();
        run(backward_span(), team);
        values_barrier();
    }
    write_gradients(team, verdict);
}
