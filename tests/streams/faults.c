/* A kernel's fault spoils a GPU for the rest of the process, so this has a program of its own. */
#include <string.h>

#include "streams/streams.h"

static ws_kernel *fault;

static ws_status queue_fault(void *context, ws_stream *stream)
{
    (void)context;
    return ws_stream_launch(stream, fault, LAUNCH(1, 1, ws_arg_i32(1)));
}

static void check_fault(const outcome *seen, const char *who)
{
    const char *text = suite.info.backend == WS_BACKEND_CPU ? "kernel fault failed" : "CUDA_ERROR";
    assert_that(seen->calls == 1 && seen->status == WS_DEVICE_ERROR && strstr(seen->message, text),
                "%s was told %d times, last %s: %s", who, seen->calls, ws_status_name(seen->status),
                seen->message);
}

static void check_wait(ws_status status, const char *who)
{
    outcome seen = {0};
    note_outcome(&seen, status);
    check_fault(&seen, who);
}

static void need_contained_faults(void)
{
    need_cuda_c("way to fault");
    if (suite.info.backend != WS_BACKEND_CPU)
        test_skip("a fault fails the whole device");
    fault = new_kernel("fault");
}

TEST(a_failed_stream_is_neither_leased_nor_shared_again)
{
    need_contained_faults();
    ws_stream_pool *pool = create_pool(1);
    for (ws_priority priority = WS_PRIORITY_LOW; priority <= WS_PRIORITY_HIGH; priority++) {
        ws_stream *streams[] = {lease(pool, priority), NULL};
        assert_ok(ws_stream_default(suite.device, priority, &streams[1]));
        for (size_t index = 0; index < COUNT_OF(streams); index++) {
            assert_ok(queue_fault(NULL, streams[index]));
            check_wait(ws_stream_synchronize(streams[index]), "a synchronisation");
            ws_stream_release(streams[index]);
        }

        assert_ok(ws_stream_synchronize(own_stream(lease(pool, priority))));
        assert_ok(ws_stream_default(suite.device, priority, &streams[1]));
        assert_ok(ws_stream_synchronize(own_stream(streams[1])));
    }
    assert_true(device_stats().health == 1);
    ws_stream_pool_release(pool);
}

TEST(a_fault_on_any_stream_reaches_its_task_graph_and_its_group)
{
    need_contained_faults();
    ws_stream_group *group;
    ws_future *future;
    assert_ok(ws_stream_group_create(suite.device, "pair", 2, NULL, &group));
    ws_task_graph *graph = create_tasks(NULL, 0);
    add_task(graph, "one", queue_fault, NULL, NULL);
    add_task(graph, "two", queue_fault, NULL, NULL);
    assert_ok(ws_task_graph_start(graph, ws_stream_group_at(group, 0), &future));
    check_wait(finish(future), "the task graph");
    check_wait(ws_stream_group_synchronize_for(group, PATIENCE), "the group");
    ws_task_graph_release(graph);
    ws_stream_group_release(group);
}

static struct {
    ws_future *future;
    outcome of_future;
    outcome of_stream;
} waiting;

static void *await_future(void *unused)
{
    note_outcome(&waiting.of_future, ws_future_wait(waiting.future, PATIENCE));
    return unused;
}

static void *await_stream(void *stream)
{
    note_outcome(&waiting.of_stream, ws_stream_synchronize_for(stream, PATIENCE));
    return NULL;
}

TEST(a_fault_reaches_every_waiter_and_callback_once)
{
    need_cuda_c("way to fault");
    static outcome seen[4];
    memset(seen, 0, sizeof seen);
    memset(&waiting, 0, sizeof waiting);
    fault = new_kernel("fault");
    ws_stream *follower = new_stream();
    ws_event *event = new_event(false);
    (void)ws_stream_native(follower); /* Even a stream that cannot be asked must show the fault. */
    ws_future *futures[COUNT_OF(seen)];

    close_gate(suite.stream);
    assert_ok(queue_fault(NULL, suite.stream));
    assert_ok(ws_stream_record(suite.stream, event));
    assert_ok(ws_stream_follow(follower, suite.stream));
    assert_ok(ws_stream_watch(suite.stream, &waiting.future));
    assert_ok(ws_stream_notify(suite.stream, note_outcome, &seen[0], &futures[0]));
    assert_ok(ws_stream_notify(suite.stream, note_outcome, &seen[1], &futures[1]));
    assert_ok(ws_stream_notify(follower, note_outcome, &seen[2], &futures[2]));
    pthread_t threads[] = {start_thread(await_future, NULL), start_thread(await_stream, follower)};
    sleep_milliseconds(5);
    open_gate();

    for (size_t index = 0; index < COUNT_OF(threads); index++)
        pthread_join(threads[index], NULL);
    check_fault(&waiting.of_future, "a thread waiting on a future");
    check_fault(&waiting.of_stream, "a thread waiting on a stream");
    check_wait(finish(waiting.future), "a later wait on the future");
    check_wait(ws_event_synchronize_for(event, PATIENCE), "a wait on an event");

    assert_ok(ws_stream_notify(suite.stream, note_outcome, &seen[3], &futures[3]));
    for (size_t index = 0; index < COUNT_OF(seen); index++)
        check_wait(finish(futures[index]), "a callback's future");
    sleep_milliseconds(5);
    for (size_t index = 0; index < COUNT_OF(seen); index++)
        check_fault(&seen[index], "a callback");

    ws_stream_stats stats = device_stats();
    assert_int_equal(info_of(follower).state, WS_STREAM_FAILED);
    assert_true(stats.failed >= 2 && stats.callbacks_pending == 0);
    assert_true(stats.health == (double)(stats.streams - stats.failed) / (double)stats.streams);
}

static int run_stream_fault_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_failed_stream_is_neither_leased_nor_shared_again),
        CASE(a_fault_on_any_stream_reaches_its_task_graph_and_its_group),
        CASE(a_fault_reaches_every_waiter_and_callback_once),
    };
    return cmocka_run_group_tests_name("faults", tests, NULL, NULL);
}

int main(void)
{
    static int (*const groups[])(void) = {run_stream_fault_tests};
    return suite_main(groups, COUNT_OF(groups));
}
