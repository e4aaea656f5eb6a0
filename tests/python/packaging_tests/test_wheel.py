"""The wheel of this build installs with NumPy alone, and uses what it carries."""

import os
import sys
import sysconfig
import zipfile
from pathlib import Path

import numpy as np
import pytest
from installed import ROOT, Environment, without_toolkit
from support import skip_outside_ci

import warmstart as ws


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("environment"))


@pytest.fixture(scope="module")
def wheel(environment):
    if "WARMSTART_BUILD" not in os.environ:
        skip_outside_ci("$WARMSTART_BUILD does not name a build folder")
    script = ("env", f"VENV={sys.prefix}", ROOT / "scripts/python-wheel")
    environment.run(*script, os.environ["WARMSTART_BUILD"], environment.folder / "dist")
    [made] = (environment.folder / "dist").iterdir()
    environment.install(made)
    return made


def test_one_wheel_serves_every_later_python(wheel):
    assert wheel.name.startswith(f"warmstart-{ws.__version__}-cp311-abi3-manylinux")


def test_wheel_has_types_and_licences(wheel):
    names = {Path(name).name for name in zipfile.ZipFile(wheel).namelist()}
    assert names >= {"py.typed", "_native.pyi", "NOTICE.md"}
    if Path("/etc/debian_version").exists():
        assert names >= {"LGPL-3", "GPL-3", "libgmp.txt"}


def test_what_is_built_in_comes_with_its_notices(wheel):
    archive = zipfile.ZipFile(wheel)
    paths = {Path(name).name: name for name in archive.namelist()}
    notices = archive.read(paths["built-in.txt"]).decode()
    for file, words in {
        "_native.abi3.so": ["xxHash", "Redistributions in binary form"],
        "libwarmstart_spirv.so": ["SPIRV-Tools", "SPIRV-Cross", "TERMS AND CONDITIONS"],
        "libwgpu_native.so": ["wgpu-native", "naga"],
    }.items():
        assert file not in paths or all(word in notices for word in words), file


def test_package_runs_on_the_libraries_that_it_carries(wheel, environment):
    facts = environment.check_package()
    for library in ("libwarmstart.so", "libgmp", "libzstd"):
        assert any(
            path.startswith(str(environment.folder)) and library in path for path in facts["mapped"]
        ), library
    assert {*facts["backends"], "webgpu"} == {"webgpu", *(each.backend for each in ws.devices())}


def test_webgpu_runs_with_its_extra(wheel, environment):
    if "webgpu" not in {device.backend for device in ws.devices()}:
        skip_outside_ci("there is no WebGPU device")

    environment.install(f"{wheel}[webgpu]")
    assert "webgpu" in environment.check_package()["backends"]
    shader = environment.folder / "one.wgsl"
    shader.write_text(
        "@group(0) @binding(0) var<storage, read_write> x: array<i32>;\n"
        "@compute @workgroup_size(1) fn one() { x[0] = 1; }"
    )
    result = environment.folder / "one.npy"
    launch = "kernel", "run", shader, "one", "--grid", "1", f"out:{result}:i32:1"
    environment.run(environment.command, *launch)
    assert np.load(result).tolist() == [1]


def test_command_comes_with_it(wheel, environment):
    environment.check_command()


def test_back_ends_bring_their_own_files(wheel):
    build = Path(os.environ["WARMSTART_BUILD"])
    files = [*build.glob("libwarmstart_*.so"), *build.glob("warmstart-webgpu/*")]
    names = {Path(name).name for name in zipfile.ZipFile(wheel).namelist()}
    assert names >= {file.name for file in files} - {"libwgpu_native.so"}


def test_nvrtc_of_pytorchs_wheels_is_found_without_a_toolkit(wheel, environment):
    if "no cuda back end" in environment.run(environment.command, "devices"):
        skip_outside_ci("the library was built without CUDA's headers")

    packages = Path(sysconfig.get_path("purelib"))
    (environment.folder / packages.relative_to(sys.prefix) / "nvidia").symlink_to(
        packages / "nvidia"
    )
    build = [environment.command, "kernel", "build", ROOT / "examples/saxpy.cu", "saxpy"]
    log = environment.run(*without_toolkit(), "env", "LD_DEBUG=files", *build, "--target", "sm_90")
    assert f"calling init: {packages.resolve()}/nvidia/cu13/lib/libnvrtc.so.13" in log
