"""CuPy's side of `warmstart-bench kernel-cache --cupy`.

Usage: cupy_cache.py SOURCE_TEXT KERNELS ROUNDS

Prints CuPy's version, then its median seconds for a compile, a disk hit and a memory hit.
"""

import importlib
import os
import statistics
import sys
import tempfile
import time
from typing import Any

LOOKUPS_PER_SAMPLE = 1000


def time_loads(cupy: Any, source: str, shift: int, count: int) -> float:
    """Seconds for each of `count` loads. The kernel's release is not timed."""
    options = (f"-DSHIFT={shift}",)
    start = time.perf_counter()
    for _ in range(count):
        kernel = cupy.RawKernel(source, "scale", options)
        kernel.compile()
    return (time.perf_counter() - start) / count


def measure(cupy: Any, source: str, kernels: int, rounds: int) -> list[float]:
    cupy.cuda.Device().synchronize()
    compiles = [time_loads(cupy, source, shift, 1) for shift in range(kernels)]

    disk_hits: list[float] = []
    for _ in range(rounds):
        cupy.clear_memo()
        disk_hits += [time_loads(cupy, source, shift, 1) for shift in range(kernels)]

    memory_hits = [time_loads(cupy, source, shift, LOOKUPS_PER_SAMPLE) for shift in range(kernels)]
    return [statistics.median(times) for times in (compiles, disk_hits, memory_hits)]


def main() -> None:
    source, kernels, rounds = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        # CuPy is imported late, to see these. The second keeps NVRTC's cache out of a compile.
        os.environ["CUPY_CACHE_DIR"] = folder
        os.environ["CUDA_CACHE_DISABLE"] = "1"
        cupy = importlib.import_module("cupy")
        print(cupy.__version__, *measure(cupy, source, int(kernels), int(rounds)))


if __name__ == "__main__":
    main()
