// What every shader has: the program, the workspace, and a workgroup that is split between rows.
#ifndef MACHINE_GLSL
#define MACHINE_GLSL

#extension GL_KHR_memory_scope_semantics : require

#include "wide.glsl"

#include "interface.h"

// Operands take 16 bits unless they are wide. Only with many roots can a value be negative.
layout(local_size_x_id = WS_SPECIAL_THREADS) in;
layout(constant_id = WS_SPECIAL_FORMAT) const uint FORMAT = WS_FORMAT_PLAIN;
layout(constant_id = WS_SPECIAL_WIDE_OPERANDS) const uint WIDE_OPERANDS = 0;
layout(constant_id = WS_SPECIAL_MANY_ROOTS) const uint MANY_ROOTS = 0;

layout(binding = WS_BINDING_PROGRAM) readonly buffer Program { uint program[]; };
layout(binding = WS_BINDING_PROGRAM) readonly buffer ProgramQuads { uvec4 program_quads[]; };

// Vulkan's own memory model could limit this to a workgroup, but lavapipe takes each access under
// it for a barrier, and then abandons subgroups that made more of them than the others.
layout(binding = WS_BINDING_WORKSPACE) coherent buffer Workspace { uint64_t workspace[]; };

// `main` sets this first.
ws_machine machine;

// The threads that work on one row, and this one's place among them. Neighbouring threads take
// neighbouring rows of a tile, so a subgroup reads whole lines and shares each instruction.
struct Team {
    uint member, size;
};

uint row_in_tile()
{
    return gl_LocalInvocationIndex & ((1u << machine.tile_shift) - 1);
}

Team group_team()
{
    return Team(gl_LocalInvocationIndex >> machine.tile_shift,
                gl_WorkGroupSize.x >> machine.tile_shift);
}

// Over all the workgroups of one row of the grid.
Team grid_team()
{
    Team team = group_team();
    return Team(gl_WorkGroupID.x * team.size + team.member, gl_NumWorkGroups.x * team.size);
}

// Unlike barrier(), this also orders the workgroup's accesses to the workspace.
void workspace_barrier()
{
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup,
                   gl_StorageSemanticsBuffer | gl_StorageSemanticsShared,
                   gl_SemanticsAcquireRelease);
}

u64vec4 read_quad(uint at)
{
    return u64vec4(workspace[at], workspace[at + 1], workspace[at + 2], workspace[at + 3]);
}

void write_quad(uint at, u64vec4 words)
{
    workspace[at] = words.x;
    workspace[at + 1] = words.y;
    workspace[at + 2] = words.z;
    workspace[at + 3] = words.w;
}

// The slot at `index` in the array that starts at word `at` of the program.
uint slot_in(uint at, uint index, bool narrow)
{
    uint word = program[at + (narrow ? index >> 1 : index)];
    return narrow ? word >> (index & 1) * 16 & 0xffff : word;
}

#endif
