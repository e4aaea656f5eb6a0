"""pip builds the last commit from a git URL, with no CUDA toolkit. `make test-pip` runs this."""

import re

from installed import ROOT, Environment, without_toolkit


def test_pip_installs_from_git_with_cuda_from_nvidias_wheels(tmp_path):
    environment = Environment(tmp_path)
    log = environment.install("--verbose", f"git+file://{ROOT}", prefix=without_toolkit())
    assert re.search(r"CUDA's headers: \S+/nvidia/cu13/include", log)
    assert "No CUDA back end" not in log

    environment.check_package()
    environment.check_command()
