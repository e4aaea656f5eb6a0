#!/usr/bin/env bash
# Every block of the manual is checked, its links and names lead somewhere, and a lapse is noticed.
source tests/project/common.sh
unset WARMSTART_DEVICE

cmake --install "$build" --prefix "$scratch/prefix" >/dev/null
check=(python3 tests/project/pages.py "$build" "$scratch/prefix")
"${check[@]}" README.md docs/*.md

# Usage: expect_refusal MESSAGE LINE...
expect_refusal() {
    local output
    printf '%s\n' "${@:2}" >"$scratch/page.md"
    ! output=$("${check[@]}" "$scratch/page.md" 2>&1) || fail "this passed: ${*:2}"
    [[ $output == *"$1"* ]] || fail "${*:2} gave: $output"
}

fence='```'
expect_refusal "no test checks" "$fence" anything "$fence"
expect_refusal "no test checks" "  ${fence}python" "  pass" "  $fence"
expect_refusal "no command uses" "${fence}text a.nnf" "t 1 0" "$fence"
expect_refusal "does not print" "${fence}sh" "echo 30  # prints 3" "$fence"
expect_refusal "failed" "${fence}sh" "false && true" true "$fence"
expect_refusal "failed" "${fence}c" "ws_graph_release();" "$fence"
expect_refusal "leads nowhere" "[a](#absent)"
expect_refusal "no header has" "\`ws_absent\`"
