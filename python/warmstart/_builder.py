"""Circuits from literals, gates and cardinality constraints."""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, SupportsIndex, TypeAlias

from . import _native
from ._circuit import Circuit
from ._errors import InvalidError, positive


@dataclass(frozen=True, slots=True)
class Gate:
    """A gate of one builder. `a & b` and `a | b` make more."""

    builder: Builder
    number: int

    def __and__(self, other: GateLike) -> Gate:
        return self.builder.and_([self, other])

    def __or__(self, other: GateLike) -> Gate:
        return self.builder.or_([self, other])

    def __bool__(self) -> bool:
        raise TypeError("a gate has no truth value; combine gates with & and |")


GateLike: TypeAlias = Gate | SupportsIndex


class Builder:
    """Makes circuits gate by gate. Wherever a gate is wanted, a literal such as 3 or -3 will do.

    The children of an AND must share no variable, which `finish` checks. Those of an OR must
    exclude each other, which is assumed: see `Circuit.check`. Once the library has refused a gate,
    the builder refuses everything.
    """

    def __init__(self) -> None:
        self._handle = _native.builder_create()
        self._lock = threading.Lock()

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
        return self._add(_native.builder_or, self._numbers(children))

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
        self, roots: GateLike | Iterable[GateLike], *, variables: int | None = None
    ) -> Circuit:
        """The circuit of one root or many. `variables` defaults to the largest that was named."""
        numbers = self._numbers(roots if isinstance(roots, Iterable) else [roots])
        with self._lock:
            made = _native.builder_finish(self._handle, numbers, positive("variables", variables))
        return Circuit._of(made)


def _as_literal(literal: SupportsIndex) -> int:
    if isinstance(literal, bool):
        raise TypeError(f"expected a literal, but got {literal}; for that, use `constant`")
    return operator.index(literal)
