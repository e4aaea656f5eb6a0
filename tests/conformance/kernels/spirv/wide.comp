#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

layout(local_size_x = 1) in;
layout(binding = 0) writeonly buffer Seen { double seen[4]; };
layout(push_constant) uniform Scalars { int a; int64_t b; double c; uint64_t d; };

void main()
{
    seen = double[](double(a), double(b), c, double(d));
}
