#version 450

layout(constant_id = 0) const uint BLOCK = 64;
layout(local_size_x = 64, local_size_x_id = 0) in;

layout(binding = 0) buffer Values { int values[]; };
layout(push_constant) uniform Scalars { int amount; int count; };

void main()
{
    int index = int(gl_WorkGroupID.x * BLOCK + gl_LocalInvocationID.x);
    if (index < count)
        values[index] += amount;
}
