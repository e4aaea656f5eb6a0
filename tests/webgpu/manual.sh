#!/usr/bin/env bash
# The example in docs/webgpu.md does what the page says.
source tests/project/common.sh

need_device webgpu
page_block docs/webgpu.md wgsl >"$scratch/ramp.wgsl"
page_block docs/webgpu.md sh >"$scratch/run.sh"

cd "$scratch"
PATH=$build:$PATH WARMSTART_DEVICE='' bash -e run.sh
written=$(tail -c 4000 ramp.npy | od -A n -v -t d4 | xargs)
[[ $written == "$(seq -s ' ' 0 3 2997)" ]] || fail "the example wrote $written"
