/* A program that queues faster than the device runs is held back, and cannot fill the memory. */
#include <pthread.h>

#include "conformance/suite.h"

/* The first two are the bounds that docs/streams.md gives. */
enum { ALWAYS_QUEUED = 16384, MOST_QUEUED = 32768, FLOOD = MOST_QUEUED + 100, NODES = 63 };

static atomic_int queued;
static atomic_int calls;

static void *flood(void *executable)
{
    int weight = executable ? NODES + 1 : 1;
    while (atomic_load(&queued) < FLOOD &&
           (executable ? ws_stream_replay(suite.stream, executable)
                       : ws_stream_call(suite.stream, count_call, &calls)) == WS_OK)
        atomic_fetch_add(&queued, weight);
    return NULL;
}

static void check_flood_is_held_back(ws_executable *executable)
{
    if (suite.info.backend == WS_BACKEND_CUDA)
        test_skip("CUDA's driver has limits of its own");

    pthread_t thread;
    atomic_store(&queued, 0);
    atomic_store(&calls, 0);
    close_gate(suite.stream);
    assert_int_equal(pthread_create(&thread, NULL, flood, executable), 0);

    int seen = 0;
    for (int before = -1; seen < ALWAYS_QUEUED || seen != before; seen = atomic_load(&queued)) {
        before = seen;
        sleep_milliseconds(20);
    }
    open_gate();
    pthread_join(thread, NULL);
    assert_ok(ws_stream_synchronize(suite.stream));

    assert_in_range(seen, ALWAYS_QUEUED, MOST_QUEUED);
    assert_true(queued >= FLOOD);
}

TEST(a_flood_of_commands_waits_for_the_device)
{
    check_flood_is_held_back(NULL);
    assert_int_equal(calls, queued);
}

TEST(a_replay_weighs_as_much_as_its_nodes)
{
    ws_graph *graph = new_graph();
    for (int node = 0; node < NODES; node++)
        assert_ok(ws_graph_add_call(graph, FIRST, count_call, &calls, NULL));
    check_flood_is_held_back(new_executable(graph));
    assert_int_equal(calls, queued / (NODES + 1) * NODES);
}

static int run_backlog_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_flood_of_commands_waits_for_the_device),
        CASE(a_replay_weighs_as_much_as_its_nodes),
    };
    return cmocka_run_group_tests_name("backlog", tests, NULL, NULL);
}

int main(void)
{
    static int (*const groups[])(void) = {run_backlog_tests};
    return suite_main(groups, COUNT_OF(groups));
}
