// Reads the roots for the levels executor: to set the seeds between the two directions, or to write
// the results. Grid: workgroups per tile by tiles.
#version 460
#extension GL_GOOGLE_include_directive : require

#include "rows.glsl"

void main()
{
    read_settings();
    Team team = group_team();
    u64vec4 part = summary_to_part(EMPTY_SUMMARY);
    for (uint group = team.member; group < settings.loading_groups; group += team.size)
        part = join_summary_parts(part, read_quad(summary_at(group)));
    Summary summary = summary_of_part(join_team_summaries(part, settings.loading_groups));

    bool seeding = MANY_ROOTS != 0 && call.seeding != 0;
    Verdict verdict = settle_roots(summary, !seeding && gl_WorkGroupID.x == 0);
    if (seeding)
        set_seeds(summary, verdict);
    else
        write_gradients(grid_team(), verdict);
}
