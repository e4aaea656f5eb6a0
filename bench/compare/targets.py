"""The project's targets for speed, each judged from the results."""

from __future__ import annotations

import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from . import figures
from .figures import ratio, short_name
from .tables import Table, times
from .turns import Record

Ratios = dict[str, float | None]

LARGE_EDGES = 100_000
# "About ten times" the cost, for ten times the size.
MOST_GROWTH = 12
MOST_NAMED = 4

# Mode, type, and the least geometric mean and the least cell, in times the fastest peer.
GPU_TARGETS = [
    ("As written", "written", "f64", 12, 5),
    ("As written", "written", "f32", 15, 5),
    ("Smoothed", "smoothed", "f64", 9, 3),
    ("Smoothed", "smoothed", "f32", 9, 3),
    ("The goal beyond: smoothed", "smoothed", "f64", 30, 10),
    ("The goal beyond: smoothed", "smoothed", "f32", 30, 10),
]


@dataclass
class Verdict:
    subject: str
    target: str
    measured: str = ""
    outcome: str = "not measured"
    remark: str = ""


def mean_of(ratios: Ratios) -> float | None:
    known = [value for value in ratios.values() if value]
    return statistics.geometric_mean(known) if known else None


def coverage(ratios: Ratios) -> str:
    known = sum(map(bool, ratios.values()))
    return f"{known} of {len(ratios)} have a figure" if known < len(ratios) else ""


def on_average(subject: str, ratios: Ratios, least: float) -> Verdict:
    mean = mean_of(ratios)
    if mean is None:
        return Verdict(subject, f"at least {least:g}×")
    outcome = "met" if mean >= least else "missed"
    return Verdict(subject, f"at least {least:g}×", times(mean), outcome, coverage(ratios))


def in_each(subject: str, ratios: Ratios, bound: float, at_most: bool = False) -> Verdict:
    target = f"at {'most' if at_most else 'least'} {bound:g}×"
    known = sorted(((value, name) for name, value in ratios.items() if value), reverse=at_most)
    if not known:
        return Verdict(subject, target)

    misses = [name for value, name in known if (value > bound if at_most else value < bound)]
    named = ", ".join(misses[:MOST_NAMED]) or known[0][1]
    if len(misses) > MOST_NAMED:
        named += f" and {len(misses) - MOST_NAMED} more"
    remark = "; ".join(filter(None, [named, coverage(ratios)]))
    return Verdict(subject, target, times(known[0][0]), "missed" if misses else "met", remark)


def gpu(part: Record) -> Iterator[Verdict]:
    cells = figures.gpu_cells(part)
    for name, mode, kind, least_mean, least in GPU_TARGETS:
        speedups = {cell.label: cell.speedup(kind, mode) for cell in cells}
        yield on_average(f"{name}, {kind}: geometric mean", speedups, least_mean)
        yield in_each(f"{name}, {kind}: worst cell", speedups, least)
    costs = {cell.label: cell.mask_cost() for cell in cells}
    yield in_each("Masked rows, against ordinary ones", costs, 2, at_most=True)


def cpu(part: Record) -> Iterator[Verdict]:
    sdds = {short_name(sdd.circuit): sdd for sdd in figures.sdd_figures(part)}
    single = {name: ratio(sdd.pysdd, sdd.single) for name, sdd in sdds.items()}
    batched = {name: ratio(sdd.pysdd, sdd.batched) for name, sdd in sdds.items()}
    threads = {name: ratio(sdd.one_thread, sdd.two_threads) for name, sdd in sdds.items()}
    klay = {short_name(cell.circuit): cell.least_speedup() for cell in figures.cpu_cells(part)}
    yield in_each("CPU, one row, against PySDD", single, 8)
    yield in_each("CPU, batch 128, against PySDD", batched, 20)
    yield in_each("CPU, batch 1,024, two threads against one", threads, 1.7)
    yield in_each("CPU, batch 128, against KLay", klay, 1)


def load(part: Record) -> Iterator[Verdict]:
    large = [
        cell for cell in figures.cells(part["cells"], part["peers"]) if cell.edges > LARGE_EDGES
    ]
    speedups = {short_name(cell.circuit): cell.least_speedup() for cell in large}
    yield in_each("First gradient, against KLay's load", speedups, 3)


def scaling(part: Record) -> Iterator[Verdict]:
    costs: Ratios = {
        f"{growth.label}, {name.lower()}": cost * 10 / growth.size
        for growth in figures.growths(part)
        for name, cost in growth.costs.items()
    }
    yield in_each("Cost of ten times the edges or rows", costs, MOST_GROWTH, at_most=True)


def torch(part: Record) -> Iterator[Verdict]:
    for manner in figures.manners(part):
        cells = figures.step_cells(part, manner)
        speedups = {short_name(cell.circuit): cell.speedup("f32") for cell in cells}
        yield in_each(f"PyTorch step, {manner}, against KLay", speedups, 10)


def verdicts(results: Record) -> list[Verdict]:
    return [
        verdict
        for judge in (gpu, cpu, load, scaling, torch)
        if {"cells", "steps"} & (part := results["parts"].get(judge.__name__, {})).keys()
        for verdict in judge(part)
    ]


def table(results: Record) -> Table:
    rows = [[v.subject, v.target, v.measured, v.outcome, v.remark] for v in verdicts(results)]
    return Table("Targets", ["", "Target", "Measured", "Outcome", "Worst"], rows)
