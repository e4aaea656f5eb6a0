"""What the parts of one run share: its options, its results so far, and ways to start work."""

from __future__ import annotations

import contextlib
import importlib.metadata
import importlib.util
import json
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from . import files, turns
from .turns import Job, Record

FORMAT_VERSION = 1

# The modules that each peer needs, and the packages that they come in.
# klay-compiled is torch.compile of a whole circuit, as KLay does by default. That takes minutes on
# a deep one, so klay-layers compiles each kind of layer once.
PEERS = {
    "klay-jax": ("klay", "jax"),
    "klay-torch": ("klay", "torch"),
    "klay-compiled": ("klay", "torch"),
    "klay-layers": ("klay", "torch"),
    "klay-load": ("klay",),
    "pysdd": ("pysdd", "numpy"),
    "cupy": ("cupy",),
}
PACKAGES = {"klay": ["klaycircuits"], "cupy": ["cupy", "cupy-cuda12x", "cupy-cuda13x"]}

PEER_ENVIRONMENT = {
    # Processes share the GPU's memory while they prepare, and each may take it all in its turn.
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "XLA_PYTHON_CLIENT_MEM_FRACTION": "0.95",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
OWN_SECONDS = 600
# A slow peer is called twice for its first time: once to check it. The third is for the rest.
CALLS_TO_A_RESULT = 3


def version_of(module: str) -> str | None:
    """None if it is not installed."""
    if importlib.util.find_spec(module) is None:
        return None
    for package in PACKAGES.get(module, [module]):
        try:
            return importlib.metadata.version(package)
        except importlib.metadata.PackageNotFoundError:
            continue
    return "unknown"


@dataclass
class Session:
    program: str
    circuits: list[Path]
    devices: list[str]
    peers: list[str]
    batches: list[int]
    recorded: Path | None
    width: int
    limit: int
    quick: bool
    scratch: Path
    output: Path
    results: Record
    started: float = field(default_factory=time.monotonic)

    def say(self, text: str) -> None:
        print(f"[{time.monotonic() - self.started:4.0f} s] {text}", file=sys.stderr, flush=True)

    def save(self) -> None:
        partial = self.output.with_suffix(".partial")
        partial.write_text(json.dumps(self.results, indent=1) + "\n")
        partial.replace(self.output)

    def fail(self, what: str, cause: str) -> None:
        """For a failure of warmstart's, which fails the run. A peer's is only a result."""
        self.results["failures"].append(f"{what}: {cause}")
        self.say(f"FAILED {what}: {cause}")

    def run(self, jobs: list[Job]) -> None:
        turns.run(jobs, self.width, self.save)

    def suite(self, name: str, device: str, *words: str) -> Record:
        """One of warmstart-bench's suites: its figures, with what it printed as "text"."""
        path = self.scratch / "suite.json"
        command = [self.program, name, "--json", str(path), *words]
        done = subprocess.run(
            command + (["--device", device] if device else []),
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise ChildProcessError(done.stderr.strip() or f"exit status {done.returncode}")
        return {**json.loads(path.read_text()), "text": done.stdout}

    @contextlib.contextmanager
    def keeping_awake(self) -> Iterator[list[str]]:
        """Holds a CUDA context, which keeps a GPU at full clocks. Gives the option that says so."""
        if not self.devices[0].startswith("cuda"):
            yield []
            return

        command = [self.program, "device", "--take-turns", "--device", self.devices[0]]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as holder:
            try:
                yield ["--awake"] if "ready\n" in (holder.stdout or ()) else []
            finally:
                holder.kill()

    def own_job(
        self, into: list[Record], words: list[str], path: Path, device: str, threads: int = 0
    ) -> Job:
        """A suite of warmstart-bench on one circuit."""
        label: Record = {"circuit": path.name, "device": device, "threads": threads}
        return Job(
            [self.program, *words, "--take-turns", "--device", device, str(path)],
            lambda record: into.append(record | label),
            lambda cause: self.fail(f"{path.name} on {device}", cause),
            OWN_SECONDS,
            OWN_SECONDS,
            {"WARMSTART_CPU_THREADS": str(threads)} if threads else {},
        )

    def cells_job(
        self,
        into: list[Record],
        path: Path,
        device: str,
        batches: list[int],
        *more: str,
        threads: int = 0,
    ) -> Job:
        sizes = [f"--rows={rows}" for rows in batches]
        return self.own_job(into, ["circuits", *sizes, *more], path, device, threads)

    def peer_job(
        self,
        into: list[Record],
        peer: str,
        path: Path,
        device: str,
        batches: list[int],
        turn_seconds: float = 0,
        module: str = "peer",
    ) -> Job:
        label: Record = {"circuit": path.name, "peer": peer}
        load_seconds = max(1, round(turn_seconds if peer == "klay-load" else self.limit / 3))

        def on_failure(cause: str) -> None:
            record: Record = {"mode": "", "failure": cause}
            if cause.endswith(signal.SIGALRM.name):
                record["failure"] = f"not loaded in {load_seconds} s"
                record |= {"over": load_seconds} if peer == "klay-load" else {}
            elif turn_seconds and cause.startswith(turns.TURN_TOO_LONG):
                record["over"] = turn_seconds / CALLS_TO_A_RESULT
            done = {cell["rows"] for cell in into if label.items() <= cell.items()}
            into.extend(label | record | {"rows": rows} for rows in batches if rows not in done)

        words = [peer, self.program, device, self.limit, load_seconds, path, *batches]
        return Job(
            [sys.executable, "-m", f"{__package__}.{module}", *map(str, words)],
            lambda record: into.append(label | record),
            on_failure,
            self.limit,
            turn_seconds + 1 if turn_seconds else self.limit,
            PEER_ENVIRONMENT | ({"JAX_PLATFORMS": "cpu"} if device == "cpu" else {}),
        )

    def sdds(self) -> list[Path]:
        return [path for path in self.circuits if files.format_of(path) == "sdd"]
