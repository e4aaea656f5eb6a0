"""What a peer's process is given and held to: warmstart's inputs, its answers, and one clock."""

from __future__ import annotations

import importlib
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# For log Z, relative, and for a marginal. The peers' are far looser than warmstart's contract,
# because f32 in log space loses digits as log Z grows.
PEER_TOLERANCES = (1e-4, 1e-2)
OUR_F32_TOLERANCES = (1e-5, 1e-4)

SAMPLE_SECONDS = 0.002
SAMPLING_SECONDS = 0.05
ROUNDS = 3
SLOW_SECONDS = 0.25


class WrongAnswerError(Exception):
    pass


@dataclass
class Answers:
    """NumPy arrays with a row for each row of the batch."""

    true: Any
    false: Any
    grad_true: Any
    grad_false: Any
    log_z: Any
    tolerances: tuple[float, float] = PEER_TOLERANCES

    def check(self, log_z: Any, grad_true: Any, grad_false: Any) -> None:
        numpy = importlib.import_module("numpy")
        relative, absolute = self.tolerances
        for name, got, wanted, tolerance in [
            ("log Z", log_z, self.log_z, relative * numpy.maximum(1, abs(self.log_z))),
            ("a marginal", grad_true, self.grad_true, absolute),
            ("a marginal", grad_false, self.grad_false, absolute),
        ]:
            given = numpy.asarray(got).reshape(wanted.shape)
            with numpy.errstate(invalid="ignore"):
                wrong = (given != wanted) & ~(abs(given - wanted) <= tolerance)
            if wrong.any():
                raise WrongAnswerError(
                    f"wrong answer: {name} of {given[wrong][0]:.6g}, not {wanted[wrong][0]:.6g}"
                )


def fetch(program: str, circuit: Path, rows: int, smoothed: bool) -> Answers:
    numpy = importlib.import_module("numpy")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "answers")
        command = [program, "answers", "--device", "cpu", "--rows", str(rows)]
        command += [] if smoothed else ["--as-written"]
        subprocess.run([*command, str(circuit), str(path)], check=True, stdout=subprocess.DEVNULL)
        with path.open("rb") as file:
            tables: list[Any] = [numpy.load(file) for _ in range(5)]
    return Answers(*tables)


def median_seconds(call: Callable[[], Any], wait: Callable[[Any], Any]) -> float:
    """The time for one call that has been made before: the best median of a few rounds.

    Short calls are queued back to back and waited for once, which hides the host's share of them.
    """

    def sample(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            result = call()
        wait(result)
        return (time.perf_counter() - start) / calls

    first = sample(1)
    if first > SLOW_SECONDS:
        return first

    medians = [first]
    for _ in range(ROUNDS):
        calls = 1 + int(SAMPLE_SECONDS / medians[-1])
        deadline = time.perf_counter() + SAMPLING_SECONDS
        samples = [sample(calls)]
        while time.perf_counter() < deadline:
            samples.append(sample(calls))
        medians.append(statistics.median(samples))
    return min(medians[1:])
