#version 450
// Computes each expression twice: from specialisation constants, and from push constants.

layout(local_size_x = 1) in;
layout(constant_id = 0) const int A = 1;
layout(constant_id = 1) const int B = 1;
layout(push_constant) uniform Scalars { int a; int b; };
layout(binding = 0) writeonly buffer Seen { int seen[2][24]; };

#define ALL(x, y) int[](x + y, x - y, x * y, x / y, -x, ~x, x & y, x | y, x ^ y, x << (y & 31), \
    x >> (y & 31), int(uint(x) >> (y & 31)), int(uint(x) / uint(y)), int(uint(x) % uint(y)), \
    int(x < y), int(x <= y), int(x > y), int(x >= y), int(uint(x) < uint(y)), \
    int(uint(x) >= uint(y)), int(x == y), int(!(x != y) || x > 0), int(x < 0 && y < 0), \
    x > y ? x : y)

void main()
{
    seen[0] = ALL(A, B);
    seen[1] = ALL(a, b);
}
