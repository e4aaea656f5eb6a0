#version 450
// Every size that a device limits comes from a constant.

layout(local_size_x = 1, local_size_x_id = 0, local_size_y = 1, local_size_y_id = 1) in;
layout(constant_id = 2) const int EACH = 1;
layout(constant_id = 3) const int DIVISOR = 1;
layout(constant_id = 4) const int OWN = 1;
layout(binding = 0) buffer Values { int values[]; };

const int LENGTH = int(gl_WorkGroupSize.x) * EACH / DIVISOR;
shared int staged[LENGTH];

void main()
{
    int own[OWN];
    own[0] = LENGTH;
    if (gl_LocalInvocationIndex == 0)
        staged[LENGTH - 1] = own[0];
    barrier();
    atomicAdd(values[0], staged[LENGTH - 1]);
}
