#!/usr/bin/env bash
# The manual page is sound roff, and says all that each command's --help does.
source tests/project/common.sh

render() {
    groff -man -Tascii -ww -rLL=400n -P-cbou "$build/warmstart.1"
}

warnings=$(render 2>&1 >/dev/null)
[[ -z $warnings ]] || fail "$warnings"
manual=$(render | tr -s ' \n' ' ')

mapfile -t commands < <("$build/warmstart" --help | sed -n 's/^  \(.\{16\}\).*/\1/p')
((${#commands[@]} > 1)) || fail "found no commands"
for command in "${commands[@]}"; do
    read -ra words <<<"$command"
    while read -r line; do
        [[ $manual == *"$line"* ]] || fail "the manual lacks this of ${words[*]}: $line"
    done < <("$build/warmstart" "${words[@]}" --help |
        sed -e 's/^Usage://' -e '/^Options:/d' -e '/^  --help /d' | tr -s ' ')
done

while read -r name; do
    grep -rqF "\"$name\"" src || fail "the manual names $name, which nothing reads"
done < <(grep -oE 'WARMSTART_[A-Z_]+' <<<"$manual")
