// What every shader has: the program, the workspace, and a workgroup that is split between rows.
#ifndef MACHINE_GLSL
#define MACHINE_GLSL

#extension GL_KHR_memory_scope_semantics : require

#include "wide.glsl"

#include "interface.h"

// kernels.c sets these.
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint FORMAT = WS_FORMAT_PLAIN;
layout(constant_id = 2) const uint NARROW = 0;     // Operands take 16 bits.
layout(constant_id = 3) const uint MANY_ROOTS = 0; // Only then can a value be negative.

layout(binding = WS_BINDING_PROGRAM) readonly buffer Program { uint program[]; };
layout(binding = WS_BINDING_PROGRAM) readonly buffer ProgramQuads { uvec4 program_quads[]; };
layout(binding = WS_BINDING_WORKSPACE) workgroupcoherent buffer Workspace { uint64_t workspace[]; };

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
