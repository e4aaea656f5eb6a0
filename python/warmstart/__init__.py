"""GPU work that is prepared once and run many times: kernels, streams, graphs and circuits."""

from . import _native, _wgpu
from ._arguments import overwrite, read, write
from ._array import Array, Tensor, array, empty, zeros
from ._borrow import asarray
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
from ._graph import Executable, Graph, GraphStats, OptimizerReport
from ._kernel import Kernel, KernelCache, KernelCacheStats, KernelInfo, LoadReport, Source
from ._plan import Assignments, Evaluation, Plan, PlanInfo, RowStatus
from ._store import Store, StoreStats
from ._stream import Event, Stream

__version__: str = _native.VERSION

_wgpu.offer_library()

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
    "Executable",
    "FileError",
    "Gate",
    "Graph",
    "GraphStats",
    "InvalidError",
    "Kernel",
    "KernelCache",
    "KernelCacheStats",
    "KernelInfo",
    "LoadReport",
    "MissingFileError",
    "NotFoundError",
    "OptimizerReport",
    "OutOfMemoryError",
    "OverLimitError",
    "Plan",
    "PlanInfo",
    "RowStatus",
    "Source",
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
    "overwrite",
    "read",
    "write",
    "zeros",
]

# Pickles and tracebacks name a class by its module, which must be the public one.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
