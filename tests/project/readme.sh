#!/usr/bin/env bash
# Each block of C in README.md is a whole program that compiles cleanly and succeeds.
source tests/project/common.sh

awk -v folder="$scratch" '
    /^```c$/ { file = folder "/line_" NR ".c"; next }
    /^```/   { file = "" }
    file     { print > file }' README.md

shopt -s nullglob
examples=("$scratch"/*.c)
((${#examples[@]} > 0)) || fail "README.md has no example in C"

for example in "${examples[@]}"; do
    echo "README.md, $(basename "$example" .c):"
    "$cc" -std=c11 "${strict[@]}" -Iinclude "$example" -L"$build" -lwarmstart -lm \
        -Wl,-rpath,"$build" -o "$scratch/example"
    "$scratch/example"
done
