"""A launch's arguments, from tensors and numbers to what the library takes."""

from __future__ import annotations

import ctypes
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _array, _borrow, _native
from ._array import Array, Tensor
from ._errors import InvalidError
from ._signature import Parameter
from ._stream import Stream, Uses

_SCALAR_KINDS = {
    np.dtype(np.int32): _native.ARG_I32,
    np.dtype(np.uint32): _native.ARG_U32,
    np.dtype(np.int64): _native.ARG_I64,
    np.dtype(np.uint64): _native.ARG_U64,
    np.dtype(np.float32): _native.ARG_F32,
    np.dtype(np.float64): _native.ARG_F64,
}


@dataclass(frozen=True)
class Marked:
    """A tensor, with a promise of how a kernel uses it."""

    tensor: Tensor
    access: int
    strided: bool


def read(tensor: Tensor, *, strided: bool = False) -> Marked:
    """Promises that the kernel only reads the tensor. With `strided`, it may have gaps."""
    return Marked(tensor, _native.ARG_READ, strided)


def write(tensor: Tensor, *, strided: bool = False) -> Marked:
    """Says that the kernel may read and write the tensor, as for one with no mark."""
    return Marked(tensor, _native.ARG_WRITE, strided)


def overwrite(tensor: Tensor) -> Marked:
    """Promises that the kernel writes every element, before any read of it."""
    return Marked(tensor, _native.ARG_OVERWRITE, False)


def as_number(value: object, label: str, dtype: np.dtype[Any]) -> np.generic:
    kinds: dict[str, Any] = {"b": bool | np.bool_, "f": numbers.Real, "c": numbers.Complex}
    if dtype.names or not isinstance(value, kinds.get(dtype.kind, numbers.Integral)):
        raise TypeError(f"expected {label} to be a number of {dtype}, but got {value!r}")
    number: Any = value
    if dtype.kind in "iu" and not np.iinfo(dtype).min <= int(number) <= np.iinfo(dtype).max:
        raise OverflowError(f"expected {label} to fit {dtype}, but got {value}")
    converted: np.generic = dtype.type(value)
    return converted


class Arguments:
    """One launch's arguments. A launch that waits may copy NumPy arrays to its device and back."""

    def __init__(
        self,
        given: Sequence[object],
        parameters: Sequence[Parameter] | None,
        stream: Stream,
        waits: bool,
    ) -> None:
        if parameters is None:
            parameters = [Parameter(f"argument {at}", None, None) for at in range(len(given))]
        elif len(given) != len(parameters):
            raise TypeError(f"expected {len(parameters)} arguments, but got {len(given)}")

        self._stream = stream
        self._copies_host = waits and stream.device.info.backend != "cpu"
        self._copies: list[tuple[NDArray[Any], Array, bool]] = []
        self.used: list[Uses] = []
        self.values = tuple(map(self._encode, given, parameters))

    def _encode(self, value: object, parameter: Parameter) -> Any:
        label, dtype = parameter.label, parameter.dtype
        if parameter.access is None and dtype is not None:
            value = as_number(value, label, dtype)
        elif value is None:
            return _native.ARG_READ, None, 0, 0
        elif parameter.access is not None or isinstance(value, Marked):
            return self._encode_tensor(value, parameter)

        if isinstance(value, np.generic):
            # A record may hold an address, so that the kernel may touch anything.
            other = _native.ARG_OPAQUE if value.dtype.kind == "V" else _native.ARG_BYTES
            return _SCALAR_KINDS.get(value.dtype, other), value.tobytes()
        if isinstance(value, bytes | ctypes.Structure):
            return _native.ARG_OPAQUE, bytes(value)
        if isinstance(value, numbers.Number):
            raise TypeError(
                f"expected {label} to have a definite type, such as numpy.int32 or numpy.float32, "
                f"but got a plain {type(value).__name__}; or give the kernel a `signature`"
            )
        return self._encode_tensor(value, parameter)

    def _encode_tensor(self, value: Any, parameter: Parameter) -> Any:
        label = parameter.label
        access, strided = parameter.access or _native.ARG_WRITE, False
        if isinstance(value, Marked):
            if value.access == _native.ARG_READ and parameter.access not in (None, value.access):
                raise InvalidError(f"{label} is marked as read, but the signature writes it")
            if value.access == _native.ARG_OVERWRITE and parameter.access == _native.ARG_READ:
                raise InvalidError(f"{label} is marked as overwritten, but the signature reads it")
            value, access, strided = value.tensor, value.access, value.strided

        copied = self._copies_host and isinstance(value, np.ndarray)
        taken = _borrow.asarray(value) if copied else _borrow.take(value, label, self._stream)
        if parameter.dtype is not None:
            _borrow.require_dtype(taken, label, parameter.dtype)
        if access != _native.ARG_READ and taken.read_only:
            raise InvalidError(
                f"expected {label} to be writable, but it is read-only; if the kernel only reads "
                "it, say so with `read` or with `const` in the signature"
            )
        if copied or not strided:
            _array.require_contiguous(taken, label)
        if copied:
            taken = self._copy_to_device(value, label, access != _native.ARG_READ)

        low, high = _array.extent(taken.shape, taken.strides, taken.dtype.itemsize)
        if low or (taken._host + taken._offset) % taken.dtype.alignment:
            raise InvalidError(f"expected {label} to be aligned, and to have no negative stride")
        if not taken.contiguous and access == _native.ARG_OVERWRITE:
            access = _native.ARG_WRITE
        self.used.append(taken._uses)
        return access, taken._buffer, taken._offset, high

    def _copy_to_device(self, host: NDArray[Any], label: str, written: bool) -> Array:
        made = None
        for other, copy, other_written in self._copies:
            if other is host:
                made = copy
            elif (written or other_written) and np.may_share_memory(other, host):
                raise InvalidError(
                    f"{label} overlaps another NumPy array, and their copies on "
                    f"{self._stream.device} would not; pass views of one warmstart.array"
                )
        made = _array.array(host, device=self._stream.device) if made is None else made
        self._copies.append((host, made, written))
        return made

    def copy_back(self) -> None:
        for host, copy, written in self._copies:
            if written:
                host[...] = copy.numpy()
