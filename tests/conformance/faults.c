/* Failures that every device has, but that a GPU's driver reports as errors of its own. */
#include "conformance/suite.h"

TEST(unrecorded_events_cannot_be_timed)
{
    ws_event *recorded = new_event(true);
    double seconds = 0;
    assert_ok(ws_stream_record(suite.stream, recorded));
    assert_fails(ws_event_elapsed(recorded, new_event(true), &seconds), WS_INVALID,
                 "never been recorded");
}

TEST(a_forked_stream_must_join_again)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_stream *side = new_stream();
    ws_event *event = new_event(false);
    ws_graph *graph;
    assert_ok(ws_stream_begin_capture(suite.stream, WS_CAPTURE_RELAXED));
    assert_ok(ws_stream_record(suite.stream, event));
    assert_ok(ws_stream_wait(side, event));
    assert_ok(ws_stream_launch(side, append, APPEND(number, 1)));
    assert_fails(ws_stream_end_capture(side, NULL, &graph), WS_INVALID, "was not called");
    assert_fails(ws_stream_end_capture(suite.stream, NULL, &graph), WS_INVALID, "never waited for");

    assert_false(ws_stream_is_capturing(suite.stream));
    assert_false(ws_stream_is_capturing(side));
    assert_ok(ws_stream_launch(side, append, APPEND(number, 2)));
    assert_ok(ws_stream_synchronize(side));
    assert_int_equal(int_at(number, 0), 2);
}

TEST(a_fault_reaches_every_waiter_and_skips_later_work)
{
    need_cuda_c("way to fault");
    static atomic_int calls;
    calls = 0;
    ws_graph *graph = new_graph();
    assert_ok(
        ws_graph_add_launch(graph, FIRST, new_kernel("fault"), LAUNCH(9, 2, ws_arg_i32(1)), NULL));
    assert_ok(ws_graph_add_call(graph, AFTER(0), count_call, &calls, NULL));
    ws_executable *executable = new_executable(graph);
    ws_buffer *storage;
    ws_buffer *watched = create_watched_ints(1, &storage);
    ws_kernel *append = new_kernel("append");
    ws_stream *waiter = new_stream();
    ws_event *event = new_event(false);

    close_gate(suite.stream);
    replay(executable);
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(watched, 1)));
    assert_ok(ws_stream_record(suite.stream, event));
    assert_ok(ws_stream_wait(waiter, event));
    assert_ok(ws_stream_call(waiter, count_call, &calls));
    ws_buffer_release(watched);
    open_gate();

    const char *text = suite.info.backend == WS_BACKEND_CPU ? "kernel fault failed" : "CUDA_ERROR";
    assert_fails(ws_stream_synchronize(waiter), WS_DEVICE_ERROR, text);
    assert_fails(ws_event_synchronize(event), WS_DEVICE_ERROR, text);
    assert_fails(ws_event_query(event), WS_DEVICE_ERROR, text);
    assert_fails(ws_stream_synchronize(suite.stream), WS_DEVICE_ERROR, text);
    assert_fails(ws_stream_query(suite.stream), WS_DEVICE_ERROR, text);
    assert_fails(ws_device_synchronize(suite.device), WS_DEVICE_ERROR, text);
    assert_int_equal(calls, 0);
    await_count(&watched_releases, 1);

    /* The CPU confines a fault to the streams that depend on it. */
    if (suite.info.backend == WS_BACKEND_CPU) {
        suite.stream = new_stream();
        assert_ok(ws_stream_launch(suite.stream, append, APPEND(storage, 2)));
        assert_int_equal(int_at(storage, 0), 2);
    }
}

int run_fault_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(unrecorded_events_cannot_be_timed),
        CASE(a_forked_stream_must_join_again),
        CASE(a_fault_reaches_every_waiter_and_skips_later_work),
    };
    return cmocka_run_group_tests_name("faults", tests, NULL, NULL);
}
