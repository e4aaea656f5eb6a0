#include "conformance/suite.h"

static void begin(ws_capture_mode mode)
{
    assert_ok(ws_stream_begin_capture(suite.stream, mode));
}

static void append_on(ws_stream *stream, ws_buffer *number, int digit)
{
    assert_ok(ws_stream_launch(stream, new_kernel("append"), APPEND(number, digit)));
}

static void order(ws_stream *earlier, ws_stream *later)
{
    ws_event *event = new_event(false);
    assert_ok(ws_stream_record(earlier, event));
    assert_ok(ws_stream_wait(later, event));
}

TEST(captured_work_runs_only_when_replayed)
{
    static atomic_int calls;
    int *host = ws_buffer_host(new_pinned_ints(2));
    for (ws_capture_mode mode = 0; mode <= WS_CAPTURE_RELAXED; mode++) {
        ws_buffer *number = new_ints(4);
        calls = 0;
        host[0] = 1;
        assert_false(ws_stream_is_capturing(suite.stream));
        begin(mode);
        assert_true(ws_stream_is_capturing(suite.stream));
        assert_ok(ws_stream_fill(suite.stream, number, 0, 16, "abcdefgh", 8));
        assert_ok(ws_stream_fill(suite.stream, number, 0, 8, "a", 1));
        assert_ok(ws_stream_upload(suite.stream, number, 0, &host[0], 4));
        append_on(suite.stream, number, 2);
        assert_ok(ws_stream_copy(suite.stream, number, 4, number, 0, 4));
        assert_ok(ws_stream_download(suite.stream, number, 4, &host[1], 4));
        assert_ok(ws_stream_call(suite.stream, count_call, &calls));
        ws_graph *graph = new_captured_graph(suite.stream);

        assert_false(ws_stream_is_capturing(suite.stream));
        assert_int_equal(ws_graph_node_count(graph), 7);
        assert_int_equal(int_at(number, 0), 0);
        assert_int_equal(calls, 0);

        host[0] = (int)mode + 3;
        replay(new_executable(graph));
        assert_ok(ws_stream_synchronize(suite.stream));
        assert_int_equal(host[1], host[0] * 10 + 2);
        assert_int_equal(calls, 1);
    }
}

TEST(a_capture_forks_and_joins)
{
    ws_buffer *left = new_ints(1);
    ws_buffer *right = new_ints(1);
    ws_stream *side = new_stream();
    begin(WS_CAPTURE_GLOBAL);
    append_on(suite.stream, right, 1);
    order(suite.stream, side);
    assert_true(ws_stream_is_capturing(side));
    append_on(side, right, 2);
    append_on(suite.stream, left, 5);
    order(side, suite.stream);
    append_on(suite.stream, right, 3);
    ws_graph *graph = new_captured_graph(suite.stream);

    assert_false(ws_stream_is_capturing(side));
    assert_int_equal(ws_graph_node_count(graph), 4);
    append_on(side, left, 4);
    order(side, suite.stream);
    replay(new_executable(graph));
    assert_int_equal(int_at(left, 0), 45);
    assert_int_equal(int_at(right, 0), 123);
}

TEST(a_replay_is_captured_as_a_child)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    begin(WS_CAPTURE_THREAD_LOCAL);
    for (int digit = 2; digit <= 4; digit++) {
        ws_launch launch = *APPEND(number, digit);
        launch.flags = WS_LAUNCH_OVERLAP;
        assert_ok(ws_stream_launch(suite.stream, append, &launch));
    }
    ws_executable *inner = new_executable(new_captured_graph(suite.stream));

    begin(WS_CAPTURE_THREAD_LOCAL);
    replay(inner);
    append_on(suite.stream, number, 5);
    replay(inner);
    ws_graph *graph = new_captured_graph(suite.stream);
    assert_int_equal(ws_graph_node_count(graph), 3);
    replay(new_executable(graph));
    assert_int_equal(int_at(number, 0), 2345234);
}

TEST(waiting_for_an_outside_event_becomes_a_node)
{
    ws_buffer *number = new_ints(1);
    ws_event *outside = new_event(false);
    ws_stream *other = new_stream();
    begin(WS_CAPTURE_THREAD_LOCAL);
    assert_ok(ws_stream_wait(suite.stream, outside));
    append_on(suite.stream, number, 2);
    ws_graph *graph = new_captured_graph(suite.stream);
    assert_int_equal(ws_graph_node_count(graph), 2);
    ws_executable *executable = new_executable(graph);

    close_gate(other);
    append_on(other, number, 1);
    assert_ok(ws_stream_record(other, outside));
    replay(executable);
    sleep_milliseconds(5);
    open_gate();
    assert_int_equal(int_at(number, 0), 12);
}

TEST(a_broken_capture_reports_its_first_cause_and_the_stream_recovers)
{
    ws_buffer *number = new_ints(1);
    ws_event *event = new_event(false);
    ws_graph *graph;
    begin(WS_CAPTURE_THREAD_LOCAL);
    append_on(suite.stream, number, 1);
    assert_ok(ws_stream_record(suite.stream, event));
    assert_fails(ws_event_query(event), WS_INVALID, "recorded in a capture");
    assert_fails(ws_stream_synchronize(suite.stream), WS_INVALID, "a capturing stream");
    assert_fails(ws_stream_fill(suite.stream, number, 0, 4, "", 1), WS_INVALID, "broken earlier");
    assert_fails(ws_stream_end_capture(suite.stream, NULL, &graph), WS_INVALID, "ws_event_query");
    assert_null(graph);

    assert_fails(ws_stream_wait(suite.stream, event), WS_INVALID, "capture that has ended");
    append_on(suite.stream, number, 2);
    assert_ok(ws_stream_record(suite.stream, event));
    assert_ok(ws_event_synchronize(event));
    assert_int_equal(int_at(number, 0), 2);
}

TEST(two_captures_cannot_merge)
{
    ws_stream *other = new_stream();
    ws_event *event = new_event(false);
    ws_graph *graph;
    begin(WS_CAPTURE_RELAXED);
    assert_ok(ws_stream_begin_capture(other, WS_CAPTURE_RELAXED));
    assert_ok(ws_stream_record(other, event));
    assert_fails(ws_stream_wait(suite.stream, event), WS_INVALID, "another capture");
    assert_fails(ws_stream_end_capture(suite.stream, NULL, &graph), WS_INVALID, "another capture");
    assert_fails(ws_stream_end_capture(other, NULL, &graph), WS_INVALID, "another capture");
}

static void *try_to_end(void *status)
{
    ws_graph *graph;
    *(ws_status *)status = ws_stream_end_capture(suite.stream, NULL, &graph);
    ws_graph_release(graph);
    return NULL;
}

TEST(a_mistaken_call_does_not_break_a_capture)
{
    ws_buffer *number = new_ints(1);
    ws_buffer *buffer;
    ws_graph *graph;
    ws_status status;
    assert_fails(ws_stream_end_capture(suite.stream, NULL, &graph), WS_INVALID, "was not called");
    assert_fails(ws_stream_begin_capture(suite.stream, 3), WS_INVALID, "not a capture mode");

    begin(WS_CAPTURE_GLOBAL);
    append_on(suite.stream, number, 1);
    assert_fails(ws_stream_begin_capture(suite.stream, 0), WS_INVALID, "already capturing");
    assert_fails(ws_stream_fill(suite.stream, number, 0, 8, "", 1), WS_INVALID, "do not fit");
    assert_fails(ws_stream_allocate(suite.stream, 4, &buffer), WS_INVALID, "during a capture");
    on_other_thread(try_to_end, &status);
    assert_int_equal(status, WS_INVALID);
    replay(new_executable(new_captured_graph(suite.stream)));
    assert_int_equal(int_at(number, 0), 1);

    begin(WS_CAPTURE_RELAXED);
    on_other_thread(try_to_end, &status);
    assert_int_equal(status, WS_OK);
}

static bool use_graphs(void)
{
    ws_graph *graph = NULL;
    ws_executable_cache *cache = NULL;
    ws_executable *executable = NULL;
    ws_graph_stats stats = {.struct_size = sizeof stats};
    bool passed = ws_graph_create(suite.device, NULL, &graph) == WS_OK &&
                  ws_graph_add_empty(graph, FIRST, NULL) == WS_OK &&
                  ws_executable_cache_create(suite.device, NULL, &cache) == WS_OK &&
                  ws_executable_cache_get(cache, graph, &executable) == WS_OK &&
                  ws_graph_get_stats(graph, &stats) == WS_OK && stats.instantiations == 1;

    ws_executable_release(executable);
    ws_executable_cache_clear(cache);
    ws_executable_cache_release(cache);
    ws_graph_release(graph);
    return passed;
}

/* What a program's other parts may do at any moment. */
static void *keep_house(void *result)
{
    ws_buffer_options pinned = {.struct_size = sizeof pinned, .memory = WS_MEMORY_PINNED};
    ws_buffer *buffers[2] = {0};
    ws_stream *stream = NULL;
    bool passed = ws_buffer_create(suite.device, 4, NULL, &buffers[0]) == WS_OK &&
                  ws_buffer_create(suite.device, 4, &pinned, &buffers[1]) == WS_OK &&
                  ws_buffer_write(buffers[0], 0, "abc", 4) == WS_OK &&
                  ws_stream_create(suite.device, NULL, &stream) == WS_OK &&
                  ws_stream_copy(stream, buffers[1], 0, buffers[0], 0, 4) == WS_OK &&
                  ws_stream_synchronize(stream) == WS_OK &&
                  ws_device_synchronize(suite.device) == WS_OK;
    passed = passed && use_graphs();
    if (!passed)
        print_error("%s\n", ws_last_error());

    ws_buffer_release(buffers[0]);
    ws_buffer_release(buffers[1]);
    ws_stream_release(stream);
    ws_device_trim(suite.device);
    *(bool *)result = passed;
    return NULL;
}

TEST(housekeeping_does_not_break_a_global_capture)
{
    ws_kernel_source source = source_of_kernel("constant_value");
    ws_kernel *idle;
    assert_ok(ws_kernel_load(suite.device, &source, NULL, &idle));
    ws_buffer *storage;
    ws_buffer *watched = create_watched_ints(1, &storage);
    append_on(suite.stream, watched, 1);

    begin(WS_CAPTURE_GLOBAL);
    append_on(suite.stream, storage, 2);
    ws_buffer_release(watched);
    ws_kernel_release(idle);
    await_count(&watched_releases, 1);

    bool here = false;
    bool elsewhere = false;
    keep_house(&here);
    on_other_thread(keep_house, &elsewhere);
    ws_executable *made_meanwhile = new_executable(new_graph());
    append_on(suite.stream, storage, 3);

    replay(new_executable(new_captured_graph(suite.stream)));
    replay(made_meanwhile);
    assert_true(here && elsewhere);
    assert_int_equal(int_at(storage, 0), 123);
}

TEST(releasing_a_capturing_stream_drops_the_capture)
{
    ws_buffer *storage;
    ws_buffer *watched = create_watched_ints(1, &storage);
    ws_stream *stream;
    assert_ok(ws_stream_create(suite.device, NULL, &stream));
    assert_ok(ws_stream_begin_capture(stream, WS_CAPTURE_GLOBAL));
    append_on(stream, watched, 1);
    ws_buffer_release(watched);
    assert_int_equal(watched_releases, 0);

    ws_stream_release(stream);
    assert_int_equal(watched_releases, 1);
    assert_int_equal(int_at(storage, 0), 0);
}

int run_capture_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(captured_work_runs_only_when_replayed),
        CASE(a_capture_forks_and_joins),
        CASE(a_replay_is_captured_as_a_child),
        CASE(waiting_for_an_outside_event_becomes_a_node),
        CASE(a_broken_capture_reports_its_first_cause_and_the_stream_recovers),
        CASE(two_captures_cannot_merge),
        CASE(a_mistaken_call_does_not_break_a_capture),
        CASE(housekeeping_does_not_break_a_global_capture),
        CASE(releasing_a_capturing_stream_drops_the_capture),
    };
    return cmocka_run_group_tests_name("captures", tests, NULL, NULL);
}
