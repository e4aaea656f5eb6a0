#!/usr/bin/env bash
# An installed copy, even once moved, runs its command and serves an outside project in C and C++:
# shared and static, through pkg-config and through CMake.
source tests/project/common.sh
unset WARMSTART_DEVICE

prefix=$scratch/prefix
outside=tests/project/outside
cmake --install "$build" --prefix "$scratch/first" >/dev/null
mv "$scratch/first" "$prefix"
! grep -rIlF -e "$scratch/first" -e "$build" -e "$PWD/" "$prefix" || fail "these hold a fixed path"

PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name warmstart.pc)")
export PKG_CONFIG_PATH
version=$(pkg-config --modversion warmstart)
libraries=$(pkg-config --variable=libdir warmstart)
expect_output "warmstart $version" "$prefix/bin/warmstart" --version
[[ -f $libraries/libwarmstart.so.$version ]] || fail "the library's name has no version"
mapfile -t shaders < <(runnable_shaders)

links_warmstart() {
    [[ $(readelf -d "$1") == *"[libwarmstart.so.${version%%.*}]"* ]]
}

cmake -S "$outside" -B "$scratch/cmake" -DCMAKE_PREFIX_PATH="$prefix" \
    -DCMAKE_C_FLAGS="${strict[*]}" -DCMAKE_CXX_FLAGS="${strict[*]}" >"$scratch/log" 2>&1 ||
    fail "$(cat "$scratch/log")"
cmake --build "$scratch/cmake" >"$scratch/log" 2>&1 || fail "$(cat "$scratch/log")"
for way in shared static; do
    expect_output "$version" "$scratch/cmake/c_$way" "${shaders[@]}"
    expect_output 42 "$scratch/cmake/cpp_$way"
done
links_warmstart "$scratch/cmake/c_shared" || fail "the shared target is not shared"
! links_warmstart "$scratch/cmake/c_static" || fail "the static target is not static"

read -ra flags <<<"$(pkg-config --cflags --libs warmstart)"
"$cc" "$outside/use.c" "${flags[@]}" -o "$scratch/shared"
expect_output "$version" env LD_LIBRARY_PATH="$libraries" "$scratch/shared"

read -ra flags <<<"$(pkg-config --cflags --libs --static warmstart)"
"$cc" "$outside/use.c" "${flags[@]/#-lwarmstart/-l:libwarmstart.a}" -o "$scratch/static"
rm "$libraries"/libwarmstart.so*
expect_output "$version" "$scratch/static" "${shaders[@]}"

# Shipped with the back ends' files beside it, and run through the PATH.
mkdir "$scratch/shipped"
find "$libraries" -maxdepth 1 -name '*warmstart[-_]*' -exec mv {} "$scratch/shipped" \;
mv "$scratch/static" "$scratch/shipped"
expect_output "$version" env PATH="$scratch/shipped" static "${shaders[@]}"

# Some shells leave the tilde to make.
[[ $(make --dry-run install PREFIX=\~/x) == *"\"$HOME/x\""* ]] || fail "PREFIX keeps its tilde"
