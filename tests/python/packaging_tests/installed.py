"""A fresh environment, and what any installed copy of the package must do in it."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]

PROGRAM = """
import json, sys
import numpy as np
import warmstart as ws

x = np.arange(4, dtype=np.int32)
ws.Kernel(ws.Source("f", "__global__ void f(int *x) { x[threadIdx.x] *= 3; }"))(x, grid=1, block=4)
print(json.dumps({
    "count": ws.Circuit(sys.argv[1]).count(),
    "x": x.tolist(),
    "backends": sorted({device.backend for device in ws.devices()}),
    "mapped": sorted({line.split()[-1] for line in open("/proc/self/maps")}),
    "torch": "torch" in sys.modules,
}))
"""


class Environment:
    def __init__(self, folder):
        self.folder = folder
        self.python = folder / "bin/python"
        self.command = folder / "bin/warmstart"
        self.run(sys.executable, "-m", "venv", "--without-pip", folder)

    def run(self, *command, status=0):
        hidden = ("PYTHONPATH", "VIRTUAL_ENV", "WARMSTART_DEVICE", "LD_LIBRARY_PATH")
        variables = {name: value for name, value in os.environ.items() if name not in hidden}
        variables["WARMSTART_CACHE_DIR"] = str(self.folder / "cache")
        done = subprocess.run(
            command, env=variables, cwd="/", capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def install(self, *arguments, prefix=()):
        pip = (sys.executable, "-m", "pip", "--python", self.python)
        return self.run(*prefix, *pip, "install", "--no-compile", *arguments)

    def check_package(self):
        facts = json.loads(self.run(self.python, "-c", PROGRAM, ROOT / "examples/sudoku.nnf"))
        assert (facts["count"], facts["x"], facts["torch"]) == (288, [0, 3, 6, 9], False)
        return facts

    def check_command(self):
        answer = self.run(self.command, "circuit", "eval", ROOT / "examples/sudoku.nnf", "--json")
        assert json.loads(answer)["log_z"] == pytest.approx(math.log(288))
        self.run(self.command, "no-such-command", status=2)


def without_toolkit():
    """The start of a command that sees no CUDA toolkit. Other processes still do."""
    start = ["env", "-u", "CUDA_HOME", "-u", "CUDA_PATH"]
    folders = [Path(name).resolve() for name in ("/usr/local/cuda", "/opt/cuda")]
    hide = "".join(f"mount -t tmpfs none {folder} && " for folder in folders if folder.exists())
    if not hide:
        return start

    start += ["unshare", "--map-root-user", "--mount", "sh", "-c", hide + 'exec "$@"', "sh"]
    if subprocess.run([*start, "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("hiding the CUDA toolkit needs a mount namespace, which is refused here")
    return start
