"""Marginals, the most probable assignment, and samples."""

import pytest
import torch

from .problems import (
    INPUTS,
    ROOTS,
    VARIABLES,
    WORLDS,
    assert_accurate,
    make_evidence,
    make_layer,
    make_weights,
    world_log_weights,
)


def make_query(input, batch, device, dtype=torch.float64):
    layer = make_layer(input, ROOTS)
    weights = [table.detach() for table in make_weights(input, batch, device, dtype)]
    given = {
        "evidence": make_evidence(batch, device),
        "root": torch.randint(ROOTS, batch, device=device),
    }
    return layer, weights, given, world_log_weights(layer, weights, **given)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("batch", [(), (2, 3), (0,)])
@pytest.mark.parametrize("input", INPUTS)
def test_marginals_and_the_most_probable_agree_with_enumeration(device, input, batch, dtype):
    layer, weights, given, logs = make_query(input, batch, device, dtype)
    worlds = WORLDS.to(device)
    marginals = logs.softmax(-1) @ (worlds > 0).double()
    assert_accurate(layer.marginals(*weights, **given), marginals.to(dtype))

    best = layer.most_probable(*weights, **given)
    assert_accurate(best.log_weight, logs.amax(-1).to(dtype))
    torch.testing.assert_close(best.assignments, worlds[logs.argmax(-1)].to(torch.int8))


def test_marginals_are_exact_at_the_ends(device):
    expected = [0, 1, 0, 0, 1]
    logits = torch.tensor([3, torch.inf, -torch.inf, 1e4, torch.inf], device=device)
    assert make_layer().marginals(logits).tolist() == expected
    chances = torch.tensor([0.3, 1, 0, 0.9, 1], device=device)
    assert make_layer("probabilities").marginals(chances).tolist() == expected


@pytest.mark.parametrize("input", INPUTS)
def test_samples_follow_the_weights(device, input):
    layer, weights, given, logs = make_query(input, (2, 3), device)
    samples = layer.sample(*weights, **given, sample_shape=(40, 100))
    assert (samples.shape, samples.dtype) == ((40, 100, 2, 3, VARIABLES), torch.int8)

    drawn = (samples[..., None, :] == WORLDS.to(device)).all(-1).double().mean((0, 1))
    assert (drawn[logs == -torch.inf] == 0).all()
    # By Hoeffding's bound, a fair share of 4,000 is this far off less than once in 10^10.
    torch.testing.assert_close(drawn, logs.softmax(-1), rtol=0, atol=0.055)


def test_samples_take_their_seed_from_pytorch(device):
    layer = make_layer()
    logits = torch.zeros(50, VARIABLES, device=device)
    torch.manual_seed(1)
    first, second = layer.sample(logits), layer.sample(logits)
    assert first.shape == logits.shape
    assert not torch.equal(first, second)

    generator = torch.Generator(device).manual_seed(1)
    assert torch.equal(layer.sample(logits, generator=generator), first)
    assert layer.sample(logits, sample_shape=(0,)).shape == (0, 50, VARIABLES)


def test_a_row_without_a_model_gets_zeros(device):
    layer = make_layer()
    logits = torch.zeros(VARIABLES, device=device)
    evidence = torch.ones(VARIABLES, dtype=torch.int8, device=device)
    best = layer.most_probable(logits, evidence=evidence)
    assert best.log_weight == -torch.inf
    assert not best.assignments.any()
    assert not layer.marginals(logits, evidence=evidence).any()
    assert not layer.sample(logits, evidence=evidence).any()


def test_a_query_refuses_a_derivative(device):
    layer = make_layer()
    (logits,) = make_weights("logits", (2,), device)
    for result in layer.marginals(logits), layer.most_probable(logits).log_weight:
        with pytest.raises(RuntimeError, match="has no derivative"):
            (result.sum() + logits.sum()).backward()
    assert not layer.marginals(logits.detach()).requires_grad
