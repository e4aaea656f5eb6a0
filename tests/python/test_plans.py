"""Queries to plans, against sums over every assignment."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import warmstart as ws

SIGNS = np.array(list(itertools.product([1, -1], repeat=4)))
SATISFIED = np.stack([(SIGNS > 0).sum(1) == 2, (SIGNS[:, :3] > 0).sum(1) <= 1], axis=1)


@pytest.fixture(scope="module")
def circuit():
    builder = ws.Builder()
    return builder.finish([builder.exactly(2, [1, 2, 3, 4]), builder.at_most(1, [1, 2, 3])])


def chances(*batch):
    return np.random.default_rng(1).uniform(0.1, 0.9, (*batch, 4))


def weights_of_models(p):
    """Of shape (..., assignments, roots)."""
    p = np.asarray(p, float)[..., None, :]
    return np.where(SIGNS > 0, p, 1 - p).prod(-1)[..., None] * SATISFIED


def log_z(p):
    return np.log(weights_of_models(p).sum(-2))


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-9), ("float32", 1e-5)])
def test_every_form_of_input_gives_log_z(circuit, device, dtype, tolerance):
    plan, p = ws.Plan(circuit, device, dtype=dtype, purpose="values"), chances(5).astype(dtype)
    forms = {
        "probabilities": [p],
        "logits": [np.log(p / (1 - p))],
        "weights": [p, 1 - p],
        "log_weights": [np.log(p), np.log(1 - p)],
    }
    for name, tables in forms.items():
        result = plan.evaluate(*tables, input=name)
        assert result.log_z.dtype == dtype
        assert result.grad_true is None
        np.testing.assert_allclose(result.log_z, log_z(p), rtol=tolerance, atol=tolerance)


def test_gradients_follow_upstream_over_a_batch_larger_than_max_rows(circuit, device):
    p, upstream = chances(3, 5), np.array([2.0, -0.5])
    result = ws.Plan(circuit, device, max_rows=4).evaluate(
        np.log(p), np.log(1 - p), gradients=True, upstream=upstream
    )
    shares = weights_of_models(p) / np.exp(log_z(p))[..., None, :] @ upstream
    np.testing.assert_allclose(result.grad_true, shares @ (SIGNS > 0), atol=1e-9)
    np.testing.assert_allclose(result.grad_false, shares @ (SIGNS < 0), atol=1e-9)


def test_evidence_and_roots_broadcast_with_the_weights(circuit, device):
    p = chances()
    result = ws.Plan(circuit, device).evaluate(
        p.tolist(), input="probabilities", evidence=[[[256, 0, 0, 0]], [[0, -1, 0, 0]]], root=[0, 1]
    )
    agrees = np.stack([SIGNS[:, 0] > 0, SIGNS[:, 1] < 0])
    np.testing.assert_allclose(result.log_z, np.log(agrees @ weights_of_models(p)))


VIEWS = {
    "gaps": lambda p: p[::2],
    "backwards": lambda p: p[::-1, :, ::-1],
    "transposed": lambda p: p.transpose(1, 0, 2),
    "column-major": lambda p: np.asfortranarray(p[0]),
    "repeated": lambda p: np.broadcast_to(p[0, 0, 0], (3, 4)),
    "unaligned": lambda p: np.frombuffer(b"\0" + p.tobytes(), offset=1).reshape(p.shape),
    "no rows": lambda p: p[:0],
    "one row": lambda p: p[1, 2],
}


@pytest.mark.parametrize("view", VIEWS)
def test_any_layout_is_read_rightly(circuit, device, view):
    p = VIEWS[view](chances(4, 3))
    result = ws.Plan(circuit, device, max_rows=5).evaluate(p, input="probabilities")
    np.testing.assert_allclose(result.log_z, log_z(p), strict=True)


def test_queued_query_works_in_place_on_strided_arrays(circuit, device):
    stream, p = ws.Stream(device), chances(6)
    on_device, wide = ws.array(p, device=device), ws.zeros((3, 4), device=device)
    out = {"log_z": wide[:, ::2]}
    plan = ws.Plan(circuit, device, caller_workspace=True)
    result = plan.evaluate(on_device[::2], input="probabilities", out=out, stream=stream)

    assert result.log_z is out["log_z"]
    np.testing.assert_allclose(wide.numpy()[:, ::2], log_z(p[::2]))
    assert not wide.numpy()[:, 1::2].any()
    assert result.status.numpy().tolist() == [[0, 0]] * 3


def test_waiting_query_writes_numpy_arrays_on_any_device(circuit, device):
    p, out = chances(3), np.zeros((2, 3)).T
    result = ws.Plan(circuit, device).evaluate(p, input="probabilities", out={"log_z": out})
    assert result.log_z is out
    np.testing.assert_allclose(out, log_z(p))


def test_queued_query_never_copies_an_input(circuit, device):
    backwards = ws.array(chances(3), device=device)[::-1]
    with pytest.raises(ws.InvalidError, match="make it contiguous"):
        ws.Plan(circuit, device).evaluate(backwards, input="logits", stream=ws.Stream(device))


def test_undefined_row_raises_and_keeps_the_others(circuit, device):
    p = chances(3)
    p[1, 2] = np.nan
    plan = ws.Plan(circuit, device)
    with pytest.raises(ws.UndefinedError, match="row 1 ") as caught:
        plan.evaluate(p, input="probabilities")
    np.testing.assert_allclose(caught.value.result.log_z, log_z(p))

    status = plan.evaluate(ws.array(p, device=device), input="probabilities").status
    assert status.numpy()[:, 0].tolist() == [0, ws.RowStatus.UNDEFINED, 0]
    with pytest.raises(ws.UndefinedError, match="root that does not exist"):
        plan.evaluate(p[0], input="probabilities", root=2**32)


def test_most_probable_assignment_is_the_heaviest(circuit, device):
    p = chances(7)
    plan = ws.Plan(circuit, device, purpose="assignments", max_rows=3)
    result = plan.most_probable(p, input="probabilities", root=1)
    weights = weights_of_models(p)[..., 1]
    np.testing.assert_array_equal(result.assignments, SIGNS[weights.argmax(-1)])
    np.testing.assert_allclose(result.log_weight, np.log(weights.max(-1)))


def test_samples_follow_the_weights_and_the_seed_alone(circuit, device):
    p, count = np.tile(chances(), (3, 1)), 2000
    plans = [ws.Plan(circuit, device, purpose="assignments", max_rows=rows) for rows in (1, 8)]
    parts, whole = (
        plan.sample(p, input="probabilities", samples=count, seed=5).assignments for plan in plans
    )
    np.testing.assert_array_equal(parts, whole)
    assert (whole[0] != whole[1]).any()

    shares = (whole.reshape(-1, 1, 4) == SIGNS).all(-1).mean(0)
    weights = weights_of_models(p[0])[:, 0]
    np.testing.assert_allclose(shares, weights / weights.sum(), atol=0.03)

    first, second = (plans[0].sample(p, input="logits", samples=50) for _ in range(2))
    assert (first.assignments != second.assignments).any()


def test_threads_and_streams_share_one_plan(circuit, device):
    plan = ws.Plan(circuit, device, max_rows=16)

    def work(rows):
        p, stream = chances(rows), ws.Stream(device) if rows % 2 else None
        given = ws.array(p, device=device)
        results = [plan.evaluate(given, input="probabilities", stream=stream) for _ in range(10)]
        for result in results:
            np.testing.assert_allclose(result.log_z, log_z(p))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(40, 48)))


def test_store_spares_the_second_lowering(circuit, tmp_path, monkeypatch):
    monkeypatch.setenv("WARMSTART_CACHE_DIR", str(tmp_path))
    plans = [ws.Plan(circuit, "cpu", store=store) for store in (ws.Store(tmp_path), True, False)]
    assert [plan.info.from_store for plan in plans] == [False, True, False]


P = chances(3)
FROZEN = np.broadcast_to(np.zeros((3, 2)), (3, 2))


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        (
            {"weights": P[:, :3]},
            ValueError,
            r"`weights` to have shape \(\.\.\., 4\), but it has \(3, 3\)",
        ),
        ({"weights": P.astype("f4")}, TypeError, "`weights` to hold float64, but it holds float32"),
        ({"weights": P.astype(">f8")}, TypeError, "byte order"),
        ({"weights": np.ma.masked_less(P, 0.5)}, TypeError, "masked"),
        ({"weights": "weights"}, TypeError, "`weights` to hold float64"),
        ({"weights_false": P}, TypeError, "one for 'probabilities' and 'logits', but got 2"),
        ({"input": "log_weights"}, TypeError, "two tables"),
        ({"input": "odds"}, ValueError, "`input` to be one of 'log_weights', "),
        ({"evidence": P > 0.5}, TypeError, "`evidence` to hold int8, but it holds bool"),
        ({"root": [0, 1]}, ValueError, r"`root` to have shape \(3,\), or one that broadcasts"),
        ({"root": 0.5}, TypeError, "`root` to hold int32"),
        ({"out": {"logz": P}}, ValueError, r"some of \['log_z', 'status'\]"),
        ({"out": {"log_z": P}}, ValueError, r"shape \(3, 2\), but it has \(3, 4\)"),
        ({"out": {"log_z": FROZEN}}, ValueError, "writable"),
        ({"out": {"log_z": P[:, :2]}}, ValueError, "overlaps"),
        ({"out": np.zeros(())}, TypeError, "`out` to be a dict"),
        ({"upstream": [1.0, 1.0]}, TypeError, "gradients=True"),
        ({"stream": "main"}, TypeError, "expected a stream"),
    ],
)
def test_wrong_argument_says_what_was_expected(circuit, changes, error, message):
    arguments = {"weights": P, "input": "probabilities"} | changes
    with pytest.raises(error, match=message):
        ws.Plan(circuit, "cpu").evaluate(**arguments)


def test_wrong_plan_says_what_was_expected(circuit):
    with pytest.raises(ws.InvalidError, match="purpose='assignments', but this one has 'grad"):
        ws.Plan(circuit, "cpu").sample(P, input="logits")
    with pytest.raises(ws.InvalidError, match="purpose='gradients'"):
        ws.Plan(circuit, "cpu", purpose="values").evaluate(P, input="logits", gradients=True)
    with pytest.raises(TypeError, match="float32 or float64, but got float16"):
        ws.Plan(circuit, "cpu", dtype="float16")
    with pytest.raises(TypeError, match="`circuit` to be a Circuit, but got str"):
        ws.Plan("sudoku.nnf")
    with pytest.raises(ws.InvalidError, match="`max_rows` to be at least 1"):
        ws.Plan(circuit, "cpu", max_rows=0)
    with pytest.raises(TypeError, match="integer"):
        ws.Plan(circuit, "cpu", purpose="assignments").sample(P, input="logits", samples=None)


def test_wrong_device_says_what_was_expected(circuit, cuda):
    with pytest.raises(ws.InvalidError, match="`weights` on cpu:0, but it is on cuda:0"):
        ws.Plan(circuit, "cpu").evaluate(ws.array(P, device=cuda), input="logits")
    with pytest.raises(ws.InvalidError, match="`weights` on cuda:0, but it is on cpu:0"):
        ws.Plan(circuit, cuda).evaluate(P, input="logits", stream=ws.Stream(cuda))
    with pytest.raises(ws.InvalidError, match="a stream of cuda:0, but got one of cpu:0"):
        ws.Plan(circuit, cuda).evaluate(P, input="logits", stream=ws.Stream("cpu"))
