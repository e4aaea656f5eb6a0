"""Each circuit's plans, and the streams that they run on."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable

import torch
from torch import Tensor

import warmstart
from warmstart import _native
from warmstart._plan import INPUTS, Purpose

# An address, and unless the table is dense, the strides of its rows and columns in elements.
Table = int | tuple[int, int, int] | None

# The device's index, the type, the purpose and the most rows.
_Kind = tuple[int, torch.dtype, Purpose, int]

_DTYPES = {torch.float32: "float32", torch.float64: "float64"}
_CPU = -1  # The index that Tensor.get_device gives.
_MOST_ROWS = 1 << 30

# Keys end up in compilers' caches and in exported programs. The version keeps those from outliving
# a change to the private operators.
_KEY_VERSION = 1


class _Runner:
    """A plan, for one thread at a time: an evaluation may be several launches."""

    def __init__(self, circuit: warmstart.Circuit, kind: _Kind) -> None:
        index, dtype, purpose, max_rows = kind
        self.device = warmstart.Device("cpu" if index == _CPU else f"cuda:{index}")
        self.plan = warmstart.Plan(
            circuit,
            self.device,
            dtype=_DTYPES[dtype],
            max_rows=max_rows,
            purpose=purpose,
            caller_workspace=index != _CPU,
            store=True,
        )
        self.workspace_bytes = self.plan.info.workspace_bytes
        self.lock = threading.Lock()


class Plans:
    """A circuit's plans, made as calls need them. Layers of equal circuits share them."""

    def __init__(self, circuit: warmstart.Circuit, key: str) -> None:
        self.circuit = circuit
        self.key = key
        self.variables = circuit.variables
        self.roots = circuit.roots
        self._lock = threading.Lock()
        self._routes: dict[tuple[_Kind, int], tuple[_Runner, warmstart.Stream]] = {}

    def gives_one_root(self, root: Tensor | None) -> bool:
        return self.roots == 1 or root is not None

    def describe(self) -> list[warmstart.PlanInfo]:
        return [runner.plan.info for runner, _ in list(self._routes.values())]

    def evaluate(self, purpose: Purpose, input: str, weights: Tensor, *tables: Table) -> None:
        """Takes the tables of a ws_evaluation, in its order."""
        self._run(_native.plan_evaluate, purpose, weights, INPUTS[input], *tables)

    def assign(self, input: str, weights: Tensor, samples: int, *tables: Table) -> None:
        """Takes the tables of a ws_assignment. No samples means the most probable assignment."""
        self._run(
            _native.plan_assign, "assignments", weights, INPUTS[input], samples, 0, 0, *tables
        )

    def _run(
        self, query: Callable[..., None], purpose: Purpose, weights: Tensor, *arguments: object
    ) -> None:
        rows = weights.shape[0]
        index = weights.get_device()
        on_cpu = index == _CPU
        if on_cpu:
            max_rows, native = _MOST_ROWS, 0
        else:
            # A GPU's plan is tuned for its most rows. That they depend on this batch alone keeps a
            # result's bits from depending on the calls before it.
            max_rows = 1 << (rows - 1).bit_length()
            native = torch._C._cuda_getCurrentRawStream(index)

        kind = index, weights.dtype, purpose, max_rows
        runner, stream = self._routes.get((kind, native)) or self._add_route(kind, native)

        # PyTorch's allocator reuses this in the stream's order, and gives a CUDA graph its own.
        workspace = None if on_cpu else weights.new_empty(runner.workspace_bytes, dtype=torch.uint8)
        address = None if workspace is None else workspace.data_ptr()
        with runner.lock:
            query(runner.plan._handle, stream._handle, on_cpu, rows, *arguments, address)

    def _add_route(self, kind: _Kind, native: int) -> tuple[_Runner, warmstart.Stream]:
        """A plan serves one stream, so each gets its own. But any capture may borrow one."""
        index = kind[0]
        with self._lock:
            if route := self._routes.get((kind, native)):
                return route
            if index != _CPU and _is_capturing(index):
                for (other, _), (runner, _) in self._routes.items():
                    if other == kind:
                        return runner, _wrap(runner.device, index, native)

            runner = _Runner(self.circuit, kind)
            device = runner.device
            stream = warmstart.Stream(device) if index == _CPU else _wrap(device, index, native)
            self._routes[kind, native] = runner, stream
            return runner, stream

    def _recover_from_fork(self) -> None:
        """Leaves behind what another of the parent's threads was in the middle of."""
        self._lock = threading.Lock()
        for key, route in list(self._routes.items()):
            if route[0].lock.locked():
                _abandoned.append(self._routes.pop(key))


_lock = threading.Lock()
_by_key: weakref.WeakValueDictionary[str, Plans] = weakref.WeakValueDictionary()
_traced: set[Plans] = set()
_abandoned: list[object] = []

# These are never released. That would record an event on whatever thread collects the garbage,
# which the driver does not survive if another is beginning a capture.
_streams: dict[tuple[int, int], warmstart.Stream] = {}


def _is_capturing(index: int) -> bool:
    with torch.cuda.device(index):
        return torch.cuda.is_current_stream_capturing()


def _wrap(device: warmstart.Device, index: int, native: int) -> warmstart.Stream:
    with _lock:
        if (index, native) not in _streams:
            _streams[index, native] = warmstart.Stream.wrap(device, native)
        return _streams[index, native]


def of_circuit(circuit: warmstart.Circuit) -> Plans:
    key = f"{_KEY_VERSION}-{circuit.key:016x}"
    with _lock:
        return _by_key.setdefault(key, Plans(circuit, key))


def of_key(key: str) -> Plans:
    plans = _by_key.get(key)
    if plans is None:
        raise ValueError(
            f"expected the key of a circuit that this process has, got {key!r}: make a "
            "CircuitLayer of that circuit first, and keep it"
        )
    return plans


def keep(key: str) -> Plans:
    """The same, and the circuit then stays until the process ends."""
    plans = of_key(key)
    _traced.add(plans)
    return plans


def _recover_from_fork() -> None:
    global _lock  # noqa: PLW0603
    _lock = threading.Lock()
    for plans in list(_by_key.values()):
        plans._recover_from_fork()


os.register_at_fork(after_in_child=_recover_from_fork)
