#version 450

layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { int values[]; };
layout(push_constant) uniform Scalars { int count; };

shared int staged[256];

void main()
{
    int first = int(gl_LocalInvocationID.x);
    int threads = int(gl_WorkGroupSize.x);
    for (int index = first; index < count; index += threads)
        staged[index] = values[index];
    barrier();
    for (int index = first; index < count; index += threads)
        values[index] = staged[count - 1 - index];
}
