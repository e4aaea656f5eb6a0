#version 450
// Appends a decimal digit, so that the result spells the order of the launches.

layout(local_size_x = 1) in;
layout(binding = 0) buffer Number { int number; };
layout(push_constant) uniform Scalars { int digit; };

void main()
{
    number = (number * 10 + digit) % 100000007;
}
