#version 450

layout(local_size_x = 4, local_size_y = 3, local_size_z = 2) in;
layout(binding = 0) buffer Visits { int visits[]; };

void main()
{
    uvec3 grid = gl_NumWorkGroups;
    uint block = (gl_WorkGroupID.z * grid.y + gl_WorkGroupID.y) * grid.x + gl_WorkGroupID.x;
    uint threads = gl_WorkGroupSize.x * gl_WorkGroupSize.y * gl_WorkGroupSize.z;
    int index = int(block * threads + gl_LocalInvocationIndex);
    atomicAdd(visits[index], index + 1);
}
