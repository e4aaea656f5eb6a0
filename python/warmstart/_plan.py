"""Plans: a circuit on a device, for batches of weights."""

from __future__ import annotations

import enum
import functools
import operator
import os
import secrets
import threading
import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _array, _native
from ._array import Shape, Tensor
from ._circuit import Circuit
from ._device import Device, DeviceLike, device_for
from ._errors import InvalidError, UndefinedError, choose, expect, positive
from ._store import Store, store_for
from ._stream import Uses, finish, stream_for
from ._tables import Query, is_host_data

Input: TypeAlias = Literal["log_weights", "weights", "probabilities", "logits"]
Purpose: TypeAlias = Literal["gradients", "values", "assignments"]
Values: TypeAlias = Tensor | ArrayLike

INPUTS = {
    "log_weights": _native.INPUT_LOG_WEIGHTS,
    "weights": _native.INPUT_WEIGHTS,
    "probabilities": _native.INPUT_PROBABILITIES,
    "logits": _native.INPUT_LOGITS,
}
_PURPOSES = {
    "gradients": _native.FOR_GRADIENTS,
    "values": _native.FOR_VALUES,
    "assignments": _native.FOR_ASSIGNMENTS,
}
_TYPES = {"float32": _native.F32, "float64": _native.F64}
_INT8, _INT32 = np.dtype(np.int8), np.dtype(np.int32)

# In the order of the native calls.
_COMMON_TABLES = ("weights", "weights_false", "evidence", "root")
_EVALUATION_TABLES = (*_COMMON_TABLES, "upstream", "log_z", "status", "grad_true", "grad_false")
_ASSIGNMENT_TABLES = (*_COMMON_TABLES, "assignments", "log_weight", "status", "seeds")


class RowStatus(enum.IntEnum):
    """The values in a result's `status`."""

    OK = _native.ROW_OK
    ZERO = _native.ROW_ZERO  # Z is 0.
    UNDEFINED = _native.ROW_UNDEFINED  # A NaN, a negative weight, or infinity times zero.


@dataclass(frozen=True)
class PlanInfo:
    """How a plan runs, and what it takes."""

    executor: str
    levels: int
    products: int
    program_bytes: int
    workspace_bytes: int
    from_store: bool


@dataclass(frozen=True)
class Evaluation:
    """log Z, and its gradients with respect to the input tables, summed over the roots.

    `log_z` and `status` have the batch's shape, and then a dimension of roots if the circuit has
    several and `root` chose none.
    """

    log_z: Any
    status: Any
    grad_true: Any = None
    grad_false: Any = None


@dataclass(frozen=True)
class Assignments:
    """Models, with 1 for true and -1 for false. A row whose Z is 0 has zeros.

    `log_weight` is that of the most probable assignment, or with samples, log Z.
    """

    assignments: Any
    log_weight: Any
    status: Any


Result = TypeVar("Result", Evaluation, Assignments)

_plans: weakref.WeakSet[Plan] = weakref.WeakSet()


class Plan:
    """A circuit that is lowered for a device, a type and a purpose.

    It is tuned for batches of `max_rows`, and runs a larger one in parts. `as_written` turns
    smoothing off. With a `store`, or True for the default one, the processes that share it lower
    the circuit once between them. With `caller_workspace` it holds no workspace, and each query
    takes one for itself.

    Every query takes these:

    - `weights` and `weights_false`, of shape (..., variables): those of the true literals and of
      the false, in the form that `input` names. Probabilities and logits come in `weights` alone.
    - `evidence`, of that shape in int8: above 0 for true, below for false, 0 for unknown.
    - `root`, of shape (...) in int32: the root for each row.
    - `out`: tensors to write, by the names of the result's fields.
    - `stream`: queue the work there and return at once. Without it, the query waits.

    Leading dimensions broadcast. A query that waits also takes lists, and NumPy arrays on any
    device; it then gives NumPy arrays, and raises UndefinedError for an undefined row. Any other
    gives `Array`s, and reports such a row only in `status`.
    """

    def __init__(
        self,
        circuit: Circuit,
        device: DeviceLike = None,
        *,
        dtype: DTypeLike = np.float64,
        max_rows: int = 128,
        purpose: Purpose = "gradients",
        as_written: bool = False,
        store: Store | bool = False,
        executor: str = "auto",
        max_workspace_bytes: int | None = None,
        caller_workspace: bool = False,
    ) -> None:
        self.circuit = expect("circuit", circuit, Circuit)
        self.device = _best_device(purpose) if device is None else Device(device)
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        self.max_rows = positive("max_rows", operator.index(max_rows))
        self.purpose = purpose
        if str(self.dtype) not in _TYPES:
            raise TypeError(f"expected `dtype` to be float32 or float64, but got {self.dtype}")

        kept_in = store_for(store, "a lowered circuit")
        self._handle = _native.plan_create(
            self.device._handle,
            circuit._handle,
            _TYPES[str(self.dtype)],
            self.max_rows,
            choose("purpose", purpose, _PURPOSES),
            as_written,
            caller_workspace,
            positive("max_workspace_bytes", max_workspace_bytes),
            choose("executor", executor, _native.EXECUTORS),
            None if kept_in is None else kept_in._handle,
        )
        self.info = PlanInfo(**_native.plan_info(self._handle))
        self._caller_workspace = caller_workspace
        self._uses = Uses()
        self._lock = threading.Lock()
        _plans.add(self)

    def evaluate(
        self,
        weights: Values,
        weights_false: Values | None = None,
        *,
        input: Input = "log_weights",
        gradients: bool = False,
        evidence: Values | None = None,
        root: Values | None = None,
        upstream: Values | None = None,
        out: Mapping[str, Tensor] | None = None,
        stream: Any = None,
    ) -> Evaluation:
        """log Z and, if asked, its gradients. For log weights, those are the literals' marginals.

        `upstream`, of the shape of log Z, scales each root's gradients.
        """
        self._require_purpose(*(["gradients"] if gradients else ["gradients", "values"]))
        if upstream is not None and not gradients:
            raise TypeError("expected gradients=True with `upstream`, which scales only those")
        query = self._begin(weights, weights_false, input, evidence, root, stream)
        roots = (self.circuit.roots,) if root is None and self.circuit.roots > 1 else ()
        query.add_input("upstream", upstream, self.dtype, roots)

        wanted = {"log_z": (self.dtype, roots), "status": (_INT32, roots)}
        if gradients:
            sides = ["grad_true"] if weights_false is None else ["grad_true", "grad_false"]
            wanted |= dict.fromkeys(sides, (self.dtype, (self.circuit.variables,)))

        def queue(first_row: int, rows: int) -> Callable[..., None]:
            return functools.partial(_native.plan_evaluate, *self._head(query, rows, input))

        self._run(query, wanted, out, _EVALUATION_TABLES, queue)
        return _result(Evaluation, query, wanted, out, is_host_data(weights))

    def most_probable(
        self,
        weights: Values,
        weights_false: Values | None = None,
        *,
        input: Input = "log_weights",
        evidence: Values | None = None,
        root: Values | None = None,
        out: Mapping[str, Tensor] | None = None,
        stream: Any = None,
    ) -> Assignments:
        """Each row's heaviest model, of shape (..., variables). The default root is 0."""
        self._require_purpose("assignments")
        query = self._begin(weights, weights_false, input, evidence, root, stream)
        return self._assign(query, input, 0, 0, out, is_host_data(weights))

    def sample(
        self,
        weights: Values,
        weights_false: Values | None = None,
        *,
        samples: int = 1,
        seed: int | None = None,
        input: Input = "log_weights",
        evidence: Values | None = None,
        root: Values | None = None,
        out: Mapping[str, Tensor] | None = None,
        stream: Any = None,
    ) -> Assignments:
        """Models drawn in proportion to their weights, of shape (..., samples, variables).

        Each depends only on its row's inputs, the seed, the row's number and its own index. The
        default seed is random, and a graph replays the seed that it captured.
        """
        self._require_purpose("assignments")
        query = self._begin(weights, weights_false, input, evidence, root, stream)
        seed = secrets.randbits(64) if seed is None else seed
        count = positive("samples", operator.index(samples))
        return self._assign(query, input, count, seed, out, is_host_data(weights))

    def _assign(
        self,
        query: Query,
        input: Input,
        samples: int,
        seed: int,
        out: Mapping[str, Tensor] | None,
        from_host: bool,
    ) -> Assignments:
        columns = (samples, self.circuit.variables) if samples else (self.circuit.variables,)
        wanted: dict[str, tuple[np.dtype[Any], Shape]] = {
            "assignments": (_INT8, columns),
            "log_weight": (self.dtype, ()),
            "status": (_INT32, ()),
        }

        def queue(first_row: int, rows: int) -> Callable[..., None]:
            head = self._head(query, rows, input)
            return functools.partial(_native.plan_assign, *head, samples, seed, first_row)

        self._run(query, wanted, out, _ASSIGNMENT_TABLES, queue)
        return _result(Assignments, query, wanted, out, from_host)

    def _require_purpose(self, *purposes: str) -> None:
        if self.purpose not in purposes:
            raise InvalidError(
                f"expected a plan with purpose={purposes[0]!r}, but this one has {self.purpose!r}"
            )

    def _begin(
        self, true: Any, false: Any, input: Input, evidence: Any, root: Any, stream: Any
    ) -> Query:
        choose("input", input, INPUTS)
        if true is None or (false is None) == (input in ("log_weights", "weights")):
            raise TypeError(
                "expected two tables for 'log_weights' and 'weights', and one for 'probabilities' "
                f"and 'logits', but got {(true is not None) + (false is not None)} "
                f"with input={input!r}"
            )
        query = Query(stream_for(self.device, stream), waits=stream is None)
        variables = (self.circuit.variables,)
        query.add_input("weights", true, self.dtype, variables)
        query.add_input("weights_false", false, self.dtype, variables)
        query.add_input("evidence", evidence, _INT8, variables)
        query.add_input("root", root, _INT32, ())
        return query

    def _head(
        self, query: Query, rows: int, input: Input
    ) -> tuple[_native.Handle, _native.Handle, bool, int, int]:
        return self._handle, query.stream._handle, False, rows, INPUTS[input]

    def _run(
        self,
        query: Query,
        wanted: Mapping[str, tuple[np.dtype[Any], Shape]],
        out: Mapping[str, Tensor] | None,
        names: tuple[str, ...],
        queue: Callable[[int, int], Callable[..., None]],
    ) -> None:
        query.lay_out_inputs()
        query.add_outputs(wanted, {} if out is None else out)
        used = [array._uses for array in query.arrays.values()]
        if query.waits:
            for uses in used:
                uses.wait()

        workspace = None
        if self._caller_workspace:
            memory = _array.empty(self.info.workspace_bytes, np.uint8, self.device)
            workspace = (memory._buffer, 0, 1, 1)

        with self._lock:
            self._uses.hand_over(query.stream)
            try:
                for first in range(0, query.rows, self.max_rows):
                    tables = [query.table(name, first) for name in names]
                    queue(first, min(self.max_rows, query.rows - first))(*tables, workspace)
            finally:
                finish(query.stream, [*used, self._uses], query.waits)
        query.copy_back()

    def __repr__(self) -> str:
        return f"<Plan for {self.purpose} in {self.dtype} on {self.device}: {self.circuit!r}>"


def _best_device(purpose: Purpose) -> Device:
    if purpose == "assignments":
        return Device()
    languages = [_native.LANGUAGE_CUDA, _native.LANGUAGE_SPIRV]
    return device_for(languages, _native.FEATURE_F64 | _native.FEATURE_I64)


def _result(
    kind: type[Result],
    query: Query,
    wanted: Mapping[str, object],
    out: Mapping[str, Tensor] | None,
    from_host: bool,
) -> Result:
    fields: dict[str, Any] = {name: query.arrays[name] for name in wanted}
    if not (from_host and query.waits):
        return kind(**(fields | dict(out or {})))

    fields = {name: array.numpy() for name, array in fields.items()}
    result = kind(**(fields | dict(out or {})))
    undefined = fields["status"] == _native.ROW_UNDEFINED
    if undefined.any():
        row = tuple(map(int, np.argwhere(undefined)[0][: len(query.batch)]))
        where = f"row {row[0] if len(row) == 1 else row}" if row else "the row"
        error = UndefinedError(
            f"{where} is undefined: it has a NaN, a negative weight, a probability above 1, an "
            "infinite weight times a zero, or a root that does not exist"
        )
        error.result = result
        raise error
    return result


def _unlock_in_child() -> None:
    """A forked child lacks the threads that held the locks."""
    for plan in _plans:
        plan._lock = threading.Lock()


os.register_at_fork(after_in_child=_unlock_in_child)
