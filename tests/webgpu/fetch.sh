#!/usr/bin/env bash
# scripts/fetch-wgpu refuses a wheel with another checksum, and fetches nothing twice.
source tests/project/common.sh

if ! python3 -m pip --version >/dev/null 2>&1; then
    echo "skipped: this needs pip"
    exit 77
fi

version=$(sed -n "s/^requirement='wgpu==//p" scripts/fetch-wgpu)
mkdir -p "$scratch/wheels" "$scratch/wgpu/resources"
touch "$scratch"/wgpu/resources/{wgpu.h,webgpu.h,libwgpu_native-release.so}
python3 -m zipfile --create "$scratch/wheels/wgpu-$version-py3-none-any.whl" "$scratch/wgpu"
export PIP_NO_INDEX=1 PIP_FIND_LINKS=$scratch/wheels

! scripts/fetch-wgpu "$scratch/new" 2>"$scratch/log" || fail "it took a forged wheel"
grep -q "DO NOT MATCH THE HASHES" "$scratch/log" || fail "$(cat "$scratch/log")"
[[ -z $(find "$scratch/new" -type f) ]] || fail "it left files behind"

touch "$scratch/new/include/wgpu.h"
expect_output "" scripts/fetch-wgpu "$scratch/new"
