"""log Z and its gradients."""

import gc
import math
import weakref

import pytest
import torch
from torch.utils.checkpoint import checkpoint

import warmstart
from warmstart.torch import CircuitLayer

from .problems import (
    INPUTS,
    ROOTS,
    VARIABLES,
    assert_accurate,
    cardinality,
    check_against_enumeration,
    enumerated_log_z,
    make_evidence,
    make_layer,
    make_weights,
)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("input", INPUTS)
def test_every_input_agrees_with_enumeration(device, input, dtype):
    weights = make_weights(input, (33,), device, dtype)
    evidence = make_evidence((33,), device)
    root = torch.randint(ROOTS, (33,), device=device)
    for roots, given in [
        (1, {}),
        (1, {"evidence": evidence}),
        (ROOTS, {}),
        (ROOTS, {"evidence": evidence}),
        (ROOTS, {"evidence": evidence.long() * 256, "root": root}),
        (ROOTS, {"root": 2}),
    ]:
        check_against_enumeration(make_layer(input, roots), weights, **given)


@pytest.mark.parametrize("roots", [1, ROOTS])
@pytest.mark.parametrize("input", INPUTS)
def test_gradcheck(device, input, roots):
    layer = make_layer(input, roots)
    weights = make_weights(input, (2,), device)
    evidence = make_evidence((2,), device)
    root = torch.tensor([roots - 1, 0], device=device)
    assert torch.autograd.gradcheck(layer, weights)
    assert torch.autograd.gradcheck(lambda *w: layer(*w, evidence=evidence, root=root), weights)


@pytest.mark.parametrize("roots", [1, ROOTS])
@pytest.mark.parametrize("batch", [(), (1,), (3,), (2, 3), (2, 1, 3), (0,), (2, 0, 3)])
def test_any_batch_shape(device, batch, roots):
    weights = make_weights("log_weights", batch, device)
    check_against_enumeration(make_layer("log_weights", roots), weights)


def test_batch_shapes_broadcast(device):
    true, _ = make_weights("weights", (4, 1, 1), device)
    _, false = make_weights("weights", (), device)
    check_against_enumeration(
        make_layer("weights", ROOTS),
        [true, false],
        evidence=make_evidence((2, 1), device),
        root=torch.arange(ROOTS, device=device),
    )


VIEWS = {
    "transposed": lambda base: base[0, :VARIABLES, :6].T,
    "stepped": lambda base: base[0, 1::3, 1::2][:, :VARIABLES],
    "one row repeated": lambda base: base[0, 0, :VARIABLES].expand(7, VARIABLES),
    "one column repeated": lambda base: base[0, :, :1].expand(-1, VARIABLES),
    "overlapping": lambda base: base[0, 0].unfold(0, VARIABLES, 1),
    "permuted": lambda base: base[:, :4, :VARIABLES].transpose(0, 1),
    "lazily negated": lambda base: torch.complex(base, base).conj().imag[0, :, :VARIABLES],
}


@pytest.mark.parametrize("view", VIEWS)
def test_any_strides(device, view):
    base = torch.randn(3, 12, 12, dtype=torch.float64, device=device, requires_grad=True)
    for roots in 1, ROOTS:
        check_against_enumeration(make_layer(roots=roots), [VIEWS[view](base)])


def test_evidence_and_roots_may_be_strided(device):
    check_against_enumeration(
        make_layer(roots=ROOTS),
        make_weights("logits", (6,), device),
        evidence=make_evidence((12,), device).T.contiguous().T[::2],
        root=torch.randint(ROOTS, (12,), dtype=torch.int32, device=device)[1::2],
    )


@pytest.mark.parametrize("constant", [0, 1])
def test_either_table_may_be_constant(device, constant):
    weights = make_weights("log_weights", (3,), device)
    weights[constant].requires_grad_(False)
    check_against_enumeration(make_layer("log_weights"), weights)


def test_a_probability_of_zero_has_its_gradient(device):
    builder = warmstart.Builder()
    layer = CircuitLayer(builder.finish([builder.at_least(1, [1, 2])]), "probabilities")
    chances = torch.tensor([0, 0.5], device=device, requires_grad=True)
    log_z = layer(chances)
    log_z.backward()
    assert log_z.item() == pytest.approx(math.log(0.5))
    assert chances.grad.tolist() == pytest.approx([1, 2])


def test_a_bad_row_affects_no_other(device):
    layer = make_layer(roots=ROOTS)
    logits = torch.zeros(6, VARIABLES, device=device)
    logits[1, 0] = torch.nan
    evidence = torch.zeros(6, VARIABLES, dtype=torch.int8, device=device)
    evidence[2] = -1
    root = torch.tensor([0, 0, 0, -1, ROOTS, 1 << 32], device=device)

    log_z = layer(logits.requires_grad_(), evidence=evidence, root=root)
    log_z.sum().backward()
    assert log_z[0].item() == pytest.approx(math.log(4 / 16))
    assert logits.grad[0].tolist() == pytest.approx([-0.25] * 4 + [0])
    assert log_z[2] == -torch.inf
    assert (logits.grad[2] == 0).all()
    assert log_z[[1, 3, 4, 5]].isnan().all()
    assert logits.grad[[1, 3, 4, 5]].isnan().all()


@pytest.mark.parametrize("half", [torch.bfloat16, torch.float16])
def test_autocast_casts_up(device, half):
    layer = make_layer()
    network = torch.nn.Linear(3, VARIABLES, device=device)
    with torch.autocast(device.type, dtype=half):
        logits = network(torch.randn(4, 3, device=device))
        log_z = layer(logits)
        assert layer.marginals(logits).dtype == torch.float32
        assert layer(logits.double()).dtype == torch.float64

    assert (logits.dtype, log_z.dtype) == (half, torch.float32)
    assert torch.equal(log_z, layer(logits.float()))
    expected = enumerated_log_z(layer, [logits.float()])
    torch.testing.assert_close(
        torch.autograd.grad(log_z.sum(), logits), torch.autograd.grad(expected.sum(), logits)
    )


@pytest.mark.parametrize("roots", [1, ROOTS])
@pytest.mark.parametrize("through_operator", [False, True])
def test_a_double_backward_raises(device, roots, through_operator):
    layer = make_layer(roots=roots)
    (logits,) = make_weights("logits", (3,), device)
    log_z = (
        torch.ops.warmstart.log_z(layer.key, "logits", logits)
        if through_operator
        else layer(logits)
    )
    (gradient,) = torch.autograd.grad(log_z.sum(), logits, create_graph=True)

    # With another term beside it, a derivative that was merely missing would count as 0.
    with pytest.raises(RuntimeError, match="no second derivative"):
        torch.autograd.grad(gradient.square().sum() + logits.sum(), logits)


def test_a_forward_mode_derivative_raises(device):
    logits = torch.zeros(VARIABLES, device=device)
    with torch.autograd.forward_ad.dual_level():
        dual = torch._make_dual(logits, torch.ones_like(logits), 0)
        with pytest.raises(NotImplementedError, match="forward-mode"):
            make_layer()(dual)


def test_a_backward_pass_can_be_repeated_and_recomputed(device):
    layer = make_layer()
    (logits,) = make_weights("logits", (3,), device)
    loss = layer(logits).sum()
    (first,) = torch.autograd.grad(loss, logits, retain_graph=True)
    layer(-logits)
    assert torch.equal(torch.autograd.grad(loss, logits)[0], first)

    loss = checkpoint(layer, logits, use_reentrant=False).sum()
    assert torch.equal(torch.autograd.grad(loss, logits)[0], first)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_without_gradients_a_smaller_plan_serves(device, mode):
    layer = CircuitLayer(cardinality(3, 11))
    logits = torch.randn(4, 11, device=device, requires_grad=True)
    with mode():
        log_z = layer(logits)
    assert not log_z.requires_grad
    assert_accurate(log_z, layer(logits).detach())

    values, gradients = layer.plans()
    assert values.products < gradients.products / 2


def test_one_plan_serves_both_passes_and_equal_circuits(device):
    layer = CircuitLayer(cardinality(4, 11))
    for twin in layer, CircuitLayer(cardinality(4, 11), "probabilities"):
        twin(torch.rand(4, 11, device=device, requires_grad=True)).sum().backward()
    assert len(layer.plans()) == 1


def test_a_circuit_lives_as_long_as_a_layer_or_a_backward_pass_needs_it(device):
    builder = warmstart.Builder()
    layer = CircuitLayer(builder.finish([builder.literal(1), builder.literal(-2)]))
    logits = torch.zeros(2, device=device, requires_grad=True)
    loss = layer(logits).sum()
    plans = weakref.ref(layer._plans)
    del layer
    gc.collect()

    loss.backward()
    assert logits.grad.tolist() == [0.5, -0.5]
    del loss
    assert plans() is None


def test_a_layer_follows_its_input(device):
    model = torch.nn.Sequential(torch.nn.Linear(3, VARIABLES), make_layer())
    features = torch.randn(4, 3)
    expected = model(features)
    moved = model.to(device, torch.float64)(features.to(device, torch.float64))
    assert (moved.device, moved.dtype) == (device, torch.float64)
    assert_accurate(moved.cpu().float(), expected)
    assert model.to("meta")(features.to("meta", torch.float64)).shape == (4,)
