"""Real tensors of PyTorch, CuPy and JAX, where those are installed."""

import os

import numpy as np
import pytest

import warmstart as ws

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

X = np.arange(4, dtype=np.float32)


class Torch:
    def __init__(self, device):
        self.module, self.device = pytest.importorskip("torch"), device

    def make(self, values):
        return self.module.tensor(values, device=self.device)

    def read(self, tensor):
        return tensor.cpu().numpy()

    def new_stream(self):
        return self.module.cuda.Stream()

    def on(self, stream):
        return self.module.cuda.stream(stream)


class CuPy:
    def __init__(self, device):
        if device == "cpu":
            pytest.skip("CuPy has no arrays on the CPU")
        self.module = pytest.importorskip("cupy")
        self.make, self.read = self.module.asarray, self.module.asnumpy

    def new_stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def on(self, stream):
        return stream


class Jax:
    def __init__(self, device):
        self.jax = pytest.importorskip("jax")
        self.module, self.device, self.read = self.jax.numpy, device, np.asarray

    def make(self, values):
        return self.jax.device_put(values, self.jax.devices(self.device)[0])


@pytest.mark.parametrize("kind", [Torch, CuPy, Jax])
def test_circuit_reads_a_tensor_and_lends_its_results(kind, device):
    library, builder = kind(device), ws.Builder()
    plan = ws.Plan(builder.finish(builder.exactly_one([1, 2])), device, dtype="float32")
    p = library.make(np.array([[0.5, 0.1], [0.25, 0.2]], np.float32)).T
    for stream in (None, ws.Stream(device)):
        result = plan.evaluate(p, input="probabilities", stream=stream)
        log_z = library.read(library.module.from_dlpack(result.log_z))
        np.testing.assert_allclose(log_z, np.log([0.5, 0.26]), rtol=1e-5)


@pytest.mark.parametrize("kind", [Torch, CuPy, Jax])
def test_graph_replays_on_a_tensor(kind, device, saxpy):
    library, stream = kind(device), ws.Stream(device)
    y, x = ws.zeros(4, "float32", device), library.make(X)
    library.read(x)
    with stream.capture() as graph:
        saxpy(y, x, 2, 4, grid=1, block=4, stream=stream)
    del x
    graph.instantiate()()
    np.testing.assert_array_equal(y, 2 * X)


@pytest.mark.parametrize("kind", [Torch, CuPy])
def test_kernel_writes_a_tensor_in_place(kind, device, saxpy):
    library = kind(device)
    y = library.make(np.ones(6, np.float32))
    saxpy(y[2:], library.make(X), 2, 4, grid=1, block=4)
    np.testing.assert_array_equal(library.read(y), [1, 1, *2 * X + 1])


def test_array_of_jax_is_never_written(device, saxpy):
    x = Jax(device).make(X)
    with pytest.raises(ws.InvalidError, match="`y` to be writable"):
        saxpy(x, x, 2, 4, grid=1, block=4)


def test_types_that_numpy_lacks_keep_their_names(device):
    torch = pytest.importorskip("torch")
    tensor = torch.ones(3, dtype=torch.bfloat16, device=device)
    target, stream = ws.empty(3, "bfloat16", device), ws.Stream(device)
    stream.copy(target, tensor)
    assert torch.equal(torch.from_dlpack(target), tensor)
    with pytest.raises(TypeError, match="to hold float64, but it holds bfloat16"):
        stream.copy(ws.empty(3, device=device), tensor)
    with pytest.raises(TypeError, match="values of bfloat16"):
        target.write(1.5)


@pytest.mark.parametrize("device", ["cuda"])
@pytest.mark.parametrize("kind", [Torch, CuPy])
def test_streams_are_ordered_in_both_directions(cuda, kind, device, hold, saxpy):
    library, ours = kind(device), ws.Stream(device)
    theirs, x, y = library.new_stream(), library.make(X), ws.zeros(4, "float32", device)
    library.read(x)

    with library.on(theirs):
        hold(theirs, x, seconds=0.3)
        saxpy(y, x, 2, 4, grid=1, block=4, stream=ours)
    with library.on(library.new_stream()):
        seen = library.read(library.module.from_dlpack(y))
    np.testing.assert_array_equal(seen, [2, 2, 4, 6])


@pytest.mark.parametrize("device", ["cuda"])
@pytest.mark.parametrize("kind", [Torch, CuPy])
def test_borrowed_tensor_is_read_after_its_owners_work(cuda, kind, device, hold):
    library = kind(device)
    theirs, x = library.new_stream(), library.make(X)
    with library.on(theirs):
        hold(theirs, x, seconds=0.3)
        assert ws.asarray(x).numpy()[0] == 1


@pytest.mark.parametrize("device", ["cuda"])
def test_pytorch_captures_a_kernel(cuda, device, saxpy):
    torch = pytest.importorskip("torch")
    y, graph = torch.ones(4, device=device), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        saxpy(y, y + 1, 2, 4, grid=1, block=4, stream=torch.cuda.current_stream())
    graph.replay()
    graph.replay()
    assert y.tolist() == [17] * 4


def test_pending_negation_is_not_dropped():
    negated = pytest.importorskip("torch").tensor([1j]).conj().imag
    with pytest.raises(BufferError, match="resolve_neg"):
        ws.asarray(negated)
