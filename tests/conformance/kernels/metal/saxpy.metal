#include <metal_stdlib>
using namespace metal;

struct scalars {
    float a;
    int count;
};

kernel void saxpy(device float *y [[buffer(0)]], device const float *x [[buffer(1)]],
                  constant scalars &given [[buffer(2)]], uint index [[thread_position_in_grid]])
{
    if (int(index) < given.count)
        y[index] = given.a * x[index] + y[index];
}
