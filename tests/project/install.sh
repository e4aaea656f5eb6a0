#!/usr/bin/env bash
# An installed copy, even once moved, runs its command and links both ways through pkg-config.
source tests/project/common.sh

cmake --install "$build" --prefix "$scratch/first" >/dev/null
mv "$scratch/first" "$scratch/prefix"

PKG_CONFIG_PATH=$(dirname "$(find "$scratch/prefix" -name warmstart.pc)")
export PKG_CONFIG_PATH
version=$(pkg-config --modversion warmstart)
libraries=$(pkg-config --variable=libdir warmstart)
[[ $("$scratch/prefix/bin/warmstart" --version) == "warmstart $version" ]] || fail "wrong version"

cat >"$scratch/use.c" <<'END'
#include <warmstart/warmstart.h>

int main(void)
{
    ws_device *device;
    ws_circuit *circuit;
    return ws_device_open("cpu", &device) || ws_circuit_parse("t 1 0", 5, NULL, &circuit);
}
END

read -ra flags <<<"$(pkg-config --cflags --libs warmstart)"
"$cc" "$scratch/use.c" "${flags[@]}" -o "$scratch/shared"
LD_LIBRARY_PATH=$libraries "$scratch/shared"

rm "$libraries"/libwarmstart.so*
read -ra flags <<<"$(pkg-config --cflags --libs --static warmstart)"
"$cc" "$scratch/use.c" "${flags[@]}" -o "$scratch/static"
"$scratch/static"
