#version 450
// Needs features that a device may lack.
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_KHR_shader_subgroup_ballot : require

layout(local_size_x = 1) in;
layout(binding = 0) buffer Totals { uint64_t total; double half_total; float calls; };

shared uint64_t partial;

void main()
{
    partial = subgroupBallotBitCount(subgroupBallot(true));
    atomicAdd(total, atomicAdd(partial, 1ul));
    atomicAdd(calls, 1.0);
    half_total = double(total) / 2;
}
