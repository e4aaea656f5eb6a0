#version 450

layout(local_size_x = 1) in;
layout(binding = 0) writeonly buffer Seen { float seen[4]; };
layout(push_constant) uniform Scalars { int a; uint b; float c; int d; };

void main()
{
    seen = float[](float(a), float(b), c, float(d));
}
