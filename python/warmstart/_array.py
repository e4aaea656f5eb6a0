"""Arrays: typed views of a device's memory, ours or borrowed from another library."""

from __future__ import annotations

import copy
import math
import operator
import struct
from collections.abc import Iterable
from types import EllipsisType
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _dlpack, _native
from ._device import Device, DeviceLike
from ._errors import InvalidError
from ._stream import Stream, Uses, finish, stream_for

Shape: TypeAlias = tuple[int, ...]
Index: TypeAlias = int | slice | EllipsisType | None


class Tensor(Protocol):
    """A NumPy array, an `Array`, or a tensor of any library that speaks DLPack."""

    def __dlpack_device__(self) -> Any: ...


class Array:
    """An array on a device. `empty`, `zeros` and `array` make one; `asarray` borrows one.

    Other libraries take it without a copy through their `from_dlpack`. That and `numpy` come after
    the work that was queued on it from here. `strides` are in bytes.
    """

    __slots__ = (
        "__weakref__",
        "_buffer",
        "_host",
        "_offset",
        "_uses",
        "device",
        "dtype",
        "read_only",
        "shape",
        "strides",
    )

    def __init__(
        self,
        device: Device,
        buffer: _native.Handle,
        dtype: np.dtype[Any],
        shape: Shape,
        strides: Shape | None = None,
        *,
        offset: int = 0,
        read_only: bool = False,
        host: int = 0,
    ) -> None:
        self.device = device
        self.dtype = dtype
        self.shape = shape
        self.strides = dense_strides(shape, dtype.itemsize) if strides is None else strides
        self.read_only = read_only
        self._buffer = buffer
        self._offset = offset
        self._host = host  # Where the host sees the buffer, or 0.
        self._uses = Uses()

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def contiguous(self) -> bool:
        """Whether the elements lie in row-major order, with no gaps."""
        dense = dense_strides(self.shape, self.dtype.itemsize)
        return (
            self.strides == dense
            or not self.size
            or all(
                n == 1 or a == b for n, a, b in zip(self.shape, self.strides, dense, strict=True)
            )
        )

    def _view(self, shape: Shape, strides: Shape, shift: int = 0) -> Array:
        view = copy.copy(self)
        view.shape, view.strides, view._offset = shape, strides, self._offset + shift
        return view

    def __getitem__(self, index: Index | tuple[Index, ...]) -> Array:
        """A view, by integers and slices."""
        parts = index if isinstance(index, tuple) else (index,)
        for part in parts:
            if isinstance(part, bool) or not isinstance(part, Index | np.integer):
                raise TypeError(f"expected integers and slices as an index, but got {part!r}")

        # NumPy does the arithmetic on a stand-in. With an ellipsis it never reads an element.
        whole = np.lib.stride_tricks.as_strided(np.empty(1, self.dtype), self.shape, self.strides)
        chosen = whole[parts if Ellipsis in parts else (*parts, Ellipsis)]
        shift = chosen.ctypes.data - whole.ctypes.data if chosen.size else 0
        return self._view(chosen.shape, chosen.strides, shift)

    def reshape(self, shape: int | Iterable[int]) -> Array:
        """A view of a contiguous array in another shape."""
        require_contiguous(self, "the array")
        new = np.broadcast_to(0, self.shape).reshape(_as_shape(shape)).shape
        return self._view(new, dense_strides(new, self.dtype.itemsize))

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array of no dimensions has no length")
        return self.shape[0]

    # These wait and read, as `numpy` does. Python's defaults would answer without looking.
    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __int__(self) -> int:
        return int(self.numpy())

    def __float__(self) -> float:
        return float(self.numpy())

    def __eq__(self, other: object) -> Any:
        return self.numpy() == other

    def __ne__(self, other: object) -> Any:
        return self.numpy() != other

    __hash__ = None  # type: ignore[assignment]

    def _over(self, memory: NDArray[np.uint8], offset: int) -> NDArray[Any]:
        return np.ndarray(self.shape, self.dtype, memory, offset, self.strides)

    def numpy(self) -> NDArray[Any]:
        """Waits for its work. Gives a view of host or pinned memory, and a copy of any other."""
        self._uses.wait()
        if not self.size:
            return np.empty(self.shape, self.dtype)

        low, high = extent(self.shape, self.strides, self.dtype.itemsize)
        if self._host:
            return self._over(np.asarray(_HostBytes(self, low, high)), -low)
        memory = np.empty(high - low, np.uint8)
        _native.buffer_read(self._buffer, self._offset + low, memory)
        return self._over(memory, -low)

    def write(self, values: ArrayLike) -> None:
        """Waits for its work, and then copies values from the host, as NumPy would assign them."""
        require_writable(self, "the array")
        values = _dlpack.as_bits(values, self.dtype)
        if not self._host:
            require_contiguous(self, "the array")
        self._uses.wait()
        if self._host:
            self.numpy()[...] = values
        elif self.size:
            dense = np.empty(self.shape, self.dtype)
            dense[...] = values
            _native.buffer_write(self._buffer, self._offset, dense.reshape(-1).view(np.uint8))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False and not self._host:
            raise InvalidError(f"an array on {self.device} reaches NumPy only as a copy")
        values = self.numpy()
        return values.astype(values.dtype if dtype is None else dtype, copy=bool(copy))

    def __dlpack_device__(self) -> tuple[int, int]:
        if self._host:
            return _dlpack.CPU, 0
        if self.device.info.backend == "cuda":
            return _dlpack.CUDA, self.device.info.index
        raise BufferError(f"an array on {self.device} cannot be lent; copy it with numpy()")

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        place = self.__dlpack_device__()
        wanted = place if dl_device is None else tuple(dl_device)
        if copy or wanted != place:
            if copy is False or wanted not in (place, (_dlpack.CPU, 0)):
                raise BufferError(f"expected DLPack device {place}, but {wanted} was asked for")
            home = "cpu" if wanted == (_dlpack.CPU, 0) else self.device
            return array(self.numpy(), device=home)._lend(None, max_version, is_copy=True)
        return self._lend(stream, max_version, is_copy=False)

    def _lend(self, stream: Any, max_version: tuple[int, int] | None, is_copy: bool) -> object:
        versioned = max_version is not None and max_version[0] >= _dlpack.VERSION[0]
        if self.read_only and not versioned:
            raise BufferError("a read-only array can be lent only through DLPack 1.0 or later")
        if any(stride % self.dtype.itemsize for stride in self.strides):
            raise BufferError(f"DLPack needs strides of whole elements, but got {self.strides}")
        code, bits = _dlpack.code_of(self.dtype)

        if self._host:
            self._uses.wait()
        elif stream != _dlpack.NO_ORDERING:
            address = 0 if stream in (None, _dlpack.LEGACY_STREAM) else stream
            self._uses.precede(Stream.wrap(self.device, address))

        strides = (stride // self.dtype.itemsize for stride in self.strides)
        extents = struct.pack(f"{2 * self.ndim}q", *self.shape, *strides)
        on_host = bool(self._host)
        return _native.tensor_lend(
            self._buffer,
            self._offset,
            on_host,
            *self.__dlpack_device__(),
            code,
            bits,
            extents,
            versioned,
            self.read_only,
            is_copy,
        )

    def __repr__(self) -> str:
        return f"<Array {self.shape} of {_dlpack.name_of(self.dtype)} on {self.device}>"


class _HostBytes:
    """Shows NumPy the memory of an array, and keeps that alive."""

    def __init__(self, owner: Array, low: int, high: int) -> None:
        self._owner = owner
        data = (owner._host + owner._offset + low, owner.read_only)
        self.__array_interface__ = {"version": 3, "shape": (high - low,), "typestr": "|u1"}
        self.__array_interface__["data"] = data


def _as_shape(shape: Any) -> Shape:
    return tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))


def dense_strides(shape: Shape, step: int) -> Shape:
    strides = []
    for length in reversed(shape):
        strides.append(step)
        step *= max(length, 1)
    return tuple(reversed(strides))


def extent(shape: Shape, strides: Shape, itemsize: int) -> tuple[int, int]:
    """Where the bytes of the elements start and end, from the first element."""
    if 0 in shape:
        return 0, 0
    low, high = 0, itemsize
    for length, stride in zip(shape, strides, strict=True):
        if stride < 0:
            low += (length - 1) * stride
        else:
            high += (length - 1) * stride
    return low, high


def empty(
    shape: int | Iterable[int],
    dtype: DTypeLike = np.float64,
    device: DeviceLike = None,
    *,
    pinned: bool = False,
) -> Array:
    """A new array that is not cleared. A pinned one is host memory that streams can copy."""
    device, shape, dtype = Device(device), _as_shape(shape), _dlpack.dtype_named(dtype)
    if any(length < 0 for length in shape):
        raise InvalidError(f"expected a shape with no negative length, but got {shape}")
    buffer = _native.buffer_create(device._handle, math.prod(shape) * dtype.itemsize, pinned)
    on_host = pinned or device.info.backend == "cpu"
    return Array(device, buffer, dtype, shape, host=_native.buffer_host(buffer) if on_host else 0)


def zeros(
    shape: int | Iterable[int],
    dtype: DTypeLike = np.float64,
    device: DeviceLike = None,
    *,
    pinned: bool = False,
) -> Array:
    """A new array of zeros."""
    made = empty(shape, dtype, device, pinned=pinned)
    stream = stream_for(made.device, None)
    _native.stream_fill(stream._handle, made._buffer, 0, made.nbytes, b"\0")
    finish(stream, [], wait=True)
    return made


def array(
    values: ArrayLike,
    dtype: DTypeLike | None = None,
    device: DeviceLike = None,
    *,
    pinned: bool = False,
) -> Array:
    """A new array on a device, with a copy of values from the host."""
    values = np.asarray(values, dtype)
    made = empty(values.shape, values.dtype, device, pinned=pinned)
    made.write(values)
    return made


def require_writable(given: Array, name: str) -> None:
    if given.read_only:
        raise InvalidError(f"expected {name} to be writable, but it is read-only")


def require_contiguous(given: Array, name: str) -> None:
    if not given.contiguous:
        raise InvalidError(
            f"expected {name} to be contiguous, but its shape {given.shape} "
            f"has strides of {given.strides} bytes"
        )
