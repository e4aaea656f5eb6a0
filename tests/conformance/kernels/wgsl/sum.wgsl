struct Places {
    own: i32,
    first: i32,
    second: i32,
    third: i32,
    ticks: i32,
}

@group(0) @binding(0) var<storage, read_write> sums: array<i32>;
@group(0) @binding(1) var<uniform> places: Places;

// Reads three sums at once, and writes its own.
@compute @workgroup_size(1)
fn sum() {
    let total = 1 + sums[places.first] + sums[places.second] + sums[places.third];
    sums[places.own] = total % 1000003;
}
