"""Devices, the store, errors, logging, fork and exit."""

import ast
import logging
import pickle
import re
from pathlib import Path

import pytest
from support import ROOT, run_python, run_snippets

import warmstart as ws
from warmstart import _native


def test_each_device_is_one_object(device):
    opened = ws.Device(device)
    assert opened is ws.Device(f"{device}:0") is pickle.loads(pickle.dumps(opened))
    assert opened.info in ws.devices()
    with pytest.raises(ValueError, match="gpu"):
        ws.Device("gpu")
    with pytest.raises(ws.UnavailableError):
        ws.Device("cuda:99")


def test_store_keeps_blobs_and_treats_damage_as_a_miss(tmp_path):
    store = ws.Store(tmp_path / "store")
    store.put(b"key", b"value" * 100, label="mine")
    assert (store.get(b"key"), store.get(b"other")) == (b"value" * 100, None)

    [entry] = (file for file in store.path.rglob("*") if b"valuevalue" in _content(file))
    entry.write_bytes(entry.read_bytes().replace(b"value", b"wrong"))
    assert store.get(b"key") is None

    store.put(b"key", b"")
    assert (store.get(b"key"), store.verify().entries) == (b"", 1)
    store.remove(b"key")
    assert store.stats().entries == 0


def _content(file):
    return file.read_bytes() if file.is_file() else b""


def test_store_lock_is_held_for_its_block(tmp_path):
    store = ws.Store(tmp_path)
    with store.lock(b"key"), pytest.raises(TimeoutError), store.lock(b"key", timeout=0):
        pass
    with store.lock(b"key", timeout=0):
        pass


def test_warning_of_the_library_reaches_logging(tmp_path, caplog):
    store = ws.Store(tmp_path / "store")
    store.path.write_text("not a folder")
    source = ws.Source("f", ".version 8.0", language="cuda")
    with caplog.at_level(logging.WARNING, "warmstart"), pytest.raises(ws.Error):
        ws.Kernel(source, cache=ws.KernelCache("cpu", store=store))
    assert [record.levelname for record in caplog.records] == ["WARNING"]
    assert str(store.path) in caplog.text


def test_kernel_cache_with_no_store_leaves_the_disk_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("WARMSTART_CACHE_DIR", str(tmp_path / "cache"))
    for store in (False, True):
        with pytest.raises(ws.CompileError):
            ws.KernelCache("cpu", store=store).build(ws.Source("f", "#error"))
        assert (tmp_path / "cache").exists() == store


@pytest.mark.parametrize("raised", ["KeyboardInterrupt", "TimeoutError"])
def test_signal_during_a_call_that_logs_reaches_the_program(tmp_path, raised):
    # The load waits for the pipe, and then warns that its nodes are too few.
    program = f"""
import os, signal, sys, threading, time
import warmstart as ws

def interrupt(*_):
    raise {raised}

def feed():
    with open(sys.argv[1], "w") as pipe:
        signal.raise_signal(signal.SIGINT)
        pipe.write("nnf 2 0 1\\nL 1\\n")

signal.signal(signal.SIGINT, interrupt)
os.mkfifo(sys.argv[1])
threading.Thread(target=feed).start()
try:
    ws.Circuit(sys.argv[1])
    time.sleep(0)
except {raised}:
    print("interrupted")
"""
    done = run_python(program, tmp_path / "pipe")
    assert done.stdout == "interrupted\n"
    assert "cut short" in done.stderr


def test_stub_matches_the_extension():
    stub = ast.parse(Path(ws.__file__).with_name("_native.pyi").read_text())
    declared = {getattr(node, "name", None) for node in stub.body}
    declared |= {node.target.id for node in stub.body if isinstance(node, ast.AnnAssign)}
    assert {name for name in declared if name and name[0] != "_"} == {
        name for name in dir(_native) if name[0] != "_"
    }

    for node in stub.body:
        if isinstance(node, ast.FunctionDef) and node.args.posonlyargs:
            with pytest.raises(TypeError, match="expected") as caught:
                getattr(_native, node.name)()
            if not node.name.startswith(("plan_evaluate", "plan_assign")):
                assert f"expected {len(node.args.posonlyargs)} values" in str(caught.value)


def test_everything_public_is_documented():
    page = (ROOT / "docs/python.md").read_text()
    for name in ws.__all__:
        value = getattr(ws, name)
        # A dataclass with no docstring is given its signature as one.
        assert value.__doc__ and not value.__doc__.startswith(f"{name}("), name
        if isinstance(value, type) and issubclass(value, Exception):
            assert re.search(rf"\b{name}\b", page), name


def test_manual_runs(tmp_path, monkeypatch):
    pytest.importorskip("pysdd")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    run_snippets("docs/python.md")


SETUP = """
import os, sys, threading
import numpy as np
import warmstart as ws

builder = ws.Builder()
plan = ws.Plan(builder.finish(builder.exactly(20, range(1, 101))), sys.argv[1])
p = np.full((64, 100), 0.2)
expected = plan.evaluate(p, input="probabilities").log_z

def keep_busy():
    stream = ws.Stream(plan.device)
    while True:
        given = p.copy() if sys.argv[1] == "cpu" else ws.array(p, device=plan.device)
        plan.evaluate(given, input="probabilities", stream=stream)
        plan.evaluate(p, input="probabilities")
"""


def test_exit_is_clean_with_work_queued_and_threads_in_the_library(device):
    ending = """
for _ in range(3):
    threading.Thread(target=keep_busy, daemon=True).start()
stream, given = ws.Stream(plan.device), ws.array(p, device=plan.device)
results = [plan.evaluate(given, input="probabilities", stream=stream) for _ in range(50)]
lent = given.__dlpack__()
"""
    assert run_python(SETUP + ending, device).stderr == ""


def test_child_forked_amid_work_can_use_the_plan():
    ending = """
import signal
threading.Thread(target=keep_busy, daemon=True).start()
for _ in range(30):
    child = os.fork()
    if child == 0:
        signal.alarm(60)
        same = (plan.evaluate(p, input="probabilities").log_z == expected).all()
        os._exit(0 if same else 3)
    assert os.waitpid(child, 0)[1] == 0
    plan.evaluate(p, input="probabilities")
"""
    run_python(SETUP + ending, "cpu")


def test_child_forked_after_cuda_gets_an_error_and_exits_cleanly(cuda):
    ending = """
kept = ws.array(p, device="cuda"), ws.Stream("cuda")
child = os.fork()
if child == 0:
    try:
        plan.evaluate(p, input="probabilities")
    except ws.Error as error:
        print(error)
    ws.Plan(plan.circuit, "cpu").evaluate(p, input="probabilities")
    sys.exit()
assert os.waitpid(child, 0)[1] == 0
assert (plan.evaluate(p, input="probabilities").log_z == expected).all()
"""
    assert "fork" in run_python(SETUP + ending, cuda, timeout=40).stdout
