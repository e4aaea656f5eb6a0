"""Canonical SDDs of "the weights of the true variables sum to one of these numbers"."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from pathlib import Path

FALSE, TRUE = 0, 1


def weighted_sum(path: Path, weights: list[int], totals: Iterable[int], balanced: bool) -> Path:
    """Writes the SDD and its vtree, which is balanced or else a chain.

    A part of the vtree is the variables from `first` up to `end`, counted from 0, and has its place
    in an in-order walk as its id. A set of sums is the bits of an integer.
    """
    lines = [f"F {FALSE}", f"T {TRUE}"]
    vtree: list[str] = []

    def middle_of(first: int, end: int) -> int:
        return (first + end) // 2 if balanced else first + 1

    def add_vtree(first: int, end: int) -> int:
        if end - first == 1:
            vtree.append(f"L {2 * first} {end}")
            return 2 * first
        middle = middle_of(first, end)
        left, right = add_vtree(first, middle), add_vtree(middle, end)
        vtree.append(f"I {2 * middle - 1} {left} {right}")
        return 2 * middle - 1

    def add(kind: str, *numbers: int) -> int:
        lines.append(" ".join(map(str, [kind, len(lines), *numbers])))
        return len(lines) - 1

    @functools.cache
    def reachable(first: int, end: int) -> int:
        sums = 1
        for weight in weights[first:end]:
            sums |= sums << weight
        return sums

    @functools.cache
    def node(first: int, end: int, sums: int) -> int:
        if sums in (0, reachable(first, end)):
            return TRUE if sums else FALSE
        if end - first == 1:
            return add("L", 2 * first, -end if sums & 1 else end)

        middle = middle_of(first, end)
        left = reachable(first, middle)
        primes: dict[int, int] = {}
        for taken in range(left.bit_length()):
            if left >> taken & 1:
                sub = node(middle, end, sums >> taken & reachable(middle, end))
                primes[sub] = primes.get(sub, 0) | 1 << taken

        elements = {sub: node(first, middle, taken) for sub, taken in primes.items()}
        if len(elements) == 1:
            return next(iter(elements))
        if elements.keys() == {FALSE, TRUE}:
            return elements[TRUE]
        pairs = [part for sub, prime in elements.items() for part in (prime, sub)]
        return add("D", 2 * middle - 1, len(elements), *pairs)

    add_vtree(0, len(weights))
    node(0, len(weights), sum(1 << total for total in totals) & reachable(0, len(weights)))
    path.with_suffix(".vtree").write_text("\n".join([f"vtree {len(vtree)}", *vtree, ""]))
    path.write_text("\n".join([f"sdd {len(lines)}", *lines, ""]))
    return path
