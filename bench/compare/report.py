"""The results as tables."""

from __future__ import annotations

from collections.abc import Iterator

from . import figures, targets
from .figures import Cell, peer_name, ratio, short_name
from .tables import Table, figure, microseconds, times
from .turns import Record

MODES = [(kind, mode) for mode in ("written", "smoothed") for kind in ("f64", "f32")]
CELL_HEADER = ["Circuit", "Batch"]


def start_of(cell: Cell) -> list[str]:
    return [short_name(cell.circuit), f"{cell.rows:,}"]


def speed_table(part: Record) -> Table:
    cells = figures.gpu_cells(part)
    rows = []
    for cell in cells:
        peer = cell.fastest_peer()
        row = [
            *start_of(cell),
            *([microseconds(peer["seconds"]), peer_name(peer)] if peer else ["", ""]),
        ]
        for mode in MODES:
            gain = f" ({times(cell.speedup(*mode))})" if cell.speedup(*mode) else ""
            row.append(microseconds(cell.seconds(*mode)) + gain)
        rows.append(row)

    means = [targets.mean_of({cell.label: cell.speedup(*mode) for cell in cells}) for mode in MODES]
    if any(means):
        rows.append(["Geometric mean", "", "", "", *map(times, means)])
    return Table(
        f"log Z and every gradient on {part['devices'][0]} ({part['floor']['model']})",
        [*CELL_HEADER, "Fastest peer", "Which", *(f"{kind} {mode}" for kind, mode in MODES)],
        rows,
        "In microseconds, and in brackets how many times as fast as the peer. The peers evaluate "
        "circuits as written, without smoothing.",
    )


def floor_table(part: Record) -> Table:
    floor = part["floor"]
    rows = []
    for cell in figures.gpu_cells(part):
        row = [*start_of(cell), f"{cell.edges:,}", cell.ours[0]["executor"]]
        for kind in figures.TYPE_BYTES:
            least = cell.floor(floor, kind)
            row += [microseconds(least), times(ratio(cell.seconds(kind), least))]
        rows.append([*row, times(cell.mask_cost())])
    return Table(
        "The floor, and masks",
        [
            *CELL_HEADER,
            "Edges",
            "Executor",
            "f64 floor",
            "Over it",
            "f32 floor",
            "Over it",
            "Masks",
        ],
        rows,
        f"The floor, in microseconds, is the larger of an empty launch "
        f"({microseconds(floor['launch_seconds'])}) and the time to move the weights, the results "
        f"and {figures.BYTES_PER_EDGE} bytes for each edge at the measured "
        f"{floor['bytes_per_second'] * 1e-9:,.0f} GB/s. Beside it is the smoothed time over the "
        "floor. Masks is the time with up to 16 literals of each row at -1e9, over the time "
        "without, in the worse of the two types.",
    )


def other_device_table(part: Record, device: str) -> Table:
    first = {cell.label: cell for cell in figures.gpu_cells(part)}
    rows = []
    for cell in figures.gpu_cells(part, device):
        row = start_of(cell)
        for kind in figures.TYPE_BYTES:
            theirs = first[cell.label].seconds(kind) if cell.label in first else None
            row += [microseconds(cell.seconds(kind)), microseconds(theirs)]
            row.append(times(ratio(cell.seconds(kind), theirs)))
        rows.append([*row, times(cell.speedup()), times(cell.mask_cost())])
    columns = [
        name
        for kind in figures.TYPE_BYTES
        for name in (f"{kind} {device}", f"{kind} {part['devices'][0]}", "Ratio")
    ]
    return Table(
        f"{device} beside {part['devices'][0]}",
        [*CELL_HEADER, *columns, "f64 against the peer", "Masks"],
        rows,
        "Smoothed, in microseconds.",
    )


def column_of(peer: Record) -> str:
    return peer_name(peer).removesuffix(", real")


def peer_columns(cells: list[Cell]) -> tuple[list[str], list[list[str]], str]:
    """A column for each peer in its faster semiring, with notes on those that gave no time."""
    names = sorted({column_of(peer) for cell in cells for peer in cell.peers})
    causes: dict[str, int] = {}

    def entry(peers: list[Record]) -> str:
        timed = [peer for peer in peers if "seconds" in peer]
        if best := min(timed, key=lambda peer: peer["seconds"], default=None):
            return microseconds(best["seconds"]) + ("r" if best["mode"] == "real" else "")
        if not peers:
            return ""
        cause = peers[0]["failure"]
        cause = "a wrong answer" if cause.startswith("wrong answer") else cause
        return f"[{causes.setdefault(cause, len(causes) + 1)}]"

    rows = [
        [entry([peer for peer in cell.peers if column_of(peer) == name]) for name in names]
        for cell in cells
    ]
    notes = [f" [{number}]: {cause}." for cause, number in causes.items()]
    if any(text.endswith("r") for row in rows for text in row):
        notes.insert(0, " r: in the real semiring, which is faster where it does not underflow.")
    return names, rows, "".join(notes)


def gpu(part: Record) -> Iterator[Table]:
    yield speed_table(part)
    yield floor_table(part)
    for device in part["devices"][1:]:
        yield other_device_table(part, device)

    cells = figures.gpu_cells(part)
    names, rows, notes = peer_columns(cells)
    if names:
        rows = [start_of(cell) + row for cell, row in zip(cells, rows, strict=True)]
        yield Table("The peers", CELL_HEADER + names, rows, f"In microseconds.{notes}")


def bounded(cell: Cell) -> str:
    """The gain over the peers, which is a lower bound if they were all stopped."""
    return ("> " if cell.least_speedup() and not cell.speedup() else "") + times(
        cell.least_speedup()
    )


def cpu(part: Record) -> Iterator[Table]:
    yield Table(
        "SDDs on the CPU",
        [
            "Circuit",
            "PySDD",
            "One row",
            "Gain",
            "Batch 128",
            "Gain",
            "Batch 1,024",
            "Two threads",
            "Gain",
        ],
        [
            [
                short_name(sdd.circuit),
                microseconds(sdd.pysdd),
                *(microseconds(sdd.single), times(ratio(sdd.pysdd, sdd.single))),
                *(microseconds(sdd.batched), times(ratio(sdd.pysdd, sdd.batched))),
                *(microseconds(sdd.one_thread), microseconds(sdd.two_threads)),
                times(ratio(sdd.one_thread, sdd.two_threads)),
            ]
            for sdd in figures.sdd_figures(part)
        ],
        "Microseconds for each row, smoothed, in f64, on one thread unless it says two. "
        "warmstart's time is the whole call, from log weights to marginals. PySDD's is `propagate` "
        "alone, on plain weights, or in log space where those underflow.",
    )

    cells = figures.cpu_cells(part)
    names, rows, notes = peer_columns(cells)
    yield Table(
        "Batch 128 on the CPU",
        ["Circuit", "warmstart", *names, "Gain"],
        [
            [short_name(cell.circuit), microseconds(cell.seconds()), *row, bounded(cell)]
            for cell, row in zip(cells, rows, strict=True)
        ],
        f"Microseconds on one thread: warmstart smoothed in f64, KLay as written in f32.{notes}",
    )


def load(part: Record) -> Iterator[Table]:
    rows = []
    for cell in figures.cells(part["cells"], part["peers"]):
        ours = cell.ours[0]
        spans = [figure(ours[key] * 1e3) for key in ("load_seconds", "plan_seconds", "seconds")]
        peer = cell.peers[0] if cell.peers else {}
        klay = figure(peer["seconds"] * 1e3) if "seconds" in peer else peer.get("failure", "")
        rows.append([short_name(cell.circuit), f"{cell.edges:,}", *spans, klay, bounded(cell)])
    yield Table(
        "From a file to the first gradient",
        ["Circuit", "Edges", "Load", "Plan", "In all", "KLay's load", "Gain"],
        rows,
        "In milliseconds, from plain text, with the device open and the kernels cached. KLay's "
        "time is for reading the file alone.",
    )


def scaling(part: Record) -> Iterator[Table]:
    growths = figures.growths(part)
    names = list(dict.fromkeys(name for growth in growths for name in growth.costs))
    yield Table(
        "Ten times the size",
        ["", "Size", *names],
        [[g.label, times(g.size), *(times(g.costs.get(name)) for name in names)] for g in growths],
        f"How many times as much as for the smaller case, which has {part['rows']} rows. The CPU "
        "evaluates on one thread.",
    )


def torch(part: Record) -> Iterator[Table]:
    for manner in figures.manners(part):
        cells = figures.step_cells(part, manner)
        names, rows, notes = peer_columns(cells)
        yield Table(
            f"A PyTorch step on {part['device']}, {manner}",
            ["Circuit", "warmstart", *names, "Gain"],
            [
                [
                    short_name(cell.circuit),
                    microseconds(cell.seconds("f32")),
                    *row,
                    times(cell.speedup("f32")),
                ]
                for cell, row in zip(cells, rows, strict=True)
            ],
            "Microseconds on the host's clock for `layer(true, false).sum().backward()` and a "
            f"synchronisation, in f32 at batch {part['rows']}.{notes}",
        )


def tables(results: Record) -> Iterator[Table]:
    parts = results["parts"]
    for make in (gpu, cpu, load, scaling):
        if parts.get(make.__name__, {}).get("cells"):
            yield from make(parts[make.__name__])
    if parts.get("torch", {}).get("steps"):
        yield from torch(parts["torch"])
    yield targets.table(results)


def render(results: Record, markdown: bool) -> str:
    machine, parts = results["machine"], results["parts"]
    versions = results["versions"]
    present = ", ".join(f"{name} {version}" for name, version in versions.items() if version)
    absent = ", ".join(name for name, version in versions.items() if not version)
    lines = [f"{machine['model']}, {machine['cores']} cores. {present}."]
    lines += [f"Not installed, and so not compared: {absent}."] if absent else []
    lines += [
        f"The part `{name}` was skipped: {part['skipped']}."
        for name, part in parts.items()
        if "skipped" in part
    ]

    blocks = ["\n".join(lines)]
    for suite in parts.get("runtime", {}).values():
        blocks.append(f"```\n{suite['text']}```" if markdown else suite["text"].rstrip())
    blocks += [t.markdown() if markdown else t.text() for t in tables(results) if t.rows]
    blocks += [f"FAILED: {failure}" for failure in results["failures"]]
    return ("\n\n" if markdown else "\n\n\n").join(blocks)
