"""What the Python tests share: devices, reference data, and running programs."""

import csv
import gc
import os
import re
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import warmstart as ws

ROOT = Path(__file__).resolve().parents[2]
IN_CI = os.environ.get("CI") == "true"


def has_device(name):
    try:
        ws.Device(name)
    except ws.UnavailableError:
        return False
    return True


# A device that $WARMSTART_DEVICE names is never passed over for being absent.
_CUDA_IS_DEMANDED = os.environ.get("WARMSTART_DEVICE", "").startswith("cuda")
CUDA_C_DEVICES = ["cpu", "cuda"] if _CUDA_IS_DEMANDED or has_device("cuda") else ["cpu"]

_CIRCUITS = Path(os.environ.get("WARMSTART_SHARED_DIR", ROOT.parent / "shared")) / "circuits"


def skip_outside_ci(reason):
    (pytest.fail if IN_CI else pytest.skip)(reason)


def shared_circuits():
    if not _CIRCUITS.is_dir():
        skip_outside_ci("the reference data is not in ../shared or $WARMSTART_SHARED_DIR")
    return _CIRCUITS


@dataclass(frozen=True)
class Case:
    """A row of cases.tsv."""

    circuit: Path
    variables: int
    weights: Path
    log_z: float
    marginals_path: Path
    count: str

    def log_weights(self):
        return ws.load_weights(self.weights, self.variables)

    def marginals(self):
        """Those of the true literals and of the false; zeros where Z is 0."""
        rows = [line.split()[1:] for line in self.marginals_path.read_text().splitlines()]
        return np.nan_to_num(np.array(rows, float).reshape(-1, 2)).T


def read_cases():
    """Every case, or none without the reference data. The `shared` fixture reports that."""
    if not _CIRCUITS.is_dir():
        return []
    with open(_CIRCUITS / "cases.tsv", newline="") as table:
        return [
            Case(
                _CIRCUITS / row["circuit"],
                int(row["vars"]),
                _CIRCUITS / row["weights"],
                float(row["log_z"]),
                _CIRCUITS / row["marginals"],
                row["count"],
            )
            for row in csv.DictReader(table, delimiter="\t")
        ]


KERNELS = Path(__file__).with_name("kernels.cu")


def load_kernel(entry, device, signature=None, **source):
    return ws.Kernel(ws.Source(entry, path=KERNELS, **source), device, signature=signature)


class Gate:
    """Opens by itself in the end, so that a test which waits too soon fails and does not hang.

    While it is shut, load no kernel and free no memory: a GPU's driver would wait for it.
    """

    def __init__(self, device):
        gc.collect()
        self._kernel = load_kernel("held", device)
        self._flag = ws.zeros(1, np.int32, device, pinned=True)
        self._view = self._flag.numpy()
        self._timer = threading.Timer(0, lambda: None)

    def __call__(self, stream, tensor, seconds=20):
        self._kernel(self._flag, tensor, grid=1, stream=stream)
        self._timer = threading.Timer(seconds, self.open)
        self._timer.start()

    def open(self):
        self._view[0] = 1
        self._timer.cancel()


def becomes_true(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def run_python(code, *arguments, environment=None, cwd=None, timeout=300):
    """Runs a program in a new interpreter, which must exit with 0."""
    search_path = [os.path.abspath(folder) for folder in os.getenv("PYTHONPATH", "").split(":")]
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": ":".join(search_path)} | (environment or {}),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=timeout,
        check=False,
    )
    assert done.returncode == 0, f"exit status {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def run_snippets(page):
    """Runs the Python blocks of a page, such as "docs/python.md", in order as one program."""
    text = (ROOT / page).read_text()
    blocks = list(re.finditer(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    assert blocks, f"{page} has no Python"

    names = {"__name__": "snippets"}
    for block in blocks:
        lines_before = "\n" * text.count("\n", 0, block.start(1))
        exec(compile(lines_before + block[1], str(ROOT / page), "exec"), names)
    return names
