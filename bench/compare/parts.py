"""The measurements. Each part fills in its own object of the results, as the figures come."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from . import files, generate, recorded, turns
from .figures import OURS
from .session import OWN_SECONDS, Session, version_of
from .targets import LARGE_EDGES
from .turns import Job, Record

USUAL_BATCHES = [1, 128, 4096]
LARGEST_BATCH_MOST_BYTES = 8 << 20
# The slowest to prepare first.
KLAY_PEERS = ("klay-compiled", "klay-jax", "klay-layers", "klay-torch")

TRAINING_BATCH = 128

PATIENCE = 12
LEAST_SHARE_OF_LIMIT = 1 / 30


def patience(session: Session, seconds: float) -> float:
    """A peer is stopped, and known to be slower, once it has had many times warmstart's time."""
    return max(session.limit * LEAST_SHARE_OF_LIMIT, PATIENCE * seconds)


def batches_for(session: Session, path: Path) -> list[int]:
    large = session.quick or path.stat().st_size > LARGEST_BATCH_MOST_BYTES
    return session.batches or USUAL_BATCHES[: -1 if large else None]


def run_klay(
    session: Session,
    into: list[Record],
    device: str,
    batches: dict[Path, list[int]],
    seconds: dict[Path, float],
) -> None:
    jobs = []
    for peer in (peer for peer in KLAY_PEERS if peer in session.peers):
        for path, sizes in batches.items():
            # A compile for each batch size, side by side.
            for group in [[rows] for rows in sizes] if peer == "klay-compiled" else [sizes]:
                jobs.append(session.peer_job(into, peer, path, device, group, seconds.get(path, 0)))
    session.run(jobs)


def gpu(session: Session, part: Record) -> None:
    """Every mode on each GPU device, and the peers on the first."""
    devices = [device for device in session.devices if not device.startswith("cpu")]
    if not devices:
        part["skipped"] = "there is no GPU"
        return

    floor = session.suite("floor", devices[0])
    part |= {"devices": devices, "floor": floor, "cells": [], "peers": []}
    if session.recorded:
        part["peers"] += recorded.read(session.recorded, floor["model"])

    batches = {path: batches_for(session, path) for path in reversed(session.circuits)}
    with session.keeping_awake() as awake:
        for device in devices:
            session.run(
                [
                    session.cells_job(part["cells"], path, device, rows, "--every-mode", *awake)
                    for path, rows in batches.items()
                ]
            )
            session.say(f"warmstart is timed on {device}")

    if devices[0].startswith("cuda"):
        run_klay(session, part["peers"], devices[0], batches, {})


def keep_fastest(records: list[Record]) -> None:
    """Leaves one record for each case that was timed in several rounds."""
    fastest: dict[tuple[object, ...], Record] = {}
    for record in sorted(records, key=lambda record: record["seconds"]):
        case = tuple(record[key] for key in ("circuit", "device", "threads", "rows"))
        fastest.setdefault(case, record)
    records[:] = fastest.values()


def run_in_rounds(session: Session, jobs: list[Job], *records: list[Record]) -> None:
    for _ in range(1 if session.quick else turns.ROUNDS):
        session.run(jobs)
        for kept in records:
            keep_fastest(kept)


def cpu(session: Session, part: Record) -> None:
    part |= {"cells": [], "peers": []}
    cells, peers, sdds = part["cells"], part["peers"], session.sdds()
    jobs = [
        session.cells_job(cells, path, "cpu", [1024], threads=n) for path in sdds for n in (1, 2)
    ]
    run_in_rounds(session, jobs, cells)

    jobs = []
    for path in reversed(session.circuits):
        batches = [1, 128] if path in sdds else [128]
        jobs.append(session.cells_job(cells, path, "cpu", batches, threads=1))
    if "pysdd" in session.peers:
        readable = [path for path in sdds if files.vtree_of(path).exists()]
        jobs += [session.peer_job(peers, "pysdd", path, "cpu", [1]) for path in readable]
    session.run(jobs)
    session.say("warmstart and PySDD are timed")

    ours = {cell["circuit"]: cell["seconds"] for cell in cells if cell["rows"] == 128}
    seconds = {path: patience(session, ours.get(path.name, 0)) for path in session.circuits[::-1]}
    run_klay(session, peers, "cpu", {path: [128] for path in seconds}, seconds)


def load(session: Session, part: Record) -> None:
    """From a file to the first gradient, beside KLay's load."""
    part |= {"cells": [], "peers": []}
    device = session.devices[0]
    session.run(
        [
            session.own_job(part["cells"], ["first-gradient"], path, device)
            for path in session.circuits
        ]
    )

    cells = {cell["circuit"]: cell for cell in part["cells"]}
    jobs = []
    for path in session.circuits:
        cell = cells.get(path.name)
        if cell and "klay-load" in session.peers and (session.quick or cell["edges"] > LARGE_EDGES):
            seconds = patience(session, cell["seconds"])
            jobs.append(session.peer_job(part["peers"], "klay-load", path, "cpu", [1], seconds))
    session.run(jobs)


def scaling(session: Session, part: Record) -> None:
    pairs = generate.tenfold(session.scratch, session.quick)
    part |= {"cells": [], "loads": [], "rows": 8 if session.quick else 128}
    part["pairs"] = {shape: [path.name for path in pair] for shape, pair in pairs.items()}
    rows = part["rows"]
    jobs = []
    for device in dict.fromkeys([session.devices[0], "cpu"]):
        # On the CPU one thread, so that the larger batch gains nothing from more of them.
        threads = int(device.startswith("cpu"))
        for small, large in pairs.values():
            for path, batches in [(small, [rows, 10 * rows]), (large, [rows])]:
                jobs.append(
                    session.cells_job(part["cells"], path, device, batches, threads=threads)
                )
                jobs.append(session.own_job(part["loads"], ["first-gradient"], path, device))
    run_in_rounds(session, jobs, part["cells"], part["loads"])


def runtime(session: Session, part: Record) -> None:
    """The suites for kernels, streams and graphs, which time the raw driver themselves."""
    device = session.devices[0]
    with_cupy = "cupy" in session.peers and device.startswith("cuda")
    for name in ("kernel-cache", "launch", "streams", "optimizer", "circuit-cache"):
        try:
            words = ["--cupy"] if with_cupy and name == "kernel-cache" else []
            part[name] = session.suite(name, device, *words)
        except ChildProcessError as error:
            session.fail(name, str(error))
        session.save()


def torch(session: Session, part: Record) -> None:
    """A training step in PyTorch."""
    missing = [module for module in ("torch", "warmstart") if not version_of(module)]
    if missing:
        part["skipped"] = f"it needs the Python package {' and '.join(missing)}"
        return

    device = session.devices[0] if session.devices[0].startswith("cuda") else "cpu"
    part |= {"device": device, "rows": TRAINING_BATCH, "steps": []}
    part["circuits"] = [path.name for path in session.circuits]
    steps = part["steps"]
    # A compiled step is timed only in a CUDA graph.
    peers = ["klay-torch"] if device == "cpu" else ["klay-compiled", "klay-layers", "klay-torch"]

    def job(name: str, path: Path) -> Job:
        return session.peer_job(steps, name, path, device, [TRAINING_BATCH], module="training")

    jobs = []
    for path in reversed(session.circuits):
        fail = functools.partial(session.fail, f"{path.name} in PyTorch")
        jobs += [job(peer, path) for peer in peers if peer in session.peers]
        jobs.append(replace(job(OURS, path), on_failure=fail, prepare_seconds=OWN_SECONDS))
    session.run(jobs)

    for step in steps:
        if step["peer"] == OURS and "failure" in step:
            session.fail(f"{step['circuit']} in PyTorch", step["failure"])


PARTS: dict[str, Callable[[Session, Record], None]] = {
    part.__name__: part for part in (gpu, cpu, load, scaling, runtime, torch)
}
