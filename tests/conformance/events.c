#include "conformance/suite.h"

TEST(an_unrecorded_event_is_reached)
{
    ws_event *event = new_event(false);
    assert_ok(ws_event_query(event));
    assert_ok(ws_event_synchronize(event));
    assert_ok(ws_stream_wait(suite.stream, event));
    assert_ok(ws_stream_synchronize(suite.stream));
}

TEST(an_event_orders_two_streams)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_stream *first = new_stream();
    ws_event *event = new_event(false);

    close_gate(first);
    assert_ok(ws_stream_launch(first, append, APPEND(number, 1)));
    assert_ok(ws_stream_record(first, event));
    assert_ok(ws_stream_wait(suite.stream, event));
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(number, 2)));
    sleep_milliseconds(5);
    assert_fails(ws_event_query(event), WS_NOT_READY, "not been reached");
    assert_int_equal(ws_stream_query(suite.stream), WS_NOT_READY);

    open_gate();
    assert_ok(ws_event_synchronize(event));
    assert_ok(ws_event_query(event));
    assert_int_equal(int_at(number, 0), 12);
}

TEST(a_wait_is_for_the_record_before_it)
{
    ws_stream *blocked = new_stream();
    ws_stream *idle = new_stream();
    ws_event *event = new_event(false);
    close_gate(blocked);
    assert_ok(ws_stream_record(blocked, event));
    assert_ok(ws_stream_wait(suite.stream, event));
    assert_ok(ws_stream_record(idle, event));

    assert_ok(ws_event_synchronize(event));
    assert_int_equal(ws_stream_query(suite.stream), WS_NOT_READY);
}

TEST(events_time_the_work_between_them)
{
    ws_event *start = new_event(true);
    ws_event *end = new_event(true);
    assert_ok(ws_stream_record(suite.stream, start));
    assert_ok(ws_event_synchronize(start));
    assert_ok(ws_stream_call(suite.stream, pause_for_a_while, NULL));
    assert_ok(ws_stream_record(suite.stream, end));

    double seconds = 0;
    assert_ok(ws_event_elapsed(start, end, &seconds));
    assert_that(seconds >= 0.019 && seconds < 19, "a pause of 0.02 s took %g s", seconds);
    assert_fails(ws_event_elapsed(start, new_event(false), &seconds), WS_INVALID, "without timing");
}

TEST(a_released_event_is_still_waited_for)
{
    static atomic_int calls;
    calls = 0;
    ws_stream *first = new_stream();
    ws_event *event;
    assert_ok(ws_event_create(suite.device, NULL, &event));
    assert_ok(ws_stream_call(first, pause_for_a_while, NULL));
    assert_ok(ws_stream_call(first, count_call, &calls));
    assert_ok(ws_stream_record(first, event));
    assert_ok(ws_stream_wait(suite.stream, event));
    ws_event_release(event);

    assert_ok(ws_stream_synchronize(suite.stream));
    assert_int_equal(calls, 1);
}

int run_event_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(an_unrecorded_event_is_reached),       CASE(an_event_orders_two_streams),
        CASE(a_wait_is_for_the_record_before_it),   CASE(events_time_the_work_between_them),
        CASE(a_released_event_is_still_waited_for),
    };
    return cmocka_run_group_tests_name("events", tests, NULL, NULL);
}
