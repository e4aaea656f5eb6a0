"""The devices whose kernels take bindings, and whose memory only an Array can reach."""

import numpy as np
import pytest
from support import ROOT, has_device, skip_outside_ci

import warmstart as ws


def present(name):
    if not has_device(name):
        skip_outside_ci(f"there is no {name} device")
    return name


def test_wgsl_kernel_finds_its_device_and_runs_on_numpy_and_in_a_graph(monkeypatch):
    present("webgpu")
    monkeypatch.delenv("WARMSTART_DEVICE", raising=False)
    source = ws.Source("saxpy", path=ROOT / "tests/conformance/kernels/wgsl/saxpy.wgsl")
    saxpy = ws.Kernel(source, signature="float *y, const float *x, float a, int count")
    assert saxpy.device.info.backend == "webgpu"

    y, x = np.ones(100, np.float32), np.arange(100, dtype=np.float32)
    saxpy(y, x, 2, 100, grid=2)
    np.testing.assert_array_equal(y, 2 * x + 1)

    stream, total = ws.Stream(saxpy.device), ws.zeros(100, "float32", saxpy.device)
    step = ws.array(x, device=saxpy.device)
    with stream.capture() as graph:
        saxpy(total, step, 3, 100, grid=2, stream=stream)
    graph.instantiate()(stream=stream)
    np.testing.assert_array_equal(total, 3 * x)


def test_circuit_runs_on_vulkan():
    builder = ws.Builder()
    plan = ws.Plan(builder.finish(builder.exactly_one([1, 2])), present("vulkan"), max_rows=3)
    p = np.random.default_rng(0).uniform(size=(7, 2))
    result = plan.evaluate(p, input="probabilities", gradients=True)
    z = p.sum(1) - 2 * p.prod(1)
    np.testing.assert_allclose(result.log_z, np.log(z))
    np.testing.assert_allclose(result.grad_true, (1 - 2 * p[:, ::-1]) / z[:, None])


@pytest.mark.parametrize("name", ["vulkan", "webgpu"])
def test_array_is_copied_to_the_host_and_not_lent(name):
    values = ws.array(np.arange(6, dtype=np.int8), device=present(name))
    assert values[1::2].numpy().tolist() == [1, 3, 5]
    with pytest.raises(BufferError, match="numpy"):
        np.from_dlpack(values)
