"""Other libraries' tensors as arrays, and as the arguments of work."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _dlpack, _native
from ._array import Array, Shape, Tensor, dense_strides, extent
from ._device import Device
from ._errors import InvalidError
from ._stream import Stream, stream_for


def asarray(tensor: Tensor, *, stream: Any = None) -> Array:
    """A view of a NumPy array or a DLPack tensor, which it keeps alive. Nothing is copied.

    On CUDA, `stream` (by default the legacy stream) waits for its owner's work on the tensor.
    """
    if isinstance(tensor, Array):
        return tensor
    device = device_of(tensor, "`tensor`")
    if device.info.backend == "cpu":
        return _borrow(tensor, device, None)

    ordered = Stream.default(device) if stream is None else stream_for(device, stream)
    borrowed = _borrow(tensor, device, ordered)
    ordered._note([borrowed._uses])
    return borrowed


def device_of(tensor: object, name: str) -> Device:
    if isinstance(tensor, Array):
        return tensor.device
    if isinstance(tensor, np.ndarray):
        return Device("cpu")
    if not hasattr(tensor, "__dlpack__"):
        raise TypeError(
            f"expected {name} to be a NumPy array or a DLPack tensor, "
            f"but got {type(tensor).__name__}"
        )
    return _dlpack.device_of(tensor)


def _borrow(tensor: Any, device: Device, stream: Stream | None) -> Array:
    # NumPy's own DLPack leaves out records, and before 2.1, read-only arrays.
    if isinstance(tensor, np.ndarray):
        if isinstance(tensor, np.ma.MaskedArray):
            raise TypeError("expected a plain array, but got a masked one; fill it first")
        owner: object = tensor
        address, read_only = tensor.ctypes.data, not tensor.flags.writeable
        dtype, shape, strides = _dlpack.dtype_named(tensor.dtype), tensor.shape, tensor.strides
    else:
        owner = _dlpack.capsule_of(tensor, device, stream)
        address, element, shape, steps, read_only = _native.tensor_describe(owner)
        read_only = read_only or _dlpack.is_of_jax(tensor)
        dtype = _dlpack.dtype_of(*element)
        strides = dense_strides(shape, 1) if steps is None else steps
        strides = tuple(stride * dtype.itemsize for stride in strides)

    low, high = extent(shape, strides, dtype.itemsize)
    buffer = _native.tensor_borrow(owner, device._handle, address + low, high - low)
    host = address + low if device.info.backend == "cpu" else 0
    return Array(device, buffer, dtype, shape, strides, offset=-low, read_only=read_only, host=host)


def take(tensor: object, name: str, stream: Stream) -> Array:
    """A tensor as an argument of work on `stream`."""
    device = device_of(tensor, name)
    if device is not stream.device:
        raise InvalidError(f"expected {name} on {stream.device}, but it is on {device}")
    return tensor if isinstance(tensor, Array) else _borrow(tensor, device, stream)


def require_dtype(given: Array, name: str, dtype: np.dtype[Any]) -> None:
    if given.dtype != dtype:
        raise TypeError(
            f"expected {name} to hold {_dlpack.name_of(dtype)}, "
            f"but it holds {_dlpack.name_of(given.dtype)}"
        )


def require_shape(given: Array, name: str, shape: Shape) -> None:
    if given.shape != shape:
        raise InvalidError(f"expected {name} to have shape {shape}, but it has {given.shape}")
