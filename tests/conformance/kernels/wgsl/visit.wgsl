@group(0) @binding(0) var<storage, read_write> visits: array<atomic<i32>>;

@compute @workgroup_size(4, 3, 2)
fn visit(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let block = (group.z * grid.y + group.y) * grid.x + group.x;
    let index = i32(block * 4 * 3 * 2 + thread);
    atomicAdd(&visits[index], index + 1);
}
