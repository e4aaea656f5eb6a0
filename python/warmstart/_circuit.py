"""Circuits, what can be counted and proved about them, and weights files."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import PathLike, UnsupportedError, expect, positive, reading
from ._store import Store

_PICKLE_VERSION = 1

_DETERMINISM = {
    _native.DETERMINISM_UNKNOWN: "unknown",
    _native.DETERMINISM_PROVED: "proved",
    _native.DETERMINISM_REFUTED: "refuted",
}


@dataclass(frozen=True)
class CheckReport:
    """What `Circuit.check` found. A counter-example's literals satisfy two children of one OR."""

    determinism: Literal["unknown", "proved", "refuted"]
    counter_example: tuple[int, ...] | None
    smooth: bool
    unused_variables: int
    or_gates: int
    proved_gates: int
    decision_gates: int


class Circuit:
    """An immutable, deterministic and decomposable circuit, with one root or many.

    `Circuit(path)` reads a c2d, d4, SDD or saved file, plain or compressed. Variables count from 1,
    and Z sums over all `variables`, mentioned or not. Give that count for a d4 file, which does
    not state it; `variables_guessed` says when nothing did.
    """

    variables: int
    variables_guessed: bool
    roots: int
    depth: int
    gates: int
    edges: int
    key: int  # The same for the same circuit, in every process and release.

    def __init__(self, path: PathLike, *, variables: int | None = None) -> None:
        with reading(path) as name:
            self._adopt(_native.circuit_load(name, positive("variables", variables)))

    def _adopt(self, handle: _native.Handle) -> Circuit:
        vars(self).update(_native.circuit_info(handle))
        self._handle = handle
        return self

    @classmethod
    def _of(cls, handle: _native.Handle) -> Circuit:
        return cls.__new__(cls)._adopt(handle)

    @classmethod
    def parse(
        cls, content: bytes | str, *, variables: int | None = None, name: str | None = None
    ) -> Circuit:
        """Reads a file's content, or what `to_bytes` gave. Errors call it `name`."""
        data = content.encode() if isinstance(content, str) else bytes(memoryview(content))
        return cls._of(_native.circuit_parse(data, positive("variables", variables), name))

    @classmethod
    def from_cnf(
        cls,
        cnf: PathLike | Iterable[Iterable[SupportsIndex]],
        *,
        variables: int | None = None,
        compiler: Literal["auto", "d4", "ganak", "pysdd"] = "auto",
        program: PathLike | None = None,
        timeout: float | None = 600,
        store: Store | bool = True,
    ) -> Circuit:
        """Compiles a DIMACS file, or clauses such as `[[1, -2], [2, 3]]`, in another process.

        "auto" takes the first that is installed of d4, Ganak and PySDD; `program` is the path of
        either of the first two. After `timeout` seconds the compiler is killed, and TimedOutError
        is raised. The result is kept in `store`: the default one for True, and none for False.
        """
        from ._compile import from_cnf

        return from_cnf(cnf, variables, compiler, program, timeout, store)

    @classmethod
    def from_sdd(cls, nodes: Any) -> Circuit:
        """Copies an `SddNode` of PySDD, over all of its manager's variables.

        A list of nodes gives a circuit with as many roots, which share their gates.
        """
        from ._compile import from_sdd

        return from_sdd(nodes)

    def to_bytes(self) -> bytes:
        """The circuit in warmstart's own format, which every later release reads."""
        return _native.circuit_serialize(self._handle)

    def save(self, path: PathLike) -> None:
        """Writes `to_bytes` to a file, which is replaced all at once or not at all."""
        _native.circuit_save(self._handle, os.fsencode(path))

    def _count(
        self, given: Iterable[int], root: int, each: bool, max_bytes: int | None
    ) -> _native.Handle:
        limit = positive("max_bytes", max_bytes)
        return _native.circuit_count(self._handle, root, tuple(given), each, limit)

    def count(
        self, given: Iterable[int] = (), *, root: int = 0, max_bytes: int | None = None
    ) -> int:
        """The exact number of models that have all of the `given` literals."""
        return _native.counts_get(self._count(given, root, False, max_bytes), 0)

    def count_by_literal(
        self, given: Iterable[int] = (), *, root: int = 0, max_bytes: int | None = None
    ) -> dict[int, int]:
        """For each literal, the exact number of those models that have it."""
        counts = self._count(given, root, True, max_bytes)
        return {
            literal: _native.counts_get(counts, literal)
            for variable in range(1, self.variables + 1)
            for literal in (variable, -variable)
        }

    def check(self, *, max_steps: int | None = None) -> CheckReport:
        """Tries, with bounded effort, to prove or refute the determinism that all else assumes."""
        report = _native.circuit_check(self._handle, positive("max_steps", max_steps))
        signs = enumerate(memoryview(report["counter_example"]).cast("b"), 1)
        literals = tuple(variable * sign for variable, sign in signs if sign)
        report["determinism"] = _DETERMINISM[report["determinism"]]
        report["counter_example"] = literals if report["determinism"] == "refuted" else None
        return CheckReport(**report)

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _PICKLE_VERSION, "circuit": self.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > _PICKLE_VERSION:
            raise UnsupportedError(
                f"the circuit was pickled in version {state['version']} of the format, and this "
                f"release reads up to {_PICKLE_VERSION}; upgrade warmstart"
            )
        content = expect("circuit", state["circuit"], bytes)
        self._adopt(_native.circuit_parse(content, 0, "the pickled circuit"))

    def __copy__(self) -> Circuit:
        return self

    def __deepcopy__(self, memo: object) -> Circuit:
        return self

    def __repr__(self) -> str:
        return f"<Circuit: {self.variables} variables, {self.roots} roots, {self.edges} edges>"


def load_weights(
    path: PathLike, variables: int | None = None
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The log weights of the true and the false literals, from a model counter's weights file."""
    with reading(path) as name:
        weights = _native.weights_load(name)
    count = _native.weights_variables(weights) if variables is None else variables
    true, false = np.frombuffer(_native.weights_logs(weights, count), np.float64).reshape(2, count)
    return true, false
