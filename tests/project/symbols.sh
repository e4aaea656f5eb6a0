#!/usr/bin/env bash
# The library exports the functions of interface.txt and nothing else, with C linkage.
source tests/project/common.sh

public_headers | sed 's/.*/#include <&>/' >"$scratch/all.h"

sed -n 's/^function \(\w*\):.*/\1/p' tests/project/interface.txt | sort >"$scratch/declared"
nm -D --defined-only "$build/libwarmstart.so" | awk '{print $NF}' | sort -u >"$scratch/exported"

! grep -vE '^(ws|lux)_' "$scratch/exported" || fail "these are exported without a prefix"
diff "$scratch/declared" "$scratch/exported" || fail "< is only recorded, and > only exported"

# Hidden names still clash with a program's own when it links the static library. Weak ones,
# such as NVTX's, are meant to be shared.
! nm -g --defined-only "$build/libwarmstart.a" | awk 'NF == 3 && $2 !~ /[VW]/ {print $3}' |
    grep -vE '^(ws|lux)_|^_' || fail "these are global in libwarmstart.a without a prefix"

# This links only if every declaration is extern "C".
{
    echo '#include "all.h"'
    echo 'void *functions[] = {'
    sed 's/.*/(void *)&,/' "$scratch/declared"
    echo '}; int main() {}'
} >"$scratch/use.cpp"
"$cxx" -Iinclude "$scratch/use.cpp" -L"$build" -lwarmstart -o "$scratch/use"
