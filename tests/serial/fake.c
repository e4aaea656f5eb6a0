#include "serial/fake.h"

#include <stdlib.h>
#include <string.h>

#include "base/thread.h"
#include "support/faults.h"

enum { NANOSECONDS_PER_LAUNCH = 1000, NAP_NANOSECONDS = 100 * 1000 };

fake_device fake;

typedef struct batch {
    int number;
    bool has_run;
    size_t count;
    ws_step *steps;
    int staged[];
} batch;

typedef struct recording {
    size_t count;
    ws_step steps[];
} recording;

static pthread_t main_thread;
static atomic_int submitters;
static atomic_int watchers;
static int batches_made;
static uint64_t device_clock;

static void expect(bool promise)
{
    fake.broken_promises += !promise;
}

DECLARE_WRAPPED(malloc);

/* Only the scheduler's allocations are made to fail. */
static void *allocate(size_t size)
{
    void *memory = __real_malloc(size);
    if (!memory)
        abort();
    return memory;
}

static ws_status submit(void *device, ws_step *steps, size_t count, void **made)
{
    expect(device == &fake && count && submitters++ == 0);
    ws_status status = atomic_exchange(&fake.submit_status, WS_OK);
    if (status == WS_OK) {
        batch *self = *made = allocate(sizeof *self + count * sizeof(int));
        *self = (batch){batches_made++, false, count, steps};
        for (size_t index = 0; index < count; index++)
            if (steps[index].kind == WS_STEP_UPLOAD)
                memcpy(&self->staged[index], steps[index].command->copy.source.address,
                       sizeof(int));
        fake.submits_from_helpers += !pthread_equal(pthread_self(), main_thread);
        fake.submits++;
    }
    submitters--;
    return status == WS_OK ? WS_OK : ws_fail(status, "the queue is full");
}

static void launch(const ws_step *step)
{
    const ws_launch_command *command = &step->command->launch;
    int *number = command->function;
    *number = (*number * 10 + (int)command->grid.x) % 100000007;
    device_clock += NANOSECONDS_PER_LAUNCH;
}

/* Backwards between barriers, which shows a step that was wrongly allowed to overlap. */
static void run_recording(const recording *self)
{
    for (size_t first = 0, end; first < self->count; first = end) {
        for (end = first + 1; end < self->count && self->steps[end].may_overlap;)
            end++;
        fake.barriers++;
        for (size_t index = end; index-- > first;)
            launch(&self->steps[index]);
    }
}

static void run(batch *self)
{
    for (size_t index = 0; index < self->count; index++) {
        ws_step *step = &self->steps[index];
        if (step->kind == WS_STEP_LAUNCH)
            launch(step);
        else if (step->kind == WS_STEP_RECORDING)
            run_recording(step->recording);
        else if (step->kind == WS_STEP_TIMESTAMP)
            step->time = device_clock;
        else if (step->kind == WS_STEP_UPLOAD)
            memcpy(step->command->copy.target.handle, &self->staged[index], sizeof(int));
        else
            memcpy(&self->staged[index], step->command->copy.source.handle, sizeof(int));
    }
    self->has_run = true;
}

static ws_status wait_for(void *device, void *made, bool block)
{
    (void)device;
    batch *self = made;
    expect(watchers++ == 0 && self->number == fake.finishes && !self->has_run);
    while (block && fake.is_held)
        ws_thread_sleep(NAP_NANOSECONDS);

    ws_status status = !block && fake.is_held
                           ? WS_NOT_READY
                           : (ws_status)atomic_exchange(&fake.wait_status, WS_OK);
    if (status == WS_OK)
        run(self);
    watchers--;
    return status == WS_DEVICE_ERROR ? ws_fail(status, "the device was lost") : status;
}

static ws_status finish(void *device, void *made, ws_step *steps, size_t count, bool ran)
{
    (void)device;
    batch *self = made;
    expect(steps == self->steps && count == self->count && ran == self->has_run);
    for (size_t index = 0; ran && index < count; index++)
        if (steps[index].kind == WS_STEP_DOWNLOAD)
            memcpy(steps[index].command->copy.target.address, &self->staged[index], sizeof(int));
    free(self);
    fake.finishes++;
    return WS_OK;
}

static ws_status record(void *device, const ws_step *steps, size_t count, void **made)
{
    (void)device;
    recording *self = *made = allocate(sizeof *self + count * sizeof *steps);
    self->count = count;
    memcpy(self->steps, steps, count * sizeof *steps);
    expect(count && !steps->may_overlap);
    fake.recordings++;
    fake.live_recordings++;
    return WS_OK;
}

static void discard(void *device, void *made)
{
    (void)device;
    free(made);
    fake.live_recordings--;
}

void fake_open(bool has_timestamps)
{
    static const ws_serial_table table = {submit, wait_for, finish, record, discard, NULL};
    memset(&fake, 0, sizeof fake);
    main_thread = pthread_self();
    batches_made = 0;
    assert_ok(ws_serial_create(&table, &fake, has_timestamps, &fake.serial));
}

void fake_close(void)
{
    fake.is_held = false;
    ws_serial_destroy(fake.serial);
    assert_int_equal(fake.finishes, fake.submits);
    assert_int_equal(fake.live_recordings, 0);
    assert_int_equal(fake.broken_promises, 0);
}

/* NOLINTBEGIN(readability-non-const-parameter): the commands write through these. */
ws_command fake_append(int *number, int digit)
{
    return (ws_command){.kind = WS_COMMAND_LAUNCH,
                        .launch = {.function = number, .grid.x = (uint32_t)digit}};
}

static ws_span span_of(const int *place, bool is_on_device)
{
    return (ws_span){.handle = is_on_device ? (void *)place : NULL,
                     .size = sizeof *place,
                     .address = (char *)place};
}

ws_command fake_upload(int *number, const int *host)
{
    return (ws_command){.kind = WS_COMMAND_COPY,
                        .copy = {span_of(number, true), span_of(host, false)}};
}

ws_command fake_download(int *host, const int *number)
{
    return (ws_command){.kind = WS_COMMAND_COPY,
                        .copy = {span_of(host, false), span_of(number, true)}};
}
/* NOLINTEND(readability-non-const-parameter) */
