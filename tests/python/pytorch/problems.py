"""Small circuits, and their answers by enumeration in plain PyTorch."""

import functools
import itertools

import torch

import warmstart
from warmstart.torch import CircuitLayer

INPUTS = ["logits", "probabilities", "log_weights", "weights"]
VARIABLES = 5
ROOTS = 3

# Root k says that exactly k + 1 of the first four variables are true. The fifth is free.
WORLDS = torch.tensor(list(itertools.product([1, -1], repeat=VARIABLES)))
MODELS = torch.stack([(WORLDS[:, :4] > 0).sum(1) == root + 1 for root in range(ROOTS)])


@functools.cache
def counting_circuit(roots):
    builder = warmstart.Builder()
    gates = [builder.exactly(root + 1, [1, 2, 3, 4]) for root in range(roots)]
    return builder.finish(gates, variables=VARIABLES)


def make_layer(input="logits", roots=1):
    return CircuitLayer(counting_circuit(roots), input)


def cardinality(k, variables):
    builder = warmstart.Builder()
    return builder.finish([builder.exactly(k, range(1, variables + 1))])


def make_weights(input, batch, device, dtype=torch.float64):
    """The one or two tensors of this kind of input, as leaves."""
    shape = (2 if input.endswith("weights") else 1, *batch, VARIABLES)
    if input in ("probabilities", "weights"):
        tables = 0.05 + 0.9 * torch.rand(shape, dtype=dtype)
    else:
        tables = 2 * torch.randn(shape, dtype=dtype)
    return [table.to(device, copy=True).requires_grad_() for table in tables]


def make_evidence(batch, device):
    """Fixes the first variable and the last, or leaves them open, so every root keeps a model."""
    evidence = torch.randint(-1, 2, (*batch, VARIABLES), dtype=torch.int8)
    evidence[..., 1:4] = 0
    return evidence.to(device)


def world_log_weights(layer, weights, evidence=None, root=None):
    """Of shape (*batch, worlds), or (*batch, roots, worlds); -inf for a world that is no model."""
    true, *false = (table.double() for table in weights)
    if layer.input == "logits":
        true, false = (torch.nn.functional.logsigmoid(side) for side in (true, -true))
    elif layer.input == "probabilities":
        true, false = true.log(), (1 - true).log()
    else:
        true, false = (
            (true, false[0]) if layer.input == "log_weights" else (true.log(), false[0].log())
        )

    worlds, models = WORLDS.to(true.device), MODELS.to(true.device)
    logs = torch.where(worlds > 0, true[..., None, :], false[..., None, :]).sum(-1)
    if evidence is not None:
        logs = torch.where((evidence[..., None, :] * worlds < 0).any(-1), -torch.inf, logs)
    if root is None and layer.circuit.roots > 1:
        return torch.where(models, logs[..., None, :], -torch.inf)
    return torch.where(models[0 if root is None else root], logs, -torch.inf)


def enumerated_log_z(layer, weights, **given):
    return world_log_weights(layer, weights, **given).logsumexp(-1).to(weights[0].dtype)


def assert_accurate(actual, expected):
    """To the numeric contract's accuracy for log Z, in the type of the results."""
    first = actual if isinstance(actual, torch.Tensor) else actual[0]
    tolerance = 1e-9 if first.dtype == torch.float64 else 1e-5
    torch.testing.assert_close(actual, expected, rtol=tolerance, atol=tolerance)


def check_against_enumeration(layer, weights, *, function=None, **given):
    """log Z, and the gradients for an upstream gradient of both signs."""
    actual = (layer if function is None else function)(*weights, **given)
    expected = enumerated_log_z(layer, weights, **given)
    assert_accurate(actual, expected)

    upstream = torch.randn_like(expected)
    wanted = [table for table in weights if table.requires_grad]
    assert_accurate(
        torch.autograd.grad(actual, wanted, upstream),
        torch.autograd.grad(expected, wanted, upstream),
    )
