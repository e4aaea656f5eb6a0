"""Kernels, their arguments and their cache."""

import ctypes

import numpy as np
import pytest
from support import KERNELS, load_kernel

import warmstart as ws
from warmstart._signature import parse_signature

X = np.arange(6, dtype=np.float32)
X.flags.writeable = False


def test_numpy_arrays_are_changed_in_place_on_any_device(saxpy):
    y = np.ones(6, np.float32)
    saxpy(y, X, 2, 6, grid=2, block=4)
    np.testing.assert_array_equal(y, 2 * X + 1)

    saxpy(y, y, 1, 6, grid=(2, 1), block=[4, 1, 1])
    np.testing.assert_array_equal(y, 4 * X + 2)


def test_without_a_signature_types_come_from_numpy(device):
    y, x = ws.zeros(8, "float32", device), ws.array(X, device=device)
    kernel = load_kernel("saxpy", device)
    kernel(y[2:], ws.read(x), np.float32(3), np.int32(6), grid=1, block=6, stream=ws.Stream(device))
    np.testing.assert_array_equal(y, [0, 0, *3 * X])

    with pytest.raises(TypeError, match=r"argument 2 to have a definite type.*plain int"):
        kernel(y, x, 3, np.int32(6), grid=1)
    with pytest.raises(ws.InvalidError, match="argument 2 has 8"):
        kernel(y, x, np.float64(3), np.int32(6), grid=1)
    with pytest.raises(ws.InvalidError, match="argument 1 to be writable"):
        kernel(y, X, np.float32(3), np.int32(6), grid=1)


class Pair(ctypes.Structure):
    _fields_ = (("small", ctypes.c_short), ("large", ctypes.c_double))


def test_values_of_every_kind_arrive_and_a_variable_counts(device):
    signature = "out double *, int8, uint64_t, bool, void, const void *"
    kernel = load_kernel("values", device, signature, defines={"COUNTED": None})
    launches = kernel.variable("launches", np.int32)
    launches.write(10)

    for pair in (Pair(-3, 0.5), np.array((-3, 0.5), np.dtype("i2,f8", align=True))[()]):
        out = np.zeros(6)
        kernel(out, 7, 2**63, True, pair, None, grid=1)
        assert out.tolist() == [7, 2**63, 1, -3, 0.5, 1]
    assert launches.numpy().tolist() == [12]


Y = np.zeros(6, np.float32)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((Y, X, 1), TypeError, "expected 4 arguments, but got 3"),
        ((Y, X.astype("f8"), 1, 6), TypeError, "`x` to hold float32, but it holds float64"),
        ((Y, [1.0], 1, 1), TypeError, "`x` to be a NumPy array or a DLPack tensor, but got list"),
        ((Y, X[::2], 1, 3), ValueError, "`x` to be contiguous"),
        ((X, Y, 1, 6), ValueError, "`y` to be writable"),
        ((ws.read(Y), X, 1, 6), ValueError, "`y` is marked as read"),
        ((Y, ws.overwrite(Y), 1, 6), ValueError, "`x` is marked as overwritten"),
        ((Y, X, "1", 6), TypeError, "`a` to be a number of float32"),
        ((Y, X, 1, 6.5), TypeError, "`count` to be a number of int32"),
        ((Y, X, 1, 2**31), OverflowError, "`count` to fit int32"),
    ],
)
def test_wrong_argument_says_what_was_expected(saxpy, arguments, error, message):
    with pytest.raises(error, match=message):
        saxpy(*arguments, grid=1)


@pytest.mark.parametrize("grid", [0, (1, 0), (), (1, 1, 1, 1)])
def test_wrong_grid_is_refused(saxpy, grid):
    with pytest.raises(ws.InvalidError, match="`grid` to be one to three lengths"):
        saxpy(Y, X, 1, 6, grid=grid)


@pytest.mark.parametrize(
    "signature",
    ["long n", "unsigned long", "out int n", "out const int *n", "float **x", "f4", "int n,"],
)
def test_unclear_signature_is_refused(signature):
    with pytest.raises(ws.InvalidError, match="each parameter of the signature"):
        load_kernel("saxpy", "cpu", signature)


def test_signature_may_be_spelt_as_in_c():
    spelt = """float* __restrict__ a, float const *b, unsigned char *const c, const unsigned int,
        size_t e, unsigned long long f, const __half*g"""
    plain = "float32 *a, const float32 *b, uint8 *c, uint32, uint64 e, uint64 f, const float16 *g"
    assert parse_signature(spelt) == parse_signature(plain)


def test_strided_tensor_is_passed_when_that_is_asked_for(saxpy):
    y, x = np.zeros(1, np.float32), ws.array(X, device=saxpy.device)
    saxpy(y, ws.read(x[3::2], strided=True), 1, 1, grid=1)
    assert y[0] == 3
    with pytest.raises(ws.InvalidError, match="negative stride"):
        saxpy(y, ws.read(x[::-1], strided=True), 1, 1, grid=1)


def test_overlapping_numpy_arrays_are_not_copied_apart(cuda):
    kernel, y = load_kernel("saxpy", cuda, "float *, const float *, float, int"), X.copy()
    with pytest.raises(ws.InvalidError, match="overlaps"):
        kernel(y[1:], y[:-1], 1, 5, grid=1)


def test_cache_serves_from_memory_then_disk_and_says_why_it_missed(device, tmp_path):
    def source(value):
        code = '#include "v.h"\n__global__ void set(int *x) { *x = V * SCALE; }'
        return ws.Source("set", code, headers={"v.h": f"#define V {value}"}, defines={"SCALE": 2})

    first, second = (ws.KernelCache(device, store=ws.Store(tmp_path)) for _ in range(2))
    kernels = [ws.Kernel(source(3), cache=cache) for cache in (first, first, second)]
    assert [kernel.report.origin for kernel in kernels] == ["compiled", "memory", "disk"]
    assert (first.stats().compiles, second.stats().disk_hits) == (1, 1)
    assert first.build(source(3)) == second.build(source(3)) != b""

    changed, x = ws.Kernel(source(4), cache=first), np.zeros(1, np.int32)
    changed(x, grid=1)
    assert (x[0], changed.report.origin) == (8, "compiled")
    assert "changed" in changed.report.reason

    first.invalidate(source(4))
    with pytest.raises(ws.NotFoundError):
        first.invalidate(source(4))
    first.clear()
    assert first.stats().memory_entries == 0


def test_compile_error_holds_the_log(device):
    with pytest.raises(ws.CompileError, match=r"(?s)broken\.cu.2.*nonsense"):
        ws.Kernel(ws.Source("f", "\n__global__ void f() { nonsense; }", name="broken.cu"), device)


def test_fault_on_the_cpu_fails_only_its_own_call():
    kernel = ws.Kernel(ws.Source("f", "__global__ void f(bool ok) { if (!ok) __trap(); }"), "cpu")
    with pytest.raises(ws.DeviceError):
        kernel(np.False_, grid=1)
    kernel(np.True_, grid=1)


def test_wrong_source_is_refused(tmp_path):
    with pytest.raises(TypeError, match="either `code`"):
        ws.Source("f", "code", path=KERNELS)
    with pytest.raises(TypeError, match="`options` to be a list"):
        ws.Kernel(ws.Source("f", "code", options="-O3"))
    with pytest.raises(TypeError, match="`defines` to be a dict"):
        ws.Kernel(ws.Source("f", "code", defines=["A=1"]))
    with pytest.raises(FileNotFoundError):
        ws.Kernel(ws.Source("f", path=tmp_path / "absent.cu"), "cpu")
