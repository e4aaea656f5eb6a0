#include <stdio.h>

#include "streams/streams.h"

static ws_kernel *append;

/* A task that appends a digit, and notes where it ran. */
typedef struct step {
    ws_buffer *number;
    int digit;
    ws_stream *stream;
    ws_future *future;
} step;

static ws_status append_digit(void *context, ws_stream *stream)
{
    step *self = context;
    self->stream = stream;
    return ws_stream_launch(stream, append, APPEND(self->number, self->digit));
}

static ws_status count_task(void *counter, ws_stream *stream)
{
    (void)stream;
    count_call(counter);
    return WS_OK;
}

static ws_status gate_task(void *context, ws_stream *stream)
{
    (void)context;
    close_gate(stream);
    return WS_OK;
}

static ws_status watch_task(void *context, ws_stream *stream)
{
    ws_status status = append_digit(context, stream);
    return status == WS_OK ? ws_stream_watch(stream, &((step *)context)->future) : status;
}

TEST(a_slow_task_holds_up_only_what_depends_on_it)
{
    append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    step steps[] = {{.number = number, .digit = 1},
                    {.number = number, .digit = 2},
                    {.number = number, .digit = 3}};
    ws_stream_pool *pool = create_pool(4);
    ws_task_graph *graph = create_tasks(pool, 0);
    add_task(graph, "slow", gate_task, NULL, NULL);
    add_task(graph, "last", watch_task, &steps[2], "slow", "second", NULL);
    add_task(graph, "second", watch_task, &steps[1], "first", NULL);
    add_task(graph, "first", append_digit, &steps[0], NULL);

    assert_ok(ws_task_graph_run(graph, suite.stream));
    assert_ok(ws_future_wait(steps[1].future, MILLISECONDS(5000)));
    assert_int_equal(ws_future_wait(steps[2].future, MILLISECONDS(5)), WS_TIMED_OUT);
    assert_ptr_equal(steps[0].stream, steps[1].stream);
    assert_int_equal(pool_stats(pool).misses, 1);
    assert_int_equal(pool_stats(pool).leased, 0);

    open_gate();
    assert_int_equal(int_at(number, 0), 123);
    assert_ok(finish(steps[1].future));
    assert_ok(finish(steps[2].future));
    ws_task_graph_release(graph);
    ws_stream_pool_release(pool);
}

/* Queues 1, a graph whose two roots append 2 and 3 to separate numbers, and then 4, on each. */
static void queue_around_two_roots(ws_stream_pool *pool, step steps[2])
{
    ws_task_graph *graph = create_tasks(pool, 0);
    add_task(graph, "left", append_digit, &steps[0], NULL);
    add_task(graph, "right", append_digit, &steps[1], NULL);
    for (int side = 0; side < 2; side++)
        assert_ok(ws_stream_launch(suite.stream, append, APPEND(steps[side].number, 1)));
    assert_ok(ws_task_graph_run(graph, suite.stream));
    for (int side = 0; side < 2; side++)
        assert_ok(ws_stream_launch(suite.stream, append, APPEND(steps[side].number, 4)));
    ws_task_graph_release(graph);
}

TEST(a_run_lies_between_the_streams_earlier_and_later_work)
{
    append = new_kernel("append");
    step steps[] = {{.number = new_ints(1), .digit = 2}, {.number = new_ints(1), .digit = 3}};
    close_gate(suite.stream);
    queue_around_two_roots(NULL, steps);
    assert_ptr_not_equal(steps[0].stream, steps[1].stream);
    sleep_milliseconds(5);
    open_gate();
    assert_int_equal(int_at(steps[0].number, 0), 124);
    assert_int_equal(int_at(steps[1].number, 0), 134);
}

TEST(an_exhausted_pool_means_fewer_streams_and_no_wait)
{
    append = new_kernel("append");
    step steps[] = {{.number = new_ints(1), .digit = 2}, {.number = new_ints(1), .digit = 3}};
    ws_stream_pool *pool = create_pool(1);
    own_stream(lease(pool, WS_PRIORITY_NORMAL));
    queue_around_two_roots(pool, steps);
    assert_true(steps[0].stream == suite.stream && steps[1].stream == suite.stream);
    assert_int_equal(int_at(steps[1].number, 0), 134);
    ws_stream_pool_release(pool);
}

TEST(a_capture_records_a_run_and_keeps_its_streams_from_other_leases)
{
    append = new_kernel("append");
    step steps[] = {{.number = new_ints(1), .digit = 2}, {.number = new_ints(1), .digit = 3}};
    ws_stream_pool *pool = create_pool(1);
    assert_ok(ws_stream_begin_capture(suite.stream, WS_CAPTURE_GLOBAL));
    queue_around_two_roots(pool, steps);
    assert_false(ws_stream_is_capturing(own_stream(lease(pool, WS_PRIORITY_NORMAL))));
    assert_int_equal(ws_stream_pool_trim(pool, 0), 0);

    ws_executable *executable = new_executable(new_captured_graph(suite.stream));
    replay(executable);
    replay(executable);
    assert_int_equal(int_at(steps[0].number, 0), 124124);
    assert_int_equal(int_at(steps[1].number, 0), 134134);
    ws_stream_pool_release(pool);
}

TEST(a_cycle_or_a_missing_task_is_named_before_any_task_runs)
{
    static atomic_int calls;
    ws_future *future;
    ws_task_graph *graph = create_tasks(NULL, 0);
    assert_ok(ws_task_graph_run(graph, suite.stream));
    add_task(graph, "free", count_task, &calls, NULL);
    add_task(graph, "show", count_task, &calls, "blur", NULL);
    assert_fails(ws_task_graph_run(graph, suite.stream), WS_INVALID,
                 "\"show\" depends on \"blur\", which is missing");

    add_task(graph, "blur", count_task, &calls, "free", "load", NULL);
    add_task(graph, "load", count_task, &calls, "blur", NULL);
    assert_fails(ws_task_graph_start(graph, suite.stream, &future), WS_INVALID,
                 "cycle: \"blur\" after \"load\" after \"blur\"");
    ws_task_graph_release(graph);

    graph = create_tasks(NULL, 0);
    add_task(graph, "self", count_task, &calls, "self", NULL);
    assert_fails(ws_task_graph_run(graph, suite.stream), WS_INVALID, "\"self\" after \"self\"");
    assert_int_equal(calls, 0);
    ws_task_graph_release(graph);
}

TEST(a_bad_task_is_refused_and_leaves_the_graph_as_it_was)
{
    atomic_int calls = 0;
    ws_task_graph *graph = create_tasks(NULL, 0);
    add_task(graph, "one", count_task, &calls, NULL);
    ws_task task = {.struct_size = sizeof task, .after_count = 1};
    assert_fails(ws_task_graph_add(graph, &task), WS_INVALID, "no name");
    task.name = "one";
    assert_fails(ws_task_graph_add(graph, &task), WS_INVALID, "no function");
    task.function = count_task;
    assert_fails(ws_task_graph_add(graph, &task), WS_INVALID, "already has a task \"one\"");
    task.name = "two";
    assert_fails(ws_task_graph_add(graph, &task), WS_INVALID, "dependency 0 of the task \"two\"");
    assert_ok(ws_task_graph_run(graph, suite.stream));
    assert_int_equal(calls, 1);
    ws_task_graph_release(graph);

    ws_task_graph_options options = {.struct_size = sizeof options, .max_streams = 65};
    assert_fails(ws_task_graph_create(&options, &graph), WS_OVER_LIMIT, "not 65");
}

static ws_status overfill(void *buffer, ws_stream *stream)
{
    return buffer ? ws_stream_fill(stream, buffer, 0, 400, "", 1) : WS_NOT_FOUND;
}

TEST(a_failing_task_is_named_and_stops_the_run)
{
    static atomic_int calls;
    ws_future *future;
    ws_task_graph *graph = create_tasks(NULL, 0);
    add_task(graph, "clear", overfill, new_ints(1), NULL);
    add_task(graph, "use", count_task, &calls, "clear", NULL);
    assert_fails(ws_task_graph_run(graph, suite.stream), WS_INVALID,
                 "the task \"clear\" failed: 400 bytes");
    assert_ok(ws_task_graph_start(graph, suite.stream, &future));
    assert_fails(finish(future), WS_INVALID, "the task \"clear\" failed: 400 bytes");
    assert_int_equal(calls, 0);
    ws_task_graph_release(graph);

    graph = create_tasks(NULL, 0);
    add_task(graph, "quiet", overfill, NULL, NULL);
    assert_fails(ws_task_graph_run(graph, suite.stream), WS_NOT_FOUND, "it returned WS_NOT_FOUND");
    ws_task_graph_release(graph);
}

TEST(a_started_run_ends_when_its_work_has)
{
    append = new_kernel("append");
    step only = {.number = new_ints(1), .digit = 8};
    ws_future *future;
    ws_task_graph *graph = create_tasks(NULL, 0);
    add_task(graph, "only", append_digit, &only, NULL);
    close_gate(suite.stream);
    assert_ok(ws_task_graph_start(graph, suite.stream, &future));
    ws_task_graph_release(graph);
    assert_int_equal(ws_future_wait(future, MILLISECONDS(10)), WS_TIMED_OUT);
    open_gate();
    assert_ok(finish(future));
    assert_int_equal(int_at(only.number, 0), 8);
}

static ws_status linger(void *context, ws_stream *stream)
{
    (void)stream;
    atomic_int *phase = context;
    for (*phase = 1; *phase == 1;)
        sleep_milliseconds(1);
    return WS_OK;
}

TEST(cancelling_a_run_outlasts_the_current_task_and_calls_no_more)
{
    static atomic_int phase;
    static atomic_int calls;
    ws_future *future;
    ws_task_graph *graph = create_tasks(NULL, 0);
    add_task(graph, "long", linger, &phase, NULL);
    add_task(graph, "next", count_task, &calls, "long", NULL);
    assert_ok(ws_task_graph_start(graph, suite.stream, &future));
    await_count(&phase, 1);

    assert_true(ws_future_cancel(future));
    assert_int_equal(ws_future_wait(future, MILLISECONDS(2)), WS_TIMED_OUT);
    phase = 2;
    assert_int_equal(finish(future), WS_CANCELED);
    assert_int_equal(calls, 0);
    ws_task_graph_release(graph);
}

TEST(a_long_chain_needs_no_stack_and_no_event)
{
    enum { LENGTH = 100000 };
    atomic_int calls = 0;
    ws_task_graph *graph = create_tasks(NULL, 0);
    for (int index = LENGTH; index > 0; index--) {
        char name[16];
        char before[16];
        snprintf(name, sizeof name, "%d", index);
        snprintf(before, sizeof before, "%d", index - 1);
        add_task(graph, name, count_task, &calls, index > 1 ? before : NULL, NULL);
    }
    assert_ok(ws_task_graph_run(graph, suite.stream));
    assert_int_equal(calls, LENGTH);
    assert_int_equal(info_of(suite.stream).commands, 0);
    ws_task_graph_release(graph);
}

int run_task_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_slow_task_holds_up_only_what_depends_on_it),
        CASE(a_run_lies_between_the_streams_earlier_and_later_work),
        CASE(an_exhausted_pool_means_fewer_streams_and_no_wait),
        CASE(a_capture_records_a_run_and_keeps_its_streams_from_other_leases),
        CASE(a_cycle_or_a_missing_task_is_named_before_any_task_runs),
        CASE(a_bad_task_is_refused_and_leaves_the_graph_as_it_was),
        CASE(a_failing_task_is_named_and_stops_the_run),
        CASE(a_started_run_ends_when_its_work_has),
        CASE(cancelling_a_run_outlasts_the_current_task_and_calls_no_more),
        CASE(a_long_chain_needs_no_stack_and_no_event),
    };
    return cmocka_run_group_tests_name("tasks", tests, NULL, NULL);
}
