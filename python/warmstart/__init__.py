"""GPU work that is prepared once and run many times: kernels, streams, graphs and circuits."""

from . import _native
from ._array import Array, Tensor, array, asarray, empty, zeros
from ._builder import Builder, Gate
from ._circuit import CheckReport, Circuit, load_weights
from ._device import Device, DeviceInfo, devices
from ._errors import (
    BadInputError,
    CompileError,
    DeviceError,
    Error,
    FileError,
    InvalidError,
    MissingFileError,
    NotFoundError,
    OutOfMemoryError,
    OverLimitError,
    TimedOutError,
    UnavailableError,
    UndefinedError,
    UnsupportedError,
)
from ._plan import Assignments, Evaluation, Plan, PlanInfo, RowStatus
from ._store import Store, StoreStats
from ._stream import Event, Stream

__version__: str = _native.VERSION

__all__ = [
    "Array",
    "Assignments",
    "BadInputError",
    "Builder",
    "CheckReport",
    "Circuit",
    "CompileError",
    "Device",
    "DeviceError",
    "DeviceInfo",
    "Error",
    "Evaluation",
    "Event",
    "FileError",
    "Gate",
    "InvalidError",
    "MissingFileError",
    "NotFoundError",
    "OutOfMemoryError",
    "OverLimitError",
    "Plan",
    "PlanInfo",
    "RowStatus",
    "Store",
    "StoreStats",
    "Stream",
    "Tensor",
    "TimedOutError",
    "UnavailableError",
    "UndefinedError",
    "UnsupportedError",
    "array",
    "asarray",
    "devices",
    "empty",
    "load_weights",
    "zeros",
]

# Pickles and tracebacks name a class by its module, which must be the public one.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
