"""Copies, pickles and checkpoints."""

import copy
import io
import pickle
from pathlib import Path

import pytest
import torch

import warmstart
from warmstart.torch import CircuitLayer

from .problems import ROOTS, VARIABLES, check_against_enumeration, make_layer, make_weights


def saved_and_loaded(value, **options):
    file = io.BytesIO()
    torch.save(value, file)
    file.seek(0)
    return torch.load(file, **options)


@pytest.mark.parametrize(
    "duplicate",
    [
        copy.copy,
        copy.deepcopy,
        lambda layer: pickle.loads(pickle.dumps(layer)),
        lambda layer: saved_and_loaded(layer, weights_only=False),
    ],
)
def test_a_used_layer_can_be_duplicated(device, duplicate):
    layer = make_layer("weights", ROOTS).eval()
    weights = make_weights("weights", (3,), device)
    layer(*weights)
    twin = duplicate(layer)
    assert (twin.key, twin.input, twin.training) == (layer.key, "weights", False)
    assert repr(twin) == "CircuitLayer(variables=5, roots=3, input='weights')"
    check_against_enumeration(layer, weights, function=twin)


def test_a_layer_adds_nothing_to_a_checkpoint():
    network = torch.nn.Sequential(torch.nn.Linear(3, VARIABLES))
    constrained = torch.nn.Sequential(torch.nn.Linear(3, VARIABLES), make_layer())
    network.load_state_dict(saved_and_loaded(constrained.state_dict()))
    features = torch.randn(2, 3)
    assert torch.equal(constrained[1](network(features)), constrained(features))


def test_a_layer_saved_in_version_1_loads():
    layer = torch.load(Path(__file__).with_name("layer_version_1.pt"), weights_only=False)
    weights = make_weights("probabilities", (3,), "cpu")
    check_against_enumeration(make_layer("probabilities", ROOTS), weights, function=layer)


def test_a_newer_version_is_refused():
    state = make_layer().__getstate__()
    state["_warmstart"]["version"] = 2
    with pytest.raises(
        warmstart.UnsupportedError, match="got version 2, which needs a newer warmstart"
    ):
        CircuitLayer.__new__(CircuitLayer).__setstate__(state)
