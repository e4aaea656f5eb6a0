"""The DLPack protocol's numbers, and asking a tensor for its capsule."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._device import Device
from ._errors import InvalidError
from ._stream import Stream

VERSION = (1, 0)

CPU, CUDA, CUDA_PINNED, CUDA_MANAGED = 1, 2, 3, 13

# Values of the protocol's `stream` on CUDA.
NO_ORDERING, LEGACY_STREAM = -1, 1

_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}
_NUMPY_TYPES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]

# NumPy lacks these, so each is a record with one field of its name and size.
_OTHER_TYPES = {
    (4, 16): "bfloat16",
    (7, 8): "float8_e3m4",
    (8, 8): "float8_e4m3",
    (9, 8): "float8_e4m3b11fnuz",
    (10, 8): "float8_e4m3fn",
    (11, 8): "float8_e4m3fnuz",
    (12, 8): "float8_e5m2",
    (13, 8): "float8_e5m2fnuz",
    (14, 8): "float8_e8m0fnu",
}

_DTYPES: dict[tuple[int, int], np.dtype[Any]] = {
    (code, 8 * int(name[1:])): np.dtype(name)
    for code, kind in _KINDS.items()
    for name in _NUMPY_TYPES
    if name[0] == kind
} | {key: np.dtype([(name, f"u{key[1] // 8}")]) for key, name in _OTHER_TYPES.items()}
_CODES = {dtype: key for key, dtype in _DTYPES.items()}


def dtype_of(code: int, bits: int, lanes: int) -> np.dtype[Any]:
    if lanes != 1 or (code, bits) not in _DTYPES:
        raise TypeError(
            f"expected elements of one number each, but got DLPack type {code} "
            f"with {lanes} lanes of {bits} bits"
        )
    return _DTYPES[code, bits]


def code_of(dtype: np.dtype[Any]) -> tuple[int, int]:
    if dtype not in _CODES:
        raise BufferError(f"DLPack has no type for {dtype}")
    return _CODES[dtype]


def dtype_named(dtype: Any) -> np.dtype[Any]:
    """A NumPy type, or one of the others by its name."""
    if isinstance(dtype, np.dtype) and dtype in _CODES:
        return dtype
    given = dtype if isinstance(dtype, str) else getattr(dtype, "name", None)
    for key, name in _OTHER_TYPES.items():
        if name == given:
            return _DTYPES[key]
    found: np.dtype[Any] = np.dtype(dtype)
    if found.hasobject or not found.isnative or not found.itemsize:
        raise TypeError(f"expected plain numbers in this machine's byte order, but got {found}")
    return found


def name_of(dtype: np.dtype[Any]) -> str:
    return _OTHER_TYPES.get(_CODES.get(dtype, (0, 0)), str(dtype))


def as_bits(values: Any, dtype: np.dtype[Any]) -> Any:
    """Values to assign to an array. NumPy would take a number for the bits of a type it lacks."""
    if _CODES.get(dtype) not in _OTHER_TYPES:
        return values
    values = np.asarray(values)
    if dtype_named(values.dtype) != dtype:
        raise TypeError(f"expected values of {name_of(dtype)}, but got {values.dtype}")
    return values.view(dtype)


def device_of(tensor: Any) -> Device:
    kind, index = tensor.__dlpack_device__()
    if kind in (CPU, CUDA_PINNED):
        return Device("cpu")
    if kind in (CUDA, CUDA_MANAGED):
        return Device(f"cuda:{index}")
    raise InvalidError(f"expected a tensor on the CPU or on CUDA, but its DLPack device is {kind}")


def is_of_jax(tensor: object) -> bool:
    """JAX does not flag its arrays as read-only, and takes NO_ORDERING for a stream's address."""
    return type(tensor).__module__.partition(".")[0] in ("jax", "jaxlib")


def capsule_of(tensor: Any, device: Device, stream: Stream | None) -> object:
    """Has the owner order `stream` after its own work on the tensor, and hand the tensor over."""
    # PyTorch can leave a negation pending, as in `z.conj().imag`, and DLPack would drop it.
    if hasattr(tensor, "is_neg") and tensor.is_neg():
        raise BufferError("expected a tensor with no pending negation; call its resolve_neg()")

    options: dict[str, Any] = {}
    if device.info.backend == "cuda":
        # A captured stream may not wait for work outside its capture.
        if stream is not None and stream.capturing:
            options["stream"] = None if is_of_jax(tensor) else NO_ORDERING
        else:
            options["stream"] = (stream and stream.native) or LEGACY_STREAM
    try:
        return tensor.__dlpack__(max_version=VERSION, **options)
    except TypeError:
        return tensor.__dlpack__(**options)
