#!/usr/bin/env bash
# Each public header compiles alone, and twice over, as C and as C++; warmstart.h includes all.
source tests/project/common.sh

for header in $(public_headers); do
    printf '#include <%s>\n#include <%s>\nint main(void) { return 0; }\n' "$header" "$header" \
        >"$scratch/use.c"
    "$cc" -std=c11 -pedantic "${strict[@]}" -Iinclude -fsyntax-only "$scratch/use.c"
    "$cxx" -std=c++11 -pedantic "${strict[@]}" -Iinclude -fsyntax-only -x c++ "$scratch/use.c"
done

included=$("$cc" -Iinclude -MM include/warmstart/warmstart.h)
for header in include/warmstart/*.h; do
    [[ $included == *"$header"* ]] || fail "warmstart.h does not include $header"
done
