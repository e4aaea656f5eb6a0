@group(0) @binding(0) var<storage, read_write> out: array<i32>;

@id(1) override VALUE: i32 = 7;

@compute @workgroup_size(1)
fn constant_value() {
    out[0] = VALUE;
}
