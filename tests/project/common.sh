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
