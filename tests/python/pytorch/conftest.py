import os

import pytest
import torch
from support import CUDA_C_DEVICES

# Read when the compiler is imported. Its pool, and its probes of the CPU, would take many seconds.
os.environ.update(TORCHINDUCTOR_COMPILE_THREADS="1", TORCHINDUCTOR_VEC_ISA_OK="0")


@pytest.fixture(params=CUDA_C_DEVICES)
def device(request):
    return torch.empty(0, device=request.param).device


@pytest.fixture(autouse=True)
def repeatable():
    torch.manual_seed(0)


@pytest.fixture(autouse=True, scope="session")
def own_compiler(tmp_path_factory):
    """A graph that an earlier run cached would hide a change to the operators."""
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(tmp_path_factory.mktemp("inductor"))
    torch.set_num_threads(1)
