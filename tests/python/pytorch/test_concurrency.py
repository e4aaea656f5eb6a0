"""Threads, forked workers, ranks, and long runs."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

from warmstart.torch import CircuitLayer

from . import train_on_ranks
from .problems import (
    ROOTS,
    VARIABLES,
    assert_accurate,
    cardinality,
    check_against_enumeration,
    enumerated_log_z,
    make_layer,
    make_weights,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def test_threads_share_a_layer(device):
    layer = make_layer(roots=ROOTS)

    def work(thread):
        for _ in range(20):
            weights = make_weights("logits", (30 + thread,), device)
            check_against_enumeration(layer, weights, root=thread if thread < ROOTS else None)

    with ThreadPoolExecutor(ROOTS + 1) as pool:
        list(pool.map(work, range(ROOTS + 1)))


class Scored(torch.utils.data.Dataset):
    def __init__(self):
        self.layer = make_layer()
        self.logits = torch.randn(6, 2000, VARIABLES, dtype=torch.float64)

    def __len__(self):
        return len(self.logits)

    def __getitem__(self, index):
        return self.layer(self.logits[index]), self.layer.most_probable(self.logits[index, 0])


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
def test_forked_workers_evaluate_while_the_parent_does():
    data = Scored()
    expected = enumerated_log_z(data.layer, [data.logits])
    started, done = threading.Event(), threading.Event()

    def keep_busy():
        while not done.is_set():
            data.layer(data.logits)
            started.set()

    loader = torch.utils.data.DataLoader(
        data, batch_size=2, num_workers=2, multiprocessing_context="fork", timeout=60
    )
    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(keep_busy)
        try:
            assert started.wait(60)
            epochs = [list(loader) for _ in range(3)]
        finally:
            done.set()
    busy.result()

    best = data.layer.most_probable(data.logits[:, 0])
    for batches in epochs:
        assert_accurate(torch.cat([log_z for log_z, _ in batches]), expected)
        assert torch.equal(torch.cat([found.assignments for _, found in batches]), best.assignments)


def test_two_ranks_match_one_process_and_prepare_each_circuit_once(tmp_path):
    environment = {
        **os.environ,
        "WARMSTART_CACHE_DIR": str(tmp_path / "cache"),
        "GLOO_SOCKET_IFNAME": "lo",
        "OMP_NUM_THREADS": "1",
    }
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = [*torchrun, *loopback, train_on_ranks.__file__, tmp_path]
    subprocess.run(command, env=environment, check=True, timeout=300)
    ranks = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2)]

    model = train_on_ranks.Model()
    losses = train_on_ranks.train(model, rank=0, ranks=1)
    assert losses[-1] < losses[0] / 2
    for rank in ranks:
        assert_accurate(torch.tensor(rank["weight"], dtype=torch.float64), model.network.weight)

    assert len(ranks[0]["from_store"]) == len(model.constraints)
    for first, second in zip(*(rank["from_store"] for rank in ranks), strict=True):
        assert sorted(first + second) == [False, True]


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def test_memory_stays_flat_over_a_long_loop(device):
    layer = CircuitLayer(cardinality(2, 12))
    logits = torch.randn(9, 12, device=device, requires_grad=True)

    def train(steps):
        for step in range(steps):
            layer(logits[: 1 + step % 9]).sum().backward()
        return resident_bytes(), torch.cuda.memory_allocated() if logits.is_cuda else 0

    # A wrapped buffer that was kept at each step would add several megabytes.
    host, on_device = train(5000 if logits.is_cuda else 1000)
    later_host, later_on_device = train(15_000)
    assert later_host - host < (4 if logits.is_cuda else 1) << 20
    assert later_on_device == on_device
