/* Submitting batches, and waiting for them. wgpu-native aborts when it is given a command buffer
 * that is invalid or was submitted before, so each is checked, and graphs are encoded every time.
 */
#include <sched.h>

#include "backend/webgpu/batch.h"
#include "base/clock.h"
#include "base/thread.h"

/* A wait spins at first, and then sleeps for a fraction of the time that it has taken. */
enum { SPIN_NANOSECONDS = 200000, SLEEP_FRACTION = 16, LONGEST_SLEEP_NANOSECONDS = 1000000 };

static ws_status resolve_times(ws_wgpu_encoder *encoder)
{
    ws_wgpu_device *device = encoder->device;
    uint32_t count = encoder->time_count;
    if (!count)
        return WS_OK;

    ws_wgpu_staged staged;
    size_t size = count * sizeof(uint64_t);
    WS_TRY(ws_wgpu_stage(encoder->batch, WS_WGPU_DOWN, size, &staged));
    ws_wgpu.CommandEncoderResolveQuerySet(ws_wgpu_commands(encoder), device->queries, 0, count,
                                          device->query_results, 0);
    ws_wgpu.CommandEncoderCopyBufferToBuffer(encoder->commands, device->query_results, 0,
                                             staged.chunk->buffer, staged.offset, size);

    for (uint32_t index = 0; index < count; index++, staged.offset += sizeof(uint64_t)) {
        ws_wgpu_download download = {staged, encoder->times[index], sizeof(uint64_t)};
        WS_TRY(ws_array_push(&encoder->batch->downloads, download));
    }
    encoder->time_count = 0;
    return WS_OK;
}

static ws_status encode_timestamp(ws_wgpu_encoder *encoder, uint64_t *time)
{
    ws_wgpu_device *device = encoder->device;
    if (!device->query_results)
        WS_TRY(ws_wgpu_create_buffer(&device->gpu,
                                     WGPUBufferUsage_QueryResolve | WGPUBufferUsage_CopySrc,
                                     sizeof encoder->times, &device->query_results));
    if (!device->queries) {
        WGPUQuerySetDescriptor descriptor = {.type = WGPUQueryType_Timestamp,
                                             .count = WS_WGPU_QUERIES};
        device->queries = ws_wgpu.DeviceCreateQuerySet(device->gpu.device, &descriptor);
    }
    if (encoder->time_count == WS_WGPU_QUERIES)
        WS_TRY(resolve_times(encoder));

    ws_wgpu.CommandEncoderWriteTimestamp(ws_wgpu_commands(encoder), device->queries,
                                         encoder->time_count);
    encoder->times[encoder->time_count++] = time;
    return WS_OK;
}

static ws_status encode_step(ws_wgpu_encoder *encoder, ws_step *step)
{
    switch (step->kind) {
    case WS_STEP_LAUNCH:
        return ws_wgpu_encode_launch(encoder, &step->command->launch);
    case WS_STEP_FILL:
        return ws_wgpu_encode_fill(encoder, step->command);
    case WS_STEP_COPY:
        return ws_wgpu_encode_copy(encoder, step->command);
    case WS_STEP_UPLOAD:
        return ws_wgpu_encode_upload(encoder, step->command);
    case WS_STEP_DOWNLOAD:
        return ws_wgpu_encode_download(encoder, step->command);
    default:
        return encode_timestamp(encoder, &step->time);
    }
}

/* The caller releases `commands`, after a failure too. */
static ws_status encode(ws_wgpu_batch *batch, ws_step *steps, size_t count,
                        WGPUCommandBuffer *commands)
{
    ws_wgpu_gpu *gpu = &batch->device->gpu;
    ws_wgpu_encoder encoder = {.device = batch->device,
                               .batch = batch,
                               .commands = ws_wgpu.DeviceCreateCommandEncoder(gpu->device, NULL)};

    /* This is where a lost device shows, whose chunks must not be touched. */
    ws_status status = ws_wgpu_check(gpu);
    for (size_t index = 0; index < count && status == WS_OK; index++) {
        encoder.steps_left = count - index;
        status = encode_step(&encoder, &steps[index]);
    }
    if (status == WS_OK)
        status = resolve_times(&encoder);
    if (status == WS_OK)
        ws_wgpu_unmap_chunks(batch);

    *commands = ws_wgpu.CommandEncoderFinish(ws_wgpu_commands(&encoder), NULL);
    ws_wgpu.CommandEncoderRelease(encoder.commands);
    if (encoder.group)
        ws_wgpu.BindGroupRelease(encoder.group);

    ws_status reported = ws_wgpu_check(gpu);
    return reported == WS_OK ? status : reported;
}

static void destroy_batch(ws_wgpu_batch *batch)
{
    ws_wgpu_return_chunks(batch);
    ws_array_free(&batch->downloads);
    ws_free(batch);
}

static void on_done(WGPUQueueWorkDoneStatus status, void *batch, void *unused)
{
    (void)status, (void)unused;
    ((ws_wgpu_batch *)batch)->awaited--;
}

static void launch_batch(ws_wgpu_batch *batch, WGPUCommandBuffer commands)
{
    WGPUQueue queue = batch->device->gpu.queue;
    WGPUQueueWorkDoneCallbackInfo reply = {
        .mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_done, .userdata1 = batch};
    batch->awaited = 1;
    ws_wgpu.QueueSubmit(queue, 1, &commands);
    ws_wgpu_map_chunks(batch);
    ws_wgpu.QueueOnSubmittedWorkDone(queue, reply);
}

static ws_status submit(void *device, ws_step *steps, size_t count, void **submitted)
{
    ws_wgpu_device *self = device;
    ws_wgpu_batch *batch = ws_allocate(1, sizeof *batch);
    if (!batch)
        return WS_NO_MEMORY;
    batch->device = self;
    ws_list_init(&batch->chunks[WS_WGPU_UP]);
    ws_list_init(&batch->chunks[WS_WGPU_DOWN]);

    WGPUCommandBuffer commands;
    pthread_mutex_lock(&self->lock);
    ws_status status = encode(batch, steps, count, &commands);
    if (status == WS_OK) {
        launch_batch(batch, commands);
        *submitted = batch;
    } else {
        destroy_batch(batch);
    }
    ws_wgpu.CommandBufferRelease(commands);
    pthread_mutex_unlock(&self->lock);
    return status;
}

static bool has_ended(ws_wgpu_device *device, const ws_wgpu_batch *batch)
{
    pthread_mutex_lock(&device->lock);
    if (batch->awaited)
        ws_wgpu.DevicePoll(device->gpu.device, false, NULL);
    bool is_done = !batch->awaited;
    pthread_mutex_unlock(&device->lock);
    return is_done;
}

/* wgpu's own wait keeps every other thread from submitting until it ends, so this polls. */
static ws_status wait_for(void *device, void *batch, bool block)
{
    ws_wgpu_device *self = device;
    for (uint64_t start = ws_now(); !has_ended(self, batch);) {
        if (!block)
            return WS_NOT_READY;

        uint64_t waited = ws_now() - start;
        if (waited < SPIN_NANOSECONDS)
            sched_yield();
        else
            ws_thread_sleep(WS_MIN(waited / SLEEP_FRACTION, LONGEST_SLEEP_NANOSECONDS));
    }

    WS_TRY(ws_wgpu_check(&self->gpu));
    if (!ws_wgpu_chunks_are_mapped(batch))
        return ws_fail(WS_DEVICE_ERROR, "the results cannot be read back from the device");
    return WS_OK;
}

/* Ticks count from the first, because a double cannot hold the nanoseconds since 1970. */
static void convert_times(ws_wgpu_device *device, ws_step *steps, size_t count)
{
    for (ws_step *step = steps; step < steps + count; step++) {
        if (step->kind != WS_STEP_TIMESTAMP)
            continue;
        if (!device->first_tick)
            device->first_tick = step->time;
        double period = ws_wgpu.QueueGetTimestampPeriod(device->gpu.queue);
        uint64_t ticks = WS_MAX(step->time, device->first_tick) - device->first_tick;
        step->time = (uint64_t)((double)ticks * period);
    }
}

static ws_status finish(void *device, void *submitted, ws_step *steps, size_t count, bool ran)
{
    ws_wgpu_device *self = device;
    ws_wgpu_batch *batch = submitted;

    /* The chunks are the batch's alone, so other threads may submit meanwhile. */
    for (size_t index = 0; ran && index < batch->downloads.count; index++) {
        const ws_wgpu_download *download = &batch->downloads.items[index];
        memcpy(download->target, ws_wgpu_staged_host(download->source), download->size);
    }

    pthread_mutex_lock(&self->lock);
    if (ran)
        convert_times(self, steps, count);
    destroy_batch(batch);
    pthread_mutex_unlock(&self->lock);
    return ws_wgpu_check(&self->gpu);
}

const ws_serial_table ws_wgpu_queue = {.submit = submit, .wait = wait_for, .finish = finish};

static void release_buffer(WGPUBuffer *buffer)
{
    if (*buffer)
        ws_wgpu.BufferRelease(*buffer);
    *buffer = NULL;
}

void ws_wgpu_trim(void *device)
{
    ws_wgpu_device *self = device;
    if (ws_drivers_are_forked())
        return;

    pthread_mutex_lock(&self->lock);
    ws_wgpu_free_spare_chunks(self);
    release_buffer(&self->scalars);
    release_buffer(&self->snapshots);
    release_buffer(&self->query_results);
    if (self->queries)
        ws_wgpu.QuerySetRelease(self->queries);
    self->queries = NULL;
    pthread_mutex_unlock(&self->lock);
}
