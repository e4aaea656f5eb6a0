/* Work keeps alive what it uses, and no longer than it must. */
#include "conformance/suite.h"

/* Several turns of the thread that releases things in the background. */
enum { SWEEPS_MILLISECONDS = 40 };

/* Queues a launch on a watched buffer and releases that. Returns the memory behind it. */
static ws_buffer *launch_and_release(ws_stream *stream, bool gated)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *storage;
    ws_buffer *watched = create_watched_ints(1, &storage);
    if (gated)
        close_gate(stream);
    assert_ok(ws_stream_launch(stream, append, APPEND(watched, 7)));
    ws_buffer_release(watched);
    return storage;
}

TEST(a_buffer_outlives_its_work_and_then_goes_unprompted)
{
    /* Idle kernels go first, since unloading them would wait for the gate. */
    ws_device_trim(suite.device);
    ws_buffer *storage = launch_and_release(suite.stream, true);
    sleep_milliseconds(SWEEPS_MILLISECONDS);
    ws_device_trim(suite.device);
    assert_int_equal(watched_releases, 0);

    open_gate();
    await_count(&watched_releases, 1);
    assert_int_equal(int_at(storage, 0), 7);
}

TEST(a_buffer_released_long_after_its_work_goes_unprompted)
{
    ws_buffer *storage;
    ws_buffer *watched = create_watched_ints(1, &storage);
    assert_ok(ws_stream_fill(suite.stream, watched, 0, 4, "", 1));
    sleep_milliseconds(SWEEPS_MILLISECONDS);
    ws_buffer_release(watched);
    await_count(&watched_releases, 1);
}

TEST(a_wrapped_stream_lets_go_at_its_next_use_or_a_wait)
{
    ws_stream *stream;
    assert_ok(ws_stream_wrap(suite.device, NULL, &stream));
    launch_and_release(own_stream(stream), false);
    sleep_milliseconds(SWEEPS_MILLISECONDS);

    /* Where no native stream is behind it, nothing keeps the library from letting go sooner. */
    assert_true(watched_releases == 0 || suite_binds());
    assert_ok(ws_device_synchronize(suite.device));
    assert_int_equal(watched_releases, 1);

    ws_buffer *storage = launch_and_release(stream, false);
    for (int round = 0; round < 5000 && watched_releases < 2; round++) {
        assert_ok(ws_stream_fill(stream, storage, 0, 4, "", 1));
        sleep_milliseconds(1);
    }
    assert_int_equal(watched_releases, 2);
}

static void *synchronize_device(void *status)
{
    *(ws_status *)status = ws_device_synchronize(suite.device);
    return NULL;
}

TEST(another_thread_can_wait_for_a_wrapped_stream)
{
    static atomic_int calls;
    calls = 0;
    ws_stream *stream;
    ws_status status;
    assert_ok(ws_stream_wrap(suite.device, NULL, &stream));
    assert_ok(ws_stream_call(own_stream(stream), pause_for_a_while, NULL));
    assert_ok(ws_stream_call(stream, count_call, &calls));
    on_other_thread(synchronize_device, &status);
    assert_int_equal(status, WS_OK);
    assert_int_equal(calls, 1);
}

TEST(a_buffer_that_is_used_again_after_a_wait_is_kept_again)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *storage;
    ws_buffer *watched = create_watched_ints(1, &storage);
    for (int round = 0; round < 2; round++)
        assert_ok(ws_stream_launch(suite.stream, append, APPEND(watched, 1)));
    assert_int_equal(int_at(storage, 0), 11);

    close_gate(suite.stream);
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(watched, 2)));
    ws_buffer_release(watched);
    assert_int_equal(watched_releases, 0);
    open_gate();
    await_count(&watched_releases, 1);
}

TEST(a_buffer_waits_for_every_stream_that_uses_it)
{
    ws_stream *blocked = new_stream();
    ws_buffer *storage;
    ws_buffer *watched = create_watched_ints(2, &storage);
    ws_kernel *append = new_kernel("append");
    close_gate(blocked);
    assert_ok(ws_stream_launch(blocked, append, APPEND(watched, 1)));
    assert_ok(ws_stream_fill(suite.stream, watched, 4, 4, "", 1));
    ws_buffer_release(watched);

    assert_ok(ws_stream_synchronize(suite.stream));
    sleep_milliseconds(SWEEPS_MILLISECONDS);
    assert_int_equal(watched_releases, 0);
    open_gate();
    await_count(&watched_releases, 1);
}

TEST(a_released_stream_finishes_its_work)
{
    ws_stream *stream;
    assert_ok(ws_stream_create(suite.device, NULL, &stream));
    ws_buffer *storage = launch_and_release(stream, true);
    ws_stream_release(stream);
    assert_int_equal(watched_releases, 0);

    open_gate();
    await_count(&watched_releases, 1);
    assert_int_equal(int_at(storage, 0), 7);
}

TEST(synchronising_the_device_releases_at_once)
{
    launch_and_release(suite.stream, false);
    assert_ok(ws_device_synchronize(suite.device));
    assert_int_equal(watched_releases, 1);
}

TEST(a_graph_and_its_replays_keep_what_they_use)
{
    ws_buffer *storage;
    ws_buffer *watched = create_watched_ints(1, &storage);
    ws_graph *graph;
    ws_executable *executable;
    assert_ok(ws_graph_create(suite.device, NULL, &graph));
    assert_ok(ws_graph_add_launch(graph, FIRST, new_kernel("append"), APPEND(watched, 3), NULL));
    ws_buffer_release(watched);
    assert_ok(ws_graph_instantiate(graph, &executable));
    ws_graph_release(graph);

    replay(executable);
    assert_int_equal(int_at(storage, 0), 3);
    assert_int_equal(watched_releases, 0);

    replay(executable);
    ws_executable_release(executable);
    await_count(&watched_releases, 1);
    assert_int_equal(int_at(storage, 0), 33);
}

static void release_with_library(void *buffer)
{
    ws_buffer_release(buffer);
    if (ws_device_synchronize(suite.device) == WS_OK)
        count_call(&watched_releases);
}

TEST(a_release_callback_may_call_the_library)
{
    ws_buffer *storage;
    ws_buffer *view;
    assert_ok(ws_buffer_create(suite.device, 4, NULL, &storage));
    ws_buffer_wrap_options options = {sizeof options, release_with_library, storage};
    assert_ok(ws_buffer_wrap(suite.device, ws_buffer_native(storage), 4, &options, &view));
    assert_ok(ws_stream_fill(suite.stream, view, 0, 4, "", 1));
    ws_buffer_release(view);
    await_count(&watched_releases, 1);
}

int run_lifetime_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_buffer_outlives_its_work_and_then_goes_unprompted),
        CASE(a_buffer_released_long_after_its_work_goes_unprompted),
        CASE(a_wrapped_stream_lets_go_at_its_next_use_or_a_wait),
        CASE(another_thread_can_wait_for_a_wrapped_stream),
        CASE(a_buffer_that_is_used_again_after_a_wait_is_kept_again),
        CASE(a_buffer_waits_for_every_stream_that_uses_it),
        CASE(a_released_stream_finishes_its_work),
        CASE(synchronising_the_device_releases_at_once),
        CASE(a_graph_and_its_replays_keep_what_they_use),
        CASE(a_release_callback_may_call_the_library),
    };
    return cmocka_run_group_tests_name("lifetimes", tests, NULL, NULL);
}
