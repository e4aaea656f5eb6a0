"""Times warmstart beside the peers that are installed. Every answer is checked before it is timed.

It prints tables, and writes results.json and plot.svg. The exit status is 1 if warmstart failed or
gave a wrong answer. A missed target, or a peer that fails, is a result and not a failure.
"""

from __future__ import annotations

import argparse
import json
import os
import signal
import sys
import tempfile
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import files, generate, plot, report
from .parts import PARTS
from .session import FORMAT_VERSION, PEERS, Session, version_of
from .turns import Record


def names_from(choices: Collection[str]) -> Callable[[str], list[str]]:
    def names(text: str) -> list[str]:
        chosen = [] if text == "none" else text.split(",")
        for name in set(chosen) - set(choices):
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(choices)}")
        return chosen

    return names


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench.compare", description=__doc__)
    add = parser.add_argument
    add("circuits", nargs="*", type=Path, help="files or folders; default: generate some")
    add("--parts", type=names_from(PARTS), default=list(PARTS), help=f"of {','.join(PARTS)}")
    add(
        "--peers",
        type=names_from(PEERS),
        default=list(PEERS),
        help=f"none, or of {','.join(PEERS)}",
    )
    add(
        "--device", action="append", help="may repeat; default: the fastest, and Vulkan on that GPU"
    )
    add("--rows", action="append", type=positive, help="a GPU's batch size; default: 1, 128, 4096")
    add("--recorded", type=Path, metavar="FILE", help="peers' earlier times, as in recorded.py")
    add("--limit", type=positive, default=120, help="seconds for a peer to load and compile")
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)), help="that prepare at once")
    add("--quick", action="store_true", help="small cases, to see that it all runs")
    add("--program", default="build/warmstart-bench", help="default: %(default)s")
    add("--output", type=Path, default=Path("build/bench-results"), help="default: %(default)s")
    add("--show", action="append", type=Path, metavar="JSON", help="report earlier results instead")
    add("--markdown", action="store_true", help="print the tables as Markdown")
    return parser.parse_args()


def read_results(paths: list[Path]) -> Record:
    """A later file's parts replace an earlier one's."""
    merged: Record = {"parts": {}, "failures": []}
    for path in paths:
        results = json.loads(path.read_text())
        if not isinstance(results, dict) or results.get("format") != FORMAT_VERSION:
            raise ValueError(f"{path} is not a file of results in format {FORMAT_VERSION}")
        parts = merged["parts"] | results["parts"]
        merged = results | {"parts": parts, "failures": merged["failures"] + results["failures"]}
    return merged


def find_devices(session: Session) -> list[str]:
    first = session.suite("device", "")
    if first["device"].startswith("cuda"):
        try:
            if session.suite("device", "vulkan")["model"] == first["model"]:
                return [first["device"], "vulkan"]
        except ChildProcessError as error:
            session.say(f"Vulkan is not timed: {error}")
    return ["cpu" if first["device"].startswith("cpu") else first["device"]]


def find_circuits(options: argparse.Namespace, scratch: Path) -> list[Path]:
    """Plain files, the smallest first."""
    found = (
        files.find(options.circuits)
        if options.circuits
        else generate.varied(scratch, options.quick)
    )
    names = [files.plain_name(path) for path in found]
    if not found:
        raise ValueError("found no circuit: a name must end in .nnf or .sdd, before any .xz or .gz")
    for name in {name for name in names if names.count(name) > 1}:
        raise ValueError(f"two circuits are named {name}")
    with ThreadPoolExecutor() as pool:
        plain = pool.map(lambda path: files.unpack(path, scratch), found)
        return sorted(plain, key=lambda path: path.stat().st_size)


def measure(options: argparse.Namespace, scratch: Path) -> Record:
    versions = {module: version_of(module) for peer in options.peers for module in PEERS[peer]}
    results: Record = {
        "format": FORMAT_VERSION,
        "arguments": sys.argv[1:],
        "parts": {},
        "failures": [],
    }
    session = Session(
        program=options.program,
        circuits=find_circuits(options, scratch),
        devices=[],
        peers=[peer for peer in options.peers if all(versions[module] for module in PEERS[peer])],
        batches=options.rows or [],
        recorded=options.recorded,
        width=options.jobs,
        limit=options.limit,
        quick=options.quick,
        scratch=scratch,
        output=options.output / "results.json",
        results=results,
    )
    session.devices = options.device or find_devices(session)
    cpu = session.suite("device", "cpu")
    results["machine"] = {"model": cpu["model"], "cores": len(os.sched_getaffinity(0))}
    results["versions"] = {"warmstart": cpu["version"], **versions}

    for name in options.parts:
        session.say(f"part {name}")
        try:
            PARTS[name](session, results["parts"].setdefault(name, {}))
        except ChildProcessError as error:
            session.fail(name, str(error))
        session.save()
    session.say(f"wrote {session.output}")
    return results


def main() -> int:
    options = parse()
    # So that the processes and the scratch folder are cleared away.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        options.output.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="warmstart-bench-") as scratch:
            results = (
                read_results(options.show) if options.show else measure(options, Path(scratch))
            )
        if picture := plot.draw(results):
            (options.output / "plot.svg").write_text(picture, encoding="utf-8")
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"stopped; any results so far are in {options.output}", file=sys.stderr)
        return 1

    print(report.render(results, options.markdown))
    return 1 if results["failures"] else 0


if __name__ == "__main__":
    sys.exit(main())
