/* Sharing handles and captures with other CUDA code. */
#include "conformance/driver.h"

static CUcontext current_context(void)
{
    CUcontext context = NULL;
    assert_driver(cuCtxGetCurrent, &context);
    return context;
}

static void use_every_object(void)
{
    ws_buffer *number = new_ints(1);
    ws_stream *stream = new_stream();
    ws_event *event = new_event(false);
    assert_ok(ws_stream_begin_capture(stream, WS_CAPTURE_GLOBAL));
    assert_ok(ws_stream_launch(stream, new_kernel("append"), APPEND(number, 6)));
    assert_ok(ws_stream_replay(stream, new_executable(new_captured_graph(stream))));
    assert_ok(ws_stream_record(stream, event));
    assert_ok(ws_event_synchronize(event));
    assert_int_equal(int_at(number, 0), 6);
}

static CUcontext create_context(void)
{
    CUcontext context = NULL;
    CUresult (*create)(CUcontext *, unsigned, CUdevice) = driver_symbol("cuCtxCreate_v2");
    assert_int_equal(create(&context, 0, (CUdevice)suite.info.index), CUDA_SUCCESS);
    return context;
}

TEST(the_callers_context_is_left_as_it_was)
{
    need_cuda();
    use_every_object();
    assert_null(current_context());

    CUcontext mine = create_context();
    use_every_object();
    assert_ptr_equal(current_context(), mine);
    assert_driver(cuCtxDestroy, mine);
}

TEST(the_device_uses_the_primary_context)
{
    need_cuda();
    CUcontext primary = NULL;
    assert_driver(cuDevicePrimaryCtxRetain, &primary, (CUdevice)suite.info.index);
    assert_driver(cuDevicePrimaryCtxRelease, (CUdevice)suite.info.index);
    assert_ptr_equal(ws_device_native(suite.device), primary);

    ws_device *wrapped;
    assert_ok(ws_device_wrap(WS_BACKEND_CUDA, primary, &wrapped));
    assert_ptr_equal(wrapped, suite.device);
    ws_device_release(wrapped);
}

TEST(a_context_of_the_callers_can_be_wrapped)
{
    need_cuda();
    CUcontext mine = create_context();
    suite_state outer = suite;
    assert_ok(ws_device_wrap(WS_BACKEND_CUDA, mine, &suite.device));
    assert_ptr_equal(ws_device_native(suite.device), mine);
    suite.stream = new_stream();
    use_every_object();
    assert_fails(ws_stream_fill(outer.stream, new_ints(1), 0, 4, "", 1), WS_INVALID, "wrapped");

    suite_after(NULL);
    ws_device_release(suite.device);
    suite = outer;
    assert_driver(cuCtxDestroy, mine);
}

TEST(native_memory_streams_and_events_go_both_ways)
{
    enter_context();
    CUdeviceptr address;
    CUstream native_stream;
    CUevent native_event;
    assert_driver(cuMemAlloc, &address, sizeof(int));
    assert_driver(cuStreamCreate, &native_stream, CU_STREAM_NON_BLOCKING);
    assert_driver(cuEventCreate, &native_event, CU_EVENT_DEFAULT);

    ws_buffer *number;
    ws_stream *stream;
    ws_event *event;
    assert_ok(ws_buffer_wrap(suite.device, (void *)(uintptr_t)address, sizeof(int), NULL, &number));
    assert_ok(ws_stream_wrap(suite.device, native_stream, &stream));
    assert_ok(ws_event_wrap(suite.device, native_event, &event));
    assert_ptr_equal(ws_stream_native(own_stream(stream)), native_stream);
    assert_ptr_equal(ws_event_native(own_event(event)), native_event);

    ws_graph *graph = new_graph();
    assert_ok(ws_graph_add_launch(graph, FIRST, new_kernel("append"), APPEND(number, 3), NULL));
    assert_ok(ws_stream_fill(stream, own_buffer(number), 0, 4, &(int){1}, 4));
    append_natively(native_stream, number, 2);
    assert_driver(cuEventRecord, native_event, native_stream);
    assert_ok(ws_stream_wait(suite.stream, event));
    assert_driver(cuGraphLaunch, ws_executable_native(new_executable(graph)),
                  ws_stream_native(suite.stream));
    assert_int_equal(int_at(number, 0), 123);

    suite_after(NULL);
    assert_driver(cuEventDestroy, native_event);
    assert_driver(cuStreamDestroy, native_stream);
    assert_driver(cuMemFree, address);
}

TEST(the_per_thread_stream_keeps_its_buffers)
{
    need_cuda();
    ws_buffer *storage;
    ws_buffer *watched = create_watched_ints(1, &storage);
    ws_kernel *append = new_kernel("append");
    ws_stream *stream;
    assert_ok(ws_stream_wrap(suite.device, CU_STREAM_PER_THREAD, &stream));
    close_gate(own_stream(stream));
    assert_ok(ws_stream_launch(stream, append, APPEND(watched, 8)));
    ws_buffer_release(watched);
    sleep_milliseconds(40);
    assert_int_equal(watched_releases, 0);

    open_gate();
    await_count(&watched_releases, 1);
    assert_int_equal(int_at(storage, 0), 8);
}

static ws_executable *create_overlapping_pair(ws_buffer *number, int digit)
{
    ws_kernel *append = new_kernel("append");
    ws_launch launch = *APPEND(number, digit);
    launch.flags = WS_LAUNCH_OVERLAP;
    ws_graph *graph;
    ws_executable *executable;
    assert_ok(ws_graph_create(suite.device, NULL, &graph));
    assert_ok(ws_graph_add_launch(graph, FIRST, append, &launch, NULL));
    assert_ok(ws_graph_add_launch(graph, AFTER(0), append, &launch, NULL));
    assert_ok(ws_graph_instantiate(graph, &executable));
    ws_graph_release(graph);
    return executable;
}

TEST(another_librarys_graph_keeps_our_objects)
{
    enter_context();
    ws_buffer *storage;
    ws_buffer *watched = create_watched_ints(1, &storage);
    ws_executable *pair = create_overlapping_pair(watched, 3);
    ws_stream *side = new_stream();
    ws_event *event = new_event(false);
    CUstream native = ws_stream_native(new_stream());

    assert_driver(cuStreamBeginCapture, native, CU_STREAM_CAPTURE_MODE_GLOBAL);
    ws_stream *stream;
    assert_ok(ws_stream_wrap(suite.device, native, &stream));
    assert_true(ws_stream_is_capturing(stream));
    append_natively(native, storage, 1);
    assert_ok(ws_stream_launch(stream, new_kernel("append"), APPEND(watched, 2)));
    assert_ok(ws_stream_record(stream, event));
    assert_ok(ws_stream_wait(side, event));
    assert_ok(ws_stream_replay(side, pair));
    assert_ok(ws_stream_record(side, event));
    assert_ok(ws_stream_wait(stream, event));
    append_natively(native, storage, 4);
    assert_fails(ws_stream_synchronize(stream), WS_INVALID, "a capturing stream");
    ws_stream_release(stream);
    ws_executable_release(pair);
    ws_buffer_release(watched);
    ws_device_trim(suite.device);

    CUgraph graph = NULL;
    assert_driver(cuStreamEndCapture, native, &graph);
    CUgraphExec executable = launch_natively(graph);
    assert_int_equal(int_at(storage, 0), 12334);
    sleep_milliseconds(40);
    assert_int_equal(watched_releases, 0);

    assert_driver(cuGraphExecDestroy, executable);
    assert_ok(ws_stream_synchronize(suite.stream));
    await_count(&watched_releases, 1);
}

TEST(work_from_before_a_foreign_capture_is_released_after_it)
{
    enter_context();
    ws_buffer *storage;
    ws_buffer *watched = create_watched_ints(1, &storage);
    CUstream native = ws_stream_native(suite.stream);
    ws_stream *stream;
    assert_ok(ws_stream_wrap(suite.device, native, &stream));
    assert_ok(ws_stream_launch(stream, new_kernel("append"), APPEND(watched, 1)));

    assert_driver(cuStreamBeginCapture, native, CU_STREAM_CAPTURE_MODE_GLOBAL);
    append_natively(native, storage, 2);
    ws_buffer_release(watched);
    sleep_milliseconds(40);
    ws_stream_release(stream);
    assert_ok(ws_device_synchronize(suite.device));

    CUgraph graph = NULL;
    assert_driver(cuStreamEndCapture, native, &graph);
    CUgraphExec executable = launch_natively(graph);
    assert_ok(ws_device_synchronize(suite.device));
    assert_int_equal(watched_releases, 1);
    assert_int_equal(int_at(storage, 0), 12);
    assert_driver(cuGraphExecDestroy, executable);
}

TEST(our_capture_holds_native_work)
{
    static atomic_int calls;
    calls = 0;
    enter_context();
    ws_buffer *number = new_ints(2);
    CUdeviceptr address = (uintptr_t)ws_buffer_native(number);
    CUstream native = ws_stream_native(suite.stream);

    assert_ok(ws_stream_begin_capture(suite.stream, WS_CAPTURE_GLOBAL));
    assert_driver(cuMemsetD32Async, address, 1, 1, native);
    assert_ok(ws_stream_launch(suite.stream, new_kernel("append"), APPEND(number, 2)));
    append_natively(native, number, 3);
    assert_driver(cuMemcpyDtoDAsync, address + 4, address, 4, native);
    assert_driver(cuLaunchHostFunc, native, count_call, &calls);
    ws_graph *graph = new_captured_graph(suite.stream);
    assert_int_equal(ws_graph_node_count(graph), 5);

    ws_graph *parent = new_graph();
    assert_ok(ws_graph_add_child(parent, FIRST, graph, NULL));
    assert_ok(ws_graph_add_launch(parent, AFTER(0), new_kernel("append"), APPEND(number, 4), NULL));
    replay(new_executable(parent));
    assert_int_equal(int_at(number, 0), 1234);
    assert_int_equal(int_at(number, 1), 123);
    assert_int_equal(calls, 1);
}

/* A launch as a library makes it that knows programmatic launches and priorities. */
static void meet_natively(ws_buffer *counts, int priority)
{
    void *address = ws_buffer_native(counts);
    CUlaunchAttribute attributes[] = {
        {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
         .value.programmaticStreamSerializationAllowed = 1},
        {.id = CU_LAUNCH_ATTRIBUTE_PRIORITY, .value.priority = priority}};
    CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 0, ws_stream_native(suite.stream), attributes, 2};
    assert_driver(cuLaunchKernelEx, &config, ws_kernel_native(new_kernel("meet")),
                  (void *[]){&address}, NULL);
}

TEST(native_programmatic_edges_and_priorities_survive)
{
    enter_context();
    need_feature(WS_FEATURE_OVERLAP, "overlapping launches");
    need_concurrency();
    ws_buffer *counts = new_ints(2);
    assert_ok(ws_stream_begin_capture(suite.stream, WS_CAPTURE_GLOBAL));
    meet_natively(counts, 0);
    meet_natively(counts, -1);
    ws_graph *clone;
    assert_ok(ws_graph_clone(new_captured_graph(suite.stream), NULL, &clone));

    ws_node from;
    ws_edge_kind kind;
    assert_ok(ws_graph_get_edge(own_graph(clone), 1, 0, &from, &kind));
    assert_int_equal(kind, WS_EDGE_SIGNAL);
    assert_true(node_info(clone, 1).foreign);
    assert_has(dot_of(clone), "1: meet\\ngrid 1, block 1\\npriority 1");
    assert_has(dot_of(clone), "signal");
    replay(new_executable(clone));
    assert_int_equal(int_at(counts, 1), 2);

    ws_graph *optimised;
    assert_ok(ws_graph_optimize(clone, NULL, &optimised));
    assert_has(dot_of(own_graph(optimised)), "priority 1");
    assert_has(dot_of(optimised), "signal");
    assert_ok(ws_buffer_write(counts, 0, (int[2]){0}, sizeof(int[2])));
    replay(new_executable(optimised));
    assert_int_equal(int_at(counts, 1), 2);
}

static ws_graph *capture_native_digit(ws_buffer *number, int digit)
{
    assert_ok(ws_stream_begin_capture(suite.stream, WS_CAPTURE_GLOBAL));
    append_natively(ws_stream_native(suite.stream), number, digit);
    assert_ok(ws_stream_launch(suite.stream, new_kernel("append"), APPEND(number, 0)));
    return new_captured_graph(suite.stream);
}

TEST(native_work_can_be_updated)
{
    enter_context();
    ws_buffer *number = new_ints(1);
    ws_kernel *append = new_kernel("append");
    ws_executable *executable = new_executable(capture_native_digit(number, 1));
    replay(executable);
    assert_ok(ws_executable_update(executable, capture_native_digit(number, 2), NULL));
    replay(executable);
    assert_ok(ws_executable_set_launch(executable, 1, append, APPEND(number, 3), NULL));
    replay(executable);
    assert_int_equal(int_at(number, 0), 102023);
    assert_fails(ws_executable_set_launch(executable, 0, append, APPEND(number, 3), NULL),
                 WS_UNSUPPORTED, "from foreign launch to launch");
}

TEST(a_native_launch_keeps_its_cluster)
{
    enter_context();
    need_feature(WS_FEATURE_CLUSTERS, "clusters");
    ws_buffer *received = new_ints(4);
    void *address = ws_buffer_native(received);
    CUfunction function = ws_kernel_native(new_gpu_kernel("pass_round", "WITH_GROUPS"));
    CUlaunchAttribute cluster = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                 .value.clusterDim = {4, 1, 1}};
    CUlaunchConfig config = {4, 1, 1, 1, 1, 1, 0, ws_stream_native(suite.stream), &cluster, 1};

    assert_ok(ws_stream_begin_capture(suite.stream, WS_CAPTURE_GLOBAL));
    assert_driver(cuLaunchKernelEx, &config, function, (void *[]){&address}, NULL);
    replay(new_executable(new_captured_graph(suite.stream)));
    for (int block = 0; block < 4; block++)
        assert_int_equal(int_at(received, block), (block + 1) % 4);
}

TEST(a_capture_with_native_allocations_replays_but_cannot_change)
{
    enter_context();
    ws_buffer *number = new_ints(1);
    CUstream native = ws_stream_native(suite.stream);
    CUdeviceptr scratch;
    assert_ok(ws_stream_begin_capture(suite.stream, WS_CAPTURE_GLOBAL));
    assert_driver(cuMemAllocAsync, &scratch, 4, native);
    assert_driver(cuMemsetD32Async, scratch, 1, 1, native);
    assert_driver(cuMemcpyDtoDAsync, (uintptr_t)ws_buffer_native(number), scratch, 4, native);
    assert_driver(cuMemFreeAsync, scratch, native);
    assert_ok(ws_stream_launch(suite.stream, new_kernel("append"), APPEND(number, 2)));
    ws_graph *graph = new_captured_graph(suite.stream);

    assert_fails(ws_graph_add_empty(graph, FIRST, NULL), WS_UNSUPPORTED, "cannot be changed");
    assert_fails(ws_graph_add_child(new_graph(), FIRST, graph, NULL), WS_UNSUPPORTED, "nested");
    assert_int_equal(node_info(graph, 0).kind, WS_NODE_OTHER);
    assert_has(dot_of(graph), "0: allocation");

    ws_graph *optimised;
    assert_ok(ws_graph_optimize(graph, NULL, &optimised));
    assert_int_equal(graph_stats(own_graph(optimised)).edges, graph_stats(graph).edges);
    replay(new_executable(optimised));
    assert_int_equal(int_at(number, 0), 12);
}

int run_native_tests(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_CASE(the_callers_context_is_left_as_it_was),
        DRIVER_CASE(the_device_uses_the_primary_context),
        DRIVER_CASE(a_context_of_the_callers_can_be_wrapped),
        DRIVER_CASE(native_memory_streams_and_events_go_both_ways),
        DRIVER_CASE(the_per_thread_stream_keeps_its_buffers),
        DRIVER_CASE(another_librarys_graph_keeps_our_objects),
        DRIVER_CASE(work_from_before_a_foreign_capture_is_released_after_it),
        DRIVER_CASE(our_capture_holds_native_work),
        DRIVER_CASE(native_programmatic_edges_and_priorities_survive),
        DRIVER_CASE(native_work_can_be_updated),
        DRIVER_CASE(a_native_launch_keeps_its_cluster),
        DRIVER_CASE(a_capture_with_native_allocations_replays_but_cannot_change),
    };
    return cmocka_run_group_tests_name("native handles", tests, NULL, NULL);
}
