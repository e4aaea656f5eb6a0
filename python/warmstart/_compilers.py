"""Finding a knowledge compiler, and running it against a deadline."""

from __future__ import annotations

import importlib.util
import math
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from ._errors import CompileError, PathLike, TimedOutError, UnavailableError

# In the order of preference.
NAMES = ("d4", "ganak", "pysdd")

FORMULA, OUTPUT = "formula.cnf", "circuit.out"

_PACKAGES = {"d4": "py_d4", "pysdd": "pysdd"}
_LOG_TAIL_BYTES = 2000
_GANAK_MAGIC = b"\x89BDNNF"

# By a convention of SAT solvers, 10 and 20 say whether the formula has a model.
_SUCCESSES = (0, 10, 20)


class Deadline:
    """The end of a time limit in seconds. None never ends."""

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self._start = time.monotonic()

    def left(self) -> float | None:
        if self.limit is None or math.isinf(self.limit):
            return None
        return max(0.0, self.limit - (time.monotonic() - self._start))


class Job:
    """Runs programs in a folder that holds FORMULA. A compiler leaves OUTPUT there."""

    def __init__(self, name: str, folder: Path, deadline: Deadline) -> None:
        self.name = name
        self.folder = folder
        self.deadline = deadline

    @property
    def _log(self) -> Path:
        return self.folder / "log"

    def _execute(self, command: list[str], environment: dict[str, str] | None = None) -> int:
        with self._log.open("wb") as log:
            try:
                process = subprocess.Popen(
                    command,
                    cwd=self.folder,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            except OSError as error:
                raise UnavailableError(f"cannot run {command[0]}: {error.strerror}") from None
        try:
            _limit_processor_time(process.pid, self.deadline.left())
            return process.wait(self.deadline.left())
        except subprocess.TimeoutExpired:
            raise TimedOutError(
                f"{self.name} did not compile the CNF within the `timeout` of "
                f"{self.deadline.limit:g} seconds, and was stopped"
            ) from None
        finally:
            # The whole group, because the program may be a script around the real one.
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def failure(self, what: str) -> CompileError:
        with self._log.open("rb") as log:
            log.seek(max(0, self._log.stat().st_size - _LOG_TAIL_BYTES))
            tail = log.read().decode(errors="replace").strip()
        return CompileError(f"{self.name} {what}" + (f". Its log ends:\n{tail}" if tail else ""))

    def run(self, command: list[str], environment: dict[str, str] | None = None) -> None:
        status = self._execute(command, environment)
        if status < 0:
            raise self.failure(f"was ended by signal {-status} ({signal.strsignal(-status)})")
        if status not in _SUCCESSES:
            raise self.failure(f"failed with exit status {status}")

    def help_of(self, program: str) -> bytes:
        self._execute([program, "--help"])
        return self._log.read_bytes()


def _limit_processor_time(process: int, seconds: float | None) -> None:
    """Ends the compiler even if this process is killed first. There is room for two threads."""
    if seconds is not None and hasattr(resource, "prlimit"):
        limit = 2 * math.ceil(seconds + 1)
        with suppress(OSError, ValueError, OverflowError):
            resource.prlimit(process, resource.RLIMIT_CPU, (limit, limit))


def _run_d4(program: str, job: Job) -> None:
    usage = job.help_of(program)
    if b"--dump-ddnnf" in usage:
        job.run([program, "--input", FORMULA, "--method", "ddnnf-compiler", "--dump-ddnnf", OUTPUT])
    elif b"--dump-file" in usage:
        job.run([program, "--input", FORMULA, "--dump-file", OUTPUT])
    else:
        job.run([program, "-dDNNF", FORMULA, f"-out={OUTPUT}"])


def _run_ganak(program: str, job: Job) -> None:
    raw = job.folder / "circuit.raw"
    job.run([program, "--compile", raw.name, FORMULA])
    if not raw.exists():
        return

    # Ganak's own converters finish the job. Its text has dead nodes, and may not be decomposable.
    with raw.open("rb") as written:
        is_binary = written.read(len(_GANAK_MAGIC)) == _GANAK_MAGIC
    name, *verb = ("bdnnf", "to-d4") if is_binary else ("ddnnf-cleanup",)
    converter = shutil.which(name, path=os.path.dirname(program)) or _which(name)
    if converter is None:
        raise UnavailableError(f"expected Ganak's converter, {name}, beside it or on the PATH")
    job.run([converter, *verb, raw.name, OUTPUT])


def _run_package(name: str, job: Job) -> None:
    child = str(Path(__file__).with_name("_compile_child.py"))
    search_path = os.pathsep.join(map(os.path.abspath, sys.path))
    job.run(
        [sys.executable, "-P", child, name, FORMULA, OUTPUT],
        os.environ | {"PYTHONPATH": search_path},
    )


def _which(program: PathLike) -> str | None:
    found = shutil.which(os.fspath(program))
    return found and os.path.abspath(found)


Compiler: TypeAlias = Callable[[Job], None]

_PROGRAMS = {"d4": _run_d4, "ganak": _run_ganak}


def _find_one(name: str, program: PathLike | None) -> Compiler | None:
    if name in _PROGRAMS and (path := _which(name if program is None else program)):
        return lambda job: _PROGRAMS[name](path, job)
    if program is None and name in _PACKAGES and importlib.util.find_spec(_PACKAGES[name]):
        return lambda job: _run_package(name, job)
    return None


def find(names: tuple[str, ...], program: PathLike | None) -> tuple[str, Compiler]:
    """The first of these compilers that is installed."""
    for name in names:
        if compiler := _find_one(name, program):
            return name, compiler
    if program is not None:
        raise UnavailableError(f"expected {names[0]} at {os.fspath(program)}, but it is not there")
    raise UnavailableError(
        f"compiling this CNF needs {' or '.join(names)}: run `pip install d4solver` or "
        "`pip install pysdd`, or put the program d4 or ganak on the PATH"
    )
