#include <metal_stdlib>
using namespace metal;

kernel void visit(device atomic_int *visits [[buffer(0)]],
                  uint3 block [[threadgroup_position_in_grid]], uint3 grid [[threadgroups_per_grid]],
                  uint3 size [[threads_per_threadgroup]], uint lane [[thread_index_in_threadgroup]])
{
    uint blocks_before = (block.z * grid.y + block.y) * grid.x + block.x;
    uint index = blocks_before * size.x * size.y * size.z + lane;
    atomic_fetch_add_explicit(&visits[index], int(index) + 1, memory_order_relaxed);
}
