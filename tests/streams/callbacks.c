#include "streams/streams.h"

static struct {
    pthread_mutex_t lock;
    atomic_int entered;
    ws_kernel *append;
    ws_buffer *number;
    outcome launched;
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void lock_and_launch(void *context, ws_status status)
{
    atomic_store(&shared.entered, 1);
    pthread_mutex_lock(&shared.lock);
    if (status == WS_OK)
        status = ws_stream_launch(context, shared.append, APPEND(shared.number, 3));
    if (status == WS_OK)
        status = ws_stream_synchronize(context);
    pthread_mutex_unlock(&shared.lock);
    note_outcome(&shared.launched, status);
}

TEST(a_callback_may_take_a_launching_threads_lock_and_then_launch)
{
    shared.append = new_kernel("append");
    shared.number = new_ints(1);
    shared.entered = 0;
    ws_future *future;

    pthread_mutex_lock(&shared.lock);
    assert_ok(ws_stream_launch(suite.stream, shared.append, APPEND(shared.number, 1)));
    assert_ok(ws_stream_notify(suite.stream, lock_and_launch, suite.stream, &future));
    await_count(&shared.entered, 1);
    assert_ok(ws_stream_launch(suite.stream, shared.append, APPEND(shared.number, 2)));
    assert_ok(ws_stream_synchronize(suite.stream));
    assert_int_equal(ws_future_wait(future, MILLISECONDS(1)), WS_TIMED_OUT);
    pthread_mutex_unlock(&shared.lock);

    assert_ok(finish(future));
    assert_that(shared.launched.status == WS_OK, "in the callback: %s", shared.launched.message);
    assert_int_equal(int_at(shared.number, 0), 123);
}

TEST(a_callback_waits_for_the_work_and_runs_once_even_if_cancelled)
{
    static outcome seen;
    seen.calls = 0;
    ws_stream *stream;
    ws_future *cancelled;
    ws_future *later;
    ws_stream_stats before = device_stats();
    assert_ok(ws_stream_create(suite.device, NULL, &stream));
    close_gate(stream);
    assert_ok(ws_stream_notify(stream, note_outcome, &seen, &cancelled));
    assert_ok(ws_stream_notify(stream, note_outcome, &seen, &later));
    ws_stream_release(stream);

    assert_true(ws_future_cancel(cancelled));
    assert_int_equal(finish(cancelled), WS_CANCELED);
    sleep_milliseconds(5);
    assert_int_equal(seen.calls, 0);
    assert_int_equal(device_stats().callbacks_pending, 2);

    open_gate();
    assert_ok(finish(later));
    assert_true(seen.calls == 2 && seen.status == WS_OK);
    assert_int_equal(device_stats().callbacks_pending, 0);
    assert_int_equal(device_stats().callbacks_run, before.callbacks_run + 2);
}

enum { LINES = 4, TURNS = 200 };

typedef struct ticket {
    int *served; /* Not atomic: a stream's callbacks never overlap. */
    int number;
} ticket;

static void serve_ticket(void *context, ws_status status)
{
    ticket *mine = context;
    if (status == WS_OK && *mine->served == mine->number)
        ++*mine->served;
}

TEST(each_streams_callbacks_run_in_order)
{
    static ticket tickets[LINES][TURNS];
    static int served[LINES];
    ws_kernel *append = new_kernel("append");
    ws_stream *streams[LINES];
    ws_buffer *numbers[LINES];
    ws_future *last[LINES];
    for (int line = 0; line < LINES; line++) {
        streams[line] = new_stream();
        numbers[line] = new_ints(1);
        served[line] = 0;
    }

    for (int turn = 0; turn < TURNS; turn++) {
        for (int line = 0; line < LINES; line++) {
            tickets[line][turn] = (ticket){&served[line], turn};
            assert_ok(ws_stream_launch(streams[line], append, APPEND(numbers[line], 1)));
            assert_ok(ws_stream_notify(streams[line], serve_ticket, &tickets[line][turn],
                                       turn == TURNS - 1 ? &last[line] : NULL));
        }
    }
    for (int line = 0; line < LINES; line++) {
        assert_ok(finish(last[line]));
        assert_int_equal(served[line], TURNS);
    }
}

static void await_other_callback(void *stream, ws_status status)
{
    static outcome inner;
    ws_future *future;
    if (status == WS_OK)
        status = ws_stream_notify(stream, note_outcome, &inner, &future);
    note_outcome(&shared.launched, status == WS_OK ? finish(future) : status);
}

TEST(a_callback_may_wait_for_another_streams_callback)
{
    ws_future *future;
    shared.launched.status = WS_NOT_READY;
    assert_ok(ws_stream_notify(suite.stream, await_other_callback, new_stream(), &future));
    assert_ok(finish(future));
    assert_that(shared.launched.status == WS_OK, "in the callback: %s", shared.launched.message);
}

static outcome parents;
static ws_future *parents_future;

static bool child_gets_only_its_own_callbacks(void)
{
    outcome own = {0};
    ws_stream *stream;
    ws_future *future;
    return ws_future_wait(parents_future, WS_FOREVER) == WS_CANCELED &&
           ws_stream_create(suite.device, NULL, &stream) == WS_OK &&
           ws_stream_notify(stream, note_outcome, &own, &future) == WS_OK &&
           finish(future) == WS_OK && own.calls == 1 && parents.calls == 0 &&
           device_stats().callbacks_pending == 0;
}

TEST(a_pending_callback_stays_with_the_parent_of_a_fork)
{
    need_cpu();
    close_gate(suite.stream);
    assert_ok(ws_stream_notify(suite.stream, note_outcome, &parents, &parents_future));
    in_forked_child(child_gets_only_its_own_callbacks);
    open_gate();
    assert_ok(finish(parents_future));
    assert_int_equal(parents.calls, 1);
}

static atomic_bool relaying;

/* Keeps the library's threads busy: queues work and then itself, until told to stop. */
static void relay(void *stream, ws_status status)
{
    for (int count = 0; count < 16 && status == WS_OK; count++)
        status = ws_stream_launch(stream, shared.append, APPEND(shared.number, 1));
    if (status != WS_OK || !relaying || ws_stream_notify(stream, relay, stream, NULL) != WS_OK)
        shared.entered--;
}

static bool child_can_wait_for_the_device(void)
{
    ws_stream *stream;
    ws_future *future;
    outcome own = {0};
    (void)ws_device_synchronize(suite.device); /* The work that the parent kept counts as failed. */
    return ws_stream_create(suite.device, NULL, &stream) == WS_OK &&
           ws_stream_notify(stream, note_outcome, &own, &future) == WS_OK &&
           finish(future) == WS_OK;
}

TEST(a_fork_amid_callbacks_that_launch_leaves_no_lock_held)
{
    need_cpu();
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
    test_skip("a fork can catch another thread inside the sanitizer's allocator");
#endif
    shared.append = new_kernel("append");
    shared.number = new_ints(1);
    shared.entered = 1;
    relaying = true;
    assert_ok(ws_stream_notify(suite.stream, relay, suite.stream, NULL));
    for (int round = 0; round < 100; round++)
        in_forked_child(child_can_wait_for_the_device);

    assert_int_equal(shared.entered, 1);
    relaying = false;
    await_count(&shared.entered, 0);
}

int run_callback_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_callback_may_take_a_launching_threads_lock_and_then_launch),
        CASE(a_callback_waits_for_the_work_and_runs_once_even_if_cancelled),
        CASE(each_streams_callbacks_run_in_order),
        CASE(a_callback_may_wait_for_another_streams_callback),
        CASE(a_pending_callback_stays_with_the_parent_of_a_fork),
        CASE(a_fork_amid_callbacks_that_launch_leaves_no_lock_held),
    };
    return cmocka_run_group_tests_name("callbacks", tests, NULL, NULL);
}
