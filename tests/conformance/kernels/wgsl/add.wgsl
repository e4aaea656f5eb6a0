struct Scalars {
    amount: i32,
    count: i32,
}

@group(0) @binding(0) var<storage, read_write> values: array<i32>;
@group(0) @binding(1) var<uniform> scalars: Scalars;

@id(0) override BLOCK: u32 = 64;

@compute @workgroup_size(BLOCK)
fn add(@builtin(global_invocation_id) thread: vec3u) {
    if i32(thread.x) < scalars.count {
        values[thread.x] += scalars.amount;
    }
}
