#include <metal_stdlib>
using namespace metal;

struct four {
    int a;
    uint b;
    float c;
    int d;
};

kernel void scalars(device float *out [[buffer(0)]], constant four &given [[buffer(1)]])
{
    out[0] = float(given.a);
    out[1] = float(given.b);
    out[2] = given.c;
    out[3] = float(given.d);
}
