@group(0) @binding(0) var<storage, read_write> values: array<i32>;
@group(0) @binding(1) var<uniform> count: i32;

const BLOCK = 64;
var<workgroup> staged: array<i32, 256>;

@compute @workgroup_size(BLOCK)
fn reverse(@builtin(local_invocation_id) thread: vec3u) {
    for (var index = i32(thread.x); index < count; index += BLOCK) {
        staged[index] = values[index];
    }
    workgroupBarrier();
    for (var index = i32(thread.x); index < count; index += BLOCK) {
        values[index] = staged[count - 1 - index];
    }
}
