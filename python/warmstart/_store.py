"""The store on disk."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import _native
from ._errors import (
    BadInputError,
    Error,
    NotFoundError,
    PathLike,
    TimedOutError,
    expect,
    logger,
    nanoseconds,
    positive,
    time_limit,
)

# A wait for a lock returns to Python this often, so that Ctrl-C ends it.
_SIGNAL_CHECK_NS = 200_000_000


@dataclass(frozen=True)
class StoreStats:
    """The folder as a call left it, and what that call found or did."""

    entries: int
    bytes: int
    max_bytes: int
    damaged_entries: int
    removed_entries: int
    removed_bytes: int


class Store:
    """A folder of checksummed blobs that processes share: kernels, lowered circuits, and yours.

    `path` defaults to $WARMSTART_CACHE_DIR, or else `warmstart` in the user's cache folder. The
    entries used least recently go when it passes `max_bytes` (1 GiB), and any entry goes when it
    has been unused for `max_age` seconds (30 days). A key is any bytes.
    """

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        max_bytes: int | None = None,
        max_age: float | None = None,
        read_only: bool = False,
    ) -> None:
        limits = (
            positive("max_bytes", max_bytes),
            0 if max_age is None else nanoseconds("max_age", max_age),
            _native.STORE_READ_ONLY if read_only else 0,
        )
        self._handle = _native.store_open((None if path is None else os.fsencode(path), *limits))
        self.path = Path(_native.store_path(self._handle))
        self._options = (os.fsencode(self.path), *limits)

    def get(self, key: bytes) -> bytes | None:
        """The entry, or None if it is missing or damaged."""
        try:
            return _native.store_get(self._handle, _digest(key))
        except (NotFoundError, BadInputError):
            return None

    def put(self, key: bytes, data: bytes, *, label: str | None = None) -> None:
        """Adds or replaces an entry. `warmstart cache list` shows its label."""
        _native.store_put(self._handle, _digest(key), label, _as_bytes("data", data))

    def remove(self, key: bytes) -> None:
        """Removes an entry, or raises NotFoundError."""
        _native.store_remove(self._handle, _digest(key))

    @contextmanager
    def lock(self, key: bytes, *, timeout: float | None = None) -> Iterator[None]:
        """Holds the key against other threads and processes, so that one makes its entry."""
        digest, end = _digest(key), time.monotonic_ns() + time_limit(timeout)
        while True:
            left = max(0, end - time.monotonic_ns())
            try:
                held = _native.store_lock(self._handle, digest, min(left, _SIGNAL_CHECK_NS))
                break
            except TimedOutError:
                if left <= _SIGNAL_CHECK_NS:
                    raise
        try:
            yield
        finally:
            del held

    def stats(self) -> StoreStats:
        """Measures the folder."""
        return StoreStats(**_native.store_stats(self._handle))

    def verify(self) -> StoreStats:
        """Reads every entry, and removes the damaged ones."""
        return StoreStats(**_native.store_verify(self._handle))

    def prune(self) -> StoreStats:
        """Removes what is too old or past the byte limit."""
        return StoreStats(**_native.store_prune(self._handle))

    def clear(self) -> StoreStats:
        """Removes every entry."""
        return StoreStats(**_native.store_clear(self._handle))

    def __repr__(self) -> str:
        return f"Store({str(self.path)!r})"


def _as_bytes(name: str, given: object) -> bytes:
    if not isinstance(given, bytes | bytearray | memoryview):
        raise TypeError(f"expected `{name}` to be bytes, but got {type(given).__name__}")
    return bytes(given)


def _digest(key: bytes) -> bytes:
    return _native.key_of(_as_bytes("key", key))


def store_for(store: Store | bool, kept: str) -> Store | None:
    """What a `store` argument stands for. A default store that cannot be opened is only logged."""
    if not isinstance(store, bool):
        return expect("store", store, Store)
    try:
        return Store() if store else None
    except Error as error:
        logger.warning("%s cannot be kept on disk: %s", kept, error)
        return None
