"""Bad arguments raise an exception that says what was expected."""

import re

import numpy as np
import pytest
import torch

from warmstart.torch import CircuitLayer

from .problems import ROOTS, counting_circuit, make_layer

GOOD = torch.zeros(2, 5)
BYTES = torch.zeros(2, 5, dtype=torch.int8)

# The input, the arguments, the exception, and what its message says after "expected".
MISTAKES = [
    ("logits", {"weights": torch.zeros(2, 3)}, ValueError, "weights of shape (..., 5)"),
    ("logits", {"weights": torch.zeros(())}, ValueError, "weights of shape (..., 5)"),
    ("logits", {"weights": GOOD.long()}, TypeError, "weights of torch.float32 or torch.float64"),
    ("logits", {"weights": GOOD.half()}, TypeError, "weights of torch.float32 or torch.float64"),
    ("logits", {"weights": GOOD.numpy()}, TypeError, "weights to be a tensor, got ndarray"),
    ("logits", {"weights": GOOD.to_sparse()}, TypeError, "weights to be a dense tensor"),
    ("logits", {"weights_false": GOOD}, TypeError, "no weights_false"),
    ("weights", {}, TypeError, "weights and weights_false"),
    ("weights", {"weights_false": 1}, TypeError, "weights_false to be a tensor"),
    ("weights", {"weights_false": GOOD.double()}, TypeError, "weights_false of torch.float32"),
    ("weights", {"weights_false": GOOD[:, :1]}, ValueError, "weights_false of shape (..., 5)"),
    ("weights", {"weights_false": GOOD.to("meta")}, ValueError, "weights_false on cpu"),
    ("logits", {"evidence": BYTES.bool()}, TypeError, "evidence of a signed integer type"),
    ("logits", {"evidence": GOOD}, TypeError, "evidence of a signed integer type"),
    ("logits", {"evidence": BYTES[:, :4]}, ValueError, "evidence of shape (..., 5)"),
    ("logits", {"evidence": BYTES.to("meta")}, ValueError, "evidence on cpu"),
    ("logits", {"root": GOOD[:, 0]}, TypeError, "root of an integer type"),
    ("logits", {"root": BYTES[0]}, ValueError, "batch shapes that broadcast, got (2,) for weights"),
    ("logits", {"root": BYTES[:, 0].to("meta")}, ValueError, "root on cpu"),
    ("logits", {"root": [0, 0]}, TypeError, "root to be a tensor"),
    ("logits", {"root": 1}, ValueError, "a root from 0 to 0, got 1"),
    ("logits", {"root": np.int64(1)}, ValueError, "a root from 0 to 0, got 1"),
    ("logits", {"root": -1}, ValueError, "a root from 0 to 0, got -1"),
]


@pytest.mark.parametrize(("input", "arguments", "error", "expected"), MISTAKES)
def test_every_method_refuses_a_bad_argument(input, arguments, error, expected):
    layer = make_layer(input)
    for method in layer, layer.marginals, layer.most_probable, layer.sample:
        with pytest.raises(error, match=re.escape(f"expected {expected}")):
            method(**{"weights": GOOD, **arguments})


def test_a_layer_needs_a_circuit_and_a_kind_of_input():
    with pytest.raises(TypeError, match=r"expected a warmstart\.Circuit, got str"):
        CircuitLayer("sudoku.nnf")
    with pytest.raises(ValueError, match="expected input to be one of 'logits', 'probabilities'"):
        CircuitLayer(counting_circuit(1), "probs")


def test_a_query_of_many_roots_needs_one():
    layer = make_layer(roots=ROOTS)
    for method in layer.marginals, layer.most_probable, layer.sample:
        with pytest.raises(TypeError, match="expected a root, since the circuit has 3"):
            method(GOOD)


@pytest.mark.parametrize("transform", [torch.func.grad, torch.func.jacrev])
def test_a_derivative_by_torch_func_is_refused_plainly(transform):
    with pytest.raises(NotImplementedError, match=r"use torch\.autograd"):
        transform(make_layer())(GOOD[0])


@pytest.mark.parametrize("shape", [3, (-1, -1)])
def test_a_sample_shape_is_a_shape(shape):
    with pytest.raises(ValueError, match="expected a sample_shape"):
        make_layer().sample(GOOD, sample_shape=shape)


def test_an_operator_checks_its_own_arguments():
    layer = make_layer()
    with pytest.raises(ValueError, match="make a CircuitLayer of that circuit first"):
        torch.ops.warmstart.log_z("1-0123456789abcdef", "logits", GOOD)
    with pytest.raises(ValueError, match="expected input to be one of"):
        torch.ops.warmstart.log_z(layer.key, "odds", GOOD)

    arguments = layer.key, "logits", GOOD, None, None, None
    with pytest.raises(TypeError, match=r"expected a seed of torch\.int64"):
        torch.ops.warmstart.sample(*arguments, torch.zeros((), dtype=torch.int8), 1)
    with pytest.raises(ValueError, match="expected 0 samples or more"):
        torch.ops.warmstart.sample(*arguments, torch.tensor(0), -1)
