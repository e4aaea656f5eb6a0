#include <metal_stdlib>
using namespace metal;

struct scalars {
    int amount;
    int count;
};

kernel void add(device int *values [[buffer(0)]], constant scalars &given [[buffer(1)]],
                uint index [[thread_position_in_grid]])
{
    if (int(index) < given.count)
        values[index] += given.amount;
}
