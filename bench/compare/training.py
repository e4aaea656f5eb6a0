"""A whole PyTorch step by warmstart's layer or by KLay's module, in a process that takes turns.

Its arguments are those of peer.py, where PEER may also be "warmstart".
"""

from __future__ import annotations

import functools
import gc
import importlib
import statistics
import time
from collections.abc import Callable
from typing import Any

from . import answers, peer, turns
from .figures import OURS
from .peer import Task, TorchStep

FEWEST_STEPS = 3
SAMPLING_SECONDS = 0.1
# After a wait for its turn, a processor and a GPU both start slowly.
WARMING_SECONDS = 0.03


class TrainingStep(TorchStep):
    """Leaves the gradients in the inputs, as a training loop does."""

    def __call__(self) -> list[Any]:
        true, false = self.inputs
        true.grad = false.grad = None
        log_z = self.function(true, false)
        log_z.sum().backward()
        return [log_z, true.grad, false.grad]

    def median_seconds(self, run: Callable[[], Any]) -> float:
        """Each step is waited for, so the host's share of it counts."""
        on_gpu = self.inputs[0].is_cuda
        wait = self.torch.cuda.current_stream().synchronize if on_gpu else lambda: None

        def samples(seconds: float, fewest: int) -> list[float]:
            taken: list[float] = []
            end = time.perf_counter() + seconds
            while len(taken) < fewest or time.perf_counter() < end:
                start = time.perf_counter()
                run()
                wait()
                taken.append(time.perf_counter() - start)
            return taken

        samples(WARMING_SECONDS, 1)
        return statistics.median(samples(SAMPLING_SECONDS, FEWEST_STEPS))

    def eager(self) -> float:
        self.check(self())
        return self.median_seconds(self)

    def captured(self) -> float:
        return self.median_seconds(self.capture().replay)


def take_turns(steps: dict[str, TrainingStep], rows: int, compiled: bool) -> None:
    """An eager step is bound by the host, whose speed drifts, so all contenders have many turns."""
    for step in steps.values():
        with step.sharing_memory():
            step()

    gc.freeze()
    for turn in range(turns.ROUNDS):
        turns.wait_for_turn()
        for mode, step in steps.items():
            measures = [] if compiled else [step.eager]
            if step.inputs[0].is_cuda and turn == turns.ROUNDS - 1:
                measures.append(step.captured)
            for measure in measures:
                peer.report(mode, rows, measure, manner=measure.__name__)
                step.free()
        turns.end_turn()


def time_ours(task: Task) -> None:
    (rows,) = task.batches
    circuit = importlib.import_module("warmstart").Circuit(task.path)
    layer = importlib.import_module("warmstart.torch").CircuitLayer(circuit, "log_weights")
    batch = task.answers(rows, smoothed=True)
    batch.tolerances = answers.OUR_F32_TOLERANCES
    peer.use_device(task)
    take_turns({"smoothed": TrainingStep(layer, batch, task.device)}, rows, compiled=False)


def time_klay(task: Task, compiled: str = "") -> None:
    (rows,) = task.batches
    batch = task.answers(rows)
    steps = {
        semiring: TrainingStep(function, batch, task.device)
        for semiring, function in peer.klay_functions(task, compiled).items()
    }
    take_turns(steps, rows, bool(compiled))


if __name__ == "__main__":
    peer.serve(
        {
            OURS: time_ours,
            "klay-torch": time_klay,
            "klay-compiled": functools.partial(time_klay, compiled="whole"),
            "klay-layers": functools.partial(time_klay, compiled="layers"),
        }
    )
