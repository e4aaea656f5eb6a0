#!/usr/bin/env bash
# Every function takes NULL, and structs of other releases, as base.h says.
source tests/project/common.sh

export WARMSTART_CACHE_DIR=$scratch/cache WARMSTART_DEVICE=cpu
python3 -B tests/project/conventions.py "$build/libwarmstart.so" "$scratch"
