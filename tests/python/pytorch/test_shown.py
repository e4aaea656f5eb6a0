"""The reference cases, the example, the page, and the benchmark."""

import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from support import ROOT, read_cases, run_snippets

import warmstart
from warmstart.torch import CircuitLayer

CASES = {}
for case in read_cases():
    CASES.setdefault((case.circuit, case.variables), []).append(case)

# For log Z, relative, and for marginals.
TOLERANCES = {torch.float64: (1e-9, 1e-9), torch.float32: (1e-5, 1e-4)}


def test_the_reference_cases_are_there(shared):
    assert CASES


@pytest.mark.parametrize(("path", "variables"), CASES, ids=[path.name for path, _ in CASES])
def test_reference_cases(device, path, variables):
    """A circuit's cases are the rows of one batch."""
    cases = CASES[path, variables]
    layer = CircuitLayer(warmstart.Circuit(path, variables=variables or None), "log_weights")
    logs = torch.stack([torch.stack(list(map(torch.tensor, c.log_weights()))) for c in cases], 1)
    marginals = torch.stack([torch.tensor(case.marginals()) for case in cases], 1)

    for dtype, (relative, absolute) in TOLERANCES.items():
        tables = logs.to(device, dtype, copy=True).requires_grad_()
        log_z = layer(*tables)
        log_z.sum().backward()
        expected = [case.log_z for case in cases]
        assert log_z.tolist() == pytest.approx(expected, rel=relative, abs=relative)
        torch.testing.assert_close(tables.grad.cpu().double(), marginals, rtol=0, atol=absolute)
        assert torch.equal(layer.marginals(*tables), tables.grad[0])


def test_the_example_learns_to_read_digits(device, tmp_path, monkeypatch, capsys):
    plot = tmp_path / "plot.png"
    monkeypatch.setattr(sys, "argv", ["digit_sums.py", f"--device={device}", f"--plot={plot}"])
    runpy.run_path(str(ROOT / "examples/digit_sums.py"), run_name="__main__")

    printed = capsys.readouterr()
    assert float(re.match(r"([\d.]+)% of 397 held-out digits", printed.out)[1]) >= 90
    assert "40/40" in printed.err
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_the_snippets_of_the_page_run():
    assert run_snippets("docs/pytorch.md")["log_z"].shape == (8,)


def test_the_snippet_of_the_readme_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = run_snippets("README.md")
    assert names["loss"] > 0
    assert names["logits"].grad.isfinite().all()


def test_the_benchmark_times_only_right_answers(device, tmp_path):
    """The conjunction of 200 literals underflows in KLay's real semiring."""
    pytest.importorskip("klay")
    circuit = tmp_path / "long.nnf"
    circuit.write_text(f"o 1 0\nt 2 0\n1 2 {' '.join(map(str, range(1, 201)))} 0\n")
    program = Path(os.environ.get("WARMSTART_BUILD", ROOT / "build"), "warmstart-bench")
    options = ["--parts=torch", "--peers=klay-torch", f"--device={device}", "--limit=600"]
    options += [f"--program={program}", f"--output={tmp_path}", circuit]
    printed = subprocess.check_output(
        [sys.executable, "-m", "bench.compare", *options], cwd=ROOT, text=True
    )

    steps = json.loads((tmp_path / "results.json").read_text())["parts"]["torch"]["steps"]
    assert {(step["peer"], step["mode"], step["manner"]) for step in steps if step["seconds"]} == {
        (*contender, manner)
        for contender in [("warmstart", "smoothed"), ("klay-torch", "log")]
        for manner in (["eager"] if str(device) == "cpu" else ["eager", "captured"])
    }
    assert re.search(r"PyTorch step, eager, against KLay +at least 10× +[\d.]+×", printed)
