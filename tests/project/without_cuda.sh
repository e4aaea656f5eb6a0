#!/usr/bin/env bash
# With no CUDA headers, the project builds, says what it left out, and runs on the CPU.
source tests/project/common.sh

# The folder is kept, so that later runs build only what changed. Any use of a header fails.
folder=$build/tests/without_cuda
mkdir -p "$folder/poison"
for header in cuda.h cudaTypedefs.h cuda_runtime.h nvrtc.h; do
    [[ -f $folder/poison/$header ]] || echo "#error $header is used" >"$folder/poison/$header"
done

scripts/build "$folder" -DCMAKE_BUILD_TYPE=None -DWARMSTART_WERROR=ON \
    -DCMAKE_C_FLAGS="-I'$folder/poison'" -DCUDA_INCLUDE_DIR="$folder/absent" \
    -DWARMSTART_VULKAN=OFF -DWARMSTART_WEBGPU=OFF \
    -- warmstart_command >"$scratch/log" 2>&1 || fail "$(cat "$scratch/log")"
grep "No CUDA back end" "$scratch/log" || fail "the build did not say what it left out"

"$folder/warmstart" devices | grep '^cuda  *not available: ' || fail "cuda has no reason"
answer=$(WARMSTART_DEVICE='' "$folder/warmstart" circuit eval examples/sudoku.nnf)
[[ $answer == "log Z = 5.66296048"* ]] || fail "wanted log 288, got: $answer"
