"""Processes that prepare at the same time, and are then timed one at a time.

A process prints "ready" and waits for a line. It then has the machine to itself until it exits, or
prints "timed" and waits for another. Each line that it prints as a JSON object is a result.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

Record = dict[str, Any]

# How many processes may wait for a turn, for each that may prepare. All of them hold memory.
WAITING_PER_PREPARING = 4
# How often to take times that are divided by each other: a busy neighbour can slow one by half.
ROUNDS = 3
LAST_WORDS = 3
TURN_TOO_LONG = "not done"


@dataclass
class Job:
    command: list[str]
    on_result: Callable[[Record], None]
    on_failure: Callable[[str], None]
    prepare_seconds: float
    turn_seconds: float
    environment: dict[str, str] = field(default_factory=dict)


class Process:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.child: subprocess.Popen[str] | None = None
        self.errors = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self.ended = False
        self.prepared_in = 0.0

    def prepare(self) -> None:
        start = time.monotonic()
        self._run_until("ready", self.job.prepare_seconds, "not ready")
        self.prepared_in = round(time.monotonic() - start, 2)

    def take_turn(self) -> None:
        self._run_until("timed", self.job.turn_seconds, TURN_TOO_LONG)

    def kill(self) -> None:
        """Ends the compilers that it started too."""
        if self.child and self.child.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.child.pid, signal.SIGKILL)

    def _resume(self) -> subprocess.Popen[str]:
        if self.child is None:
            self.child = subprocess.Popen(
                self.job.command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self.errors,
                env=os.environ | self.job.environment,
                text=True,
                errors="replace",
                start_new_session=True,
            )
        elif self.child.stdin:
            with contextlib.suppress(BrokenPipeError):
                os.write(self.child.stdin.fileno(), b"\n")
        return self.child

    def _run_until(self, word: str, seconds: float, lateness: str) -> None:
        child = self._resume()
        late = threading.Event()

        def stop() -> None:
            late.set()
            self.kill()

        timer = threading.Timer(seconds, stop)
        timer.daemon = True
        timer.start()
        try:
            for line in child.stdout or ():
                if line.strip() == word and not late.is_set():
                    return
                if line.startswith("{") and line.endswith("}\n"):
                    self.job.on_result(json.loads(line) | {"prepare_seconds": self.prepared_in})
            child.communicate()
        finally:
            timer.cancel()

        self.ended = True
        if child.returncode:
            cause = f"{lateness} in {seconds:.0f} s" if late.is_set() else self._cause(child)
            self.job.on_failure(cause)
        self.errors.close()

    def _cause(self, child: subprocess.Popen[str]) -> str:
        self.errors.seek(0)
        lines = [line.strip() for line in self.errors if line.strip()][-LAST_WORDS:]
        if child.returncode < 0:
            lines.append(f"ended by {signal.Signals(-child.returncode).name}")
        return "; ".join(lines) or f"exit status {child.returncode}"


def run(jobs: list[Job], width: int, after_turn: Callable[[], None]) -> None:
    """Runs every job, with up to `width` preparing at once."""
    waiting = list(reversed(jobs))
    live: list[Process] = []
    pool = ThreadPoolExecutor(width)
    try:
        while waiting or live:
            while waiting and len(live) < width * WAITING_PER_PREPARING:
                live.append(Process(waiting.pop()))
            list(pool.map(Process.prepare, live))
            for process in live:
                if not process.ended:
                    process.take_turn()
                    after_turn()
            live = [process for process in live if not process.ended]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for process in live:
            process.kill()


def wait_for_turn() -> None:
    """The process's own side."""
    print("ready", flush=True)
    input()


def end_turn() -> None:
    """For a process that goes on to another turn."""
    print("timed", flush=True)
    input()


def report(record: Record) -> None:
    print(json.dumps(record), flush=True)
