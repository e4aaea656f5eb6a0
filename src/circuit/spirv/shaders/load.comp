// The first dispatch of the levels executor. Grid: loading workgroups by tiles.
#version 460
#extension GL_GOOGLE_include_directive : require

#include "rows.glsl"

void main()
{
    read_settings();
    u64vec4 summary = load_inputs(grid_team());
    if (group_team().member == 0)
        write_quad(summary_at(gl_WorkGroupID.x), summary);
}
