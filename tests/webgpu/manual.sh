#!/usr/bin/env bash
# The example in docs/webgpu.md does what the page says.
source tests/project/common.sh

if [[ $("$build/warmstart" devices) != *webgpu:0* && ${CI:-} != true ]]; then
    echo "skipped: this needs a WebGPU device"
    exit 77
fi

block() {
    awk -v fence="\`\`\`$1" '/^```/ { inside = $0 == fence; next } inside' docs/webgpu.md
}
block wgsl >"$scratch/ramp.wgsl"
block sh >"$scratch/run.sh"

cd "$scratch"
PATH=$build:$PATH WARMSTART_DEVICE='' bash -e run.sh
written=$(tail -c 4000 ramp.npy | od -A n -v -t d4 | xargs)
[[ $written == "$(seq -s ' ' 0 3 2997)" ]] || fail "the example wrote $written"
