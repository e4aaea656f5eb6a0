#!/usr/bin/env bash
# Each block of C in these pages is a whole program that compiles cleanly and succeeds.
source tests/project/common.sh

awk -v folder="$scratch" '
    /^```c$/ { page = FILENAME; gsub("/", "_", page); file = folder "/" page "_" FNR ".c"; next }
    /^```/   { file = "" }
    file     { print > file }' README.md docs/back-ends.md docs/circuit-cache.md docs/circuits.md docs/counting.md \
    docs/graphs.md docs/streams.md

shopt -s nullglob
examples=("$scratch"/*.c)
[[ ${examples[*]} == *README* ]] || fail "README.md has no example in C"

for example in "${examples[@]}"; do
    echo "$(basename "$example" .c):"
    "$cc" -std=c11 "${strict[@]}" -Iinclude "$example" -L"$build" -lwarmstart -lm \
        -Wl,-rpath,"$build" -o "$scratch/example"
    "$scratch/example"
done
