struct Scalars {
    a: f32,
    count: i32,
}

@group(0) @binding(0) var<storage, read_write> y: array<f32>;
@group(0) @binding(1) var<storage, read> x: array<f32>;
@group(0) @binding(2) var<uniform> scalars: Scalars;

@compute @workgroup_size(64)
fn saxpy(@builtin(global_invocation_id) thread: vec3u) {
    if i32(thread.x) < scalars.count {
        y[thread.x] = scalars.a * x[thread.x] + y[thread.x];
    }
}
