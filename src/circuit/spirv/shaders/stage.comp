// One level over many workgroups, or a run of narrow ones in a workgroup per tile. Grid: workgroups
// per tile by tiles.
#version 460
#extension GL_GOOGLE_include_directive : require

#include "run.glsl"

layout(push_constant) uniform Stage { ws_spirv_stage stage; };

void main()
{
    machine = stage.machine;
    if (ONE_LEVEL != 0)
        run_level(stage.span, grid_team());
    else
        run(stage.span, group_team());
}
