"""Reading DIMACS, and running compilers: real ones, and stand-ins with their command lines."""

import bz2
import gzip
import importlib.util
import lzma
import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from fuzz_dimacs import is_read
from support import ROOT, becomes_true, read_cases

import warmstart as ws
from warmstart._dimacs import read_formula

TEXT = "c ind eed, two clauses\np cnf 3 2\n1 -2 0\n2 0\n"
CLAUSES = [[1, -2], [2]]
COMPILED = r"o 1 0\nt 2 0\n1 2 1 2 0\n"


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\r").encode("utf-16"),
        "c caf\xe9 \x85\n\n p  cnf\t3 2\n-2\n+1 1 0 2 0".encode("latin-1"),
        (TEXT + "%\n0\n").encode(),
        (TEXT + "w 1 0.5\nc p weight 1 0.5 0\nc p show 1 2 3 0\n").encode(),
        (TEXT.replace("3 2", "3 3") + "3 -3 0\n").encode(),
        gzip.compress(TEXT.encode()),
        lzma.compress(TEXT.encode()),
        gzip.compress(TEXT[:-4].encode()) + gzip.compress(TEXT[-4:].encode()),
        ("c ind 1 0\nc ind 2 3 0\n" + TEXT).encode(),
    ],
    ids=range(11),
)
def test_spellings_of_a_formula_read_alike(tmp_path, content):
    (tmp_path / "f").write_bytes(content)
    assert read_formula(tmp_path / "f", None).to_dimacs() == b"p cnf 3 2\n1 -2 0\n2 0\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "f:1: expected 'p cnf"),
        (b"1 2 0\n", "f:1: expected 'p cnf"),
        (b"p wcnf 2 1\n5 1 0\n", "f:1: expected 'p cnf"),
        (b"p cnf 2 1\n1 3 0\n", "f:2: literal 3 is past the header's 2 variables"),
        (b"p cnf 20 1\n1_0 0\n", "f:2: expected a literal, but found '1_0'"),
        (b"p cnf 2 1\nx1 2 0\n", "f:2: expected a literal"),
        (b"p cnf 2 2\n1 0\n", "says 2 clauses, but there are 1"),
        (b"p cnf 2 1\n1 2", "cut short"),
        (b"p cnf 2 1\nc p show 1 0\n1 2 0\n", "projection"),
        (b"c ind 1 0\np cnf 2 1\n1 2 0\n", "projection"),
        (b"p cnf 99999999999 0\n", "past the limit"),
        (gzip.compress(TEXT.encode())[:-9], "cannot decompress"),
        (lzma.compress(TEXT.encode())[:-9], "cannot decompress"),
        (bz2.compress(TEXT.encode()), "this uses bzip2"),
        (b"PK\x03\x04", "this uses zip"),
        (b"\x28\xb5\x2f\xfd", "this uses zstd"),
    ],
    ids=range(16),
)
def test_bad_formula_is_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "f").write_bytes(content)
    with pytest.raises(ws.Error, match=message):
        ws.Circuit.from_cnf(tmp_path / "f")


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress])
def test_compression_bomb_is_refused(tmp_path, compress):
    comment = compress(b"c" * (1 << 20))
    (tmp_path / "f").write_bytes(compress(TEXT.encode()) + 8 * comment)
    assert read_formula(tmp_path / "f", None).clauses == [(1, -2), (2,)]

    (tmp_path / "f").write_bytes(compress(TEXT.encode()) + 64 * comment)
    with pytest.raises(ws.OverLimitError, match="decompress the file first"):
        read_formula(tmp_path / "f", None)


def test_mutated_file_is_refused_by_name_or_read_as_it_is_written(tmp_path):
    chance, path, read = random.Random(0), tmp_path / "f", 0
    seeds = TEXT.encode(), TEXT.encode("utf-16"), gzip.compress(TEXT.encode(), mtime=0)
    for _ in range(1000):
        content = bytearray(chance.choice(seeds))
        at = chance.randrange(len(content))
        content[at : at + chance.randrange(3)] = chance.choices(b"0123- \r\ncp%\0\xff", k=2)
        read += is_read(content, path)
    assert read > 100


def test_bad_clauses_are_refused():
    with pytest.raises(ws.InvalidError, match="clause 2 holds 0"):
        ws.Circuit.from_cnf([[1], [2, 0]])
    with pytest.raises(TypeError, match="clause 1 to be a list"):
        ws.Circuit.from_cnf([1, 2])
    with pytest.raises(ws.InvalidError, match="`variables` to be at least 2"):
        ws.Circuit.from_cnf(CLAUSES, variables=1)


def test_constant_formula_needs_no_compiler():
    options = {"compiler": "ganak", "program": "absent", "variables": 3}
    assert ws.Circuit.from_cnf([[1, -1]], **options).count() == 8
    assert ws.Circuit.from_cnf([[1], []], **options).count() == 0


@pytest.fixture(params=["pysdd", "d4"])
def real_compiler(request):
    pytest.importorskip({"pysdd": "pysdd", "d4": "py_d4"}[request.param])
    return request.param


@pytest.mark.parametrize("name", ["free_vars", "all_units", "queens_4", "unsat_pigeons_5_4"])
def test_real_compiler_gives_the_reference_answers(real_compiler, shared, name):
    case = next(case for case in read_cases() if case.circuit.name == f"{name}.d4.nnf")
    circuit = ws.Circuit.from_cnf(shared / f"made/{name}.cnf", compiler=real_compiler, store=False)
    result = ws.Plan(circuit, "cpu").evaluate(*case.log_weights(), gradients=True)
    assert circuit.count() == int(case.count)
    np.testing.assert_allclose([result.grad_true, result.grad_false], case.marginals(), atol=1e-9)


def test_real_compiler_is_stopped(real_compiler):
    random = np.random.default_rng(0)
    hard = random.integers(1, 401, (1000, 3)) * random.choice([-1, 1], (1000, 3))
    with pytest.raises(TimeoutError, match=r"within the `timeout` of 0\.3 seconds"):
        ws.Circuit.from_cnf(hard, compiler=real_compiler, timeout=0.3)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a shell script on the PATH, in a folder whose name a shell would trip over."""
    folder = tmp_path / "a b;$c"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setenv("WARMSTART_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("NOTES", str(tmp_path / "notes"))

    def write(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
        return folder / name

    write("ddnnf-cleanup", 'cp "$1" "$2"')
    return write


WRITE = f"printf '{COMPILED}' >"
GANAK = f'[ "$1" = --compile ] && grep -q "p cnf" "$3" && {WRITE}"$2"'
COMMAND_LINES = {
    "d4": {"d4": f'[ "$1" = -dDNNF ] && grep -q "p cnf" "$2" && {WRITE}"${{3#-out=}}"'},
    "d4 version 2": {
        "d4": f"""[ "$1" = --help ] && echo --dump-ddnnf && exit 1
        [ "$1 $3 $4 $5" = "--input --method ddnnf-compiler --dump-ddnnf" ] && {WRITE}"$6" """
    },
    "d4 version 2, as a demo": {
        "d4": f"""[ "$1" = --help ] && echo --dump-file && exit 0
        [ "$1 $3 $#" = "--input --dump-file 4" ] && {WRITE}"$4" """
    },
    "ganak": {
        "ganak": '[ "$1" = --compile ] && grep -q "p cnf" "$3" && echo loose >"$2"',
        "ddnnf-cleanup": f'grep -q loose "$1" && {WRITE}"$2"',
    },
    "ganak with its own format": {
        "ganak": r'''printf '\211BDNNF\r\n' >"$2"''',
        "bdnnf": f'[ "$1" = to-d4 ] && grep -q BDNNF "$2" && {WRITE}"$3"',
    },
}


@pytest.mark.parametrize("dialect", COMMAND_LINES)
def test_program_is_called_as_it_expects(install, dialect):
    for name, script in COMMAND_LINES[dialect].items():
        install(name, script)
    circuit = ws.Circuit.from_cnf(CLAUSES, variables=3, compiler=dialect.split()[0], store=False)
    assert circuit.count_by_literal() == {1: 2, -1: 0, 2: 2, -2: 0, 3: 1, -3: 1}


def test_many_askers_compile_once_and_later_need_no_compiler(install):
    program = install("other", f'echo run >>"$NOTES"; sleep 0.1; {GANAK}')

    def ask(_):
        return ws.Circuit.from_cnf(CLAUSES, compiler="ganak", program=program).key

    with ThreadPoolExecutor(4) as pool:
        [key] = set(pool.map(ask, range(4)))
    assert Path(os.environ["NOTES"]).read_text() == "run\n"

    program.unlink()
    assert ws.Circuit.from_cnf(CLAUSES).key == key
    with pytest.raises(ws.UnavailableError, match="not there"):
        ws.Circuit.from_cnf(CLAUSES, variables=3, compiler="ganak", program=program)


def test_circuit_kept_in_version_1_is_found(tmp_path):
    saved = (ROOT / "tests/queries/version_1.wsc").read_bytes()
    store = ws.Store(tmp_path)
    store.put(b"warmstart cnf 1 ganak\np cnf 3 2\n1 -2 0\n2 0\n", saved)
    options = {"variables": 3, "compiler": "ganak", "program": "absent", "store": store}
    assert ws.Circuit.from_cnf(CLAUSES, **options).to_bytes() == saved


def test_time_limit_stops_the_programs_children_too(install):
    install("ganak", 'sleep 100 & echo $! >"$NOTES"; wait')
    with pytest.raises(ws.TimedOutError, match="stopped"):
        ws.Circuit.from_cnf(CLAUSES, compiler="ganak", timeout=1)

    command = Path(f"/proc/{Path(os.environ['NOTES']).read_text().strip()}/cmdline")
    assert becomes_true(lambda: not command.exists() or not command.read_bytes())


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (f"{GANAK}; echo out of memory; exit 3", "exit status 3. Its log ends:\nout of memory"),
        (f"{GANAK}; kill -TERM $$", "signal 15"),
        ("true", "wrote no circuit"),
        ('echo nonsense >"$2"', "not valid"),
        ('echo "t 1 0" >"$2"', "breaks the clause"),
    ],
)
def test_failed_compile_is_reported_and_not_kept(install, script, message):
    install("ganak", script)
    with pytest.raises(ws.CompileError, match=message):
        ws.Circuit.from_cnf(CLAUSES, compiler="ganak")
    assert ws.Store().stats().entries == 0


def test_unusable_store_costs_only_a_warning(install, tmp_path, caplog):
    install("ganak", GANAK)
    (tmp_path / "cache").write_text("not a folder")
    assert ws.Circuit.from_cnf(CLAUSES, compiler="ganak").count() == 1
    assert "cannot be kept on disk" in caplog.text


def test_missing_compiler_says_how_to_get_one(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ws.UnavailableError, match="pip install"):
        ws.Circuit.from_cnf(CLAUSES, store=False)
