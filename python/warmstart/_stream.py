"""Streams and events, and the record of which streams still use what."""

from __future__ import annotations

import operator
import threading
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._device import Device, DeviceLike
from ._errors import Error, InvalidError, choose, expect, time_limit

if TYPE_CHECKING:
    from ._array import Tensor
    from ._graph import Executable, Graph

_PRIORITIES = {
    "low": _native.PRIORITY_LOW,
    "normal": _native.PRIORITY_NORMAL,
    "high": _native.PRIORITY_HIGH,
}

# For each capture that is under way, what the work in it uses.
captures: dict[Stream, set[Uses]] = {}


class Event:
    """A point in a stream, to wait for. With `timing`, the time between two can be read."""

    def __init__(self, device: DeviceLike = None, *, timing: bool = False) -> None:
        self.device = Device(device)
        self._handle = _native.event_create(self.device._handle, timing)

    def done(self) -> bool:
        """Whether its latest record has been reached."""
        return _native.event_query(self._handle)

    def synchronize(self, timeout: float | None = None) -> None:
        """Waits for its latest record; TimedOutError after `timeout` seconds."""
        _native.event_synchronize(self._handle, time_limit(timeout))

    def seconds_since(self, start: Event) -> float:
        """Waits for both events, and gives the device's time between them."""
        return _native.event_elapsed(expect("start", start, Event)._handle, self._handle)


class Stream:
    """A queue of work that runs in order, beside the host and beside other streams.

    Work keeps its tensors alive until it has ended. Its failure comes out of a later wait, and
    stays with the stream.
    """

    def __init__(
        self, device: DeviceLike = None, *, priority: Literal["low", "normal", "high"] = "normal"
    ) -> None:
        device = Device(device)
        level = choose("priority", priority, _PRIORITIES)
        self._adopt(device, _native.stream_create(device._handle, level))

    def _adopt(self, device: Device, handle: _native.Handle, owner: object = None) -> Stream:
        self.device = device
        self._handle = handle
        self._owner = owner
        # Marks of the latest work queued, and of the latest that is known to have ended.
        self._queued = self._ended = 0
        return self

    @classmethod
    def default(cls, device: DeviceLike = None) -> Stream:
        """The device's shared stream. On CUDA, that is the legacy stream."""
        device = Device(device)
        return cls.__new__(cls)._adopt(device, _native.stream_default(device._handle))

    @classmethod
    def wrap(cls, device: DeviceLike, stream: Any) -> Stream:
        """Another library's CUDA stream: PyTorch's, CuPy's, or a `CUstream` as an integer."""
        device = Device(device)
        handle = _native.stream_wrap(device._handle, _address_of(stream))
        return cls.__new__(cls)._adopt(device, handle, stream)

    @property
    def native(self) -> int:
        """On CUDA, the `CUstream`, for `torch.cuda.ExternalStream` and the like."""
        return _native.stream_native(self._handle)

    def __cuda_stream__(self) -> tuple[int, int]:
        if self.device.info.backend != "cuda":
            raise InvalidError(f"expected a CUDA stream, but this one is on {self.device}")
        return 0, self.native

    @property
    def capturing(self) -> bool:
        """Whether it is in a capture, this library's or another's."""
        return _native.stream_is_capturing(self._handle)

    def done(self) -> bool:
        """Whether all of its work has ended."""
        return _native.stream_query(self._handle)

    def synchronize(self, timeout: float | None = None) -> None:
        """Waits for the work queued so far; TimedOutError after `timeout` seconds."""
        queued = self._queued
        _native.stream_synchronize(self._handle, time_limit(timeout))
        self._ended = queued

    def record(self, event: Event | None = None, *, timing: bool = False) -> Event:
        """Marks the present end of the stream, with `event` or with a new one."""
        event = Event(self.device, timing=timing) if event is None else event
        _native.stream_record(self._handle, expect("event", event, Event)._handle)
        return event

    def wait(self, other: Event | Stream) -> None:
        """Holds later work until an event is reached, or until a stream's present work ends."""
        if isinstance(other, Stream):
            _native.stream_follow(self._handle, other._handle)
        else:
            _native.stream_wait(self._handle, expect("other", other, Event)._handle)

    def copy(self, target: Tensor, source: Tensor) -> None:
        """Queues a copy between contiguous tensors of one shape and type, on this device."""
        from ._transfer import queue_copy

        queue_copy(self, target, source)

    def fill(self, target: Tensor, value: complex) -> None:
        """Queues the setting of every element of a contiguous tensor."""
        from ._transfer import queue_fill

        queue_fill(self, target, value)

    def capture(
        self, mode: Literal["thread_local", "global", "relaxed"] = "thread_local"
    ) -> AbstractContextManager[Graph]:
        """Records the work of a `with` block as a graph, and runs none of it.

        The modes are CUDA's, and say which threads may not make unsafe driver calls meanwhile.
        """
        from ._graph import capture

        return capture(self, mode)

    def replay(self, executable: Executable) -> None:
        """Queues one replay."""
        executable(stream=self)

    def _note(self, used: Iterable[Uses]) -> None:
        """Records that the work just queued uses these."""
        if captures and self.capturing:
            for recorded in list(captures.values()):
                recorded.update(used)
            return
        self._queued += 1
        for uses in used:
            uses.add(self)

    def __repr__(self) -> str:
        return f"<Stream on {self.device}>"


def _address_of(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    for name in ("cuda_stream", "ptr"):
        if hasattr(stream, name):
            return int(getattr(stream, name))
    if hasattr(stream, "__index__"):
        return operator.index(stream)
    raise TypeError(f"expected a stream or a CUstream's address, but got {type(stream).__name__}")


class _OwnStreams(threading.local):
    """A thread's streams for calls that wait, which no other thread can fail or delay."""

    def __init__(self) -> None:
        self.of: dict[Device, Stream] = {}


_own = _OwnStreams()


def stream_for(device: Device, stream: Any) -> Stream:
    """The stream that a call's `stream` argument stands for."""
    if stream is None:
        if device not in _own.of:
            _own.of[device] = Stream(device)
        return _own.of[device]
    if not isinstance(stream, Stream):
        return Stream.wrap(device, stream)
    if stream.device is not device:
        raise InvalidError(f"expected a stream of {device}, but got one of {stream.device}")
    return stream


class Uses:
    """The streams whose queued work may still use a piece of memory, each with its mark."""

    __slots__ = ("_marks",)
    _USUAL_STREAMS = 8

    def __init__(self) -> None:
        self._marks: dict[Stream, int] = {}

    def add(self, stream: Stream) -> None:
        if len(self._marks) > self._USUAL_STREAMS:
            self.forget_idle()
        self._marks[stream] = stream._queued

    def _busy(self) -> list[tuple[Stream, int]]:
        marks = self._marks.copy().items()
        return [(stream, mark) for stream, mark in marks if mark > stream._ended]

    def _forget(self, stream: Stream, mark: int) -> None:
        if self._marks.get(stream) == mark:
            self._marks.pop(stream, None)

    def forget_idle(self) -> None:
        """Forgets streams that have nothing left to run, and so their failures too."""
        for stream, mark in self._marks.copy().items():
            try:
                idle = mark <= stream._ended or (not stream.capturing and stream.done())
            except Error:
                idle = True
            if idle:
                self._forget(stream, mark)

    def wait(self) -> None:
        """Blocks until the work has ended."""
        for stream, mark in self._busy():
            if stream.capturing:
                raise InvalidError("cannot wait for work on a stream that is now being captured")
            try:
                stream.synchronize()
            finally:
                self._forget(stream, mark)

    def precede(self, later: Stream) -> None:
        """Holds the later work of a stream until this has ended, but not across a capture."""
        for stream, _ in self._busy():
            if stream is not later and not stream.capturing and not later.capturing:
                later.wait(stream)

    def hand_over(self, later: Stream) -> None:
        """The same for scratch memory, whose next user does not inherit a failure."""
        if any(stream is not later for stream in self._marks.copy()):
            self.forget_idle()
            self.precede(later)


def finish(stream: Stream, used: Iterable[Uses], wait: bool) -> None:
    """Ends a call that has queued work: it waits unless its caller gave the stream."""
    if not wait:
        stream._note(used)
        return
    try:
        stream.synchronize()
    except Error:
        _own.of.pop(stream.device, None)
        raise
