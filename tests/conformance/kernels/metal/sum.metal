#include <metal_stdlib>
using namespace metal;

struct scalars {
    int own;
    int first;
    int second;
    int third;
    int ticks;
};

// Reads three sums, and writes its own.
kernel void sum(device int *sums [[buffer(0)]], constant scalars &given [[buffer(1)]])
{
    sums[given.own] = (1 + sums[given.first] + sums[given.second] + sums[given.third]) % 1000003;
}
