"""Copies and fills on a stream."""

from __future__ import annotations

from . import _dlpack, _native
from ._arguments import as_number
from ._array import Array, Tensor, require_contiguous, require_writable
from ._borrow import require_dtype, require_shape, take
from ._stream import Stream


def _take_target(tensor: Tensor, stream: Stream) -> Array:
    target = take(tensor, "`target`", stream)
    require_writable(target, "`target`")
    require_contiguous(target, "`target`")
    return target


def queue_copy(stream: Stream, to: Tensor, of: Tensor) -> None:
    target, source = _take_target(to, stream), take(of, "`source`", stream)
    require_dtype(source, "`source`", target.dtype)
    require_shape(source, "`source`", target.shape)
    require_contiguous(source, "`source`")
    ranges = (target._buffer, target._offset, source._buffer, source._offset)
    _native.stream_copy(stream._handle, *ranges, target.nbytes)
    stream._note([target._uses, source._uses])


def queue_fill(stream: Stream, tensor: Tensor, value: complex) -> None:
    target = _take_target(tensor, stream)
    if target.dtype.names and value != 0:
        raise TypeError(f"only 0 can fill an array of {_dlpack.name_of(target.dtype)}")
    clears = target.dtype.names or (isinstance(value, int) and value == 0)
    pattern = b"" if clears else as_number(value, "`value`", target.dtype).tobytes()
    pattern = pattern if any(pattern) else b"\0"
    _native.stream_fill(stream._handle, target._buffer, target._offset, target.nbytes, pattern)
    stream._note([target._uses])
