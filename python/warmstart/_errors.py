"""The library's statuses as exceptions, and its log as a logger."""

from __future__ import annotations

import atexit
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

from . import _native

PathLike: TypeAlias = str | os.PathLike[str]
Value = TypeVar("Value")


class Error(Exception):
    """Any failure that the library reports. Most kinds are also a built-in exception."""


class InvalidError(Error, ValueError):
    """An argument is wrong, or the call is not allowed in this state."""


class OutOfMemoryError(Error, MemoryError):
    """Host or device memory ran out."""


class NotFoundError(Error, LookupError):
    """There is no such file, entry point, variable or key."""


class MissingFileError(NotFoundError, FileNotFoundError):
    """There is no such file."""


class UnsupportedError(Error, RuntimeError):
    """This device, language or release cannot do that."""


class UnavailableError(Error, RuntimeError):
    """A driver, compiler or device is missing on this machine."""


class FileError(Error, OSError):
    """The operating system refused a read or a write."""


class BadInputError(Error, ValueError):
    """A file, a binary or a circuit is malformed."""


class CompileError(Error, RuntimeError):
    """A kernel or a CNF did not compile. The message holds the compiler's log."""


class DeviceError(Error, RuntimeError):
    """The driver failed, or a kernel faulted."""


class TimedOutError(Error, TimeoutError):
    """A time limit passed."""


class OverLimitError(Error, ValueError):
    """The input is past a documented limit."""


class UndefinedError(Error, ArithmeticError):
    """A row's result is not a number. `result` holds every row, with NaN in that one."""

    result: Any = None


_ERRORS: dict[str, type[Error]] = {
    "WS_INVALID": InvalidError,
    "WS_NO_MEMORY": OutOfMemoryError,
    "WS_NOT_FOUND": NotFoundError,
    "WS_UNSUPPORTED": UnsupportedError,
    "WS_UNAVAILABLE": UnavailableError,
    "WS_IO_ERROR": FileError,
    "WS_BAD_INPUT": BadInputError,
    "WS_COMPILE_ERROR": CompileError,
    "WS_DEVICE_ERROR": DeviceError,
    "WS_TIMED_OUT": TimedOutError,
    "WS_OVER_LIMIT": OverLimitError,
    "WS_UNDEFINED": UndefinedError,
}

_LEVELS = {
    _native.LOG_ERROR: logging.ERROR,
    _native.LOG_WARNING: logging.WARNING,
    _native.LOG_INFO: logging.INFO,
    _native.LOG_DEBUG: logging.DEBUG,
}

logger = logging.getLogger("warmstart")

_native.set_error_factory(lambda message, status: _ERRORS.get(status, Error)(message))
_native.start(lambda level, message: logger.log(_LEVELS[level], "%s", message))
atexit.register(_native.stop)


def choose(name: str, given: str, choices: Mapping[str, Value]) -> Value:
    """What the word `given` stands for, as the argument `name`."""
    if given not in choices:
        expected = ", ".join(map(repr, choices))
        raise InvalidError(f"expected `{name}` to be one of {expected}, but got {given!r}")
    return choices[given]


def expect(name: str, given: object, kind: type[Value]) -> Value:
    """`given`, if it is a `kind`."""
    if not isinstance(given, kind):
        raise TypeError(
            f"expected `{name}` to be a {kind.__name__}, but got {type(given).__name__}"
        )
    return given


def positive(name: str, given: int | None) -> int:
    """A count for the library, which takes 0 for its default."""
    if given is not None and given < 1:
        raise InvalidError(f"expected `{name}` to be at least 1, but got {given}")
    return given or 0


def nanoseconds(name: str, seconds: float) -> int:
    """A time for the library. It is never 0, which would mean the default."""
    if not seconds >= 0:
        raise InvalidError(f"expected `{name}` to be 0 seconds or more, but got {seconds}")
    return max(1, int(min(seconds * 1e9, _native.FOREVER)))


def time_limit(timeout: float | None) -> int:
    """The same, where None is no limit."""
    return _native.FOREVER if timeout is None else nanoseconds("timeout", timeout)


@contextmanager
def reading(path: PathLike) -> Iterator[bytes]:
    """Gives the path for the library, and raises its absence as a missing file."""
    try:
        yield os.fsencode(path)
    except NotFoundError as error:
        if os.path.exists(path):
            raise
        raise MissingFileError(str(error)) from None
