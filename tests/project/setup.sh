#!/usr/bin/env bash
# Set-up installs only what is missing, and says so first. It runs here against stand-in commands.
source tests/project/common.sh

tools=$scratch/bin
mkdir "$tools"
ln -s "$(command -v bash)" "$(command -v env)" "$(command -v cat)" "$tools"

# As if wgpu-native had been fetched.
export XDG_CACHE_HOME=$scratch/cache
wgpu=$XDG_CACHE_HOME/warmstart-deps/wgpu-native-$(sed -n 's/^native_version=//p' scripts/fetch-wgpu)
mkdir -p "$wgpu/include"
touch "$wgpu/include/wgpu.h"

stand_in() {
    printf '#!%s\n%s\n' "$tools/bash" "$2" >"$tools/$1"
    chmod +x "$tools/$1"
}

# Usage: expect STATUS PATTERN ARGUMENT...
expect() {
    local status=0 output
    output=$(PATH=$tools scripts/setup "${@:3}" 2>&1) || status=$?
    # shellcheck disable=SC2053  # The right side is a pattern.
    [[ $status == "$1" && $output == $2 ]] || fail "setup ${*:3} gave $status and: $output"
}

for name in c++ cmake pkg-config glslangValidator; do
    stand_in "$name" true
done
# shellcheck disable=SC2016  # For the stand-in to expand.
stand_in cc '[[ $(cat) != *zstd.h* ]]'
# shellcheck disable=SC2016  # Likewise. It has every module, but none of them runs.
stand_in python3 '[[ $1 == -c ]]'
stand_in id 'echo 1000'
expect 1 "*names: libzstd-dev?Install them with this system's package manager*" build

stand_in apt-get 'echo "apt-get $*"'
expect 1 "*As root, run: apt-get install libzstd-dev" build

stand_in sudo 'echo sudo; "$@"'
expect 1 "*libzstd-dev?To install them: scripts/setup build" --check build
expect 0 "Installing with apt: libzstd-dev?sudo?apt-get * update?sudo?apt-get * libzstd-dev" build

stand_in id 'echo 0'
expect 0 "Installing with apt: clang-format clang-tidy shellcheck?apt-get *" lint

stand_in cc 'cat'
expect 0 "" build

rm -r "$wgpu"
expect 0 "" --check build
expect 0 "Cannot fetch wgpu-native *no WebGPU back end." build
