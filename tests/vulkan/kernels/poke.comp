#version 450
// Copies one word, wherever it is told to.

layout(local_size_x = 1) in;
layout(binding = 0) writeonly buffer Target { uint target[]; };
layout(binding = 1) readonly buffer Source { uint source[]; };
layout(push_constant) uniform Scalars { uint to; uint from; };

void main()
{
    target[to] = source[from];
}
