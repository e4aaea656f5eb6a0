"""Circuits of many shapes, as files that the peers read too. The same every time."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable
from pathlib import Path

from .generate_sdd import weighted_sum

# What may follow a state at a step: literals that exclude each other, and where each leads.
Moves = Callable[[int, int], Iterable[tuple[list[int], int]]]

DECISIONS_PER_REGION = 8
SKIPPING = 0.1


class D4:
    """A circuit in d4's format. The first node is the root. Add a node's arcs before any to it."""

    def __init__(self) -> None:
        self.nodes: list[str] = []
        self.arcs: list[str] = []

    def node(self, kind: str) -> int:
        self.nodes.append(f"{kind} {len(self.nodes) + 1} 0\n")
        return len(self.nodes)

    def arc(self, source: int, target: int, literals: Iterable[int] = ()) -> None:
        self.arcs.append(" ".join(map(str, [source, target, *literals, "0\n"])))

    def save(self, path: Path) -> Path:
        path.write_text("".join(self.nodes + self.arcs))
        return path


def unrolled(steps: int, moves: Moves) -> D4:
    """Every run of a state machine that starts in state 0. No state may be a dead end."""
    circuit = D4()
    layers = [{0: circuit.node("o")}]
    for step in range(steps):
        states = sorted({to for state in layers[-1] for _, to in moves(step, state)})
        if step < steps - 1:
            layers.append({state: circuit.node("o") for state in states})
        else:
            layers.append(dict.fromkeys(states, circuit.node("t")))

    for step in reversed(range(steps)):
        for state, node in layers[step].items():
            for literals, to in moves(step, state):
                circuit.arc(node, layers[step + 1][to], literals)
    return circuit


def one_hot(step: int, size: int, chosen: int) -> list[int]:
    return [(step * size + at + 1) * (1 if at == chosen else -1) for at in range(size)]


def permutations(size: int) -> D4:
    """Shallow and wide, with long conjunctions."""
    return unrolled(
        size,
        lambda row, used: (
            (one_hot(row, size, column), used | 1 << column)
            for column in range(size)
            if not used >> column & 1
        ),
    )


def markov_chain(steps: int, states: int) -> D4:
    """Deep and narrow, with many variables. A state may be followed by half of the others."""
    return unrolled(
        steps,
        lambda step, state: (
            (one_hot(step, states, (state + jump) % states), (state + jump) % states)
            for jump in range(states // 2)
        ),
    )


def independent_sets(width: int, height: int) -> D4:
    """No two neighbours in a grid are true. The state is the last `width` cells."""

    def moves(cell: int, last: int) -> Iterable[tuple[list[int], int]]:
        shifted = last << 1 & (1 << width) - 1
        yield [-(cell + 1)], shifted
        if not last >> width - 1 and not (cell % width and last & 1):
            yield [cell + 1], shifted | 1

    return unrolled(width * height, moves)


def random_decisions(variables: int, width: int) -> D4:
    """Like a compiled CNF: decisions that share their results at random, leave variables free, and
    fall apart into components."""
    circuit = D4()
    chance = random.Random(1)
    root = circuit.node("o")
    true = circuit.node("t")

    def new_layer(kind: str, above: list[int]) -> list[int]:
        return [circuit.node(kind) for _ in range(min(2 * len(above), width))]

    def cover(layer: list[int], count: int) -> list[int]:
        picks = layer + chance.choices(layer, k=count - len(layer))
        chance.shuffle(picks)
        return picks

    def region(entries: list[int], scope: range) -> None:
        splits = len(scope) > 2 * DECISIONS_PER_REGION
        decided = scope[:DECISIONS_PER_REGION] if splits else scope
        layers = [entries]
        for _ in decided[1:]:
            layers.append(new_layer("o", layers[-1]))
        layers.append(new_layer("a", layers[-1]) if splits else [true])

        rest = scope[len(decided) :]
        parts = [rest[: len(rest) // 2], rest[len(rest) // 2 :]] if splits else []
        heads = [[circuit.node("o") for _ in layers[-1][::2]] for _ in parts]
        for head, part in zip(heads, parts, strict=True):
            region(head, part)
        for head in heads:
            for node, child in zip(layers[-1], cover(head, len(layers[-1])), strict=True):
                circuit.arc(node, child)

        for depth in reversed(range(len(decided))):
            targets = cover(layers[depth + 1], 2 * len(layers[depth]))
            seen = set()
            for at, target in enumerate(targets):
                skips = target in seen and depth + 2 < len(layers) and chance.random() < SKIPPING
                seen.add(target)
                circuit.arc(
                    layers[depth][at // 2],
                    chance.choice(layers[depth + 2]) if skips else target,
                    [decided[depth] * (-1 if at % 2 else 1)],
                )

    region([root], range(1, variables + 1))
    return circuit


def knapsack(path: Path, items: int) -> Path:
    """An SDD that is a decision diagram, with free variables on most paths."""
    weights = random.Random(1).choices(range(1, 20), k=items)
    return weighted_sum(path, weights, range(sum(weights) // 3), balanced=False)


def cardinality(path: Path, count: int, variables: int) -> Path:
    """An SDD that is a balanced tree."""
    return weighted_sum(path, [1] * variables, range(count, count + 1), balanced=True)


def varied(folder: Path, quick: bool) -> list[Path]:
    small = [
        permutations(5).save(folder / "permutations_5.nnf"),
        cardinality(folder / "exactly_4_of_32.sdd", 4, 32),
        knapsack(folder / "knapsack_20.sdd", 20),
        random_decisions(40, 20).save(folder / "decisions_40x20.nnf"),
    ]
    if quick:
        return small
    return [
        *small,
        cardinality(folder / "exactly_40_of_512.sdd", 40, 512),
        knapsack(folder / "knapsack_80.sdd", 80),
        markov_chain(100, 10).save(folder / "markov_100x10.nnf"),
        independent_sets(11, 11).save(folder / "grid_11x11.nnf"),
        permutations(13).save(folder / "permutations_13.nnf"),
        random_decisions(150, 2500).save(folder / "decisions_150x2500.nnf"),
    ]


def tenfold(folder: Path, quick: bool) -> dict[str, list[Path]]:
    """Pairs of circuits, of which the second has about ten times the edges."""
    width, steps = (10, 5) if quick else (200, 200)
    return {
        "wider": [
            random_decisions(100, size).save(folder / f"decisions_100x{size}.nnf")
            for size in (width, 10 * width)
        ],
        "deeper": [
            markov_chain(size, 8).save(folder / f"markov_{size}x8.nnf")
            for size in (steps, 10 * steps)
        ],
    }
