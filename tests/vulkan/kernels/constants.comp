#version 450
// Gives back a specialisation constant of each type.
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(local_size_x = 1) in;
layout(constant_id = 0) const bool FLAG = false;
layout(constant_id = 1) const int16_t SHORT = 1s;
layout(constant_id = 2) const uint WORD = 2;
layout(constant_id = 3) const int64_t LONG = 3l;
layout(constant_id = 4) const float SINGLE = 4.0;
layout(constant_id = 5) const double DOUBLE = 5.0lf;
layout(binding = 0) writeonly buffer Seen { double seen[6]; };

void main()
{
    seen = double[](FLAG ? 1.0 : 0.0, double(int(SHORT)), double(WORD), double(LONG), SINGLE, DOUBLE);
}
