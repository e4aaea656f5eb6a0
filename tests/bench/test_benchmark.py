"""The benchmark from end to end, on small circuits. Nothing here asserts a time."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from bench.compare import answers, generate, turns

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def program():
    path = Path(os.environ.get("WARMSTART_BENCH", ROOT / "build/warmstart-bench"))
    if not path.exists() and os.environ.get("CI") != "true":
        pytest.skip(f"{path} is not built")
    return str(path)


def compare(output, *words, python=(sys.executable,)):
    command = [*python, "-m", "bench.compare", "--output", output, "--device", "cpu", *words]
    return subprocess.run(
        list(map(str, command)), cwd=ROOT, capture_output=True, text=True, check=False
    )


def results_in(folder):
    return json.loads((folder / "results.json").read_text())


def test_results_of_version_1_are_still_reported(tmp_path):
    page = compare(tmp_path, "--show", ROOT / "tests/bench/fixtures/results-1.json", "--markdown")
    assert "| klay_sudoku_4 | 128 | 15.4 | 8.32 | 1.85× |" in page.stdout, page.stderr


def test_it_runs_with_no_circuits_and_no_peers_and_reports_again_from_json(program, tmp_path):
    without_packages = (sys.executable, "-S", "-E")
    words = ["--program", program, "--quick", "--parts", "gpu,cpu,load,scaling"]
    run = compare(tmp_path, *words, python=without_packages)
    assert run.returncode == 0, run.stderr
    assert "Not installed, and so not compared: klay, jax, torch, pysdd" in run.stdout
    assert "not measured" in run.stdout
    for part in ("cpu", "load", "scaling"):
        assert len({cell["circuit"] for cell in results_in(tmp_path)["parts"][part]["cells"]}) == 4

    again = compare(tmp_path / "again", "--show", tmp_path / "results.json")
    assert again.stdout == run.stdout
    picture = (tmp_path / "again/plot.svg").read_text()
    assert picture == (tmp_path / "plot.svg").read_text()
    assert "knapsack_20" in ElementTree.fromstring(picture).itertext()

    page = compare(tmp_path, "--show", tmp_path / "results.json", "--markdown")
    assert "### Targets\n\n|  | Target |" in page.stdout


@pytest.mark.parametrize("peer", ["pysdd", "klay-torch"])
def test_a_peer_agrees_with_warmstart_and_is_timed(program, tmp_path, peer):
    pytest.importorskip(peer.split("-")[0])
    circuit = generate.knapsack(tmp_path / "knapsack.sdd", 12)
    words = ["--program", program, "--parts", "cpu", "--peers", peer, "--limit", 3000]
    run = compare(tmp_path, *words, circuit)
    assert run.returncode == 0, run.stderr
    records = results_in(tmp_path)["parts"]["cpu"]["peers"]
    assert {record["mode"] for record in records if "seconds" in record} == {"log", "real"}


def test_a_circuit_that_fails_fails_the_run_and_spares_the_others(program, tmp_path):
    generate.permutations(3).save(tmp_path / "good.nnf")
    (tmp_path / "bad.nnf").write_text("o 1 0\n1 7 1 0\n")
    run = compare(tmp_path, "--program", program, "--parts", "cpu", "--peers", "none", tmp_path)
    assert run.returncode == 1
    assert "FAILED: bad.nnf" in run.stdout
    assert [cell["circuit"] for cell in results_in(tmp_path)["parts"]["cpu"]["cells"]] == [
        "good.nnf"
    ]


def test_the_answers_for_peers_are_right_and_a_wrong_one_is_refused(program, tmp_path):
    numpy = pytest.importorskip("numpy")
    batch = answers.fetch(program, generate.cardinality(tmp_path / "one.sdd", 1, 9), 5, True)
    odds = numpy.exp(batch.true - batch.false)
    shares = odds / odds.sum(1, keepdims=True)
    right = [batch.false.sum(1) + numpy.log(odds.sum(1)), shares, 1 - shares]
    batch.check(*right)

    for table in range(3):
        for error in (0.02, math.nan):
            wrong = [values.copy() for values in right]
            wrong[table].flat[-1] += error
            with pytest.raises(answers.WrongAnswerError):
                batch.check(*wrong)


def test_the_stream_suite_asks_for_the_cuda_driver_only_on_cuda(program, tmp_path):
    def run(*words):
        command = [program, *words, "--device", "vulkan"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    if run("device").returncode and os.environ.get("CI") != "true":
        pytest.skip("there is no Vulkan device")
    done = run("streams", "--json", tmp_path / "streams.json")
    assert done.returncode == 0, done.stderr
    figures = json.loads((tmp_path / "streams.json").read_text())
    assert "lease" in figures
    assert "raw_create" not in figures


def run_scripts(scripts, limit=60):
    results, failures = [], []
    jobs = [
        turns.Job([sys.executable, "-uSc", script], results.append, failures.append, 60, limit)
        for script in scripts
    ]
    turns.run(jobs, 2, lambda: None)
    return results, failures


def test_nothing_else_runs_during_a_turn(tmp_path):
    script = f"""
import os, time
def work(step):
    for edge in "<>":
        os.write(log, f"{{step}}{{edge}} ".encode())
        time.sleep(0.005)
log = os.open({str(tmp_path / "log")!r}, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
for _ in range(2):
    work("prepare"); input("ready\\n")
    work("time"); print("{{}}"); input("timed\\n")
"""
    results, failures = run_scripts([script] * 10)
    assert (len(results), failures) == (20, [])
    preparing = 0
    log = (tmp_path / "log").read_text().split()
    for at, word in enumerate(log):
        preparing += {"prepare<": 1, "prepare>": -1}.get(word, 0)
        if word == "time<":
            assert (preparing, log[at + 1]) == (0, "time>")


def test_a_process_that_hangs_or_dies_is_reported_and_keeps_its_results():
    results, failures = run_scripts(
        [
            "raise SystemExit('out of memory')",
            "import time; print('{\"rows\": 1}'); input('ready\\n'); time.sleep(100)",
        ],
        limit=0.6,
    )
    assert [result["rows"] for result in results] == [1]
    assert failures == ["out of memory", "not done in 1 s"]
