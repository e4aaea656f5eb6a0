/* Each allocation of the driver's and of the host's fails in turn; a device is lost; a fork. The
 * validation layer and the sanitizers see what a failure leaks. */
#include "support/allocations.h"
#include "tests.h"

typedef struct job {
    ws_kernel *add;
    ws_buffer *number;
    ws_stream *stream;
    ws_event *event;
    ws_graph *graph;
    ws_executable *executable;
    int value;
} job;

static ws_status run_job(ws_device *device, job *self)
{
    /* Defines take the load through specialisation. */
    ws_kernel_source source = source_of_kernel("add");
    source.defines = DEFINES("BLOCK=2");
    source.define_count = 1;
    WS_TRY(ws_kernel_load(device, &source, NULL, &self->add));

    ws_buffer_options contents = {.struct_size = sizeof contents, .contents = &(int){100}};
    ws_event_options timed = {.struct_size = sizeof timed, .timing = true};
    WS_TRY(ws_buffer_create(device, sizeof(int), &contents, &self->number));
    WS_TRY(ws_stream_create(device, NULL, &self->stream));
    WS_TRY(ws_event_create(device, &timed, &self->event));

    const ws_launch *launch =
        LAUNCH(1, 2, ws_arg_write(self->number), ws_arg_i32(10), ws_arg_i32(1));
    WS_TRY(ws_graph_create(device, NULL, &self->graph));
    WS_TRY(ws_graph_add_launch(self->graph, FIRST, self->add, launch, NULL));
    WS_TRY(ws_graph_instantiate(self->graph, &self->executable));

    WS_TRY(ws_stream_launch(self->stream, self->add, launch));
    WS_TRY(ws_stream_replay(self->stream, self->executable));
    WS_TRY(ws_stream_record(self->stream, self->event));
    WS_TRY(ws_stream_download(self->stream, self->number, 0, &self->value, sizeof self->value));
    return ws_stream_synchronize(self->stream);
}

/* The job ends with the right answer, or with WS_NO_MEMORY. */
static ws_status check_job(ws_device *device)
{
    job self = {0};
    ws_status status = run_job(device, &self);
    size_t countdown = allocation_countdown;
    allocation_countdown = 0;
    assert_that(status == WS_OK ? self.value == 120 : status == WS_NO_MEMORY, "%s with %d: %s",
                ws_status_name(status), self.value, ws_last_error());

    if (self.stream)
        (void)ws_stream_synchronize(self.stream);
    ws_executable_release(self.executable);
    ws_graph_release(self.graph);
    ws_event_release(self.event);
    ws_stream_release(self.stream);
    ws_buffer_release(self.number);
    ws_kernel_release(self.add);
    allocation_countdown = countdown;
    return status;
}

TEST(any_call_to_the_driver_may_run_out_of_memory)
{
    int failures = 0;
    for (int call = 1, left = 0; left == 0; call++) {
        own_device own;
        ws_device *device;
        ws_status status = open_spied(&own, call, &device);
        assert_that(status == WS_OK || status == WS_NO_MEMORY, "%s", ws_last_error());
        failures += status != WS_OK || check_job(device) != WS_OK;

        left = atomic_exchange(&spy.countdown, 0);
        if (device)
            assert_ok(check_job(device));
        close_spied(&own, device);
    }
    assert_in_range(failures, 20, 100);
}

TEST(any_allocation_of_the_hosts_may_fail)
{
    int failures = 0;
    for (size_t call = 1, left = 0; left == 0; call++) {
        /* So that each round loads the kernel, and takes batches and blocks, afresh. */
        (void)ws_device_synchronize(suite.device);
        ws_device_trim(suite.device);

        allocation_countdown = call;
        failures += check_job(suite.device) != WS_OK;
        left = allocation_countdown;
        allocation_countdown = 0;
    }
    assert_in_range(failures, 30, 1000);
    assert_ok(check_job(suite.device));
}

static void check_all_is_refused(ws_buffer *number, ws_kernel *append)
{
    int value;
    ws_buffer *buffer;
    ws_kernel *kernel;
    ws_executable *executable;
    ws_stream *stream = new_stream();
    assert_fails(ws_buffer_read(number, 0, &value, sizeof value), WS_DEVICE_ERROR, "was lost");
    assert_fails(ws_buffer_create(suite.device, 4, NULL, &buffer), WS_DEVICE_ERROR, "was lost");
    assert_fails(load_with(shader_source("poke"), NULL, &kernel), WS_DEVICE_ERROR, "was lost");
    assert_fails(ws_graph_instantiate(new_chain(number, "1"), &executable), WS_DEVICE_ERROR,
                 "was lost");
    assert_ok(ws_stream_launch(stream, append, APPEND(number, 1)));
    assert_fails(ws_stream_synchronize(stream), WS_DEVICE_ERROR, "was lost");
}

TEST(a_device_that_is_lost_at_a_submit_fails_from_then_on)
{
    ws_buffer *number = new_ints(1);
    ws_kernel *append = new_kernel("append");
    spy.loses_submit = true;
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(number, 1)));
    assert_fails(ws_stream_synchronize(suite.stream), WS_DEVICE_ERROR, "VK_ERROR_DEVICE_LOST");

    spy.loses_submit = false;
    check_all_is_refused(number, append);
}

TEST(a_device_that_is_lost_under_work_fails_its_waiters_and_writes_nothing)
{
    ws_buffer *number = new_ints(1);
    ws_kernel *append = new_kernel("append");
    ws_event *event = new_event(true);
    atomic_int calls = 0;
    int value = -1;

    spy.lost_at = backend_of(suite.device)->submitted + 1;
    close_gate(suite.stream);
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(number, 1)));
    assert_ok(ws_stream_download(suite.stream, number, 0, &value, sizeof value));
    assert_ok(ws_stream_record(suite.stream, event));
    assert_ok(ws_stream_call(suite.stream, count_call, &calls));
    open_gate();

    assert_fails(ws_event_synchronize(event), WS_DEVICE_ERROR, "VK_ERROR_DEVICE_LOST");
    assert_fails(ws_stream_synchronize(suite.stream), WS_DEVICE_ERROR, "was lost");
    assert_int_equal(value, -1);
    assert_int_equal(calls, 0);
    check_all_is_refused(number, append);
}

static ws_buffer *inherited;

static bool is_refused(ws_status status)
{
    return status != WS_OK && strstr(ws_last_error(), "fork");
}

static bool use_after_fork(void)
{
    int value;
    uint32_t count;
    ws_buffer *buffer;
    ws_kernel *kernel;
    bool all = is_refused(ws_backend_device_count(WS_BACKEND_VULKAN, &count)) &&
               is_refused(ws_buffer_create(suite.device, 4, NULL, &buffer)) &&
               is_refused(ws_buffer_read(inherited, 0, &value, sizeof value)) &&
               is_refused(load_with(shader_source("mixed"), NULL, &kernel));
    ws_buffer_release(inherited);
    ws_device_trim(suite.device);
    return all;
}

TEST(a_forked_child_is_told_why_and_leaves_the_driver_alone)
{
    ws_device_trim(suite.device);
    inherited = new_ints(1);
    in_forked_child(use_after_fork);
    assert_int_equal(int_at(inherited, 0), 0);
}

int run_failure_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(any_call_to_the_driver_may_run_out_of_memory),
        SPIED(any_allocation_of_the_hosts_may_fail),
        SPIED(a_device_that_is_lost_at_a_submit_fails_from_then_on),
        SPIED(a_device_that_is_lost_under_work_fails_its_waiters_and_writes_nothing),
        CASE(a_forked_child_is_told_why_and_leaves_the_driver_alone),
    };
    return cmocka_run_group_tests_name("failures", tests, NULL, NULL);
}
