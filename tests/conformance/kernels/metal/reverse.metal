#include <metal_stdlib>
using namespace metal;

kernel void reverse(device int *values [[buffer(0)]], constant int &count [[buffer(1)]],
                    uint lane [[thread_position_in_threadgroup]],
                    uint lanes [[threads_per_threadgroup]])
{
    threadgroup int staged[256];
    for (int index = int(lane); index < count; index += int(lanes))
        staged[index] = values[index];
    threadgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_device);
    for (int index = int(lane); index < count; index += int(lanes))
        values[index] = staged[count - 1 - index];
}
