"""A whole PyTorch step, forward and backward, by warmstart's layer and by KLay's module.

Each circuit's contenders are prepared in processes of their own, side by side, because KLay can
take minutes to load or compile. They are then timed one at a time.
"""

from __future__ import annotations

import argparse
import importlib
import json
import multiprocessing
import os
import sys
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from . import files
from .tables import Table, microseconds, times

BATCH = 128
OURS = "warmstart"
EAGER_MODES = ["log", "real"]
COMPILED_MODES = ["log, compiled", "real, compiled"]
# Slower than compiling the whole module, but ready in a time that no depth makes longer.
LAYER_MODES = ["log, by layer", "real, by layer"]

# For each contender: the seconds of an "eager" and of a "captured" step, or why there is "no_time".
Outcomes = dict[str, dict[str, Any]]


@dataclass
class Worker:
    circuit: str
    contenders: list[str]
    process: BaseProcess
    connection: Connection

    def receive(self, seconds: float) -> Outcomes | None:
        """The next message, or None if the process is late or has died."""
        try:
            return self.connection.recv() if self.connection.poll(max(seconds, 0)) else None
        except EOFError:
            return None

    def stop(self) -> None:
        self.process.kill()
        self.process.join()


def serve(*arguments: Any) -> None:
    importlib.import_module(".torch_contenders", __package__).serve(*arguments)


def start(path: Path, contenders: list[str], options: argparse.Namespace) -> Worker:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["torch"])
    ours, theirs = context.Pipe()
    seconds = 0.03 if options.quick else 0.15
    process = context.Process(
        target=serve, args=(theirs, path, contenders, options.device, BATCH, seconds)
    )
    process.start()
    theirs.close()
    return Worker(files.plain_name(path).split(".")[0], contenders, process, ours)


def measure(paths: list[Path], options: argparse.Namespace) -> dict[str, Outcomes]:
    teams = [[OURS], EAGER_MODES]
    if options.device != "cpu" and options.compile:
        teams += [LAYER_MODES, *([mode] for mode in COMPILED_MODES)]

    workers = [start(path, team, options) for path in paths for team in teams]
    results: dict[str, Outcomes] = {worker.circuit: {} for worker in workers}
    try:
        deadline = time.monotonic() + options.limit
        ready = []
        for worker in workers:
            outcomes = worker.receive(deadline - time.monotonic())
            if outcomes is None:
                worker.process.join(0.1)
                late = worker.process.is_alive()
                reason = f"not ready in {options.limit:g} s" if late else "its process died"
                outcomes = {name: {"no_time": reason} for name in worker.contenders}
                worker.stop()
            elif len(outcomes) < len(worker.contenders):
                ready.append(worker)
            results[worker.circuit].update(outcomes)

        for worker in ready:
            worker.connection.send("time them")
            lost = {name: {"no_time": "its process died or hung"} for name in worker.contenders}
            results[worker.circuit].update(worker.receive(options.limit) or lost)
            worker.stop()
    finally:
        for worker in workers:
            worker.stop()
    return results


def fastest_peer(outcomes: Outcomes, manner: str) -> tuple[float | None, str]:
    timed = [
        (outcome[manner], name)
        for name, outcome in outcomes.items()
        if name != OURS and manner in outcome
    ]
    return min(timed) if timed else (None, "")


def tables(results: dict[str, Any]) -> list[Table]:
    manners = ["eager"] if results["device"] == "cpu" else ["eager", "captured"]
    header = ["Circuit"]
    for manner in manners:
        header += [manner.capitalize(), "KLay", "In its mode", ""]

    rows, gaps = [], []
    for circuit, outcomes in results["circuits"].items():
        row = [circuit]
        for manner in manners:
            ours = outcomes[OURS].get(manner)
            theirs, mode = fastest_peer(outcomes, manner)
            ratio = theirs / ours if ours and theirs else None
            row += [microseconds(ours), microseconds(theirs), mode, times(ratio)]
        rows.append(row)
        gaps += [
            [circuit, name, outcome["no_time"]]
            for name, outcome in outcomes.items()
            if "no_time" in outcome
        ]

    note = (
        "Microseconds on the host's clock for `layer(true, false).sum().backward()` and a "
        f"synchronisation, in f32 at batch {BATCH}. KLay's time is that of the fastest of its "
        "modes that were ready in time and gave right answers."
    )
    step = Table(f"A PyTorch step on {results['device']}", header, rows, note)
    return [step, Table("Not timed", ["Circuit", "Mode", "Why"], gaps)] if gaps else [step]


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python3 -m bench.compare.torch_step", description=__doc__
    )
    parser.add_argument("circuits", nargs="+", type=Path, help="circuit files, or folders of them")
    parser.add_argument("--device", default="cuda", help="as PyTorch names it (default: cuda)")
    parser.add_argument("--json", type=Path, help="write every time to this file")
    parser.add_argument("--quick", action="store_true", help="time for less long")
    parser.add_argument("--compile", action="store_true", help="also try KLay under torch.compile")
    parser.add_argument(
        "--limit", type=float, help="seconds to prepare (default: 20, or 300 with --compile)"
    )
    options = parser.parse_args()
    options.limit = options.limit or (300 if options.compile else 20)

    paths = files.find(options.circuits)
    cores = len(os.sched_getaffinity(0))
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", str(max(cores // max(len(paths), 1), 1)))
    circuits: dict[str, Outcomes] = {}
    for first in range(0, len(paths), cores):
        circuits.update(measure(paths[first : first + cores], options))

    results = {"device": options.device, "circuits": circuits}
    if options.json:
        options.json.write_text(json.dumps(results, indent=1))
    print("\n\n".join(table.text() for table in tables(results)))
    return int(any("no_time" in outcomes[OURS] for outcomes in circuits.values()))


if __name__ == "__main__":
    sys.exit(main())
