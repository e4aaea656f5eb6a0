#version 450
// Reads three sums at once, and writes its own.

layout(local_size_x = 1) in;
layout(binding = 0) buffer Sums { int sums[]; };
layout(push_constant) uniform Scalars { int own; int first; int second; int third; int ticks; };

void main()
{
    sums[own] = (1 + sums[first] + sums[second] + sums[third]) % 1000003;
}
