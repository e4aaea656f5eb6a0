#!/usr/bin/env bash
# Work that Vulkan and WebGPU cannot do loads neither, and an emulated GPU is not the default.
source tests/project/common.sh
unset WARMSTART_DEVICE

# Usage: loaded ARGUMENT...
loaded() {
    LD_DEBUG=libs "$build/warmstart" "$@" 2>&1 >/dev/null | grep 'calling init'
}

shaders=$(runnable_shaders)
libraries=$(loaded devices)
[[ $shaders != *.spv* || $libraries == *libvulkan* ]] || fail "cannot see what is loaded"

libraries=$(loaded kernel run tests/conformance/kernels/cuda/constant_value.cu constant_value \
    --grid 1 out:/dev/null:i32:1)
libraries+=$(loaded circuit mpe examples/sudoku.nnf)
libraries+=$(loaded circuit eval examples/sudoku.nnf --device cpu)
! grep -E 'vulkan|wgpu|spirv' <<<"$libraries" || fail "these were loaded for nothing"

device=$("$build/warmstart" circuit eval examples/sudoku.nnf --json | cut -d'"' -f4)
line=$("$build/warmstart" devices | grep "^$device ")
[[ $line != *"in software"* ]] || fail "the default device is emulated: $line"
