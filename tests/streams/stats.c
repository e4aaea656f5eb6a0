#include "streams/streams.h"

TEST(statistics_count_streams_by_state)
{
    ws_stream_stats before = device_stats();
    ws_stream *gated = new_stream();
    ws_stream *recording = new_stream();
    close_gate(gated);
    assert_ok(ws_stream_follow(suite.stream, gated));
    assert_ok(ws_stream_begin_capture(recording, WS_CAPTURE_RELAXED));
    sleep_milliseconds(2);

    ws_stream_stats stats = device_stats();
    assert_int_equal(stats.streams, before.streams + 2);
    assert_int_equal(stats.created, before.created + 2);
    assert_int_equal(stats.busy, 2);
    assert_int_equal(stats.capturing, 1);
    assert_int_equal(stats.event_waits, before.event_waits + 1);
    assert_true(stats.mean_age_seconds >= 0.002);
    assert_true(stats.oldest_age_seconds >= stats.mean_age_seconds);
    assert_true(stats.health == 1);

    ws_stream_info info = info_of(suite.stream);
    assert_true(info.state == WS_STREAM_BUSY && info.commands == 1 && info.event_waits == 1);
    assert_true(info.age_seconds >= 0.002 && !info.leased);
    assert_int_equal(info_of(recording).state, WS_STREAM_CAPTURING);

    new_captured_graph(recording);
    open_gate();
    assert_ok(ws_stream_synchronize(suite.stream));
    assert_int_equal(info_of(suite.stream).state, WS_STREAM_IDLE);
}

TEST(health_falls_while_leases_are_short_and_then_recovers)
{
    ws_stream_pool *pool = create_pool(3);
    for (int count = 0; count < 3; count++)
        own_stream(lease(pool, WS_PRIORITY_NORMAL));
    ws_lease_request *request;
    assert_ok(ws_stream_pool_request(pool, WS_PRIORITY_NORMAL, &request));

    ws_stream_stats stats = device_stats();
    assert_true(stats.leased == 3 && stats.leases_waiting == 1 && stats.health == 0.75);
    ws_lease_request_release(request);
    assert_true(device_stats().health == 1);
    ws_stream_pool_release(pool);
}

static void allocate_and_look(void *context, ws_status status)
{
    ws_buffer *buffer = NULL;
    ws_stream_stats stats = {.struct_size = sizeof stats};
    if (status == WS_OK)
        status = ws_buffer_create(suite.device, 1024, NULL, &buffer);
    if (status == WS_OK)
        status = ws_device_get_stream_stats(suite.device, &stats);
    ws_buffer_release(buffer);
    note_outcome(context, status == WS_OK && stats.capturing != 1 ? WS_INVALID : status);
}

TEST(a_global_capture_survives_statistics_callbacks_and_trimming)
{
    static outcome seen;
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_buffer *other = new_ints(1);
    ws_stream_pool *pool = create_pool(2);
    ws_future *future;

    assert_ok(ws_stream_begin_capture(suite.stream, WS_CAPTURE_GLOBAL));
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(number, 1)));
    assert_int_equal(device_stats().capturing, 1);
    assert_int_equal(info_of(suite.stream).state, WS_STREAM_CAPTURING);
    assert_fails(ws_stream_notify(suite.stream, note_outcome, &seen, NULL), WS_INVALID,
                 "capturing");
    assert_fails(ws_stream_watch(suite.stream, &future), WS_INVALID, "capturing");

    ws_stream *side = lease(pool, WS_PRIORITY_NORMAL);
    assert_ok(ws_stream_launch(side, append, APPEND(other, 9)));
    assert_ok(ws_stream_notify(side, allocate_and_look, &seen, &future));
    assert_ok(finish(future));
    assert_that(seen.status == WS_OK, "in the callback: %s", seen.message);
    assert_ok(ws_stream_synchronize_for(side, PATIENCE));
    ws_stream_release(side);
    assert_int_equal(ws_stream_pool_trim(pool, 0), 1);
    ws_stream_pool_release(pool);

    assert_ok(ws_stream_launch(suite.stream, append, APPEND(number, 2)));
    replay(new_executable(new_captured_graph(suite.stream)));
    assert_int_equal(int_at(number, 0), 12);
    assert_int_equal(int_at(other, 0), 9);
}

TEST(captures_that_come_and_go_survive_a_monitor)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    start_monitor();
    ws_status status = WS_OK;
    while (status == WS_OK && keep_monitoring()) {
        ws_graph *graph = NULL;
        status = ws_stream_begin_capture(suite.stream, WS_CAPTURE_GLOBAL);
        if (status == WS_OK)
            status = ws_stream_launch(suite.stream, append, APPEND(number, 1));
        if (status == WS_OK)
            status = ws_stream_end_capture(suite.stream, NULL, &graph);
        if (status == WS_OK && ws_graph_node_count(graph) != 1)
            status = WS_UNDEFINED;
        ws_graph_release(graph);
    }
    stop_monitor();
    assert_that(status == WS_OK, "%s: %s", ws_status_name(status), ws_last_error());
}

int run_stats_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(statistics_count_streams_by_state),
        CASE(health_falls_while_leases_are_short_and_then_recovers),
        CASE(a_global_capture_survives_statistics_callbacks_and_trimming),
        CASE(captures_that_come_and_go_survive_a_monitor),
    };
    return cmocka_run_group_tests_name("statistics", tests, NULL, NULL);
}
