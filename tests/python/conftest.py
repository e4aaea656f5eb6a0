"""Fixtures for every Python test."""

import os

import pytest
from support import CUDA_C_DEVICES, Gate, load_kernel, shared_circuits

import warmstart as ws


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keeps the tests, and the programs that they start, out of the user's cache."""
    os.environ["WARMSTART_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(params=CUDA_C_DEVICES)
def device(request):
    """The name of the CPU, and of CUDA if there is a GPU."""
    return request.param


@pytest.fixture
def cuda():
    if "cuda" not in CUDA_C_DEVICES:
        pytest.skip("there is no CUDA device")
    return "cuda"


@pytest.fixture(scope="session")
def shared():
    """The folder of reference circuits."""
    return shared_circuits()


@pytest.fixture
def saxpy(device):
    return load_kernel("saxpy", device, "float *y, const float *x, float a, int count")


@pytest.fixture
def hold(device):
    """Holds up a stream until the gate opens, and then adds 1 to a tensor's first element."""
    gate = Gate(device)
    yield gate
    gate.open()
    ws.Device(device).synchronize()
