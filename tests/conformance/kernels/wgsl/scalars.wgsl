struct Given {
    a: i32,
    b: u32,
    c: f32,
    d: i32,
}

@group(0) @binding(0) var<storage, read_write> out: array<f32, 4>;
@group(0) @binding(1) var<uniform> given: Given;

@compute @workgroup_size(1)
fn scalars() {
    out = array(f32(given.a), f32(given.b), given.c, f32(given.d));
}
