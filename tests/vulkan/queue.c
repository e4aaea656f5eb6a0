/* What reaches the queue: barriers, bindings, recordings and timestamps. */
#include "base/clock.h"
#include "tests.h"

enum { THREADS = 4, ROUNDS = 200 };

/* Each pair of kinds of work follows one another: 0 is a launch, 1 a fill, 2 a copy, 3 a download.
 */
static void queue_every_pair(ws_buffer *numbers, ws_executable *between)
{
    static int seen;
    ws_kernel *append = new_kernel("append");
    for (const char *kind = "00102031121322330"; *kind; kind++) {
        if (*kind == '0')
            assert_ok(ws_stream_launch(suite.stream, append, APPEND(numbers, 1)));
        else if (*kind == '1')
            assert_ok(ws_stream_fill(suite.stream, numbers, 0, sizeof(int), "", 1));
        else if (*kind == '2')
            assert_ok(ws_stream_copy(suite.stream, numbers, sizeof(int), numbers, 0, sizeof(int)));
        else
            assert_ok(ws_stream_download(suite.stream, numbers, 0, &seen, sizeof seen));
        if (between)
            replay(between);
    }
}

TEST(each_step_and_then_the_host_see_all_earlier_writes)
{
    ws_buffer *numbers = new_ints(2);
    assert_ok(ws_stream_begin_capture(suite.stream, WS_CAPTURE_GLOBAL));
    queue_every_pair(numbers, NULL);
    ws_executable *mixed = new_executable(new_captured_graph(suite.stream));
    ws_executable *launches = new_executable(new_chain(numbers, "12"));

    /* Behind the gate, they share one submit. */
    ws_executable *betweens[] = {NULL, mixed, launches};
    for (size_t index = 0; index < 2 * COUNT_OF(betweens); index++) {
        if (index % 2)
            close_gate(suite.stream);
        queue_every_pair(numbers, betweens[index / 2]);
        open_gate();
        assert_ok(ws_stream_synchronize(suite.stream));
    }
    assert_int_equal(spy.unordered, 0);

    /* The spy does see one that is missing. */
    ws_graph *graph = new_graph();
    add_append(graph, FIRST, numbers, 1);
    spy.drops_barriers = true;
    new_executable(graph);
    spy.drops_barriers = false;
    assert_int_equal(spy.unordered, 1);
}

TEST(a_graph_has_a_barrier_only_between_its_levels)
{
    ws_buffer *numbers[] = {new_ints(1), new_ints(1), new_ints(1)};
    ws_graph *graph = new_graph();
    ws_node top = add_append(graph, FIRST, numbers[0], 1);
    ws_node middle[3];
    for (size_t index = 0; index < 3; index++)
        middle[index] = add_append(graph, AFTER(top), numbers[index], 2);
    add_append(graph, (ws_after){middle, 3}, numbers[0], 3);

    spy.barriers = 0;
    spy.compute_barriers = 0;
    ws_executable *executable = new_executable(graph);
    assert_int_equal(spy.compute_barriers, 2);
    assert_int_equal(spy.barriers, 2 + 1); /* The first is against whatever came before. */

    replay(executable);
    assert_int_equal(int_at(numbers[0], 0), 123);
    assert_int_equal(int_at(numbers[2], 0), 2);
}

TEST(a_graph_is_recorded_once_and_binds_only_what_changes)
{
    ws_buffer *number = new_ints(1);
    ws_executable *executable = new_executable(new_chain(number, "12"));
    assert_int_equal(spy.dispatches, 2);

    /* The gate makes one submit of them all, with the recording in it four times. */
    close_gate(suite.stream);
    for (int round = 0; round < 4; round++)
        replay(executable);
    open_gate();

    assert_int_equal(int_at(number, 0), 12121212);
    assert_int_equal(spy.dispatches, 2);
    assert_int_equal(spy.pipeline_binds, 1);
    assert_int_equal(spy.descriptor_pushes, 1);
}

TEST(a_graph_is_split_only_where_the_host_takes_part)
{
    ws_buffer *number = new_ints(1);
    atomic_int calls = 0;
    ws_graph *graph = new_graph();
    ws_node node = add_append(graph, FIRST, number, 1);
    node = add_append(graph, AFTER(node), number, 2);
    assert_ok(ws_graph_add_call(graph, AFTER(node), count_call, &calls, &node));
    node = add_append(graph, AFTER(node), number, 3);
    add_append(graph, AFTER(node), number, 4);

    ws_executable *executable = new_executable(graph);
    replay(executable);
    replay(executable);
    assert_int_equal(int_at(number, 0), 12341234);
    assert_int_equal(calls, 2);
    assert_int_equal(spy.pipeline_binds, 2);
}

TEST(a_timed_replay_is_one_submit)
{
    ws_buffer *number = new_ints(1);
    ws_executable *executable = new_executable(new_chain(number, "12"));
    uint64_t before = backend_of(suite.device)->submitted;

    ws_timing *timing;
    double seconds;
    assert_ok(ws_stream_replay_timed(suite.stream, executable, &timing));
    assert_int_equal(backend_of(suite.device)->submitted, before + 1);
    assert_ok(ws_timing_read(timing, &seconds));
    ws_timing_release(timing);

    assert_int_equal(backend_of(suite.device)->submitted, before + 1);
    assert_true(seconds > 0);
    assert_int_equal(int_at(number, 0), 12);
}

TEST(timestamps_keep_the_hosts_pace)
{
    ws_event *events[40];
    for (size_t index = 0; index < COUNT_OF(events); index++)
        events[index] = new_event(true);

    /* More in one batch than its first query pool holds, and then one after a pause. */
    uint64_t start = ws_now();
    close_gate(suite.stream);
    for (size_t index = 0; index + 1 < COUNT_OF(events); index++)
        assert_ok(ws_stream_record(suite.stream, events[index]));
    assert_ok(ws_stream_call(suite.stream, pause_for_a_while, NULL));
    assert_ok(ws_stream_record(suite.stream, events[COUNT_OF(events) - 1]));
    open_gate();

    double seconds = 0;
    for (size_t index = 1; index < COUNT_OF(events); index++) {
        assert_ok(ws_event_elapsed(events[index - 1], events[index], &seconds));
        assert_true(seconds >= 0);
    }
    double on_host = (double)(ws_now() - start) * 1e-9;
    assert_that(seconds > 0.019 && seconds < on_host * 1.05, "%g s within %g s", seconds, on_host);
}

typedef struct worker {
    ws_kernel *add;
    int total;
} worker;

static ws_status add_one_elsewhere(worker *self, ws_stream *stream)
{
    ws_buffer *buffer;
    ws_buffer_options options = {.struct_size = sizeof options, .contents = &self->total};
    WS_TRY(ws_buffer_create(suite.device, sizeof self->total, &options, &buffer));
    ws_status status = ws_stream_launch(
        stream, self->add, LAUNCH(1, 1, ws_arg_write(buffer), ws_arg_i32(1), ws_arg_i32(1)));
    if (status == WS_OK)
        status = ws_stream_download(stream, buffer, 0, &self->total, sizeof self->total);
    ws_buffer_release(buffer);
    return status == WS_OK ? ws_stream_synchronize(stream) : status;
}

static void *work(void *context)
{
    ws_stream *stream;
    ws_status status = ws_stream_create(suite.device, NULL, &stream);
    for (int round = 0; round < ROUNDS && status == WS_OK; round++) {
        status = add_one_elsewhere(context, stream);
        if (round % 50 == 0)
            ws_device_trim(suite.device);
    }
    ws_stream_release(stream);
    return NULL;
}

TEST(threads_allocate_stage_launch_and_trim_at_once)
{
    worker workers[THREADS];
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; index++) {
        workers[index] = (worker){new_kernel("add"), 1000 * index};
        assert_int_equal(pthread_create(&threads[index], NULL, work, &workers[index]), 0);
    }
    for (int index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
    for (int index = 0; index < THREADS; index++)
        assert_int_equal(workers[index].total, 1000 * index + ROUNDS);
}

int run_queue_tests(void)
{
    const struct CMUnitTest tests[] = {
        SPIED(each_step_and_then_the_host_see_all_earlier_writes),
        SPIED(a_graph_has_a_barrier_only_between_its_levels),
        SPIED(a_graph_is_recorded_once_and_binds_only_what_changes),
        SPIED(a_graph_is_split_only_where_the_host_takes_part),
        SPIED(a_timed_replay_is_one_submit),
        CASE(timestamps_keep_the_hosts_pace),
        CASE(threads_allocate_stage_launch_and_trim_at_once),
    };
    return cmocka_run_group_tests_name("queue", tests, NULL, NULL);
}
