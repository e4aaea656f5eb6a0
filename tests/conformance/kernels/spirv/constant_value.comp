#version 450

layout(local_size_x = 1) in;
layout(constant_id = 1) const int VALUE = 7;
layout(binding = 0) writeonly buffer Seen { int seen[]; };

void main()
{
    seen[0] = VALUE;
}
