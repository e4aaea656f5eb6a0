"""Fixtures for every Python test."""

import os

import pytest
from support import CUDA_C_DEVICES, shared_circuits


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
