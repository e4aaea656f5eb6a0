#!/usr/bin/env bash
# The layer check that lint runs accepts what it should, and refuses each kind of breach.
source tests/project/common.sh

expect() {
    local verdict=accepted
    rm -rf "$scratch/tree"
    mkdir -p "$(dirname "$scratch/tree/$2")"
    echo "#include $3" >"$scratch/tree/$2"
    scripts/check-layers "$scratch/tree" 2>/dev/null || verdict=refused
    [[ $verdict == "$1" ]] || fail "$2 including $3 was $verdict"
}

expect accepted src/stream/a.c '"device/device.h"'
expect accepted src/circuit/formats/a.c '"base/array.h"'
expect accepted src/circuit/a.c '"circuit/formats/tokens.h"'
expect accepted src/backend/cuda/nvrtc/a.c '<nvrtc.h>'
expect accepted src/lux/a.c '<lux/gpu/kernel_loader.h>'
expect accepted cli/a.c '"base/literal.h"'
expect accepted cli/a.c '<warmstart/graph.h>'

expect refused src/base/a.c '"store/store.h"'
expect refused src/base/a.c '"../graph/graph.h"'
expect refused src/circuit/a.c '"stream/stream.h"'
expect refused src/device/a.c '<cuda.h>'
expect refused src/device/a.c '"backend/cuda/driver.h"'
expect refused src/backend/cpu/a.c '<cuda.h>'
expect refused src/lux/a.c '"base/array.h"'
expect refused src/other/a.c '<stdio.h>'
expect refused cli/a.c '"base/array.h"'
expect refused examples/a.c '"circuit/circuit.h"'
expect refused include/warmstart/a.h '<cuda.h>'
