"""Reading, building, counting, checking and pickling circuits."""

import copy
import itertools
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from support import ROOT

import warmstart as ws

SUDOKU = ROOT / "examples/sudoku.nnf"
FIXTURES = Path(__file__).with_name("fixtures")


def test_file_text_and_saved_bytes_give_one_circuit(tmp_path):
    circuit = ws.Circuit(SUDOKU)
    circuit.save(tmp_path / "saved")
    others = [
        ws.Circuit(str(tmp_path / "saved")),
        ws.Circuit.parse(SUDOKU.read_text()),
        ws.Circuit.parse(bytearray(circuit.to_bytes())),
    ]
    assert [(other.key, other.count()) for other in others] == [(circuit.key, 288)] * 3


def test_unmentioned_variables_count_when_they_are_declared():
    text = "o 1 0\nt 2 0\n1 2 1 0\n"
    assert ws.Circuit.parse(text).variables_guessed
    declared = ws.Circuit.parse(text, variables=5)
    assert (declared.variables_guessed, declared.count()) == (False, 16)


def test_missing_file_is_the_built_in_error(tmp_path):
    for read in (ws.Circuit, ws.load_weights, ws.Circuit.from_cnf):
        with pytest.raises(FileNotFoundError, match="absent") as caught:
            read(tmp_path / "absent")
        assert isinstance(caught.value, ws.Error)


def test_malformed_file_names_its_line():
    with pytest.raises(ws.BadInputError, match=r"mine\.nnf:3"):
        ws.Circuit.parse(b"nnf 2 1 1\nL 1\nA 1 \xff\n", name="mine.nnf")


def test_path_with_a_nul_is_not_cut_short():
    with pytest.raises(ValueError, match="NUL"):
        ws.Circuit(f"{SUDOKU}\0.other")


def test_weights_file_gives_logs(tmp_path):
    (tmp_path / "w").write_text("c p weight 1 0.25 0\n")
    np.testing.assert_allclose(np.exp(ws.load_weights(tmp_path / "w", 2)), [[0.25, 1], [0.75, 1]])


@pytest.mark.parametrize("k", range(5))
def test_constraints_count_as_binomials(k):
    builder, literals = ws.Builder(), np.array([1, -2, 3, 4])
    gates = [make(k, literals) for make in (builder.exactly, builder.at_most, builder.at_least)]
    circuit = builder.finish(gates, variables=4)
    ways = [math.comb(4, chosen) for chosen in range(5)]
    counts = [circuit.count(root=root) for root in range(3)]
    assert counts == [ways[k], sum(ways[: k + 1]), sum(ways[k:])]


def test_operators_take_gates_and_literals():
    builder = ws.Builder()
    circuit = builder.finish(-1 & builder.literal(2) | 1)
    assert circuit.count_by_literal() == {1: 2, -1: 1, 2: 2, -2: 1}
    assert (circuit.count([-2]), circuit.count([1, -1])) == (1, 0)
    assert circuit.check().determinism == "proved"


def test_count_is_exact_past_pythons_limit_on_digits():
    builder = ws.Builder()
    assert builder.finish(builder.constant(True), variables=50_000).count() == 2**50_000


def test_check_gives_a_counter_example():
    builder = ws.Builder()
    report = builder.finish(builder.or_([1, -2]), check=False).check()
    assert (report.determinism, report.counter_example) == ("refuted", (1, -2))


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda b: b.literal(0), ws.InvalidError, "count from 1"),
        (lambda b: b.literal(2**32 + 1), OverflowError, "expected an integer from"),
        (lambda b: b.literal(1.0), TypeError, "integer"),
        (lambda b: b.and_([True]), TypeError, "constant"),
        (lambda b: b.and_([ws.Builder().literal(1)]), ws.InvalidError, "another builder"),
        (lambda b: b.literal(1) and b.literal(2), TypeError, "&"),
        (lambda b: b.exactly(-1, [1]), OverflowError, "from 0"),
        (lambda b: b.exactly_one([1, -1]), ws.Error, "variable 1"),
        (lambda b: b.finish(b.and_([b.or_([1, 2]), 1])), ws.BadInputError, "variable 1"),
        (lambda b: b.finish(1 | b.literal(-2)), ws.BadInputError, r"\[1, -2\] satisfy two"),
        (lambda b: b.exactly_one([b.literal(1)]), TypeError, "but got a gate"),
        (lambda b: b.finish(3, variables=2), ws.Error, "3"),
    ],
)
def test_builder_refuses(build, error, message):
    with pytest.raises(error, match=message):
        build(ws.Builder())


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_pickle_keeps_the_circuit_and_names_no_private_module(protocol):
    circuit = ws.Circuit(SUDOKU)
    data = pickle.dumps(circuit, protocol)
    assert b"warmstart._" not in data
    assert pickle.loads(data).key == circuit.key
    assert copy.deepcopy(circuit) is circuit


def test_pickle_of_version_1_still_loads():
    circuit = pickle.loads((FIXTURES / "circuit-v1.pickle").read_bytes())
    assert (circuit.variables, circuit.count(root=0), circuit.count(root=1)) == (4, 6, 11)


def test_pickle_of_a_later_version_asks_for_an_upgrade():
    circuit = ws.Circuit.__new__(ws.Circuit)
    with pytest.raises(ws.UnsupportedError, match=r"version 2.*upgrade"):
        circuit.__setstate__({"version": 2})


def test_sdds_become_roots_over_all_of_the_managers_variables():
    sdd = pytest.importorskip("pysdd.sdd")
    manager = sdd.SddManager(var_count=5)
    a, b, c, d = map(manager.literal, range(1, 5))
    nodes = [(a & b) | (~c & d), a, manager.true(), manager.false()]
    circuit = ws.Circuit.from_sdd(nodes)

    for signs in itertools.product([1, -1], repeat=4):
        given = [sign * variable for variable, sign in enumerate(signs, 1)]
        truths = [signs[:2] == (1, 1) or signs[2:] == (-1, 1), signs[0] == 1, True, False]
        assert [circuit.count(given, root=root) for root in range(4)] == [2 * t for t in truths]
    with pytest.raises(ws.InvalidError, match="one manager"):
        ws.Circuit.from_sdd([a, sdd.SddManager(var_count=1).literal(1)])
    with pytest.raises(TypeError, match="SddNode"):
        ws.Circuit.from_sdd(manager)


def test_deep_sdd_needs_no_recursion():
    sdd = pytest.importorskip("pysdd.sdd")
    length = 2000
    manager = sdd.SddManager.from_vtree(sdd.Vtree(var_count=length, vtree_type="right"))
    node = manager.false()
    for variable in range(length, 0, -1):
        node = manager.literal(variable) | node
    assert ws.Circuit.from_sdd(node).count() == 2**length - 1
