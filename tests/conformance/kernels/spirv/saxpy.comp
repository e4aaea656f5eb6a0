#version 450

layout(local_size_x = 64) in;
layout(binding = 0) buffer Y { float y[]; };
layout(binding = 1) readonly buffer X { float x[]; };
layout(push_constant) uniform Scalars { float a; int count; };

void main()
{
    int index = int(gl_GlobalInvocationID.x);
    if (index < count)
        y[index] = a * x[index] + y[index];
}
