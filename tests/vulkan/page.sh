#!/usr/bin/env bash
# The example in docs/vulkan.md gives what the page says, and names the file that it cannot do without.
source tests/project/common.sh

need_device vulkan
page_block docs/vulkan.md glsl >"$scratch/ramp.comp"
page_block docs/vulkan.md sh >"$scratch/commands"

cd "$scratch"
unset WARMSTART_DEVICE
PATH=$build:$PATH bash -e commands
values=$(tail -c 32 ramp.npy | od -An -td4 | xargs)
[[ $values == "100 105 110 115 120 125 130 135" ]] || fail "ramp.npy holds $values"

mkdir broken
cp "$build/warmstart" "$build/libwarmstart.so.0" broken
: >broken/libwarmstart_spirv.so
! LD_LIBRARY_PATH=$scratch/broken PATH=$scratch/broken:$PATH bash -e commands 2>errors ||
    fail "a module was loaded without being checked"
grep "checking SPIR-V needs libwarmstart_spirv.so" errors || fail "$(cat errors)"
