"""Streams, events and graphs."""

import gc
import threading
import weakref

import numpy as np
import pytest
from support import becomes_true

import warmstart as ws


def test_work_is_queued_and_a_wait_can_time_out(device, hold):
    stream, value = ws.Stream(device, priority="high"), ws.zeros(1, "float32", device)
    hold(stream, value)
    event = stream.record()
    assert not stream.done()
    assert not event.done()
    for waited in (stream, event):
        with pytest.raises(TimeoutError):
            waited.synchronize(timeout=0.01)

    hold.open()
    event.synchronize()
    assert stream.done()
    assert value.numpy()[0] == 1


def test_wait_lets_other_python_threads_run(device, hold):
    """The thread that opens the gate needs the GIL, while this one waits in the library."""
    stream, value = ws.Stream(device), ws.zeros(1, "float32", device)
    hold(stream, value)
    threading.Timer(0.05, hold.open).start()
    stream.synchronize(timeout=10)
    assert value.numpy()[0] == 1


@pytest.mark.parametrize("by_event", [False, True])
def test_one_stream_waits_for_another(device, hold, by_event):
    first, second = ws.Stream(device), ws.Stream(device)
    value, seen = ws.zeros(1, "float32", device), ws.zeros(1, "float32", device, pinned=True)
    hold(first, value, seconds=0.1)
    second.wait(first.record() if by_event else first)
    second.copy(seen, value)
    assert seen.numpy()[0] == 1


def test_events_time_the_work_between_them(device, hold):
    stream, value = ws.Stream(device), ws.zeros(1, "float32", device)
    start = stream.record(timing=True)
    hold(stream, value, seconds=0.01)
    assert stream.record(timing=True).seconds_since(start) > 0
    with pytest.raises(ws.InvalidError, match="timing"):
        stream.record().seconds_since(start)


def test_fill_and_copy_check_their_tensors(device):
    stream, values = ws.Stream(device), ws.zeros((2, 3), "int16", device)
    stream.fill(values[0], -2)
    stream.copy(values[1, 1:], values[0, :2])
    assert values.numpy().tolist() == [[-2, -2, -2], [0, -2, -2]]

    with pytest.raises(ws.InvalidError, match=r"shape \(3,\), but it has \(2, 3\)"):
        stream.copy(values[0], values)
    with pytest.raises(TypeError, match="to hold int16, but it holds float64"):
        stream.copy(values, ws.zeros((2, 3), device=device))
    with pytest.raises(ws.InvalidError, match="contiguous"):
        stream.fill(values[:, 0], 1)


def capture_chain(saxpy, y, x, a=1):
    stream, scratch = ws.Stream(saxpy.device), ws.empty(4, "float32", saxpy.device)
    shape = {"grid": 1, "block": 4, "elementwise": True, "stream": stream}
    with stream.capture() as graph:
        stream.fill(scratch, 0)
        saxpy(scratch, x, a, 4, **shape)
        saxpy(y, scratch, 2, 4, **shape)
    return graph, scratch


def test_graph_runs_only_when_replayed_and_sees_new_values(saxpy, device):
    y, x = ws.zeros(4, "float32", device), ws.array([1, 2, 3, 4], device=device, dtype="float32")
    graph, _ = capture_chain(saxpy, y, x)
    assert not y.numpy().any()

    replay = graph.instantiate()
    replay()
    x.write(10)
    ws.Stream(device).replay(replay)
    assert y.numpy().tolist() == [22, 24, 26, 28]
    assert (graph.stats().nodes, graph.stats().replays) == (3, 2)
    assert "saxpy" in graph.to_dot()


def test_reading_an_array_waits_for_a_replay_that_writes_it(saxpy, device, hold):
    y, x = ws.zeros(4, "float32", device), ws.zeros(4, "float32", device)
    replay, stream = capture_chain(saxpy, y, x)[0].instantiate(), ws.Stream(device)
    hold(stream, x, seconds=0.1)
    replay(stream=stream)
    assert y.numpy()[0] == 2


def test_optimised_graph_is_smaller_and_gives_the_same(saxpy, device):
    y, x = ws.zeros(4, "float32", device), ws.array([1, 2, 3, 4], device=device, dtype="float32")
    graph, scratch = capture_chain(saxpy, y, x)
    fast = graph.optimize(temporaries=[scratch])
    fast.instantiate()()
    assert y.numpy().tolist() == [2, 4, 6, 8]
    assert fast.report.nodes_after < fast.report.nodes_before == 3
    assert any(note.startswith("fus") for note in fast.report.notes)

    assert graph.optimize(skip=["fuse"]).report.nodes_after == 3
    with pytest.raises(ws.InvalidError, match="whole array"):
        graph.optimize(temporaries=[scratch[1:]])


def test_update_takes_new_arguments(saxpy, device):
    y, x = ws.zeros(4, "float32", device), ws.array([1, 2, 3, 4], device=device, dtype="float32")
    replay = capture_chain(saxpy, y, x)[0].instantiate()
    replay.update(capture_chain(saxpy, y, x, a=5)[0])
    replay()
    assert y.numpy().tolist() == [10, 20, 30, 40]


def test_graph_captures_a_circuit_and_outlives_its_plan(device):
    builder, stream = ws.Builder(), ws.Stream(device)
    plan = ws.Plan(builder.finish(builder.exactly_one([1, 2])), device)
    p = ws.zeros(2, device=device)
    with stream.capture() as graph:
        result = plan.evaluate(p, input="probabilities", stream=stream)
    del plan

    p.write([0.5, 0.25])
    graph.instantiate()()
    assert result.log_z.numpy() == pytest.approx(np.log(0.5))


def test_exception_ends_the_capture(device):
    stream = ws.Stream(device)
    with pytest.raises(KeyError), stream.capture() as graph:
        assert stream.capturing
        raise KeyError
    assert not stream.capturing
    stream.synchronize()
    with pytest.raises(ws.InvalidError, match="failed"):
        graph.instantiate()


@pytest.mark.parametrize("device", ["cpu"])
def test_graph_holds_a_tensor_for_as_long_as_it_lives(saxpy):
    y, x = np.zeros(4, np.float32), np.ones(4, np.float32)
    replay, x = capture_chain(saxpy, y, x)[0].instantiate(), weakref.ref(x)
    gc.collect()
    assert x() is not None
    replay()
    assert y[0] == 2

    del replay
    assert becomes_true(lambda: x() is None)


@pytest.mark.parametrize("device", ["cpu"])
def test_queued_work_holds_a_tensor_and_lets_go_with_no_further_call(hold):
    value = np.zeros(1, np.float32)
    hold(ws.Stream("cpu"), value)
    value = weakref.ref(value)
    gc.collect()
    assert value() is not None

    hold.open()
    assert becomes_true(lambda: value() is None)
