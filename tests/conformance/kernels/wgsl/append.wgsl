@group(0) @binding(0) var<storage, read_write> number: i32;
@group(0) @binding(1) var<uniform> digit: i32;

// Appends a decimal digit, so that the result spells the order of the launches.
@compute @workgroup_size(1)
fn append() {
    number = (number * 10 + digit) % 100000007;
}
