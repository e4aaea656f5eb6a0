/* Streams, events, callbacks, groups, pools and task graphs. The kernel `append` spells out the
 * order of its launches, so one that is lost, repeated or out of turn shows. */
#include "faults/scenario.h"

static ws_kernel *append;
static int seen[2]; /* A download may outlive a run that gave up. */
static atomic_int calls, callbacks;

static void load_kernel(void)
{
    ws_kernel_source source = source_of_kernel("append");
    assert_ok(ws_kernel_load(suite.device, &source, NULL, &append));
}

static void release_kernel(void)
{
    ws_kernel_release(append);
}

static void count_callback(void *context, ws_status status)
{
    (void)status;
    count_call(context);
}

static void check_nothing_is_pending(void)
{
    ws_stream_stats stats = {.struct_size = sizeof stats};
    do
        assert_ok(ws_device_get_stream_stats(suite.device, &stats));
    while (stats.callbacks_pending);
    EXPECT(stats.leased + stats.leases_waiting + stats.groups == 0);
}

static ws_status hand_over(ws_stream *first, ws_stream *second, ws_buffer *copy)
{
    OWNED(buffer) number = NULL;
    OWNED(event) event = NULL;
    static const int one = 1;
    STEP(ws_stream_allocate(first, sizeof(int), &number));
    STEP(ws_event_create(suite.device, NULL, &event));
    STEP(ws_stream_upload(first, number, 0, &one, sizeof one));
    STEP(ws_stream_launch(first, append, APPEND(number, 2)));
    STEP(ws_stream_record(first, event));
    STEP(ws_stream_wait(second, event));
    STEP(ws_stream_launch(second, append, APPEND(number, 3)));
    STEP(ws_stream_copy(second, copy, 0, number, 0, sizeof(int)));
    return WS_OK;
}

static ws_status use_streams(ws_stream_pool *pool)
{
    OWNED(stream_group) group = NULL;
    OWNED(stream) leased = NULL;
    OWNED(buffer) copy = NULL;
    OWNED(future) future = NULL;
    STEP(ws_stream_group_create(suite.device, "pair", 2, NULL, &group));
    STEP(ws_stream_pool_lease(pool, WS_PRIORITY_HIGH, WS_FOREVER, &leased));
    STEP(ws_buffer_create(suite.device, sizeof seen, NULL, &copy));

    ws_stream *first = ws_stream_group_next(group), *second = ws_stream_group_next(group);
    STEP(ws_stream_fill(second, copy, 0, sizeof seen, &(int){7}, sizeof(int)));
    WS_TRY(hand_over(first, second, copy));
    STEP(ws_stream_follow(leased, second));
    STEP(ws_stream_download(leased, copy, 0, seen, sizeof seen));

    atomic_store(&callbacks, 0);
    STEP(ws_stream_call(leased, count_call, &calls));
    STEP(ws_stream_notify(leased, count_callback, &callbacks, &future));
    ws_status status = ws_future_wait(future, WS_FOREVER);
    EXPECT(callbacks == 1);
    TRY(status);
    TRY(ws_stream_group_synchronize(group));
    EXPECT(seen[0] == 123 && seen[1] == 7 && calls > 0);
    return WS_OK;
}

static ws_status run_streams(void)
{
    OWNED(stream_pool) pool = NULL;
    OWNED(lease_request) request = NULL;
    OWNED(stream) requested = NULL;
    OWNED(stream) shared = NULL;
    seen[0] = seen[1] = 0;
    atomic_store(&calls, 0);
    STEP(ws_stream_pool_create(suite.device, NULL, &pool));
    STEP(use_streams(pool));

    STEP(ws_stream_pool_request(pool, WS_PRIORITY_HIGH, &request));
    STEP(ws_lease_request_wait(request, WS_FOREVER, &requested));
    STEP(ws_stream_default(suite.device, WS_PRIORITY_LOW, &shared));
    STEP(ws_stream_synchronize_for(requested, WS_FOREVER - 1));
    return WS_OK;
}

const scenario stream_scenario = {"streams",
                                  run_streams,
                                  load_kernel,
                                  release_kernel,
                                  .inspect = check_nothing_is_pending,
                                  .uses_no_files = true};

/* Two chains, which a last task joins. */
static ws_buffer *numbers[2];
static const struct chore {
    const char *name;
    int chain;
    int digit;
    size_t after_count;
    const char *after[2];
} chores[] = {{"last", 0, 3, 2, {"second", "side"}},
              {"first", 0, 1, 0, {NULL}},
              {"side", 1, 9, 0, {NULL}},
              {"second", 0, 2, 1, {"first"}}};

static ws_status do_chore(void *context, ws_stream *stream)
{
    const struct chore *self = context;
    return ws_stream_launch(stream, append, APPEND(numbers[self->chain], self->digit));
}

static ws_status run_tasks_twice(ws_task_graph *graph)
{
    OWNED(stream) stream = NULL;
    OWNED(future) future = NULL;
    OWNED(buffer) main = NULL;
    OWNED(buffer) side = NULL;
    ws_buffer_options zero = {.struct_size = sizeof zero, .contents = &(int){0}};
    STEP(ws_stream_create(suite.device, NULL, &stream));
    STEP(ws_buffer_create(suite.device, sizeof(int), &zero, &main));
    STEP(ws_buffer_create(suite.device, sizeof(int), &zero, &side));
    numbers[0] = main;
    numbers[1] = side;

    TRY(ws_task_graph_run(graph, stream));
    STEP(ws_task_graph_start(graph, stream, &future));
    TRY(ws_future_wait(future, WS_FOREVER));
    STEP(ws_buffer_read(main, 0, &seen[0], sizeof(int)));
    STEP(ws_buffer_read(side, 0, &seen[1], sizeof(int)));
    EXPECT(seen[0] == 123123 && seen[1] == 99);
    return WS_OK;
}

static ws_status run_tasks(void)
{
    OWNED(stream_pool) pool = NULL;
    OWNED(task_graph) graph = NULL;
    STEP(ws_stream_pool_create(suite.device, NULL, &pool));
    ws_task_graph_options options = {.struct_size = sizeof options, .pool = pool};
    STEP(ws_task_graph_create(&options, &graph));
    for (const struct chore *each = chores; each < chores + COUNT_OF(chores); each++) {
        ws_task task = {sizeof task,  each->name,  do_chore,
                        (void *)each, each->after, each->after_count};
        STEP(ws_task_graph_add(graph, &task));
    }
    STEP(run_tasks_twice(graph));
    return WS_OK;
}

const scenario task_scenario = {"task graphs", run_tasks, load_kernel, release_kernel,
                                .uses_no_files = true};
