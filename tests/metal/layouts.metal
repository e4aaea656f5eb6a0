#include <metal_stdlib>
using namespace metal;

struct padded {
    long wide;
    int narrow;
};

// The arguments are out of order, and index 1 is a gap.
kernel void gapped(constant padded &given [[buffer(2)]], device int *out [[buffer(0)]])
{
    *out = int(given.wide >> 32) + given.narrow;
}

kernel void vectors(device float4 *values [[buffer(0)]])
{
    values->x = values->w;
}

kernel void rotate(device int *values [[buffer(0)]], threadgroup int *staged [[threadgroup(0)]],
                   uint lane [[thread_index_in_threadgroup]],
                   uint lanes [[threads_per_threadgroup]])
{
    staged[lane] = values[lane];
    threadgroup_barrier(mem_flags::mem_threadgroup);
    values[lane] = staged[(lane + 1) % lanes];
}

kernel void textured(texture2d<float> image [[texture(0)]])
{
    (void)image;
}
