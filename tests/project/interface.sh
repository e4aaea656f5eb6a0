#!/usr/bin/env bash
# The headers still give all that interface.txt records, and each kind of break would be noticed.
source tests/project/common.sh

record=tests/project/interface.txt
python3 tests/project/interface.py include "$record"

# Usage: expect_refusal HEADER SED_SCRIPT MESSAGE
expect_refusal() {
    local output
    cp -r include "$scratch"
    sed -i "$2" "$scratch/include/warmstart/$1"
    ! output=$(python3 tests/project/interface.py "$scratch/include" "$record" 2>&1) ||
        fail "$2 went unnoticed"
    [[ $output == *"$3"* ]] || fail "$2 gave: $output"
}

expect_refusal event.h '/ws_event_query(/d' "function ws_event_query is gone"
expect_refusal event.h 's/double \*seconds/float *seconds/' "function ws_event_elapsed was"
expect_refusal base.h 's/WS_STALE = 15/WS_STALE = 16/' "value WS_STALE was"
expect_refusal launch.h 's/uint32_t x, y, z/uint32_t y, x, z/' "field ws_dim3.x was"
expect_refusal plan.h 's/^} ws_table;/size_t more; &/' "ws_table cannot grow"
expect_refusal event.h 's/^} ws_event_options;/bool more; &/' "should be at"
expect_refusal graph.h 's/^} ws_graph_options;/bool more; &/' "should have"
expect_refusal event.h 's/^} ws_event_options;/size_t more; &/' "New: field ws_event_options.more"
