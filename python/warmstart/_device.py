"""Devices."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias, final

from . import _native
from ._errors import UnavailableError


@dataclass(frozen=True)
class DeviceInfo:
    """What a device is, and its limits."""

    backend: str
    index: int
    name: str
    model: str
    target: str
    driver: str
    has_float64: bool
    units: int
    warp_size: int
    max_block_threads: int
    max_shared_bytes: int
    memory_bytes: int


_opened: dict[str, Device] = {}


@final
class Device:
    """A GPU or the CPU, by a name such as "cpu", "cuda" or "cuda:1".

    With no name, it is $WARMSTART_DEVICE, or else the fastest device present. Each device is one
    object, which stays open for as long as the interpreter runs.
    """

    info: DeviceInfo
    _handle: _native.Handle

    def __new__(cls, name: DeviceLike = None) -> Device:
        if isinstance(name, Device):
            return name
        if name in (None, ""):
            return cls._of(_native.device_open(None))
        if str(name) not in _opened:
            _opened[str(name)] = cls._of(_native.device_open(str(name)))
        return _opened[str(name)]

    @classmethod
    def _of(cls, handle: _native.Handle) -> Device:
        device = super().__new__(cls)
        device._handle = handle
        device.info = DeviceInfo(**_native.device_info(handle))
        return _opened.setdefault(device.name, device)

    @property
    def name(self) -> str:
        """Such as "cuda:0"."""
        return self.info.name

    def synchronize(self) -> None:
        """Waits for the work queued so far on all of the device's streams."""
        _native.device_synchronize(self._handle)

    def trim(self) -> None:
        """Frees idle cached kernels and pooled memory."""
        _native.device_trim(self._handle)

    def __reduce__(self) -> tuple[type[Device], tuple[str]]:
        return Device, (self.name,)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"Device({self.name!r})"


DeviceLike: TypeAlias = Device | str | None


def device_for(languages: Iterable[int], features: int = 0) -> Device:
    """The fastest device that runs one of the languages, and has all of the features."""
    bits = sum(1 << language for language in languages)
    return Device._of(_native.device_open_for(bits, features))


def devices() -> list[DeviceInfo]:
    """Describes every device present, without opening any."""
    found: list[DeviceInfo] = []
    for backend in _native.BACKENDS.values():
        try:
            count = _native.backend_device_count(backend)
        except UnavailableError:
            continue
        found += (DeviceInfo(**_native.backend_device_info(backend, at)) for at in range(count))
    return found
