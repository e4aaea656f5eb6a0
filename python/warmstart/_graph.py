"""Graphs: captured, optimised and replayed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from . import _native
from ._array import Array
from ._device import Device
from ._errors import Error, InvalidError, choose, expect, positive
from ._kernel import KernelCache
from ._stream import Stream, Uses, captures, finish, stream_for

_MODES = {
    "thread_local": _native.CAPTURE_THREAD_LOCAL,
    "global": _native.CAPTURE_GLOBAL,
    "relaxed": _native.CAPTURE_RELAXED,
}


@dataclass(frozen=True)
class GraphStats:
    """A graph's size, and what has been done with it."""

    nodes: int
    edges: int
    instantiations: int
    updates: int
    replays: int
    errors: int


@dataclass(frozen=True)
class OptimizerReport:
    """What the optimiser achieved. Its `notes` say what each pass did, or why it did not."""

    nodes_before: int
    nodes_after: int
    edges_before: int
    edges_after: int
    depth_before: int
    depth_after: int
    temporary_bytes_before: int
    temporary_bytes_after: int
    seconds: float
    notes: tuple[str, ...]


class Graph:
    """Work that `Stream.capture` recorded. It keeps its kernels, plans and tensors alive.

    It holds the tensors' addresses and not their values: write new values in place between replays.
    """

    def __init__(self, device: Device, used: set[Uses]) -> None:
        self.device = device
        self._used = used
        self._finished: _native.Handle | None = None

    @property
    def _handle(self) -> _native.Handle:
        if self._finished is None:
            raise InvalidError("the graph's capture has not ended, or has failed")
        return self._finished

    def optimize(
        self,
        *,
        temporaries: Iterable[Array] = (),
        memory_budget: int | None = None,
        skip: Iterable[str] = (),
        cache: KernelCache | None = None,
    ) -> Graph:
        """A graph that gives the same bytes sooner, by running side by side and fusing.

        `temporaries` are whole arrays that hold nothing of use before or after a replay, and so
        may share memory. `skip` names passes to leave out.
        """
        passes = {choose("skip", name, _native.PASSES) for name in skip}
        made = Graph(self.device, self._used)
        made._finished = _native.graph_optimize(
            self._handle,
            tuple(map(_whole_buffer, temporaries)),
            positive("memory_budget", memory_budget),
            None if cache is None else expect("cache", cache, KernelCache)._handle,
            sum(1 << number for number in passes),
        )
        return made

    @property
    def report(self) -> OptimizerReport:
        """What was achieved, for a graph that `optimize` gave."""
        return OptimizerReport(**_native.graph_report(self._handle))

    def instantiate(self) -> Executable:
        """Prepares the graph for replays."""
        return Executable(self)

    def stats(self) -> GraphStats:
        """Its size, and counts of its uses."""
        return GraphStats(**_native.graph_stats(self._handle))

    def to_dot(self) -> str:
        """Its picture, in Graphviz's language."""
        return _native.graph_to_dot(self._handle)


def _whole_buffer(temporary: Array) -> _native.Handle:
    buffer = expect("temporaries", temporary, Array)._buffer
    if not temporary.contiguous or temporary.nbytes != _native.buffer_size(buffer):
        raise InvalidError(f"expected a temporary to be a whole array, but {temporary} is a part")
    return buffer


class Executable:
    """A graph that is ready to replay."""

    def __init__(self, graph: Graph) -> None:
        self._handle = _native.graph_instantiate(expect("graph", graph, Graph)._handle)
        self.device = graph.device
        self._used = graph._used

    def __call__(self, *, stream: Any = None) -> None:
        """Replays it. With a `stream`, this queues the work and returns; without, it waits."""
        waits = stream is None
        stream = stream_for(self.device, stream)
        if waits:
            for uses in self._used:
                uses.wait()
        _native.stream_replay(stream._handle, self._handle)
        finish(stream, self._used, waits)

    def update(self, graph: Graph) -> None:
        """Takes on the work of a graph of the same shape, far sooner than instantiating that."""
        _native.executable_update(self._handle, expect("graph", graph, Graph)._handle)
        self._used = graph._used


@contextmanager
def capture(stream: Stream, mode: str) -> Iterator[Graph]:
    graph = Graph(stream.device, set())
    _native.stream_begin_capture(stream._handle, choose("mode", mode, _MODES))
    try:
        captures[stream] = graph._used
        yield graph
    except BaseException:
        with suppress(Error):
            _native.stream_end_capture(stream._handle)
        raise
    finally:
        captures.pop(stream, None)
    graph._finished = _native.stream_end_capture(stream._handle)
