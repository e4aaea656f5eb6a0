"""Circuits from a CNF, by way of a knowledge compiler, and from PySDD's objects."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, SupportsIndex

import numpy as np

from . import _compilers
from ._builder import Builder, Gate
from ._circuit import Circuit
from ._dimacs import Formula, make_formula, read_formula
from ._errors import (
    BadInputError,
    Error,
    FileError,
    InvalidError,
    PathLike,
    TimedOutError,
    UnsupportedError,
    choose,
    logger,
    time_limit,
)
from ._plan import Plan
from ._store import Store, store_for

_KEY_VERSION = 1
_CHECKED_MODELS = 8


def from_sdd(nodes: Any) -> Circuit:
    roots = list(nodes) if isinstance(nodes, list | tuple) else [nodes]
    if not roots or not all(hasattr(root, "is_decision") for root in roots):
        raise TypeError(f"expected an SddNode of PySDD, or a list of them, but got {nodes!r}")
    if any(root.manager is not roots[0].manager for root in roots):
        raise InvalidError("expected the SDDs to have one manager, but they have several")
    if any(root.garbage_collected() for root in roots):
        raise InvalidError("the SDD has been garbage collected; keep it alive with its ref()")

    builder = Builder()
    gates: dict[int, Gate] = {}
    stack: list[tuple[Any, Any]] = [(root, None) for root in reversed(roots)]
    while stack:
        node, elements = stack.pop()
        if node.id in gates:
            continue
        if elements is not None:
            gates[node.id] = builder.or_(gates[prime.id] & gates[sub.id] for prime, sub in elements)
        elif node.is_decision():
            elements = [pair for pair in node.elements() if not pair[1].is_false()]
            stack.append((node, elements))
            stack += ((child, None) for pair in elements for child in pair)
        elif node.is_literal():
            gates[node.id] = builder.literal(node.literal)
        else:
            gates[node.id] = builder.constant(node.is_true())
    variables = roots[0].manager.var_count()
    return builder.finish([gates[root.id] for root in roots], variables=variables, check=False)


def from_cnf(
    cnf: PathLike | Iterable[Iterable[SupportsIndex]],
    variables: int | None,
    compiler: str,
    program: PathLike | None,
    timeout: float | None,
    store: Store | bool,
) -> Circuit:
    choices = {"auto": _compilers.NAMES} | {name: (name,) for name in _compilers.NAMES}
    names = choose("compiler", compiler, choices)
    if program is not None and compiler not in ("d4", "ganak"):
        raise InvalidError(
            f"expected compiler='d4' or 'ganak' with `program`, but got {compiler!r}"
        )
    time_limit(timeout)

    if isinstance(cnf, str | os.PathLike):
        formula = read_formula(cnf, variables)
    else:
        formula = make_formula(cnf, variables)
    if not formula.clauses or () in formula.clauses:
        builder = Builder()
        root = builder.constant(not formula.clauses)
        return builder.finish(root, variables=formula.variables or None)

    deadline = _compilers.Deadline(timeout)
    text = formula.to_dimacs()
    kept = _Kept(store, text)
    if circuit := kept.get(names):
        return circuit

    name, run = _compilers.find(names, program)
    with kept.lock(name, deadline):
        if circuit := kept.get(names):
            return circuit
        with tempfile.TemporaryDirectory(prefix="warmstart-") as folder:
            job = _compilers.Job(name, Path(folder), deadline)
            (job.folder / _compilers.FORMULA).write_bytes(text)
            logger.info("compiling %d clauses with %s", len(formula.clauses), name)
            run(job)
            circuit = _read_result(job, formula)
        kept.put(name, circuit)
    return circuit


def _read_result(job: _compilers.Job, formula: Formula) -> Circuit:
    output = job.folder / _compilers.OUTPUT
    if not output.exists():
        raise job.failure("wrote no circuit")
    try:
        circuit = Circuit(output, variables=formula.variables)
    except BadInputError as error:
        raise job.failure(f"wrote a circuit that is not valid ({error})") from None

    # A build that simplifies the formula first keeps the count, but not the models.
    plan = Plan(circuit, "cpu", purpose="assignments", max_rows=1)
    drawn = plan.sample(
        np.zeros(formula.variables), input="logits", samples=_CHECKED_MODELS, seed=0
    )
    for signs in drawn.assignments if drawn.status == 0 else []:
        model = set((signs * np.arange(1, formula.variables + 1)).tolist())
        for clause in formula.clauses:
            if model.isdisjoint(clause):
                raise job.failure(f"wrote a circuit with a model that breaks the clause {clause}")
    return circuit


class _Kept:
    """A formula's circuits in the store. Trouble with the disk costs time, and is only logged."""

    def __init__(self, store: Store | bool, text: bytes) -> None:
        self._text = text
        self._store = store_for(store, "the compiled CNF")

    def _give_up(self, error: Error) -> None:
        logger.warning("the compiled CNF cannot be kept on disk: %s", error)
        self._store = None

    def _key(self, name: str) -> bytes:
        return f"warmstart cnf {_KEY_VERSION} {name}\n".encode() + self._text

    def get(self, names: Iterable[str]) -> Circuit | None:
        for name in names:
            try:
                if self._store and (data := self._store.get(self._key(name))):
                    return Circuit.parse(data)
            except (BadInputError, UnsupportedError, FileError) as error:
                logger.info("compiling the CNF again: %s", error)
        return None

    def lock(self, name: str, deadline: _compilers.Deadline) -> ExitStack:
        held = ExitStack()
        try:
            if self._store:
                held.enter_context(self._store.lock(self._key(name), timeout=deadline.left()))
        except TimedOutError:
            raise TimedOutError(
                f"another process was still compiling this CNF after the `timeout` of "
                f"{deadline.limit:g} seconds"
            ) from None
        except Error as error:
            self._give_up(error)
        return held

    def put(self, name: str, circuit: Circuit) -> None:
        try:
            if self._store:
                label = f"circuit of {circuit.variables} variables, compiled by {name}"
                self._store.put(self._key(name), circuit.to_bytes(), label=label)
        except Error as error:
            self._give_up(error)
