"""The registered operators, under PyTorch's checks and its compilers."""

import gc
from functools import partial

import pytest
import torch
from support import run_python
from torch._dynamo.testing import CompileCounterWithBackend
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils.checkpoint import checkpoint

from warmstart.torch import CircuitLayer

from .problems import (
    ROOTS,
    VARIABLES,
    assert_accurate,
    cardinality,
    check_against_enumeration,
    make_evidence,
    make_layer,
    make_weights,
)

operators = torch.ops.warmstart


@pytest.fixture(autouse=True)
def forget_compiled_code():
    torch.compiler.reset()


@pytest.mark.parametrize(
    ("input", "roots", "batch", "chosen"),
    [
        ("logits", 1, (3,), False),
        ("log_weights", ROOTS, (2, 3), False),
        ("weights", ROOTS, (3,), True),
    ],
)
def test_opcheck_of_log_z(device, input, roots, batch, chosen):
    layer = make_layer(input, roots)
    given = {"evidence": make_evidence(batch, device)}
    if chosen:
        given["root"] = torch.randint(roots, batch, device=device)
    arguments = layer.key, input, *make_weights(input, batch, device)
    torch.library.opcheck(operators.log_z.default, arguments, given)


def test_opcheck_of_the_other_operators(device):
    layer = make_layer("probabilities")
    (chances,) = make_weights("probabilities", (3,), device, torch.float32)
    seed = torch.tensor(7, device=device)
    arguments = layer.key, "probabilities", chances, None, None, None
    constants = layer.key, "probabilities", chances.detach(), None, None, None
    for operator, given in [
        (operators.marginals, arguments),
        (operators.most_probable, arguments),
        (operators.sample, (*arguments, seed, 2)),
        (operators._evaluate, (*arguments, True)),
        (operators._pull_back, (*constants, torch.ones(3, device=device))),
        (operators._assign, (*constants, seed, 2)),
        (operators._refuse_recording, (torch.ones((), device=device).expand(3),)),
    ]:
        torch.library.opcheck(operator.default, given)


@pytest.mark.parametrize("chosen", [False, True])
def test_one_compiled_graph_serves_every_batch_size(device, chosen):
    # With chosen roots there is arithmetic between the operators, and C++ is slow to compile.
    backend = "aot_eager" if chosen and device.type == "cpu" else "inductor"
    layer = make_layer("log_weights", ROOTS)
    counter = CompileCounterWithBackend(backend)
    compiled = torch.compile(layer, fullgraph=True, dynamic=True, backend=counter)
    for batch in (2, 7), (33, 3), (4, 2):
        check_against_enumeration(
            layer,
            make_weights("log_weights", batch, device),
            function=compiled,
            evidence=make_evidence(batch, device),
            root=torch.randint(ROOTS, batch, device=device) if chosen else None,
        )
    assert counter.frame_count == 1


def test_every_method_compiles_whole(device):
    layer = make_layer(roots=ROOTS)

    def everything(logits):
        with torch.autocast(device.type, dtype=torch.bfloat16):
            return (
                layer(logits),
                layer.marginals(logits, root=1),
                *layer.most_probable(logits, root=2),
                layer.sample(logits, root=0, sample_shape=(2, 4)),
                layer.sample(logits, root=0, sample_shape=(2, 4)),
            )

    logits = torch.randn(3, VARIABLES, dtype=torch.bfloat16, device=device, requires_grad=True)
    results = []
    for function in everything, torch.compile(everything, fullgraph=True, backend="aot_eager"):
        torch.manual_seed(3)
        outputs = function(logits)
        results.append((outputs, torch.autograd.grad(outputs[0].sum(), logits)))
    torch.testing.assert_close(*results, rtol=0, atol=0)


def check_only_a_double_backward_raises(loss, compiled, *inputs):
    """With another term beside it, a derivative that was merely missing would count as 0."""
    first = inputs[0]
    for retain_graph in True, False:
        with pytest.raises(RuntimeError, match="no second derivative"):
            (gradient,) = torch.autograd.grad(
                compiled(*inputs).sum(), first, create_graph=True, retain_graph=retain_graph
            )
            torch.autograd.grad(gradient.square().sum() + first.sum(), first)

    found, expected = (torch.autograd.grad(f(*inputs).sum(), first) for f in (compiled, loss))
    torch.testing.assert_close(found, expected)


@pytest.mark.parametrize(("backend", "roots"), [("aot_eager", 1), ("inductor", ROOTS)])
def test_a_double_backward_through_the_compiled_layer_raises(device, backend, roots):
    layer = make_layer(roots=roots)
    compiled = torch.compile(layer, fullgraph=True, backend=backend)
    check_only_a_double_backward_raises(layer, compiled, *make_weights("logits", (3,), device))


@pytest.mark.parametrize("roots", [1, ROOTS])
@pytest.mark.parametrize("backend", ["eager", "aot_eager_decomp_partition"])
@pytest.mark.parametrize("network_is_compiled", [False, True])
def test_a_double_backward_into_a_network_raises(device, backend, roots, network_is_compiled):
    """PyTorch would tie the gradient only to `scale`: it detaches views and inner values."""
    layer = make_layer(roots=roots)
    features = torch.randn(6, 4, device=device)
    matrix = torch.randn(4, VARIABLES, device=device, requires_grad=True)
    scale = torch.ones((), device=device, requires_grad=True)

    def head(logits, scale):
        return scale * layer(logits).mean()

    def loss(matrix, scale, head=head):
        return head((features @ matrix).view(2, 3, VARIABLES), scale)

    compile = partial(torch.compile, fullgraph=True, backend=backend)
    compiled = compile(loss) if network_is_compiled else partial(loss, head=compile(head))
    check_only_a_double_backward_raises(loss, compiled, matrix, scale)


def test_a_compiled_backward_pass_runs_inside_a_function_or_a_checkpoint(device):
    layer = make_layer()
    compiled = torch.compile(layer, fullgraph=True, backend="aot_eager")
    (logits,) = make_weights("logits", (3,), device)
    (expected,) = torch.autograd.grad(layer(logits).sum(), logits)

    class Gradient(torch.autograd.Function):
        @staticmethod
        def forward(ctx, logits):
            with torch.enable_grad():
                return torch.autograd.grad(compiled(logits).sum(), logits, retain_graph=True)[0]

    torch.testing.assert_close(Gradient.apply(logits), expected)
    for reentrant in True, False:
        logits.grad = None
        checkpoint(compiled, logits, use_reentrant=reentrant).sum().backward()
        torch.testing.assert_close(logits.grad, expected)


def test_a_traced_gradient_runs_outside_a_backward_pass(device):
    layer = make_layer()
    (logits,) = make_weights("logits", (3,), device)

    def gradient(logits):
        return torch.autograd.grad(layer(logits).sum(), logits)

    torch.testing.assert_close(make_fx(gradient)(logits)(logits), gradient(logits))


ANOTHER_PROCESS = """
import sys, torch
from torch._dynamo.utils import counters

layers = torch.load(sys.argv[1], weights_only=False)
logits = torch.zeros(2, 6, device=sys.argv[3])
for layer in layers:
    print(round(64 * torch.compile(layer, fullgraph=True)(logits)[0].exp().item()))
print(counters["inductor"]["fxgraph_cache_hit"])
print(round(64 * torch.export.load(sys.argv[2]).module()(logits)[0].exp().item()))
"""


def test_cached_and_exported_graphs_mean_the_same_circuit_in_another_process(device, tmp_path):
    """Nothing but the circuit tells these graphs apart, and they come in the other order there."""
    logits = torch.zeros(2, 6, device=device)
    layers = [CircuitLayer(cardinality(k, 6)) for k in (1, 2)]
    for layer, models in zip(layers, (6, 15), strict=True):
        log_z = torch.compile(layer, fullgraph=True)(logits)
        assert (64 * log_z.exp()).tolist() == pytest.approx([models, models])

    files = tmp_path / "layers.pt", tmp_path / "program.pt2"
    torch.save(layers[::-1], files[0])
    torch.export.save(torch.export.export(layers[1], (logits,)), files[1])
    assert run_python(ANOTHER_PROCESS, *files, device).stdout.split() == ["15", "6", "2", "15"]


def test_a_compiled_function_tells_layers_apart(device):
    count = torch.compile(lambda layer, x: 64 * layer(x).exp(), fullgraph=True, backend="eager")
    for k, models in (1, 6), (3, 20), (1, 6):
        layer = CircuitLayer(cardinality(k, 6))
        assert count(layer, torch.zeros(6, device=device)).item() == pytest.approx(models)


def test_a_traced_graph_outlives_its_layer(device):
    layer = CircuitLayer(cardinality(2, 7))
    first, second = torch.randn(2, 3, 7, device=device)
    expected = layer(second)
    graphs = make_fx(layer)(first), torch.export.export(layer, (first,)).module()
    del layer
    gc.collect()
    for graph in graphs:
        assert_accurate(graph(second), expected)


def test_an_exported_program_names_the_public_operator_and_trains(device):
    layer = make_layer()
    (logits,) = make_weights("logits", (3,), device)
    program = torch.export.export(layer, (logits.detach(),))
    called = [node.target for node in program.graph.nodes if node.op == "call_function"]
    assert called == [operators.log_z.default]
    for form in program, program.run_decompositions():
        check_against_enumeration(layer, [logits], function=form.module())
