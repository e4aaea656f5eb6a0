"""The tensors of one query to a plan, checked and laid out as the library's tables."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from . import _array, _borrow, _native
from ._array import Array, Shape
from ._errors import InvalidError
from ._stream import Stream

Table: TypeAlias = tuple[_native.Handle, int, int, int]


def _single_stride(shape: Shape, strides: Shape) -> int | None:
    """The one stride that steps through all of these dimensions in order, if there is one."""
    moving = [pair for pair in zip(shape, strides, strict=True) if pair[0] != 1]
    for (_, outer), (length, inner) in itertools.pairwise(moving):
        if outer != length * inner:
            return None
    return moving[-1][1] if moving else 0


def _layout(given: Array, batch: Shape, column_rank: int) -> tuple[int, int] | None:
    """The strides of rows and columns in elements, if the array can be a table as it lies."""
    if not given.size or 0 in batch:
        return 0, 0
    split = given.ndim - column_rank
    own = zip(given.shape[:split], given.strides[:split], strict=True)
    strides = (0,) * (len(batch) - split) + tuple(0 if n == 1 else stride for n, stride in own)
    rows = _single_stride(batch, strides)
    columns = _single_stride(given.shape[split:], given.strides[split:])

    size = given.dtype.itemsize
    if rows is None or columns is None or min(rows, columns) < 0 or rows % size or columns % size:
        return None
    return None if (given._host + given._offset) % size else (rows // size, columns // size)


class Query:
    """Collects inputs, then outputs. Only a query that waits may convert or copy an input."""

    def __init__(self, stream: Stream, waits: bool) -> None:
        self.stream = stream
        self.waits = waits
        self.batch: Shape = ()
        self.arrays: dict[str, Array] = {}
        self._copies_host = waits and stream.device.info.backend != "cpu"
        self._copied_back: dict[str, Array] = {}
        self._column_ranks: dict[str, int] = {}
        self._layouts: dict[str, tuple[int, int]] = {}

    @property
    def rows(self) -> int:
        return math.prod(self.batch)

    def add_input(self, name: str, given: Any, dtype: np.dtype[Any], columns: Shape) -> None:
        if given is None:
            return
        label = f"`{name}`"
        if self.waits and is_host_data(given):
            given = self._from_host(label, given, dtype)
        taken = _borrow.take(given, label, self.stream)
        _borrow.require_dtype(taken, label, dtype)

        split = taken.ndim - len(columns)
        if split < 0 or taken.shape[split:] != columns:
            expected = ", ".join(["...", *map(str, columns)])
            raise InvalidError(
                f"expected {label} to have shape ({expected}), but it has {taken.shape}"
            )
        try:
            self.batch = np.broadcast_shapes(self.batch, taken.shape[:split])
        except ValueError:
            raise InvalidError(
                f"expected {label} to have shape {self.batch + columns}, or one that broadcasts "
                f"with it, but it has {taken.shape}"
            ) from None
        self.arrays[name], self._column_ranks[name] = taken, len(columns)

    def _from_host(self, label: str, given: Any, dtype: np.dtype[Any]) -> Array:
        if not isinstance(given, np.ndarray):
            given = np.asarray(given)
            if dtype.kind == "f" and given.dtype.kind in "iuf":
                given = given.astype(dtype)
        if dtype.kind == "i" and given.dtype.kind in "iu" and given.dtype != dtype:
            # Clipping keeps the sign of evidence, and keeps a root that does not exist so.
            limits = np.iinfo(dtype)
            given = np.asarray(np.clip(given.astype(float), limits.min, limits.max), dtype)

        if given.dtype.kind in "OSU":
            raise TypeError(f"expected {label} to hold {dtype}, but it holds {given.dtype}")
        borrowed = _borrow.asarray(given)
        _borrow.require_dtype(borrowed, label, dtype)
        device = self.stream.device
        return borrowed if borrowed.device is device else _array.array(given, device=device)

    def lay_out_inputs(self) -> None:
        for name, given in self.arrays.items():
            rank = self._column_ranks[name]
            if self.waits and _layout(given, self.batch, rank) is None:
                if not given._host:
                    self.stream.synchronize()
                whole = np.broadcast_to(given, self.batch + given.shape[given.ndim - rank :])
                self.arrays[name] = _array.array(whole, device=given.device)
            self._lay_out(name, self.arrays[name], rank)

    def _lay_out(self, name: str, given: Array, column_rank: int) -> None:
        layout = _layout(given, self.batch, column_rank)
        if layout is None:
            raise InvalidError(
                f"expected `{name}` to be aligned, with one stride from each row of the batch "
                f"{self.batch} to the next and none that is negative, but its shape {given.shape} "
                f"has strides of {given.strides} bytes; make it contiguous"
            )
        self._layouts[name] = layout

    def add_outputs(
        self, wanted: Mapping[str, tuple[np.dtype[Any], Shape]], out: Mapping[str, Any]
    ) -> None:
        if not isinstance(out, Mapping):
            raise TypeError(
                f"expected `out` to be a dict of some of {list(wanted)}, "
                f"but got {type(out).__name__}"
            )
        for name in out.keys() - wanted.keys():
            raise InvalidError(f"expected `out` to name some of {list(wanted)}, but got {name!r}")

        for name, (dtype, columns) in wanted.items():
            if name in out:
                label = f"`out[{name!r}]`"
                copied = self._copies_host and isinstance(out[name], np.ndarray)
                made = (
                    _borrow.asarray(out[name])
                    if copied
                    else _borrow.take(out[name], label, self.stream)
                )
                _borrow.require_dtype(made, label, dtype)
                _borrow.require_shape(made, label, self.batch + columns)
                _array.require_writable(made, label)
                if copied:
                    self._copied_back[name] = made
            if name not in out or name in self._copied_back:
                made = _array.empty(self.batch + columns, dtype, self.stream.device)
            self._lay_out(name, made, len(columns))
            self.arrays[name] = made

    def copy_back(self) -> None:
        for name, host in self._copied_back.items():
            host.write(self.arrays[name])

    def table(self, name: str, first_row: int) -> Table | None:
        if name not in self.arrays:
            return None
        given, (row_stride, column_stride) = self.arrays[name], self._layouts[name]
        offset = given._offset + first_row * row_stride * given.dtype.itemsize
        return given._buffer, offset, row_stride, column_stride


def is_host_data(given: object) -> bool:
    """Whether it is NumPy's or Python's own, and so gets NumPy's arrays in return."""
    return isinstance(given, np.ndarray | np.generic) or not hasattr(given, "__dlpack__")
