/* Fails the n-th allocation of one thread, for every n. */
#include <stdlib.h>

#include "streams/streams.h"
#include "support/allocations.h"

static void survive_every_failure(ws_status (*attempt)(void))
{
    bool reached = true;
    for (int failing = 1; reached; failing++) {
        allocation_countdown = (size_t)failing;
        ws_status status = attempt();
        reached = allocation_countdown == 0;
        allocation_countdown = 0;
        assert_that(status == WS_OK || (reached && status == WS_NO_MEMORY),
                    "with allocation %d failing, %s: %s", failing, ws_status_name(status),
                    ws_last_error());
        assert_true(failing > 1 || reached);

        ws_stream_stats stats = device_stats();
        assert_int_equal(stats.leased + stats.leases_waiting + stats.groups, 0);
        assert_int_equal(stats.callbacks_pending, 0);
    }
}

static ws_status use_a_group_and_a_callback(void)
{
    ws_stream_group *group;
    ws_future *future;
    outcome seen = {0};
    ws_status status = ws_stream_group_create(suite.device, "three", 3, NULL, &group);
    if (status == WS_OK)
        status = ws_stream_notify(ws_stream_group_next(group), note_outcome, &seen, &future);
    if (status == WS_OK)
        assert_ok(finish(future));
    assert_int_equal(seen.calls, status == WS_OK);
    ws_stream_group_release(group);
    return status;
}

TEST(groups_and_callbacks_survive_each_failed_allocation)
{
    survive_every_failure(use_a_group_and_a_callback);
}

static ws_status do_nothing(void *context, ws_stream *stream)
{
    (void)context;
    (void)stream;
    return WS_OK;
}

static ws_status run_tasks_on(ws_stream_pool *pool)
{
    static const char *const names[] = {"one", "two", "three"};
    ws_task_graph_options options = {.struct_size = sizeof options, .pool = pool};
    ws_task_graph *graph;
    ws_future *future;
    ws_status status = ws_task_graph_create(&options, &graph);
    for (size_t index = 0; index < COUNT_OF(names) && status == WS_OK; index++) {
        ws_task task = {sizeof task, names[index], do_nothing, NULL, names, index == 2 ? 2 : 0};
        status = ws_task_graph_add(graph, &task);
    }

    if (status == WS_OK)
        status = ws_task_graph_run(graph, suite.stream);
    if (status == WS_OK)
        status = ws_task_graph_start(graph, suite.stream, &future);
    if (status == WS_OK)
        status = finish(future);
    ws_task_graph_release(graph);
    return status;
}

static ws_status use_a_pool_and_tasks(void)
{
    ws_stream_pool *pool;
    ws_status status = ws_stream_pool_create(suite.device, NULL, &pool);
    if (status != WS_OK)
        return status;

    ws_lease_request *request;
    ws_stream *stream = NULL;
    status = ws_stream_pool_request(pool, WS_PRIORITY_HIGH, &request);
    if (status == WS_OK)
        status = ws_lease_request_wait(request, 0, &stream);
    if (status == WS_OK)
        status = run_tasks_on(pool);

    ws_stream_release(stream);
    ws_lease_request_release(request);
    assert_int_equal(pool_stats(pool).leased, 0);
    ws_stream_pool_release(pool);
    return status;
}

TEST(pools_and_task_graphs_survive_each_failed_allocation)
{
    survive_every_failure(use_a_pool_and_tasks);
}

static int run_memory_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(groups_and_callbacks_survive_each_failed_allocation),
        CASE(pools_and_task_graphs_survive_each_failed_allocation),
    };
    return cmocka_run_group_tests_name("memory", tests, NULL, NULL);
}

int main(void)
{
    static int (*const groups[])(void) = {run_memory_tests};
    return suite_main(groups, COUNT_OF(groups));
}
