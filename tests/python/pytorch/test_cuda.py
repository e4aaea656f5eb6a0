"""Streams and CUDA graphs, with a circuit that takes one launch and one that takes many."""

import copy
import gc
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch._dynamo.utils import counters

from warmstart.torch import CircuitLayer

from .problems import ROOTS, VARIABLES, cardinality, enumerated_log_z, make_layer

pytestmark = pytest.mark.usefixtures("cuda")

SIZES = {"shared": (3, 20), "levels": (500, 1000)}
DELAY_CYCLES = 20_000_000


@pytest.fixture(params=SIZES)
def executor(request):
    return request.param


def new_layer(executor):
    return CircuitLayer(cardinality(*SIZES[executor]))


def new_logits(layer, rows=8):
    return torch.randn(rows, layer.circuit.variables, dtype=torch.float64, device="cuda")


def step(layer, logits):
    logits = logits.detach().requires_grad_()
    log_z = layer(logits)
    return log_z.detach(), torch.autograd.grad(log_z.sum(), logits)[0]


def assert_as_on_the_cpu(results, layer, logits):
    actual = [result.cpu() for result in results]
    torch.testing.assert_close(actual, step(layer, logits.cpu()), rtol=1e-9, atol=1e-9)


def capture(function, *arguments):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = function(*arguments)
    return graph, results


def test_work_follows_the_current_stream_and_does_not_wait(executor):
    layer = new_layer(executor)
    source = new_logits(layer)
    logits = torch.zeros_like(source)
    stream = torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        step(layer, logits.copy_(logits))
        torch.cuda._sleep(50 * DELAY_CYCLES)
        results = step(layer, logits.copy_(source))
        assert not stream.query()
    stream.synchronize()

    assert [plan.executor for plan in layer.plans()] == [executor]
    assert_as_on_the_cpu(results, layer, source)


@pytest.mark.parametrize("own_streams", [False, True])
def test_threads_share_a_layer_on_any_streams(executor, own_streams):
    layer = new_layer(executor)
    batches = [new_logits(layer) for _ in range(4)]
    torch.cuda.synchronize()

    def work(logits):
        with torch.cuda.stream(torch.cuda.Stream() if own_streams else None):
            return [step(layer, logits) for _ in range(50)]

    with ThreadPoolExecutor(len(batches)) as pool:
        outcomes = list(pool.map(work, batches))
    torch.cuda.synchronize()
    for logits, results in zip(batches, outcomes, strict=True):
        assert_as_on_the_cpu(results[0], layer, logits)
        torch.testing.assert_close(results, [results[0]] * len(results), rtol=0, atol=0)


@pytest.mark.parametrize("earlier_rows", [None, 2, 8])
def test_a_capture_may_bring_the_first_call_or_a_larger_batch(executor, earlier_rows):
    layer = new_layer(executor)
    if earlier_rows:
        step(layer, new_logits(layer, earlier_rows))
    logits = new_logits(layer)
    graph, results = capture(step, layer, logits)
    assert len(layer.plans()) == (2 if earlier_rows == 2 else 1)

    for _ in range(2):
        logits.normal_()
        graph.replay()
        assert_as_on_the_cpu(results, layer, logits)


def test_graphs_replay_beside_each_other_and_eager_calls(executor):
    layer = new_layer(executor)
    eager, *batches = (new_logits(layer) for _ in range(4))
    step(layer, eager)
    graphs = [capture(step, layer, logits) for logits in batches]
    streams = [torch.cuda.Stream() for _ in graphs]

    for _ in range(5):
        for logits in eager, *batches:
            logits.normal_()
        torch.cuda._sleep(DELAY_CYCLES)  # So that they all start together.
        for stream, (graph, _) in zip(streams, graphs, strict=True):
            stream.wait_stream(torch.cuda.default_stream())
            with torch.cuda.stream(stream):
                graph.replay()
        outcomes = [step(layer, eager), *(results for _, results in graphs)]
        torch.cuda.synchronize()
        for logits, results in zip([eager, *batches], outcomes, strict=True):
            assert_as_on_the_cpu(results, layer, logits)


def test_a_graph_outlives_its_layer(executor):
    layer = new_layer(executor)
    logits = new_logits(layer)
    graph, results = capture(step, layer, logits)
    plans = weakref.ref(layer._plans)
    del layer
    gc.collect()
    assert plans() is None

    # The library frees in the background, and another plan then takes whatever it has freed.
    time.sleep(1)
    other = CircuitLayer(cardinality(2, logits.shape[1]))
    step(other, logits)
    torch.cuda.empty_cache()
    graph.replay()
    assert_as_on_the_cpu(results, new_layer(executor), logits)


def test_a_layer_may_die_during_a_capture(executor):
    layers = [new_layer(executor)]
    logits = new_logits(layers[0])
    step(layers[0], logits)

    def step_and_drop():
        results = step(layers.pop(), logits)
        gc.collect()
        time.sleep(1)
        return results

    graph, results = capture(step_and_drop)
    graph.replay()
    assert_as_on_the_cpu(results, new_layer(executor), logits)


def test_each_replay_draws_new_samples():
    layer = make_layer()
    logits = torch.randn(100, VARIABLES, device="cuda")

    def queries():
        return layer.sample(logits), layer.marginals(logits), layer.most_probable(logits)

    graph, (samples, *others) = capture(queries)
    graph.replay()
    first = samples.clone()
    logits.add_(1e-3)
    graph.replay()
    assert (samples != first).any(1).sum() > 20
    assert ((samples[:, :4] > 0).sum(1) == 1).all()
    torch.testing.assert_close(others, queries()[1:])


def reduce_overhead(model, _):
    torch.compiler.reset()
    return torch.compile(model, fullgraph=True, mode="reduce-overhead")


@pytest.mark.parametrize("roots", [1, ROOTS])
@pytest.mark.parametrize("graphed", [torch.cuda.make_graphed_callables, reduce_overhead])
def test_a_graphed_model_trains(graphed, roots):
    counters.clear()
    network, layer = torch.nn.Linear(3, VARIABLES).cuda().double(), make_layer(roots=roots)
    twin = copy.deepcopy(network)
    batches = torch.randn(6, 16, 3, dtype=torch.float64, device="cuda")
    model = graphed(torch.nn.Sequential(network, layer), (batches[0].clone(),))

    for features in batches:
        for trained, loss in (
            (network, -model(features).mean()),
            (twin, -enumerated_log_z(layer, [twin(features)]).mean()),
        ):
            loss.backward()
            with torch.no_grad():
                for parameter in trained.parameters():
                    parameter.sub_(parameter.grad)
            trained.zero_grad()
    torch.testing.assert_close(network.state_dict(), twin.state_dict())
    assert not counters["inductor"]["cudagraph_skips"]


def test_tensors_on_two_devices_are_refused():
    evidence = torch.zeros(VARIABLES, dtype=torch.int8)
    with pytest.raises(
        ValueError, match="expected evidence on cuda:0, as the weights are, got cpu"
    ):
        make_layer()(torch.zeros(VARIABLES, device="cuda"), evidence=evidence)
