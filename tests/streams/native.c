/* Callbacks, pools, task graphs and statistics beside code that calls the CUDA driver itself. */
#include "conformance/driver.h"
#include "streams/streams.h"

static struct {
    __typeof__(&cuCtxGetCurrent) get_current;
    __typeof__(&cuMemAlloc) allocate;
    CUcontext context;
    CUdeviceptr memory;
    CUresult result;
} called;

static void allocate_natively(void *context, ws_status status)
{
    (void)context;
    (void)status;
    called.get_current(&called.context);
    called.result = called.allocate(&called.memory, 1024);
}

TEST(a_callback_calls_the_driver_without_breaking_a_global_capture)
{
    enter_context();
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_future *future;
    called.get_current = DRIVER(cuCtxGetCurrent);
    called.allocate = DRIVER(cuMemAlloc);

    assert_ok(ws_stream_begin_capture(suite.stream, WS_CAPTURE_GLOBAL));
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(number, 5)));
    assert_ok(ws_stream_notify(new_stream(), allocate_natively, NULL, &future));
    assert_ok(finish(future));
    replay(new_executable(new_captured_graph(suite.stream)));

    assert_int_equal(int_at(number, 0), 5);
    assert_ptr_equal(called.context, ws_device_native(suite.device));
    assert_int_equal(called.result, CUDA_SUCCESS);
    assert_driver(cuMemFree, called.memory);
}

TEST(the_effective_priority_is_the_drivers)
{
    enter_context();
    ws_stream_pool *pool = create_pool(1);
    for (ws_priority priority = WS_PRIORITY_LOW; priority <= WS_PRIORITY_HIGH; priority++) {
        ws_stream *stream = own_stream(lease(pool, priority));
        int granted = 1;
        assert_driver(cuStreamGetPriority, ws_stream_native(stream), &granted);
        assert_int_equal(info_of(stream).effective_priority, -granted);
    }
    ws_stream_pool_release(pool);
}

TEST(a_lease_with_native_work_left_is_not_handed_out)
{
    enter_context();
    ws_stream_pool *pool = create_pool(2);
    ws_event *event = new_event(false);
    close_gate(suite.stream);
    assert_ok(ws_stream_record(suite.stream, event));

    uint64_t unknown = device_stats().unknown;
    ws_stream *first = lease(pool, WS_PRIORITY_NORMAL);
    assert_driver(cuStreamWaitEvent, ws_stream_native(first), ws_event_native(event), 0);
    assert_int_equal(info_of(first).state, WS_STREAM_UNKNOWN);
    assert_int_equal(device_stats().unknown, unknown + 1);
    ws_stream_release(first);
    assert_ok(ws_stream_query(own_stream(lease(pool, WS_PRIORITY_NORMAL))));
    assert_int_equal(pool_stats(pool).misses, 2);
    ws_stream_pool_release(pool);
}

TEST(another_librarys_captures_survive_a_monitor)
{
    enter_context();
    CUstream stream = ws_stream_native(suite.stream);
    CUresult result = CUDA_SUCCESS;
    start_monitor();
    while (result == CUDA_SUCCESS && keep_monitoring()) {
        CUgraph graph = NULL;
        result = DRIVER(cuStreamBeginCapture)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
        if (result == CUDA_SUCCESS)
            result = DRIVER(cuStreamEndCapture)(stream, &graph);
        if (result == CUDA_SUCCESS)
            result = DRIVER(cuGraphDestroy)(graph);
    }
    stop_monitor();
    assert_int_equal(result, CUDA_SUCCESS);
}

static ws_status append_one_natively(void *number, ws_stream *stream)
{
    append_natively(ws_stream_native(stream), number, 1);
    return WS_OK;
}

TEST(another_librarys_capture_records_a_task_graph)
{
    enter_context();
    new_kernel("append");
    ws_buffer *left = new_ints(1);
    ws_buffer *right = new_ints(1);
    ws_stream_pool *pool = create_pool(2);
    ws_task_graph *tasks = create_tasks(pool, 0);
    add_task(tasks, "left", append_one_natively, left, NULL);
    add_task(tasks, "right", append_one_natively, right, NULL);
    add_task(tasks, "both", append_one_natively, right, "left", "right", NULL);

    CUgraph graph = NULL;
    CUstream stream = ws_stream_native(suite.stream);
    assert_driver(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_RELAXED);
    assert_ok(ws_task_graph_run(tasks, suite.stream));
    assert_driver(cuStreamEndCapture, stream, &graph);
    assert_int_equal(int_at(right, 0), 0);

    CUgraphExec executable = launch_natively(graph);
    assert_int_equal(int_at(left, 0), 1);
    assert_int_equal(int_at(right, 0), 11);
    assert_driver(cuGraphExecDestroy, executable);
    ws_task_graph_release(tasks);
    ws_stream_pool_release(pool);
}

int run_native_stream_tests(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_CASE(a_callback_calls_the_driver_without_breaking_a_global_capture),
        DRIVER_CASE(the_effective_priority_is_the_drivers),
        DRIVER_CASE(a_lease_with_native_work_left_is_not_handed_out),
        DRIVER_CASE(another_librarys_capture_records_a_task_graph),
        DRIVER_CASE(another_librarys_captures_survive_a_monitor),
    };
    return cmocka_run_group_tests_name("native", tests, NULL, NULL);
}
