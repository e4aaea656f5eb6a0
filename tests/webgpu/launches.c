/* Launches that wgpu would refuse, or abort on. */
#include <pthread.h>

#include "webgpu/fixture.h"

enum { STRIDE = 256, STRIDE_INTS = STRIDE / sizeof(int) };

static ws_arg part(ws_arg_kind access, ws_buffer *buffer, size_t index)
{
    return ws_arg_range(access, buffer, index * STRIDE, sizeof(int));
}

static ws_kernel *new_mixer(void)
{
    return new_wgsl(OUT "@group(0) @binding(1) var<uniform> tens: i32;\n"
                        "@group(0) @binding(2) var<storage> ones: array<i32>;\n"
                        "@group(0) @binding(3) var<storage, read_write> calls: i32;\n" MAIN
                        "{ out[0] = tens * 10 + ones[arrayLength(&ones) - 1]; calls++; }",
                    NULL);
}

TEST(one_buffer_may_be_both_read_and_written)
{
    ws_kernel *mixer = new_mixer();
    ws_buffer *all = new_ints(4 * STRIDE_INTS);
    assert_ok(ws_buffer_write(all, STRIDE, &(int){4}, sizeof(int)));
    assert_ok(ws_buffer_write(all, 2 * STRIDE, &(int){2}, sizeof(int)));
    assert_ok(ws_buffer_write(all, 4 * STRIDE - sizeof(int), &(int){5}, sizeof(int)));

    /* The second reads what the first wrote, and needs a larger copy. */
    ws_arg out = part(WS_ARG_WRITE, all, 0);
    ws_arg calls = part(WS_ARG_WRITE, all, 3);
    assert_ok(ws_stream_launch(
        suite.stream, mixer,
        LAUNCH(1, 1, out, part(WS_ARG_READ, all, 1), part(WS_ARG_READ, all, 2), calls)));
    assert_ok(
        ws_stream_launch(suite.stream, mixer,
                         LAUNCH(1, 1, out, part(WS_ARG_READ, all, 0), ws_arg_read(all), calls)));
    assert_int_equal(int_at(all, 0), 425);
    assert_int_equal(int_at(all, 3 * STRIDE_INTS), 2);
}

TEST(what_webgpu_cannot_bind_is_refused_at_once)
{
    ws_kernel *mixer = new_mixer();
    ws_buffer *all = new_ints(4 * STRIDE_INTS);
    ws_arg out = part(WS_ARG_WRITE, all, 0);
    ws_arg read = part(WS_ARG_READ, all, 1);
    ws_arg calls = part(WS_ARG_WRITE, all, 3);

    check_launch_refused(mixer, LAUNCH(1, 1, ws_arg_write(all), read, read, calls), WS_INVALID,
                         "out and calls of main overlap");
    check_launch_refused(mixer,
                         LAUNCH(1, 1, out, read, ws_arg_range(WS_ARG_READ, all, 0, 6), calls),
                         WS_INVALID, "ones of main has 6 bytes");
    check_launch_refused(mixer,
                         LAUNCH(1, 1, out, ws_arg_range(WS_ARG_READ, all, 1, 4), read, calls),
                         WS_INVALID, "multiple of");
    check_launch_refused(mixer, LAUNCH(1, 1, part(WS_ARG_READ, all, 0), read, read, calls),
                         WS_INVALID, "out");
    check_launch_refused(mixer, LAUNCH(suite.info.max_grid[0] + 1, 1, out, read, read, calls),
                         WS_INVALID, "grid");
    check_launch_refused(mixer, LAUNCH(1, 1, ws_arg_write(new_pinned_ints(1)), read, read, calls),
                         WS_UNSUPPORTED, "pinned");
}

TEST(a_range_past_the_largest_binding_is_refused)
{
    ws_buffer *large;
    ws_status status =
        ws_buffer_create(suite.device, suite.info.max_binding_bytes + 4, NULL, &large);
    if (status == WS_NO_MEMORY)
        test_skip("this device can bind any of its buffers");
    assert_ok(status);
    check_launch_refused(new_kernel("constant_value"),
                         LAUNCH(1, 1, ws_arg_write(own_buffer(large))), WS_OVER_LIMIT, "can bind");
}

TEST(an_index_out_of_range_touches_nothing_else)
{
    ws_kernel *stray =
        new_wgsl(OUT MAIN "{ for (var at = 1; at < 200; at++) { out[at] = 9; } }", NULL);
    ws_buffer *all = new_ints(4 * STRIDE_INTS);
    assert_ok(ws_stream_launch(suite.stream, stray,
                               LAUNCH(1, 1, ws_arg_range(WS_ARG_WRITE, all, 0, STRIDE))));
    assert_int_equal(int_at(all, STRIDE_INTS - 1), 9);
    assert_int_equal(int_at(all, STRIDE_INTS), 0);
    assert_int_equal(int_at(all, 199), 0);
}

TEST(a_long_graph_is_encoded_again_at_each_launch)
{
    enum { LAUNCHES = 40, REPLAYS = 3, VALUES = 1024 };
    ws_kernel *kernel =
        new_wgsl(OUT "@group(0) @binding(1) var<uniform> all: array<vec4i, 256>;\n" MAIN
                     "{ out[0] = (out[0] * 3 + all[0].x + all[255].w) % 1000003; }",
                 NULL);
    ws_buffer *number = new_ints(1);
    ws_graph *graph = new_graph();
    ws_node last = 0;

    /* More scalars than one copy brings. */
    for (int index = 0; index < LAUNCHES; index++) {
        int values[VALUES] = {[0] = index, [VALUES - 1] = 2 * index};
        ws_launch *launch = LAUNCH(1, 1, ws_arg_write(number), ws_arg_bytes(values, sizeof values));
        assert_ok(ws_graph_add_launch(graph, index ? AFTER(last) : FIRST, kernel, launch, &last));
    }

    int wanted = 0;
    ws_executable *executable = new_executable(graph);
    for (int round = 0; round < REPLAYS; round++) {
        replay(executable);
        for (int index = 0; index < LAUNCHES; index++)
            wanted = (wanted * 3 + 3 * index) % 1000003;
    }
    assert_int_equal(int_at(number, 0), wanted);
}

TEST(one_batch_holds_many_timed_events)
{
    enum { EVENTS = 40 };
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_event *events[EVENTS];
    for (int index = 0; index < EVENTS; index++)
        events[index] = new_event(true);

    close_gate(suite.stream);
    for (int index = 0; index < EVENTS; index++) {
        assert_ok(ws_stream_launch(suite.stream, append, APPEND(number, 1)));
        assert_ok(ws_stream_record(suite.stream, events[index]));
    }
    open_gate();

    double seconds = 0;
    for (int index = 1; index < EVENTS; index++) {
        double before = seconds;
        assert_ok(ws_event_elapsed(events[0], events[index], &seconds));
        assert_true(seconds >= before);
    }
    assert_true(seconds > 0);
}

static void *fail_to_allocate(void *is_done)
{
    ws_buffer *buffer;
    while (!atomic_load((atomic_bool *)is_done))
        if (ws_buffer_create(suite.device, (size_t)1 << 42, NULL, &buffer) != WS_NO_MEMORY)
            return is_done;
    return NULL;
}

TEST(an_error_stays_with_its_thread)
{
    enum { ROUNDS = 100 };
    ws_kernel *add = new_kernel("add");
    ws_buffer *number = new_ints(1);
    atomic_bool is_done = false;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, fail_to_allocate, &is_done), 0);

    int failures = 0;
    for (int round = 0; round < ROUNDS; round++) {
        ws_launch *launch = LAUNCH(1, 1, ws_arg_write(number), ws_arg_i32(1), ws_arg_i32(1));
        failures += ws_stream_launch(suite.stream, add, launch) != WS_OK;
        failures += ws_stream_synchronize(suite.stream) != WS_OK;
    }

    void *surprise;
    atomic_store(&is_done, true);
    pthread_join(thread, &surprise);
    assert_null(surprise);
    assert_int_equal(failures, 0);
    assert_int_equal(int_at(number, 0), ROUNDS);
}

static bool is_refused_as_forked(void)
{
    ws_buffer *buffer;
    ws_kernel *kernel;
    ws_device_trim(suite.device);
    return ws_buffer_create(suite.device, 4, NULL, &buffer) != WS_OK &&
           strstr(ws_last_error(), "forked") &&
           load_wgsl(MAIN "{ /* new */ }", NULL, &kernel) != WS_OK &&
           strstr(ws_last_error(), "forked");
}

TEST(a_forked_child_gets_an_error_and_the_parent_goes_on)
{
    in_forked_child(is_refused_as_forked);
    assert_writes(new_kernel("constant_value"), 7);
}

int run_webgpu_launch_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(one_buffer_may_be_both_read_and_written),
        CASE(what_webgpu_cannot_bind_is_refused_at_once),
        CASE(a_range_past_the_largest_binding_is_refused),
        CASE(an_index_out_of_range_touches_nothing_else),
        CASE(a_long_graph_is_encoded_again_at_each_launch),
        CASE(one_batch_holds_many_timed_events),
        CASE(an_error_stays_with_its_thread),
        CASE(a_forked_child_gets_an_error_and_the_parent_goes_on),
    };
    return cmocka_run_group_tests_name("launches", tests, NULL, NULL);
}
