/* What becomes a command buffer, and what happens when one fails. */
#include "metal/metal.h"

static void await_commits(size_t count)
{
    while (double_count().commits < count)
        sleep_milliseconds(1);
}

TEST(work_that_waits_is_held_on_the_host_and_then_shares_an_encoder)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_executable *executable = new_executable(new_chain(number, "345"));
    ws_stream *other = new_stream();
    double_counts before = double_count();

    close_gate(other);
    assert_ok(ws_stream_follow(suite.stream, other));
    for (int digit = 1; digit <= 2; digit++)
        assert_ok(ws_stream_launch(suite.stream, append, APPEND(number, digit)));
    replay(executable);
    sleep_milliseconds(10);
    assert_int_equal(double_count().commits, before.commits);

    open_gate();
    assert_int_equal(int_at(number, 0), 12345);
    assert_int_equal(double_count().commits, before.commits + 1);
    assert_int_equal(double_count().encoders, before.encoders + 1);
}

TEST(a_long_backlog_never_fills_the_queue)
{
    enum { ROUNDS = 200, RUN = 600 };
    ws_kernel *add = new_kernel("add");
    ws_buffer *sum = new_ints(1);
    ws_event *event = new_event(false);
    ws_launch launch = *LAUNCH(1, 1, ws_arg_write(sum), ws_arg_i32(1), ws_arg_i32(1));

    double_hold(true);
    for (int round = 0; round < ROUNDS + RUN; round++) {
        assert_ok(ws_stream_launch(suite.stream, add, &launch));
        if (round < ROUNDS)
            assert_ok(ws_stream_record(suite.stream, event));
    }
    double_hold(false);
    assert_int_equal(int_at(sum, 0), ROUNDS + RUN);
}

TEST(copies_and_fills_are_blits_only_where_macos_allows)
{
    enum { HALF = 32 };
    ws_buffer *buffer = new_ints(HALF / 2);
    unsigned char wanted[2 * HALF] = {0};
    for (size_t offset = 0; offset <= 8; offset++) {
        for (size_t size = 1; size <= 8; size++) {
            size_t width = (offset | size) % 2 ? 1 : 2;
            unsigned char pattern[] = {(unsigned char)(16 * offset + size), 0xff};
            size_t before = double_count().blits;
            assert_ok(ws_stream_fill(suite.stream, buffer, offset, size, pattern, width));
            assert_ok(ws_stream_copy(suite.stream, buffer, HALF + 4, buffer, offset, size));
            assert_ok(ws_stream_synchronize(suite.stream));
            assert_int_equal(double_count().blits - before, (offset | size) % 4 ? 0 : 2);

            for (size_t at = 0; at < size; at++)
                wanted[offset + at] = wanted[HALF + 4 + at] = pattern[at % width];
            unsigned char seen[sizeof wanted];
            assert_ok(ws_buffer_read(buffer, 0, seen, sizeof seen));
            assert_memory_equal(seen, wanted, sizeof seen);
        }
    }
}

TEST(a_failed_command_buffer_reaches_every_waiter_and_skips_later_work)
{
    static atomic_int calls;
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_stream *failing = new_stream();
    ws_stream *waiter = new_stream();
    ws_event *before = new_event(false);
    ws_event *after = new_event(false);

    double_fail("commit", 1);
    close_gate(failing);
    assert_ok(ws_stream_launch(failing, append, APPEND(number, 1)));
    assert_ok(ws_stream_record(failing, before));
    assert_ok(ws_stream_launch(failing, append, APPEND(number, 2)));
    assert_ok(ws_stream_record(failing, after));
    assert_ok(ws_stream_launch(failing, append, APPEND(number, 3)));
    assert_ok(ws_stream_call(failing, count_call, &calls));
    assert_ok(ws_stream_wait(waiter, after));
    assert_ok(ws_stream_launch(waiter, append, APPEND(number, 4)));
    assert_ok(ws_stream_fill(waiter, number, 0, 1, "x", 1));
    open_gate();

    const char *text = "kernel append failed: the double was told to fail";
    assert_fails(ws_stream_synchronize(waiter), WS_DEVICE_ERROR, text);
    assert_fails(ws_stream_synchronize(failing), WS_DEVICE_ERROR, text);
    assert_fails(ws_stream_query(failing), WS_DEVICE_ERROR, text);
    assert_fails(ws_event_query(after), WS_DEVICE_ERROR, text);
    assert_ok(ws_event_synchronize(before));
    assert_int_equal(calls, 0);
    assert_int_equal(shared_value(after), 1);

    ws_stream *late = new_stream();
    assert_ok(ws_stream_wait(late, after));
    assert_fails(ws_stream_synchronize(late), WS_DEVICE_ERROR, text);

    /* Other streams go on. */
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(number, 5)));
    assert_int_equal(int_at(number, 0), 15);
}

TEST(a_failure_names_what_the_command_buffer_held)
{
    ws_kernel *kernels[] = {new_kernel("append"), new_kernel("reverse")};
    ws_buffer *number = new_ints(1);
    ws_stream *stream = new_stream();
    double_fail_with("commit", 0, MTLCommandBufferErrorOutOfMemory);
    close_gate(stream);
    for (size_t index = 0; index < COUNT_OF(kernels); index++)
        assert_ok(ws_stream_launch(stream, kernels[index], APPEND(number, 1)));
    open_gate();
    assert_fails(ws_stream_synchronize(stream), WS_NO_MEMORY, "append or one after it failed");

    stream = new_stream();
    double_fail_with("commit", 0, -1);
    assert_ok(ws_stream_fill(stream, number, 0, sizeof(int), "", 1));
    assert_fails(ws_stream_synchronize(stream), WS_DEVICE_ERROR,
                 "a copy or a fill failed: Metal gave no reason");
}

TEST(an_event_is_timed_by_the_end_of_the_work_before_it)
{
    ws_kernel *append = new_kernel("append");
    ws_event *start = new_event(true);
    ws_event *end = new_event(true);
    size_t commits = double_count().commits;

    double_hold(true);
    assert_ok(ws_stream_record(suite.stream, start));
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(new_ints(1), 1)));
    await_commits(commits + 1);
    assert_ok(ws_stream_record(suite.stream, end));
    pause_for_a_while(NULL);
    double_hold(false);

    double seconds = 0;
    assert_ok(ws_event_elapsed(start, end, &seconds));
    assert_that(seconds >= 0.019 && seconds < 19, "a hold of 0.02 s took %g s", seconds);
}

static bool is_refused_after_fork(void)
{
    ws_buffer *buffer;
    ws_event *event;
    ws_kernel *kernel;
    ws_kernel_source source = SOURCE(WS_LANGUAGE_METAL, STORE("77"), .entry = "k");
    return ws_buffer_create(suite.device, 4, NULL, &buffer) == WS_UNAVAILABLE &&
           ws_event_create(suite.device, NULL, &event) == WS_UNAVAILABLE &&
           ws_kernel_load(suite.device, &source, NULL, &kernel) == WS_UNAVAILABLE &&
           ws_stream_call(suite.stream, pause_for_a_while, NULL) == WS_UNAVAILABLE &&
           ws_stream_synchronize(suite.stream) == WS_UNAVAILABLE &&
           strstr(ws_last_error(), "its parent started Metal");
}

TEST(a_forked_child_gets_an_error_and_the_parent_goes_on)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    close_gate(suite.stream);
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(number, 8)));
    in_forked_child(is_refused_after_fork);
    open_gate();
    assert_int_equal(int_at(number, 0), 8);
}

int run_work_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(work_that_waits_is_held_on_the_host_and_then_shares_an_encoder),
        CASE(a_long_backlog_never_fills_the_queue),
        CASE(copies_and_fills_are_blits_only_where_macos_allows),
        CASE(a_failed_command_buffer_reaches_every_waiter_and_skips_later_work),
        CASE(a_failure_names_what_the_command_buffer_held),
        CASE(an_event_is_timed_by_the_end_of_the_work_before_it),
        CASE(a_forked_child_gets_an_error_and_the_parent_goes_on),
    };
    return cmocka_run_group_tests_name("work", tests, NULL, NULL);
}
