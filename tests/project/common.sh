# shellcheck shell=bash disable=SC2034  # The variables are for the checks that source this.
# Each check runs in the project's top folder, and is given the build folder.
set -euo pipefail
export LC_ALL=C

build=$(realpath "$1")
cc=${CC:-cc}
cxx=${CXX:-c++}
strict=(-Wall -Wextra -Werror)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "$*" >&2
    exit 1
}

# The public headers, as #include names them.
public_headers() {
    find include -name '*.h' -printf '%P\n' | sort
}

# Usage: expect_output TEXT COMMAND...
expect_output() {
    local output
    output=$("${@:2}") || fail "${*:2} failed: $output"
    [[ $output == "$1" ]] || fail "${*:2} printed \"$output\", not \"$1\""
}

# Usage: page_block PAGE LANGUAGE
page_block() {
    awk -v fence="\`\`\`$2" '/^```/ { inside = $0 == fence; next } inside' "$1"
}

# Usage: need_device NAME. Skips the check without it, except in CI.
need_device() {
    if [[ $("$build/warmstart" devices) != *"$1:0"* && ${CI:-} != true ]]; then
        echo "skipped: this needs a $1 device"
        exit 77
    fi
}

# One for each back end that needs installed files of its own, and has a device here.
runnable_shaders() {
    local devices
    devices=$("$build/warmstart" devices)
    [[ $devices != *vulkan:0* ]] || echo "$build/tests/kernels/constant_value.spv"
    [[ $devices != *webgpu:0* ]] || echo "$build/tests/kernels/constant_value.wgsl"
}
