/* The scheduler for one-queue devices, where no real driver goes: failures, batching and forks. */
#include <stdlib.h>
#include <unistd.h>

#include "base/thread.h"
#include "serial/fake.h"
#include "support/allocations.h"
#include "support/process.h"

#define CASE(name) cmocka_unit_test_setup_teardown(name, before, after)

enum { STREAMS = 4, EVENTS = 2, TEST_SECONDS = 60 };

static void *streams[STREAMS];
static void *events[EVENTS];
static int numbers[STREAMS];
static atomic_bool gate_open;

static void open_all(bool has_timestamps)
{
    fake_open(has_timestamps);
    for (size_t index = 0; index < STREAMS; index++) {
        ws_backend_stream stream;
        assert_ok(ws_serial_stream_create(&fake, &(ws_stream_options){0}, &stream));
        streams[index] = stream.self;
        numbers[index] = 0;
    }
    for (size_t index = 0; index < EVENTS; index++) {
        ws_backend_object event;
        assert_ok(ws_serial_event_create(&fake, true, &event));
        events[index] = event.self;
    }
}

static int before(void **state)
{
    (void)state;
    alarm(TEST_SECONDS);
    gate_open = false;
    open_all(false);
    return 0;
}

static int after(void **state)
{
    (void)state;
    gate_open = true;
    for (size_t index = 0; index < STREAMS; index++)
        ws_serial_stream_destroy(&fake, streams[index]);
    for (size_t index = 0; index < EVENTS; index++)
        ws_serial_event_destroy(&fake, events[index]);
    fake_close();
    return 0;
}

static ws_status try_queue(size_t stream, ws_command command)
{
    return ws_serial_stream_submit(&fake, streams[stream], &command);
}

#define queue(stream, command) assert_ok(try_queue(stream, command))

static ws_status finish(size_t stream)
{
    return ws_serial_stream_synchronize(&fake, streams[stream]);
}

static ws_command on_event(ws_command_kind kind, size_t event)
{
    return (ws_command){.kind = kind, .event.event = events[event]};
}

static void await_flag(void *flag)
{
    while (!atomic_load((atomic_bool *)flag))
        ws_thread_sleep(MILLISECONDS(1) / 10);
}

static void set_flag(void *flag)
{
    atomic_store((atomic_bool *)flag, true);
}

static ws_command call(ws_host_function function, void *context)
{
    return (ws_command){.kind = WS_COMMAND_CALL, .call = {function, context}};
}

TEST(an_idle_queue_is_fed_by_the_calling_thread_and_a_busy_one_in_few_batches)
{
    queue(0, fake_append(numbers, 1));
    assert_true(fake.submits == 1 && fake.submits_from_helpers == 0);
    assert_ok(finish(0));

    int wanted = 1;
    fake.is_held = true;
    for (int step = 0; step < 3000; step++) {
        queue(0, fake_append(numbers, step % 7));
        wanted = (wanted * 10 + step % 7) % 100000007;
    }
    assert_int_equal(ws_serial_stream_query(&fake, streams[0]), WS_NOT_READY);
    fake.is_held = false;
    assert_ok(finish(0));
    assert_int_equal(numbers[0], wanted);
    assert_in_range(fake.submits, 2, 10);
}

TEST(work_goes_on_though_nobody_waits)
{
    static atomic_bool has_ended;
    has_ended = false;
    for (int digit = 1; digit <= 8; digit++)
        queue(0, fake_append(numbers, digit));
    queue(0, call(set_flag, &has_ended));
    await_flag(&has_ended);
    assert_int_equal(numbers[0], 12345678);
}

TEST(a_stream_is_not_held_back_from_one_that_somebody_waits_for)
{
    ws_serial_stream_hold_back(&fake, streams[0], true);
    queue(0, fake_append(numbers, 1));
    queue(0, on_event(WS_COMMAND_RECORD, 0));
    queue(1, on_event(WS_COMMAND_WAIT, 0));
    queue(1, fake_append(numbers, 2));
    assert_int_equal(fake.submits, 0);

    assert_ok(finish(1));
    assert_int_equal(numbers[0], 12);
    ws_serial_stream_hold_back(&fake, streams[0], false);
}

TEST(streams_that_are_held_up_hold_up_no_other)
{
    queue(0, call(await_flag, &gate_open));
    queue(0, fake_append(numbers, 1));
    queue(0, on_event(WS_COMMAND_RECORD, 0));
    queue(1, on_event(WS_COMMAND_WAIT, 0));
    queue(1, fake_append(numbers, 2));

    queue(2, fake_append(&numbers[2], 3));
    assert_ok(finish(2));
    assert_int_equal(ws_serial_event_query(&fake, events[0]), WS_NOT_READY);

    /* Only a second host thread can open the gate. */
    queue(2, call(set_flag, &gate_open));
    assert_ok(finish(1));
    assert_true(numbers[0] == 12 && numbers[2] == 3);
}

TEST(a_wait_for_work_in_the_queue_costs_no_round_trip)
{
    fake.is_held = true;
    queue(0, fake_append(numbers, 1));
    queue(0, on_event(WS_COMMAND_RECORD, 0));
    queue(1, on_event(WS_COMMAND_WAIT, 0));
    queue(1, fake_append(numbers, 2));
    assert_int_equal(fake.submits, 2);
}

TEST(an_upload_waits_only_for_a_download_to_its_source)
{
    static int host[2] = {0, 5};
    fake.is_held = true;
    queue(0, fake_append(numbers, 7));
    queue(0, fake_download(host, numbers));
    queue(0, fake_upload(&numbers[1], &host[1]));
    queue(0, fake_upload(&numbers[2], host));
    assert_int_equal(fake.submits, 3);

    fake.is_held = false;
    assert_ok(finish(0));
    assert_true(numbers[1] == 5 && numbers[2] == 7);
}

TEST(a_large_transfer_is_staged_a_few_parts_at_a_time)
{
    enum { PARTS = 7 };
    const size_t stride = WS_SERIAL_PART_BYTES / sizeof(int);
    int *host = test_calloc(PARTS * stride, sizeof(int));
    host[(PARTS - 1) * stride] = 8;
    ws_command upload = fake_upload(numbers, host);
    upload.copy.target.size = upload.copy.source.size = (PARTS - 1) * WS_SERIAL_PART_BYTES + 4;

    fake.is_held = true;
    queue(0, upload);
    assert_in_range(fake.submits, 2, PARTS - 1);
    fake.is_held = false;
    assert_ok(finish(0));
    assert_true(fake.submits == PARTS && numbers[0] == 8);
    test_free(host);
}

static void check_failure_spreads(atomic_int *cause, const char *text)
{
    static atomic_bool was_called;
    was_called = false;
    queue(0, call(await_flag, &gate_open));
    queue(0, fake_append(numbers, 1));
    queue(0, on_event(WS_COMMAND_RECORD, 0));
    queue(0, call(set_flag, &was_called));
    queue(0, fake_append(numbers, 2));
    queue(1, on_event(WS_COMMAND_WAIT, 0));
    queue(1, call(set_flag, &was_called));
    *cause = WS_DEVICE_ERROR;
    gate_open = true;

    assert_fails(finish(1), WS_DEVICE_ERROR, text);
    assert_fails(finish(0), WS_DEVICE_ERROR, text);
    assert_fails(ws_serial_stream_query(&fake, streams[0]), WS_DEVICE_ERROR, text);
    assert_fails(ws_serial_event_synchronize(&fake, events[0]), WS_DEVICE_ERROR, text);
    assert_true(!was_called && numbers[0] == 0);

    queue(2, fake_append(numbers, 3));
    assert_ok(finish(2));
    assert_int_equal(numbers[0], 3);
}

TEST(a_failed_submit_fails_what_depends_on_it_and_nothing_else)
{
    check_failure_spreads(&fake.submit_status, "the queue is full");
}

TEST(a_failed_batch_fails_what_depends_on_it_and_nothing_else)
{
    check_failure_spreads(&fake.wait_status, "the device was lost");
}

TEST(the_device_times_events_if_it_can)
{
    after(NULL);
    open_all(true);
    queue(0, on_event(WS_COMMAND_RECORD, 0));
    for (int digit = 1; digit <= 8; digit++)
        queue(0, fake_append(numbers, digit));
    queue(0, on_event(WS_COMMAND_RECORD, 1));
    assert_ok(finish(0));

    double seconds;
    assert_ok(ws_serial_event_elapsed(&fake, events[0], events[1], &seconds));
    assert_true(seconds == 8e-6);
}

#define add(dag, command, ...)                                                                     \
    assert_ok(ws_dag_add_after(dag, (ws_command[]){command}, (uint32_t[]){0, __VA_ARGS__} + 1,     \
                               COUNT_OF(((uint32_t[]){0, __VA_ARGS__})) - 1))

/* Two chains side by side, then a download and a last launch. */
static ws_dag *create_dag(int digit, int *host)
{
    ws_dag *dag;
    assert_ok(ws_dag_create(&dag));
    add(dag, fake_append(&numbers[0], digit), );
    add(dag, fake_append(&numbers[0], 2), 0);
    add(dag, fake_append(&numbers[1], 3), );
    add(dag, fake_append(&numbers[1], 4), 2);
    add(dag, ((ws_command){.kind = WS_COMMAND_EMPTY}), 1, 3);
    add(dag, fake_download(host, &numbers[0]), 4);
    add(dag, fake_append(&numbers[0], 5), 5);
    return dag;
}

static ws_command replay_of(void *executable)
{
    return (ws_command){.kind = WS_COMMAND_REPLAY, .graph.executable = executable};
}

TEST(a_graph_is_recorded_once_with_one_barrier_for_each_level)
{
    static int host;
    ws_dag *dags[] = {create_dag(1, &host), create_dag(9, &host)};
    ws_backend_object made;
    assert_ok(ws_serial_instantiate(&fake, dags[0], &made));
    queue(0, replay_of(made.self));
    queue(1, replay_of(made.self));
    assert_ok(finish(1));
    assert_true(numbers[0] == 125125 && numbers[1] == 3434 && host == 12512);
    assert_true(fake.recordings == 2 && fake.barriers == 2 * 3);

    /* The queued replay keeps the old program, and the new one is recorded at its second use. */
    numbers[0] = 0;
    queue(0, call(await_flag, &gate_open));
    queue(0, replay_of(made.self));
    assert_ok(ws_serial_update(&fake, made.self, dags[0], dags[1], &(uint32_t){0}));
    queue(0, replay_of(made.self));
    assert_int_equal(fake.recordings, 2);
    gate_open = true;
    assert_ok(finish(0));
    assert_int_equal(numbers[0], 125925);

    queue(0, replay_of(made.self));
    assert_int_equal(fake.recordings, 4);
    ws_serial_executable_destroy(&fake, made.self);
    assert_ok(finish(0));
    ws_object_release(dags[0]);
    ws_object_release(dags[1]);
}

TEST(any_allocation_may_fail_and_nothing_is_half_done)
{
    static int host;
    ws_dag *dag = create_dag(1, &host);
    bool has_failed = true;
    for (size_t countdown = 1; has_failed; countdown++) {
        after(NULL);
        open_all(false);
        ws_backend_object made = {0};
        allocation_countdown = countdown;
        ws_status status = ws_serial_instantiate(&fake, dag, &made);
        if (status == WS_OK)
            status = try_queue(0, replay_of(made.self));
        ws_status end = finish(0);
        has_failed = allocation_countdown == 0;
        allocation_countdown = 0;

        assert_true(status == WS_OK || (status == WS_NO_MEMORY && numbers[0] == 0));
        assert_true(end == WS_NO_MEMORY || (end == WS_OK && (status || numbers[0] == 125)));
        if (made.self)
            ws_serial_executable_destroy(&fake, made.self);
    }
    ws_object_release(dag);
}

static void add_one(void *number)
{
    ++*(int *)number;
}

/* Each round must see the last, through the device, the host and the device again. */
static void *count_up(void *context)
{
    enum { ROUNDS = 300 };
    int *number = context;
    size_t stream = (size_t)(number - numbers);
    int host = 0;
    bool passed = true;
    for (int round = 0; round < ROUNDS && passed; round++) {
        passed = try_queue(stream, fake_download(&host, number)) == WS_OK &&
                 try_queue(stream, call(add_one, &host)) == WS_OK &&
                 try_queue(stream, fake_upload(number, &host)) == WS_OK &&
                 try_queue(stream, on_event(WS_COMMAND_RECORD, round % EVENTS)) == WS_OK &&
                 try_queue(stream, on_event(WS_COMMAND_WAIT, stream % EVENTS)) == WS_OK;
        (void)ws_serial_stream_query(&fake, streams[(stream + 1) % STREAMS]);
        if (round % 50 == 0)
            passed = passed && ws_serial_event_synchronize(&fake, events[0]) == WS_OK;
    }
    return finish(stream) == WS_OK && passed && *number == ROUNDS ? number : NULL;
}

TEST(threads_share_the_queue_and_its_events)
{
    pthread_t threads[STREAMS];
    void *results[STREAMS];
    for (size_t index = 0; index < STREAMS; index++)
        assert_int_equal(pthread_create(&threads[index], NULL, count_up, &numbers[index]), 0);
    for (size_t index = 0; index < STREAMS; index++)
        pthread_join(threads[index], &results[index]);
    for (size_t index = 0; index < STREAMS; index++)
        assert_non_null(results[index]);
}

TEST(a_forked_child_is_refused_and_the_parent_goes_on)
{
    queue(0, call(await_flag, &gate_open));
    queue(0, fake_append(numbers, 4));
    ws_drivers_note_start("the fake");
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        alarm(10);
        ws_drivers_note_fork();
        bool refused = finish(0) == WS_UNAVAILABLE && strstr(ws_last_error(), "forked") &&
                       try_queue(1, fake_append(numbers, 1)) == WS_UNAVAILABLE;
        ws_serial_stream_destroy(&fake, streams[0]);
        ws_serial_destroy(fake.serial);
        _exit(refused ? EXIT_SUCCESS : EXIT_FAILURE);
    }

    assert_int_equal(test_wait(child), 0);
    gate_open = true;
    assert_ok(finish(0));
    assert_int_equal(numbers[0], 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(an_idle_queue_is_fed_by_the_calling_thread_and_a_busy_one_in_few_batches),
        CASE(work_goes_on_though_nobody_waits),
        CASE(a_stream_is_not_held_back_from_one_that_somebody_waits_for),
        CASE(streams_that_are_held_up_hold_up_no_other),
        CASE(a_wait_for_work_in_the_queue_costs_no_round_trip),
        CASE(an_upload_waits_only_for_a_download_to_its_source),
        CASE(a_large_transfer_is_staged_a_few_parts_at_a_time),
        CASE(a_failed_submit_fails_what_depends_on_it_and_nothing_else),
        CASE(a_failed_batch_fails_what_depends_on_it_and_nothing_else),
        CASE(the_device_times_events_if_it_can),
        CASE(a_graph_is_recorded_once_with_one_barrier_for_each_level),
        CASE(any_allocation_may_fail_and_nothing_is_half_done),
        CASE(threads_share_the_queue_and_its_events),
        CASE(a_forked_child_is_refused_and_the_parent_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
