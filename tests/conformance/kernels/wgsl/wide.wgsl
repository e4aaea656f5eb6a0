struct Given {
    a: i32,
    b: i64,
    c: f64,
    d: u64,
}

@group(0) @binding(0) var<storage, read_write> out: array<f64, 4>;
@group(0) @binding(1) var<uniform> given: Given;

@compute @workgroup_size(1)
fn wide() {
    out = array(f64(given.a), f64(given.b), given.c, f64(given.d));
}
