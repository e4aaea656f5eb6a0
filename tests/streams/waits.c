/* Waits that time out or are cancelled. */
#include "streams/streams.h"

TEST(a_wait_ends_at_its_time_limit_and_the_work_goes_on)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_event *event = new_event(false);
    ws_future *future;
    assert_ok(ws_stream_synchronize_for(suite.stream, 0));
    close_gate(suite.stream);
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(number, 7)));
    assert_ok(ws_stream_record(suite.stream, event));
    assert_ok(ws_stream_watch(suite.stream, &future));

    uint64_t timeouts = device_stats().timeouts;
    assert_fails(ws_stream_synchronize_for(suite.stream, 0), WS_TIMED_OUT, "after 0 s");
    assert_fails(ws_future_wait(future, 0), WS_TIMED_OUT, "after 0 s");
    double start = seconds_now();
    assert_fails(ws_stream_synchronize_for(suite.stream, MILLISECONDS(10)), WS_TIMED_OUT, "0.01 s");
    assert_fails(ws_event_synchronize_for(event, MILLISECONDS(10)), WS_TIMED_OUT, "0.01 s");
    assert_fails(ws_future_wait(future, MILLISECONDS(10)), WS_TIMED_OUT, "0.01 s");
    assert_true(seconds_now() - start >= 0.03);
    assert_int_equal(device_stats().timeouts, timeouts + 3);

    open_gate();
    assert_ok(ws_event_synchronize_for(event, PATIENCE));
    assert_ok(ws_stream_synchronize_for(suite.stream, WS_FOREVER - 1));
    assert_false(ws_future_cancel(future));
    assert_ok(finish(future));
    assert_int_equal(int_at(number, 0), 7);
}

TEST(a_future_covers_only_earlier_work_and_outlives_its_stream)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_stream *stream;
    ws_future *future;
    assert_ok(ws_stream_create(suite.device, NULL, &stream));
    assert_ok(ws_stream_launch(stream, append, APPEND(number, 3)));
    assert_ok(ws_stream_watch(stream, &future));
    close_gate(stream);
    ws_stream_release(stream);

    assert_ok(ws_future_wait(future, MILLISECONDS(5000)));
    assert_ok(finish(future));
    open_gate();
    assert_int_equal(int_at(number, 0), 3);
}

static outcome waiters[2];

static void *wait_for_ever(void *future)
{
    static atomic_size_t next;
    outcome *seen = &waiters[next++ % COUNT_OF(waiters)];
    note_outcome(seen, ws_future_wait(future, WS_FOREVER));
    return NULL;
}

TEST(cancelling_wakes_every_waiter_while_the_work_is_still_held_up)
{
    ws_future *future;
    close_gate(suite.stream);
    assert_ok(ws_stream_watch(suite.stream, &future));
    pthread_t threads[] = {start_thread(wait_for_ever, future),
                           start_thread(wait_for_ever, future)};
    sleep_milliseconds(5);

    assert_true(ws_future_cancel(future));
    for (size_t index = 0; index < COUNT_OF(threads); index++)
        pthread_join(threads[index], NULL);
    assert_true(waiters[0].status == WS_CANCELED && waiters[1].status == WS_CANCELED);
    assert_int_equal(ws_stream_query(suite.stream), WS_NOT_READY);

    open_gate();
    assert_ok(ws_stream_synchronize(suite.stream));
    assert_false(ws_future_cancel(future));
    assert_fails(finish(future), WS_CANCELED, "cancelled");
}

TEST(a_stream_follows_another_without_blocking_the_host)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_stream *first = new_stream();
    close_gate(first);
    assert_ok(ws_stream_launch(first, append, APPEND(number, 1)));
    assert_ok(ws_stream_follow(suite.stream, first));
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(number, 2)));
    assert_int_equal(ws_stream_synchronize_for(suite.stream, MILLISECONDS(5)), WS_TIMED_OUT);
    open_gate();
    assert_int_equal(int_at(number, 0), 12);
}

int run_wait_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_wait_ends_at_its_time_limit_and_the_work_goes_on),
        CASE(a_future_covers_only_earlier_work_and_outlives_its_stream),
        CASE(cancelling_wakes_every_waiter_while_the_work_is_still_held_up),
        CASE(a_stream_follows_another_without_blocking_the_host),
    };
    return cmocka_run_group_tests_name("waits", tests, NULL, NULL);
}
