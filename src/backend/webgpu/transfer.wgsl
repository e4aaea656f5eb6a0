// Fills and copies of any bytes, where WebGPU's own need whole words. A thread makes one word.

struct Job {
    pattern: vec2u, // Its first byte belongs at each multiple of 8 in `destination`.
    first: u32,     // The bytes of `destination` to write, up to before `end`.
    end: u32,
    origin: u32,    // Where in `source` the first of them is.
}

@group(0) @binding(0) var<storage, read_write> destination: array<u32>;
// Writable, so that it may lie in the same buffer.
@group(0) @binding(1) var<storage, read_write> source: array<u32>;
@group(0) @binding(2) var<uniform> job: Job;

// Writes those bytes of a word that belong to the job.
fn merge(word: u32, value: u32) {
    let skipped = max(job.first, word * 4) - word * 4;
    let count = min(job.end - word * 4, 4) - skipped;
    if count == 4 {
        destination[word] = value;
    } else {
        let mask = ((1u << (count * 8)) - 1) << (skipped * 8);
        destination[word] = (destination[word] & ~mask) | (value & mask);
    }
}

@compute @workgroup_size(256)
fn fill_bytes(@builtin(global_invocation_id) thread: vec3u) {
    let word = job.first / 4 + thread.x;
    if word * 4 < job.end {
        merge(word, select(job.pattern.x, job.pattern.y, word % 2 == 1));
    }
}

@compute @workgroup_size(256)
fn copy_bytes(@builtin(global_invocation_id) thread: vec3u) {
    let word = job.first / 4 + thread.x;
    if word * 4 >= job.end {
        return;
    }

    // One word too far, so that it is never negative. What lies outside the source is not merged.
    let start = word * 4 + 4 + job.origin - job.first;
    let last = arrayLength(&source) - 1;
    let low = source[min(max(start / 4, 1) - 1, last)];
    let high = source[min(start / 4, last)];
    let shift = start % 4 * 8;
    merge(word, select((low >> shift) | (high << ((32 - shift) % 32)), low, shift == 0));
}
