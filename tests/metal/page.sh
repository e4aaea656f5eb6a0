#!/usr/bin/env bash
# The example in docs/metal.md gives what the page says.
source tests/project/common.sh

page_block docs/metal.md metal >"$scratch/ramp.metal"
page_block docs/metal.md sh >"$scratch/run.sh"
(cd "$scratch" && PATH=$build:$PATH bash -e run.sh)

read -r -a values < <(tail -c 16 "$scratch/ramp.npy" | od -An -td4)
grep -q "writes ${values[0]}, ${values[1]}, ${values[2]} and ${values[3]}:" docs/metal.md ||
    fail "the example wrote ${values[*]}"
