"""Circuits from literals, gates and cardinality constraints."""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, SupportsIndex, TypeAlias

from . import _native
from ._circuit import Circuit
from ._errors import BadInputError, InvalidError, positive

# Enough to catch an OR that was taken for a clause, in a fraction of a second.
_CHECK_STEPS = 1_000_000
_QUOTED_LITERALS = 20


@dataclass(frozen=True, slots=True)
class Gate:
    """A gate of one builder. `a & b` and `a | b` make more."""

    builder: Builder
    number: int

    def __and__(self, other: GateLike) -> Gate:
        return self.builder.and_([self, other])

    def __or__(self, other: GateLike) -> Gate:
        return self.builder.or_([self, other])

    def __rand__(self, other: SupportsIndex) -> Gate:
        return self.builder.and_([other, self])

    def __ror__(self, other: SupportsIndex) -> Gate:
        return self.builder.or_([other, self])

    def __bool__(self) -> bool:
        raise TypeError("a gate has no truth value; combine gates with & and |")


GateLike: TypeAlias = Gate | SupportsIndex


class Builder:
    """Makes circuits gate by gate. Wherever a gate is wanted, a literal such as 3 or -3 will do.

    The children of an AND must share no variable, and those of an OR must exclude each other. For
    any other formula, use `Circuit.from_cnf`. Once the library has refused a gate, the builder
    refuses everything.
    """

    def __init__(self) -> None:
        self._handle = _native.builder_create()
        self._lock = threading.Lock()
        self._has_choices = False  # Whether any OR is the caller's, and so may be wrong.

    def _add(self, function: Callable[..., int], *arguments: Any) -> Gate:
        with self._lock:
            return Gate(self, function(self._handle, *arguments))

    def _numbers(self, gates: Iterable[GateLike]) -> tuple[int, ...]:
        made = [gate if isinstance(gate, Gate) else self.literal(gate) for gate in gates]
        if any(gate.builder is not self for gate in made):
            raise InvalidError("expected gates of this builder, but one is another builder's")
        return tuple(gate.number for gate in made)

    def literal(self, literal: SupportsIndex) -> Gate:
        """Variable v is true for v, and false for -v."""
        return self._add(_native.builder_literal, _as_literal(literal))

    def constant(self, value: bool) -> Gate:
        """True or false, whatever the variables are."""
        return self.and_([]) if value else self.or_([])

    def and_(self, children: Iterable[GateLike]) -> Gate:
        """True if all of the children are."""
        return self._add(_native.builder_and, self._numbers(children))

    def or_(self, children: Iterable[GateLike]) -> Gate:
        """True if one of the children is."""
        numbers = self._numbers(children)
        self._has_choices |= len(numbers) > 1
        return self._add(_native.builder_or, numbers)

    def exactly_one(self, literals: Iterable[SupportsIndex]) -> Gate:
        """True if one of the literals is, and no other. Their variables must differ."""
        return self.exactly(1, literals)

    def exactly(self, k: int, literals: Iterable[SupportsIndex]) -> Gate:
        """True if `k` of the literals are."""
        return self._add(_native.builder_exactly, k, tuple(map(_as_literal, literals)))

    def at_most(self, k: int, literals: Iterable[SupportsIndex]) -> Gate:
        """True if `k` of the literals are, or fewer."""
        return self._add(_native.builder_at_most, k, tuple(map(_as_literal, literals)))

    def at_least(self, k: int, literals: Iterable[SupportsIndex]) -> Gate:
        """True if `k` of the literals are, or more."""
        return self._add(_native.builder_at_least, k, tuple(map(_as_literal, literals)))

    def finish(
        self,
        roots: GateLike | Iterable[GateLike],
        *,
        variables: int | None = None,
        check: bool = True,
    ) -> Circuit:
        """The circuit of one root or many. `variables` defaults to the largest that was named.

        An AND whose children share a variable is refused. With `check`, so is an OR whose children
        a short search finds true together; `Circuit.check` searches for longer.
        """
        numbers = self._numbers(roots if isinstance(roots, Iterable) else [roots])
        with self._lock:
            made = _native.builder_finish(self._handle, numbers, positive("variables", variables))
        circuit = Circuit._of(made)
        if check and self._has_choices:
            _refuse_overlap(circuit)
        return circuit


def _refuse_overlap(circuit: Circuit) -> None:
    literals = circuit.check(max_steps=_CHECK_STEPS).counter_example
    if literals is not None:
        quoted = ", ".join(map(str, literals[:_QUOTED_LITERALS]))
        quoted += ", ..." if len(literals) > _QUOTED_LITERALS else ""
        raise BadInputError(
            f"not deterministic: the literals [{quoted}] satisfy two children of one "
            "OR, and would count twice; for a clause, use at_least(1, ...) or Circuit.from_cnf"
        )


def _as_literal(literal: SupportsIndex) -> int:
    if isinstance(literal, bool):
        raise TypeError(f"expected a literal, but got {literal}; for that, use `constant`")
    if isinstance(literal, Gate):
        raise TypeError("expected a literal, such as 3 or -3, but got a gate")
    return operator.index(literal)
