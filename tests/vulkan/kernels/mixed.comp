#version 450
// A uniform buffer, a gap at binding 1, two views of binding 2, and a binding that is never used.

layout(local_size_x = 1) in;
layout(binding = 0) uniform Settings { int amount; };
layout(binding = 2) buffer Ints { int ints[]; };
layout(binding = 2) readonly buffer Pairs { ivec2 pairs[]; };
layout(binding = 3) buffer Unused { int unused[]; };

void main()
{
    ints[0] = pairs[1].y + amount;
}
