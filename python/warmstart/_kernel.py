"""Kernels, their sources and their cache."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, TypeAlias

from numpy.typing import DTypeLike

from . import _dlpack, _native
from ._arguments import Arguments
from ._array import Array
from ._device import Device, DeviceLike, device_for
from ._errors import InvalidError, PathLike, choose, expect, nanoseconds, positive, reading
from ._signature import parse_signature
from ._store import Store
from ._stream import Uses, finish, stream_for

Language: TypeAlias = Literal["auto", "cuda", "ptx", "cubin", "spirv", "wgsl", "metal", "metallib"]
Extent: TypeAlias = int | Sequence[int]

_LANGUAGES = {
    "auto": _native.LANGUAGE_AUTO,
    "cuda": _native.LANGUAGE_CUDA,
    "ptx": _native.LANGUAGE_PTX,
    "cubin": _native.LANGUAGE_CUBIN,
    "spirv": _native.LANGUAGE_SPIRV,
    "wgsl": _native.LANGUAGE_WGSL,
    "metal": _native.LANGUAGE_METAL,
    "metallib": _native.LANGUAGE_METALLIB,
}
_ORIGINS = {
    _native.ORIGIN_COMPILED: "compiled",
    _native.ORIGIN_DISK: "disk",
    _native.ORIGIN_MEMORY: "memory",
    _native.ORIGIN_BINARY: "binary",
}


@dataclass(frozen=True)
class Source:
    """What a kernel is made from: the function `entry`, in either `code` or the file at `path`.

    `entry` is spelt as in C++, such as "scale<float>". The language follows from the ending of
    `path` or `name`, or from how a binary starts, and is otherwise CUDA C. `headers` are texts that
    #include finds by name. A define of None has no value.
    """

    entry: str
    code: str | bytes | None = None
    _: KW_ONLY
    path: PathLike | None = None
    name: str | None = None
    language: Language = "auto"
    defines: Mapping[str, object] = field(default_factory=dict)
    include_dirs: Sequence[PathLike] = ()
    options: Sequence[str] = ()
    headers: Mapping[str, str] = field(default_factory=dict)
    target: str | None = None

    def __post_init__(self) -> None:
        if bool(self.code) == (self.path is not None):
            raise TypeError("expected either `code`, which is not empty, or `path`")

    def _encoded(self) -> tuple[Any, ...]:
        defines = [
            name if value is None else f"{name}={int(value) if isinstance(value, bool) else value}"
            for name, value in _items("defines", self.defines)
        ]
        return (
            choose("language", self.language, _LANGUAGES),
            self.code.encode() if isinstance(self.code, str) else self.code,
            None if self.path is None else os.fsencode(self.path),
            self.name,
            self.entry,
            tuple(defines),
            _words("include_dirs", self.include_dirs),
            _words("options", self.options),
            _items("headers", self.headers),
            self.target,
        )

    def _best_device(self) -> Device:
        language, code, path, name, *_ = self._encoded()
        language = language or _native.language_of(path or name, code) or _native.LANGUAGE_CUDA
        return device_for([language])


def _items(name: str, given: Mapping[str, object]) -> tuple[tuple[str, object], ...]:
    if not isinstance(given, Mapping):
        raise TypeError(f"expected `{name}` to be a dict, but got {given!r}")
    return tuple(given.items())


def _words(name: str, given: Iterable[PathLike]) -> tuple[bytes, ...]:
    if isinstance(given, str | os.PathLike):
        raise TypeError(f"expected `{name}` to be a list, but got {given!r}")
    return tuple(map(os.fsencode, given))


@dataclass(frozen=True)
class KernelInfo:
    """What a kernel takes and needs. `arg_sizes` is None where the device cannot tell."""

    name: str
    arg_sizes: tuple[int, ...] | None
    code_bytes: int
    static_shared_bytes: int
    max_block_threads: int
    registers: int


@dataclass(frozen=True)
class LoadReport:
    """How a load was served. After a compile, `reason` says why the cache missed."""

    origin: Literal["compiled", "disk", "memory", "binary"]
    seconds: float
    reason: str


@dataclass(frozen=True)
class KernelCacheStats:
    """What a kernel cache holds in memory, and its counts since it was created."""

    memory_entries: int
    memory_bytes: int
    memory_hits: int
    memory_misses: int
    evictions: int
    expirations: int
    disk_hits: int
    disk_misses: int
    disk_writes: int
    disk_errors: int
    compiles: int
    compile_errors: int
    compile_seconds: float
    seconds_saved: float
    last_miss: str


class KernelCache:
    """Loaded kernels in memory, in front of compiled code in a `store` on disk.

    Every device has one with the defaults, which `KernelCache.default` gives. Make another to set
    the limits in memory (1000 kernels, 256 MiB, an hour each), the store (False for none), or the
    folders that were filled elsewhere.
    """

    def __init__(
        self,
        device: DeviceLike = None,
        *,
        store: Store | bool = True,
        max_entries: int | None = None,
        max_bytes: int | None = None,
        time_to_live: float | None = None,
        read_only_dirs: Sequence[PathLike] | None = None,
        memory: bool = True,
    ) -> None:
        self.device = Device(device)
        self._handle = _native.cache_create(
            self.device._handle,
            positive("max_entries", max_entries),
            positive("max_bytes", max_bytes),
            0 if time_to_live is None else nanoseconds("time_to_live", time_to_live),
            (None, 0, 0, 0) if isinstance(store, bool) else expect("store", store, Store)._options,
            None if read_only_dirs is None else _words("read_only_dirs", read_only_dirs),
            (0 if memory else _native.KERNEL_CACHE_NO_MEMORY)
            | (0 if store else _native.KERNEL_CACHE_NO_DISK),
        )

    @classmethod
    def default(cls, device: DeviceLike = None) -> KernelCache:
        """The device's own cache."""
        cache = cls.__new__(cls)
        cache.device = Device(device)
        cache._handle = _native.cache_default(cache.device._handle)
        return cache

    def build(self, source: Source) -> bytes:
        """Compiles into the store unless it is there, and gives the code. Nothing is loaded."""
        return _native.cache_build(self._handle, expect("source", source, Source)._encoded())

    def invalidate(self, source: Source) -> None:
        """Drops a kernel from memory and from disk, or raises NotFoundError."""
        _native.cache_invalidate(self._handle, expect("source", source, Source)._encoded())

    def clear(self) -> None:
        """Drops every kernel from memory and from disk. The store's other entries stay."""
        _native.cache_clear(self._handle)

    def stats(self) -> KernelCacheStats:
        """Hits, misses and compiles so far."""
        return KernelCacheStats(**_native.cache_stats(self._handle))


class Kernel:
    """Compiled code on one device, which is compiled only if neither memory nor disk has it.

    The device defaults to the cache's, or else the fastest that runs the language. A `signature`,
    such as "float *y, const float *x, float a, int n", lets launches take plain numbers and checks
    their tensors' types. In it, `const` promises only to read, and `out` to write every element.
    """

    def __init__(
        self,
        source: Source,
        device: DeviceLike = None,
        *,
        signature: str | None = None,
        cache: KernelCache | None = None,
    ) -> None:
        self.source = expect("source", source, Source)
        self._parameters = None if signature is None else parse_signature(signature)
        if cache is None:
            cache = KernelCache.default(source._best_device() if device is None else device)
        self.device = expect("cache", cache, KernelCache).device
        if device is not None and Device(device) is not self.device:
            raise InvalidError(f"expected a cache of {device}, but got one of {self.device}")

        with reading(source.path or os.curdir):
            loaded = _native.cache_load(cache._handle, source._encoded())
        self._handle = loaded["kernel"]
        self._variable_uses = Uses()
        origin: Any = _ORIGINS[loaded["origin"]]
        self.report = LoadReport(origin, loaded["seconds"], loaded["reason"])
        self.info = KernelInfo(**_native.kernel_info(self._handle))

    def __call__(
        self,
        *arguments: object,
        grid: Extent,
        block: Extent | None = None,
        shared_bytes: int = 0,
        cluster: Extent | None = None,
        cooperative: bool = False,
        overlap: bool = False,
        elementwise: bool = False,
        stream: Any = None,
    ) -> None:
        """Launches `grid` blocks of `block` threads: by default one, or what a shader fixes.

        An argument is a contiguous tensor, one marked by `read`, `write` or `overwrite`, a NumPy
        scalar, a struct as bytes or from ctypes, or None for a null pointer. `elementwise` promises
        that thread i touches only element i, so that the optimiser may fuse the launch.

        With a `stream`, this queues the work and returns. Without, it waits, and on a GPU it copies
        any NumPy array there and back.
        """
        waits = stream is None
        stream = stream_for(self.device, stream)
        shapes = _dim3("grid", grid), _dim3("block", block), _dim3("cluster", cluster)
        flags = (
            (_native.LAUNCH_COOPERATIVE if cooperative else 0)
            | (_native.LAUNCH_OVERLAP if overlap else 0)
            | (_native.LAUNCH_ELEMENTWISE if elementwise else 0)
        )
        taken = Arguments(arguments, self._parameters, stream, waits)
        if waits:
            for uses in taken.used:
                uses.wait()

        _native.stream_launch(
            stream._handle, self._handle, *shapes, flags, shared_bytes, taken.values
        )
        finish(stream, [*taken.used, self._variable_uses], waits)
        taken.copy_back()

    def variable(self, name: str, dtype: DTypeLike) -> Array:
        """A `__device__` or `__constant__` variable of the kernel's module, as a flat array.

        Reading or writing it from the host waits for this kernel's launches.
        """
        buffer, dtype = _native.kernel_global(self._handle, name), _dlpack.dtype_named(dtype)
        length, rest = divmod(_native.buffer_size(buffer), dtype.itemsize)
        if rest:
            size = _native.buffer_size(buffer)
            raise InvalidError(f"expected a type that divides the {size} bytes of {name}")
        made = Array(self.device, buffer, dtype, (length,), host=_native.buffer_host(buffer))
        made._uses = self._variable_uses
        return made

    def __repr__(self) -> str:
        return f"<Kernel {self.info.name} on {self.device}>"


def _dim3(name: str, given: Extent | None) -> tuple[int, int, int]:
    if given is None:
        return 0, 0, 0
    lengths = list(map(operator.index, given if isinstance(given, Iterable) else [given]))
    if not 1 <= len(lengths) <= 3 or min(lengths) < 1:
        raise InvalidError(f"expected `{name}` to be one to three lengths above 0, but got {given}")
    x, y, z, *_ = *lengths, 1, 1
    return x, y, z
