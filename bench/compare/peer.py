"""One peer on one circuit, in a process that takes turns (see turns.py).

Usage: python3 -m bench.compare.peer PEER PROGRAM DEVICE LIMIT LOAD_SECONDS CIRCUIT ROWS...
"""

from __future__ import annotations

import contextlib
import functools
import gc
import importlib
import os
import resource
import signal
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import answers, files, klay_peer, turns
from .answers import Answers

# KLay copies a value through every layer that it skips, so loading a deep circuit can take any
# amount of memory. Several may be loading at once.
LOADS_THAT_FIT = 6
CAUSE_LENGTH = 160
SECONDS_TO_COMPILE_A_LAYER = 1
# Layers that are compiled one by one serve any batch, so a larger one need not take memory yet.
ENOUGH_ROWS_TO_COMPILE = 128


@dataclass
class Task:
    program: str
    device: str
    limit: int
    load_seconds: int
    path: Path
    batches: list[int]

    def answers(self, rows: int, smoothed: bool = False) -> Answers:
        return answers.fetch(self.program, self.path, rows, smoothed)


def cause_of(error: Exception) -> str:
    text = str(error).strip()
    if isinstance(error, MemoryError) or "out of memory" in text.lower():
        return "out of memory"
    return (text.splitlines() or [type(error).__name__])[0][:CAUSE_LENGTH]


def report(mode: str, rows: int, measure: Callable[[], float], **labels: str) -> None:
    record: turns.Record = {"mode": mode, "rows": rows, **labels}
    try:
        record["seconds"] = measure()
    except Exception as error:
        record["failure"] = cause_of(error)
    turns.report(record)


@contextlib.contextmanager
def load_limits(seconds: int) -> Iterator[None]:
    """Time runs out with SIGALRM, because no Python runs until a load returns."""
    before = resource.getrlimit(resource.RLIMIT_DATA)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if before[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (memory // LOADS_THAT_FIT, before[1]))
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        resource.setrlimit(resource.RLIMIT_DATA, before)


def load_klay(task: Task) -> Any:
    with load_limits(task.load_seconds):
        return klay_peer.load(task.path)


def time_klay_load(task: Task) -> None:
    """Reading the file alone, without the layers' indices, a module or a compile."""
    importlib.import_module("klay")
    turns.wait_for_turn()
    start = time.perf_counter()
    circuit = load_klay(task)
    seconds = time.perf_counter() - start
    turns.report({"mode": "load", "rows": 1, "seconds": seconds, "nodes": circuit.nb_nodes()})


def time_klay_jax(task: Task) -> None:
    circuit = load_klay(task)
    jax = importlib.import_module("jax")
    function = klay_peer.jax_function(circuit)
    kind, _, index = task.device.partition(":")
    device = jax.devices(kind)[int(index or 0)]
    batches = {rows: task.answers(rows) for rows in task.batches}

    def inputs(batch: Answers) -> Any:
        return jax.device_put((batch.true.astype("float32"), batch.false.astype("float32")), device)

    def compile_for(batch: Answers) -> Any:
        return function.lower(*inputs(batch)).compile()

    def measure(rows: int) -> float:
        call = functools.partial(compiled[rows].result(), *inputs(batches[rows]))
        log_z, gradients = call()
        batches[rows].check(log_z, *gradients)
        return answers.median_seconds(call, jax.block_until_ready)

    with ThreadPoolExecutor() as pool:
        compiled = {rows: pool.submit(compile_for, batch) for rows, batch in batches.items()}
    turns.wait_for_turn()
    for rows in batches:
        report("log", rows, functools.partial(measure, rows))


class TorchStep:
    """The forward and the backward pass on one batch."""

    def __init__(self, function: Callable[[Any, Any], Any], batch: Answers, device: str) -> None:
        self.torch = importlib.import_module("torch")
        self.function = function
        self.batch = batch
        self.inputs = [
            self.torch.tensor(table, dtype=self.torch.float32, device=device, requires_grad=True)
            for table in (batch.true, batch.false)
        ]

    def __call__(self) -> list[Any]:
        log_z = self.function(*self.inputs)
        return [log_z.detach(), *self.torch.autograd.grad(log_z.sum(), self.inputs)]

    def check(self, outputs: list[Any]) -> None:
        self.batch.check(*(output.detach().cpu().numpy() for output in outputs))

    def free(self) -> None:
        gc.collect(0)
        self.torch.cuda.empty_cache()

    @contextlib.contextmanager
    def sharing_memory(self) -> Iterator[None]:
        """For a first call, which compiles. If others hold the memory now, the turn does that."""
        with contextlib.suppress(self.torch.OutOfMemoryError):
            yield
        self.free()

    def measure(self) -> float:
        self.free()
        if self.inputs[0].is_cuda:
            replay = self.capture().replay
            return answers.median_seconds(replay, lambda _: self.torch.cuda.synchronize())
        self.check(self())
        return answers.median_seconds(self, lambda _: None)

    def capture(self) -> Any:
        """A CUDA graph of the step, whose answers have been checked."""
        cuda = self.torch.cuda
        stream = cuda.Stream()
        stream.wait_stream(cuda.current_stream())
        with cuda.stream(stream):
            self.check(self())

        graph = cuda.CUDAGraph()
        with cuda.graph(graph, stream=stream):
            outputs = self()
        for output in outputs:
            output.detach().fill_(self.torch.nan)
        graph.replay()
        self.check(outputs)
        return graph


def real_semiring_holds(circuit: Any, task: Task) -> bool:
    """It does less work than the log semiring, but underflows on all but small circuits."""
    step = TorchStep(
        klay_peer.torch_function(circuit, task.device, "real"), task.answers(1), task.device
    )
    try:
        step.check(step())
    except answers.WrongAnswerError:
        return False
    return True


def use_device(task: Task) -> None:
    torch = importlib.import_module("torch")
    if task.device != "cpu":
        torch.cuda.set_device(torch.device(task.device).index or 0)


def klay_functions(task: Task, compiled: str) -> dict[str, Callable[[Any, Any], Any]]:
    """One for each semiring that gives right answers. Only the faster is worth compiling."""
    circuit = load_klay(task)
    use_device(task)
    if compiled == "whole":
        layers = len(circuit.to_torch_module(compile=False).layers)
        if layers * SECONDS_TO_COMPILE_A_LAYER > task.limit:
            raise TimeoutError(f"too many layers to compile in {task.limit} s")

    semirings = ["real", "log"] if real_semiring_holds(circuit, task) else ["log"]
    return {
        semiring: klay_peer.torch_function(
            circuit, task.device, semiring, compiled == "whole", by_layer=compiled == "layers"
        )
        for semiring in (semirings[:1] if compiled else semirings)
    }


def time_klay_torch(task: Task, compiled: str = "") -> None:
    functions = klay_functions(task, compiled)
    batches = {rows: task.answers(rows) for rows in task.batches}
    steps = {}
    for semiring, function in functions.items():
        for rows, batch in batches.items():
            step = steps[semiring, rows] = TorchStep(function, batch, task.device)
            with step.sharing_memory():
                if compiled == "whole" or (compiled and rows <= ENOUGH_ROWS_TO_COMPILE):
                    step()

    gc.freeze()
    turns.wait_for_turn()
    for (semiring, rows), step in steps.items():
        report(semiring, rows, step.measure)


def time_pysdd(task: Task) -> None:
    """`propagate` alone, for one row: not setting the weights, nor fetching the marginals."""
    numpy = importlib.import_module("numpy")
    sdd = importlib.import_module("pysdd.sdd")
    manager = sdd.SddManager.from_vtree(sdd.Vtree.from_file(bytes(files.vtree_of(task.path))))
    root = manager.read_sdd_file(bytes(task.path))
    row = task.answers(1, smoothed=True)
    variables = range(1, row.true.shape[1] + 1)

    def measure(in_logs: bool) -> float:
        counter = root.wmc(log_mode=in_logs)
        weights = numpy.concatenate([row.false[0, ::-1], row.true[0]])
        counter.set_literal_weights_from_array(weights if in_logs else numpy.exp(weights))
        z = counter.propagate()
        marginals = [[counter.literal_pr(sign * v) for v in variables] for sign in (1, -1)]
        with numpy.errstate(divide="ignore"):
            row.check(*((z, *numpy.exp(marginals)) if in_logs else (numpy.log(z), *marginals)))
        return answers.median_seconds(counter.propagate, lambda _: None)

    turns.wait_for_turn()
    report("real", 1, functools.partial(measure, False))
    report("log", 1, functools.partial(measure, True))


PEERS: dict[str, Callable[[Task], None]] = {
    "klay-load": time_klay_load,
    "klay-jax": time_klay_jax,
    "klay-torch": time_klay_torch,
    "klay-compiled": functools.partial(time_klay_torch, compiled="whole"),
    "klay-layers": functools.partial(time_klay_torch, compiled="layers"),
    "pysdd": time_pysdd,
}


def serve(peers: dict[str, Callable[[Task], None]]) -> None:
    peer, program, device, limit, load_seconds, path, *rows = sys.argv[1:]
    if device == "cpu":
        # The CPU's figures are for one thread, and the frameworks size their pools by this.
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [cores[os.getpid() % len(cores)]])

    status = 0
    try:
        peers[peer](
            Task(program, device, int(limit), int(load_seconds), Path(path), [int(n) for n in rows])
        )
    except Exception as error:
        print(f"\n{cause_of(error)}", file=sys.stderr, flush=True)
        status = 1
    # The frameworks take seconds to shut down, and others are waiting.
    os._exit(status)


if __name__ == "__main__":
    serve(PEERS)
