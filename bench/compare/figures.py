"""The results, arranged as what is compared: tables, targets and the plot all read these."""

from __future__ import annotations

from dataclasses import dataclass

from .turns import Record

OURS = "warmstart"
TYPE_BYTES = {"f64": 8, "f32": 4}
BYTES_PER_EDGE = 4
PEER_NAMES = {
    "klay-jax": "KLay JAX",
    "klay-torch": "KLay PyTorch",
    "klay-compiled": "KLay compiled",
    "klay-layers": "KLay by layer",
    "klay-load": "KLay's load",
    "pysdd": "PySDD",
}


def short_name(circuit: str) -> str:
    return circuit.removesuffix(".nnf").removesuffix(".d4").removesuffix(".sdd")


def peer_name(record: Record) -> str:
    name = PEER_NAMES.get(record["peer"], str(record["peer"]))
    return f"{name}, {record['mode']}" if record["mode"] in ("real", "recorded") else name


def matching(records: list[Record], **wanted: object) -> list[Record]:
    return [record for record in records if wanted.items() <= record.items()]


def seconds_of(records: list[Record], **wanted: object) -> float | None:
    """The least time among the records that match."""
    times = [record["seconds"] for record in matching(records, **wanted) if "seconds" in record]
    return min(times, default=None)


def ratio(above: float | None, below: float | None) -> float | None:
    return above / below if above and below else None


@dataclass
class Cell:
    """A circuit at one batch size: warmstart in each mode, and the peers."""

    circuit: str
    rows: int
    ours: list[Record]
    peers: list[Record]

    @property
    def label(self) -> str:
        return f"{short_name(self.circuit)} at {self.rows:,}"

    @property
    def edges(self) -> int:
        return int(self.ours[0]["edges"])

    def seconds(self, kind: str = "f64", mode: str = "smoothed") -> float | None:
        return seconds_of(self.ours, type=kind, mode=mode)

    def fastest_peer(self) -> Record | None:
        timed = [peer for peer in self.peers if "seconds" in peer]
        return min(timed, key=lambda peer: peer["seconds"], default=None)

    def speedup(self, kind: str = "f64", mode: str = "smoothed") -> float | None:
        return ratio(seconds_of(self.peers), self.seconds(kind, mode))

    def least_speedup(self) -> float | None:
        """The same, but a peer that was stopped counts with the least that it can take."""
        stopped = [peer["over"] for peer in self.peers if "over" in peer]
        return self.speedup() or ratio(min(stopped, default=None), self.seconds())

    def mask_cost(self) -> float | None:
        costs = [ratio(self.seconds(kind, "masks"), self.seconds(kind)) for kind in TYPE_BYTES]
        return max(filter(None, costs), default=None)

    def floor(self, floor: Record, kind: str) -> float:
        """The weights are read, the results written, and the circuit read once."""
        numbers = self.rows * (4 * self.ours[0]["variables"] + 1)
        moved = numbers * TYPE_BYTES[kind] + self.edges * BYTES_PER_EDGE
        return float(max(floor["launch_seconds"], moved / floor["bytes_per_second"]))


def cells(ours: list[Record], peers: list[Record]) -> list[Cell]:
    """The smallest circuit first."""
    keys = sorted({(record["edges"], record["circuit"], record["rows"]) for record in ours})
    return [
        Cell(
            circuit,
            rows,
            matching(ours, circuit=circuit, rows=rows),
            matching(peers, circuit=circuit, rows=rows),
        )
        for _, circuit, rows in keys
    ]


def gpu_cells(part: Record, device: str = "") -> list[Cell]:
    return cells(matching(part["cells"], device=device or part["devices"][0]), part["peers"])


@dataclass
class SddFigures:
    """Seconds for each row."""

    circuit: str
    pysdd: float | None
    single: float | None
    batched: float | None
    one_thread: float | None
    two_threads: float | None


def sdd_figures(part: Record) -> list[SddFigures]:
    def per_row(circuit: str, rows: int, threads: int) -> float | None:
        return ratio(seconds_of(part["cells"], circuit=circuit, rows=rows, threads=threads), rows)

    return [
        SddFigures(
            cell.circuit,
            seconds_of(cell.peers, peer="pysdd"),
            *(per_row(cell.circuit, *how) for how in [(1, 1), (128, 1), (1024, 1), (1024, 2)]),
        )
        for cell in cells(matching(part["cells"], rows=1), part["peers"])
    ]


def cpu_cells(part: Record) -> list[Cell]:
    return cells(matching(part["cells"], rows=128), part["peers"])


def manners(part: Record) -> list[str]:
    return ["eager"] if part["device"] == "cpu" else ["eager", "captured"]


def step_cells(part: Record, manner: str) -> list[Cell]:
    """A PyTorch step on each circuit. A process that failed as a whole counts in every manner."""
    found = []
    for circuit in part["circuits"]:
        steps = matching(part["steps"], circuit=circuit)
        steps = [step for step in steps if step.get("manner", manner) == manner]
        ours = [step | {"type": "f32"} for step in steps if step["peer"] == OURS]
        peers = [step for step in steps if step["peer"] != OURS]
        found.append(Cell(circuit, part["rows"], ours, peers))
    return found


@dataclass
class Growth:
    """How many times as much a larger case takes."""

    label: str
    size: float
    costs: dict[str, float]


def growth(label: str, size: str, timed: list[Record], loads: list[Record]) -> list[Growth]:
    """Each list holds the smaller case and then the larger, unless one of them failed."""
    if len(timed) != 2:
        return []
    costs = {
        name: pair[1][key] / pair[0][key]
        for name, pair, key in [
            ("Time", timed, "seconds"),
            ("Plan's memory", timed, "plan_bytes"),
            ("First gradient", loads, "seconds"),
            ("Host's memory", loads, "peak_host_bytes"),
        ]
        if len(pair) == 2 and pair[0][key]
    }
    work = [cell["products"] * cell["rows"] for cell in timed]
    return [Growth(label, timed[1][size] / timed[0][size], {"Products": work[1] / work[0]} | costs)]


def growths(part: Record) -> list[Growth]:
    found = []
    for device in dict.fromkeys(cell["device"] for cell in part["cells"]):
        timed = matching(part["cells"], device=device)
        loads = matching(part["loads"], device=device)
        for shape, (small, large) in part["pairs"].items():
            label = f"{device}: {short_name(small)}"
            sizes = matching(timed, circuit=small, rows=part["rows"]) + matching(
                timed, circuit=large
            )
            firsts = matching(loads, circuit=small) + matching(loads, circuit=large)
            found += growth(f"{label}, {shape}", "edges", sizes, firsts)
            found += growth(f"{label}, more rows", "rows", matching(timed, circuit=small), [])
    return found
