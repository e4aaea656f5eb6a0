"""One process's contenders in torch_step.py: their steps, the check of their answers, the clock."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

import warmstart
from warmstart.torch import CircuitLayer

from . import klay_peer
from .torch_step import EAGER_MODES, OURS, Outcomes

UNCOMPILED = (OURS, *EAGER_MODES)
CHECKED_ROWS = 8
FEWEST_RUNS = 5

# For log Z, relative, and for gradients. Ours are the numeric contract's; KLay states none.
OUR_TOLERANCES = (1e-5, 1e-4)
PEER_TOLERANCES = (1e-3, 2e-2)


class WrongAnswerError(Exception):
    pass


class Problem:
    """Log weights for a circuit, and the answers for the first rows, from the CPU in f64."""

    def __init__(self, path: Path, device: torch.device, batch: int) -> None:
        self.path = path
        self.device = device
        self.layer = CircuitLayer(warmstart.Circuit(path), "log_weights")
        shape = (batch, self.layer.circuit.variables)
        chances = 0.2 + 0.6 * torch.rand(shape, generator=torch.Generator().manual_seed(0))
        self.logs = [chances.log(), (1 - chances).log()]
        self.chances = chances[:CHECKED_ROWS].double()

        exact = [table[:CHECKED_ROWS].double().requires_grad_() for table in self.logs]
        log_z = self.layer(*exact)
        log_z.sum().backward()
        self.log_z = log_z.detach()
        self.gradient = self.logit_gradient(exact)
        self._peer_circuit: Any = None

    def logit_gradient(self, logs: list[Tensor]) -> Tensor:
        """KLay does not smooth, which changes the literals' gradients but not the logits'."""
        true, false = (
            0 if table.grad is None else table.grad[:CHECKED_ROWS].cpu() for table in logs
        )
        return true * (1 - self.chances) - false * self.chances

    def function(self, contender: str) -> Callable[[Tensor, Tensor], Tensor]:
        if contender == OURS:
            return self.layer
        if self._peer_circuit is None:
            self._peer_circuit = klay_peer.load(self.path)
        semiring, _, how = contender.partition(", ")
        return klay_peer.torch_function(
            self._peer_circuit,
            self.device,
            semiring,
            compiled=how == "compiled",
            by_layer=how == "by layer",
        )


class Step:
    def __init__(self, problem: Problem, contender: str) -> None:
        self.problem = problem
        self.function = problem.function(contender)
        self.tolerances = OUR_TOLERANCES if contender == OURS else PEER_TOLERANCES
        self.logs = [table.to(problem.device, copy=True).requires_grad_() for table in problem.logs]
        self.log_z = torch.empty(0)
        self.run()
        self.check()

    def run(self) -> None:
        true, false = self.logs
        true.grad = false.grad = None
        log_z = self.function(true, false)
        log_z.sum().backward()  # type: ignore[no-untyped-call]
        self.log_z = log_z.detach()

    def check(self) -> None:
        problem = self.problem
        log_z_error = self.log_z[:CHECKED_ROWS].cpu() - problem.log_z
        errors = (
            (log_z_error / problem.log_z.abs().clamp(min=1)).abs().max().item(),
            (problem.logit_gradient(self.logs) - problem.gradient).abs().max().item(),
        )
        for name, error, most in zip(("log Z", "a gradient"), errors, self.tolerances, strict=True):
            if not error <= most:
                raise WrongAnswerError(f"{name} is off by {error:.1e}")

    def capture(self) -> torch.cuda.CUDAGraph:
        side = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            self.run()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=side):
            self.run()

        # Only the replay can make these right again.
        for result in self.log_z, *(table.grad for table in self.logs):
            if result is not None:
                result.fill_(torch.nan)
        graph.replay()
        self.check()
        return graph


def median_seconds(run: Callable[[], None], device: torch.device, seconds: float) -> float:
    wait = torch.cuda.current_stream().synchronize if device.type == "cuda" else lambda: None
    run()
    wait()

    samples: list[float] = []
    end = time.perf_counter() + seconds
    while len(samples) < FEWEST_RUNS or time.perf_counter() < end:
        start = time.perf_counter()
        run()
        wait()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


def time_step(step: Step, contender: str, seconds: float) -> dict[str, Any]:
    device = step.problem.device
    times = {}
    if contender in UNCOMPILED:
        times["eager"] = median_seconds(step.run, device, seconds)
    if device.type == "cuda":
        times["captured"] = median_seconds(step.capture().replay, device, seconds)
    return times


def failure(error: Exception) -> dict[str, Any]:
    cause = str(error).partition("\n")[0][:100]
    return {"no_time": cause if isinstance(error, WrongAnswerError) else f"failed: {cause}"}


def serve(
    connection: Connection, path: Path, names: list[str], device: str, batch: int, seconds: float
) -> None:
    """Reports the contenders that are out, waits for its turn, and reports them all."""
    if torch.device(device).type == "cuda":
        torch.set_num_threads(1)
        torch.cuda.set_device(torch.device(device).index or 0)

    problem = Problem(path, torch.device(device), batch)
    outcomes: Outcomes = {}
    steps = {}
    for name in names:
        try:
            if name not in UNCOMPILED:
                Step(problem, name.partition(",")[0])  # A wrong mode is not worth compiling.
                torch.cuda.empty_cache()
            steps[name] = Step(problem, name)
        except Exception as error:
            outcomes[name] = failure(error)
        torch.cuda.empty_cache()
    connection.send(outcomes)
    if not steps:
        return

    connection.recv()
    for name, step in steps.items():
        try:
            outcomes[name] = time_step(step, name, seconds)
        except Exception as error:
            outcomes[name] = failure(error)
    connection.send(outcomes)
