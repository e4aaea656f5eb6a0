#!/usr/bin/env bash
# CPack's .deb has every file, declares what those link, and works once unpacked.
source tests/project/common.sh
unset WARMSTART_DEVICE

if ! scripts/setup --check deb; then
    [[ ${CI:-} != true ]] || fail "CI needs those packages"
    echo "skipped: a Debian package needs those packages"
    exit 77
fi

cpack --config "$build/CPackConfig.cmake" -B "$scratch" >"$scratch/log" 2>&1 ||
    fail "$(cat "$scratch/log")"
version=$("$build/warmstart" --version | cut -d' ' -f2)
package=$scratch/warmstart_${version}_$(dpkg --print-architecture).deb
expect_output "$version" dpkg-deb --field "$package" Version

root=$scratch/root
dpkg-deb --raw-extract "$package" "$root"
for name in bin/warmstart include/warmstart/warmstart.h include/lux/gpu/kernel_loader.h \
    share/man/man1/warmstart.1.gz "libwarmstart.so.$version" libwarmstart.a \
    share/doc/warmstart/copyright pkgconfig/warmstart.pc cmake/warmstart/warmstartConfig.cmake; do
    [[ -n $(find "$root/usr" -path "*/$name") ]] || fail "the package lacks $name"
done
! dpkg-deb --contents "$package" | grep -vE '^(l.{9}|[-d]rw.r-.r-.) root/root ' ||
    fail "these have the wrong owner or permissions"
grep -q ldconfig "$root/DEBIAN/triggers" || fail "the package does not run ldconfig"

# Usage: expect_notice FILE_THAT_HOLDS_IT PATTERN...
expect_notice() {
    [[ -n $(find "$root/usr" -name "$1") ]] || return 0
    for pattern in "${@:2}"; do
        grep -q "$pattern" "$root/usr/share/doc/warmstart/copyright" ||
            fail "$1 is there, but the notices lack \"$pattern\""
    done
}
apache="TERMS AND CONDITIONS FOR USE, REPRODUCTION, AND DISTRIBUTION"
expect_notice libwarmstart.a '^xxHash$' 'Redistributions in binary form'
expect_notice libwarmstart_spirv.so '^SPIRV-Tools$' '^SPIRV-Cross$' 'Copyright.*Google' "$apache"
# Of the crates inside wgpu-native, naga stands for all.
expect_notice libwgpu_native.so '^wgpu-native$' naga "$apache"

# The owner of each library that a file links is a dependency. No driver is among those.
depends=$(dpkg-deb --field "$package" Depends)
needed=$(find "$root/usr" -type f ! -name '*.a' -exec readelf -d {} + 2>/dev/null |
    sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | grep -v '^libwarmstart' | sort -u || true)
[[ $needed == *libgmp* && $needed != *cuda* && $needed != *vulkan* ]] || fail "it links: $needed"
for library in $needed; do
    owner=$(dpkg-query --search "*/$("$cc" -print-multiarch)/$library" | sed 's/:.*//; q')
    [[ ", $depends" == *", $owner "* || ", $depends," == *", $owner,"* ]] ||
        fail "$library is in $owner, which is not among: $depends"
done

expect_output "warmstart $version" "$root/usr/bin/warmstart" --version
if [[ -z $(find "$root/usr" -name libwgpu_native.so) ]]; then
    export WARMSTART_WGPU_LIBRARY=$build/warmstart-webgpu/libwgpu_native.so
fi
while read -r shader; do
    "$root/usr/bin/warmstart" kernel run "$shader" constant_value --grid 1 out:/dev/null:i32:1
done < <(runnable_shaders)
