/* A retained handle needs one more release. AddressSanitizer sees an object that goes too early, or
 * never. */
#include "support/support.h"

static ws_device *device;

/* `use` is a call on the handle, which is released twice. */
#define check_retain(type, handle, use)                                                            \
    do {                                                                                           \
        assert_null(ws_##type##_retain(NULL));                                                     \
        assert_ptr_equal(ws_##type##_retain(handle), handle);                                      \
        ws_##type##_release(handle);                                                               \
        assert_ok(use);                                                                            \
        ws_##type##_release(handle);                                                               \
    } while (0)

#define SIZED(type) (&(type){.struct_size = sizeof(type)})

TEST(what_serves_streams_outlasts_one_release)
{
    ws_stream *stream;
    assert_ok(ws_stream_create(device, NULL, &stream));

    ws_event *event;
    assert_ok(ws_event_create(device, NULL, &event));
    check_retain(event, event, ws_event_query(event));

    ws_future *future;
    assert_ok(ws_stream_watch(stream, &future));
    check_retain(future, future, ws_future_wait(future, WS_FOREVER));

    ws_stream_group *group;
    assert_ok(ws_stream_group_create(device, "kept", 1, NULL, &group));
    check_retain(stream_group, group, ws_stream_group_synchronize(group));

    ws_stream_pool *pool;
    assert_ok(ws_stream_pool_create(device, NULL, &pool));
    check_retain(stream_pool, pool, ws_stream_pool_get_stats(pool, SIZED(ws_stream_pool_stats)));

    ws_task_graph *tasks;
    assert_ok(ws_task_graph_create(NULL, &tasks));
    check_retain(task_graph, tasks, ws_task_graph_run(tasks, stream));

    check_retain(stream, stream, ws_stream_synchronize(stream));
}

TEST(a_cache_or_a_store_outlasts_one_release)
{
    ws_kernel_cache *kernels;
    assert_ok(ws_kernel_cache_create(device, NULL, &kernels));
    check_retain(kernel_cache, kernels,
                 ws_kernel_cache_get_stats(kernels, SIZED(ws_kernel_cache_stats)));

    ws_executable_cache *executables;
    assert_ok(ws_executable_cache_create(device, NULL, &executables));
    check_retain(executable_cache, executables,
                 ws_executable_cache_get_stats(executables, SIZED(ws_executable_cache_stats)));

    ws_circuit_cache *circuits;
    assert_ok(ws_circuit_cache_create(device, NULL, &circuits));
    assert_ptr_equal(ws_circuit_cache_device(circuits), device);
    check_retain(circuit_cache, circuits,
                 ws_circuit_cache_get_stats(circuits, SIZED(ws_circuit_cache_stats)));

    char path[TEST_PATH_BYTES];
    test_scratch_path(path, "store");
    ws_store *store;
    ws_store_options options = {.struct_size = sizeof options, .path = path};
    assert_ok(ws_store_open(&options, &store));
    check_retain(store, store, ws_store_get_stats(store, SIZED(ws_store_stats)));
}

TEST(a_circuit_or_a_plan_outlasts_one_release)
{
    static const char text[] = "nnf 1 0 1\nL 1\n";
    ws_circuit *circuit;
    ws_plan *plan;
    assert_ok(ws_circuit_parse(text, strlen(text), NULL, &circuit));
    check_retain(circuit, circuit, ws_plan_create(device, circuit, NULL, &plan));
    check_retain(plan, plan, ws_plan_get_info(plan, SIZED(ws_plan_info)));
}

TEST(a_device_has_one_default_pool_and_one_default_cache)
{
    ws_stream_pool *pools[2];
    ws_kernel_cache *caches[2];
    for (size_t at = 0; at < 2; at++) {
        assert_ok(ws_stream_pool_default(device, &pools[at]));
        assert_ok(ws_kernel_cache_default(device, &caches[at]));
    }
    assert_ptr_equal(pools[0], pools[1]);
    assert_ptr_equal(caches[0], caches[1]);

    for (size_t at = 0; at < 2; at++) {
        ws_stream_pool_release(pools[at]);
        ws_kernel_cache_release(caches[at]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_serves_streams_outlasts_one_release),
        cmocka_unit_test(a_cache_or_a_store_outlasts_one_release),
        cmocka_unit_test(a_circuit_or_a_plan_outlasts_one_release),
        cmocka_unit_test(a_device_has_one_default_pool_and_one_default_cache),
    };
    assert_ok(ws_device_open("cpu", &device));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ws_device_release(device);
    return failures;
}
