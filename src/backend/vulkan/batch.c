/* One vkQueueSubmit, and what it needs until it has ended. Batches are used again. */
#include "backend/vulkan/work.h"
#include "base/clock.h"

enum {
    MOST_SPARE_BATCHES = 16,
    LEAST_QUERIES = 16,
    STAGING_ALIGNMENT = 64,
    KEPT_STAGING_BYTES = 64 << 10, /* More than this goes back to the heap after each use. */
    /* A driver wakes a sleeper tens of microseconds late, so short work is polled for. */
    POLL_NANOSECONDS = 1000 * 1000
};

typedef WS_ARRAY(VkCommandBuffer) command_array;

struct ws_vulkan_batch {
    ws_vulkan_batch *next_spare;
    uint64_t number; /* What the timeline reads when it has ended. */
    VkCommandPool pool;
    command_array own; /* From the pool. */
    size_t own_used;
    command_array order; /* As submitted: its own, and recordings. */
    ws_allocation staging;
    size_t staging_size;
    size_t staging_used;
    VkQueryPool queries;
    uint32_t query_capacity;
    uint32_t queries_used;
};

static void drop_staging(ws_vulkan_device *device, ws_vulkan_batch *batch)
{
    ws_vulkan_free(device, &batch->staging);
    batch->staging = (ws_allocation){0};
    batch->staging_size = 0;
}

static void destroy_batch(ws_vulkan_device *device, ws_vulkan_batch *batch)
{
    device->vk.DestroyCommandPool(device->handle, batch->pool, NULL);
    device->vk.DestroyQueryPool(device->handle, batch->queries, NULL);
    drop_staging(device, batch);
    ws_array_free(&batch->own);
    ws_array_free(&batch->order);
    ws_free(batch);
}

static ws_vulkan_batch *take_spare(ws_vulkan_device *device)
{
    pthread_mutex_lock(&device->lock);
    ws_vulkan_batch *batch = device->spare_batches;
    if (batch) {
        device->spare_batches = batch->next_spare;
        device->spare_count--;
    }
    pthread_mutex_unlock(&device->lock);
    return batch;
}

static void retire(ws_vulkan_device *device, ws_vulkan_batch *batch)
{
    if (batch->staging_size > KEPT_STAGING_BYTES)
        drop_staging(device, batch);

    pthread_mutex_lock(&device->lock);
    bool is_kept = device->spare_count < MOST_SPARE_BATCHES;
    if (is_kept) {
        batch->next_spare = device->spare_batches;
        device->spare_batches = batch;
        device->spare_count++;
    }
    pthread_mutex_unlock(&device->lock);

    if (!is_kept)
        destroy_batch(device, batch);
}

void ws_vulkan_destroy_spare_batches(ws_vulkan_device *device)
{
    for (ws_vulkan_batch *batch = take_spare(device); batch; batch = take_spare(device))
        destroy_batch(device, batch);
}

static size_t staged_bytes(const ws_step *step)
{
    bool is_staged = step->kind == WS_STEP_UPLOAD || step->kind == WS_STEP_DOWNLOAD;
    return is_staged ? ws_round_up(step->command->copy.target.size, STAGING_ALIGNMENT) : 0;
}

static ws_status reserve_staging(ws_vulkan_device *device, ws_vulkan_batch *batch, size_t size)
{
    if (size <= batch->staging_size)
        return WS_OK;

    drop_staging(device, batch);
    size = WS_MAX(size, KEPT_STAGING_BYTES);
    ws_status status = ws_vulkan_allocate(device, WS_MEMORY_PINNED, size, &batch->staging);
    if (status != WS_OK)
        return ws_fail(status, "cannot stage %zu bytes: %s", size, ws_last_error());
    batch->staging_size = size;
    return WS_OK;
}

static ws_status reserve_queries(ws_vulkan_device *device, ws_vulkan_batch *batch, uint32_t count)
{
    if (count <= batch->query_capacity)
        return WS_OK;

    device->vk.DestroyQueryPool(device->handle, batch->queries, NULL);
    batch->query_capacity = 0;
    VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                  .queryCount = WS_MAX(count, LEAST_QUERIES)};
    WS_TRY(WS_VULKAN_MAKE(device, CreateQueryPool, &info, &batch->queries));
    batch->query_capacity = info.queryCount;
    return WS_OK;
}

static ws_status prepare(ws_vulkan_device *device, ws_vulkan_batch *batch, const ws_step *steps,
                         size_t count)
{
    size_t staged = 0;
    uint32_t timestamps = 0;
    for (size_t index = 0; index < count; index++) {
        staged += staged_bytes(&steps[index]);
        timestamps += steps[index].kind == WS_STEP_TIMESTAMP;
    }

    batch->own_used = 0;
    batch->order.count = 0;
    batch->staging_used = 0;
    batch->queries_used = 0;
    if (batch->pool)
        WS_TRY(WS_VULKAN_CALL(device, ResetCommandPool, device->handle, batch->pool, 0));
    else
        WS_TRY(ws_vulkan_create_pool(device, VK_COMMAND_POOL_CREATE_TRANSIENT_BIT, &batch->pool));

    WS_TRY(reserve_staging(device, batch, staged));
    WS_TRY(reserve_queries(device, batch, timestamps));

    /* On the host, so that no reset falls between two timestamps. */
    if (timestamps)
        device->vk.ResetQueryPool(device->handle, batch->queries, 0, timestamps);
    return WS_OK;
}

static ws_status encode_step(ws_vulkan_encoder *encoder, ws_vulkan_batch *batch,
                             const ws_step *step)
{
    if (step->kind == WS_STEP_TIMESTAMP) {
        encoder->device->vk.CmdWriteTimestamp(encoder->commands,
                                              VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, batch->queries,
                                              batch->queries_used++);
        return WS_OK;
    }

    ws_vulkan_place staging = {batch->staging.native, batch->staging_used};
    batch->staging_used += staged_bytes(step);
    if (step->kind == WS_STEP_UPLOAD) {
        const ws_span *source = &step->command->copy.source;
        memcpy(batch->staging.host + staging.offset, source->address, source->size);
    }
    return ws_vulkan_encode_step(encoder, step, staging);
}

/* Encodes steps that lie between recordings into a command buffer of the batch's own. */
static ws_status encode_run(ws_vulkan_device *device, ws_vulkan_batch *batch, const ws_step *steps,
                            size_t count, bool ends_work)
{
    if (batch->own_used == batch->own.count) {
        WS_TRY(ws_array_reserve(&batch->own, 1));
        WS_TRY(
            ws_vulkan_allocate_commands(device, batch->pool, &batch->own.items[batch->own_used]));
        batch->own.count++;
    }
    VkCommandBuffer commands = batch->own.items[batch->own_used++];

    ws_vulkan_encoder encoder;
    WS_TRY(ws_vulkan_encode_begin(&encoder, device, commands,
                                  VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT, steps, count));
    for (size_t index = 0; index < count; index++)
        WS_TRY(encode_step(&encoder, batch, &steps[index]));
    if (ends_work)
        ws_vulkan_encode_host_barrier(&encoder);

    WS_TRY(WS_VULKAN_CALL(device, EndCommandBuffer, commands));
    return ws_array_push(&batch->order, commands);
}

static ws_status encode_and_submit(ws_vulkan_device *device, ws_vulkan_batch *batch,
                                   const ws_step *steps, size_t count)
{
    WS_TRY(prepare(device, batch, steps, count));
    size_t first = 0;
    bool has_work = false;
    for (size_t index = 0; index < count; index++) {
        has_work |= steps[index].kind != WS_STEP_TIMESTAMP;
        if (steps[index].kind != WS_STEP_RECORDING)
            continue;
        if (index > first)
            WS_TRY(encode_run(device, batch, steps + first, index - first, false));

        const ws_vulkan_recording *recording = steps[index].recording;
        WS_TRY(ws_array_push(&batch->order, recording->commands));
        first = index + 1;
    }
    WS_TRY(encode_run(device, batch, steps + first, count - first, has_work));

    /* Work that the validation layer has found wrong does not run. */
    WS_TRY(ws_vulkan_check_device(device));

    batch->number = device->submitted + 1;
    VkTimelineSemaphoreSubmitInfo signal = {.sType =
                                                VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                            .signalSemaphoreValueCount = 1,
                                            .pSignalSemaphoreValues = &batch->number};
    VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .pNext = &signal,
                         .commandBufferCount = (uint32_t)batch->order.count,
                         .pCommandBuffers = batch->order.items,
                         .signalSemaphoreCount = 1,
                         .pSignalSemaphores = &device->timeline};
    WS_TRY(WS_VULKAN_CALL(device, QueueSubmit, device->queue, 1, &info, VK_NULL_HANDLE));
    device->submitted++;
    return WS_OK;
}

ws_status ws_vulkan_submit(void *device, ws_step *steps, size_t count, void **batch)
{
    WS_TRY(ws_vulkan_check_device(device));
    ws_vulkan_batch *self = take_spare(device);
    if (!self)
        self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    ws_status status = encode_and_submit(device, self, steps, count);
    if (status == WS_OK)
        *batch = self;
    else
        destroy_batch(device, self);
    return status;
}

static VkResult wait_for(const ws_vulkan_device *device, uint64_t number, uint64_t timeout)
{
    VkSemaphoreWaitInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                .semaphoreCount = 1,
                                .pSemaphores = &device->timeline,
                                .pValues = &number};
    return device->vk.WaitSemaphores(device->handle, &info, timeout);
}

static VkResult poll_for(const ws_vulkan_device *device, uint64_t number)
{
    uint64_t ended = 0;
    VkResult result = device->vk.GetSemaphoreCounterValue(device->handle, device->timeline, &ended);

    /* A driver may end all waits on a lost device by setting the largest value. */
    if (result == VK_SUCCESS && ended == UINT64_MAX)
        return VK_ERROR_DEVICE_LOST;
    return result == VK_SUCCESS && ended < number ? VK_TIMEOUT : result;
}

static bool is_unsettled(VkResult result)
{
    /* A wait that failed for lack of memory leaves the work running, with all that it uses. */
    return result == VK_TIMEOUT || result == VK_ERROR_OUT_OF_HOST_MEMORY ||
           result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

ws_status ws_vulkan_wait(void *device, void *batch, bool block)
{
    ws_vulkan_device *owner = device;
    uint64_t number = ((const ws_vulkan_batch *)batch)->number;

    VkResult result = poll_for(owner, number);
    if (!block && is_unsettled(result))
        return WS_NOT_READY;

    /* Software needs the processor for the work itself. */
    if (is_unsettled(result) && !ws_vulkan_is_software(owner->adapter))
        for (uint64_t start = ws_now();
             is_unsettled(result) && ws_now() - start < POLL_NANOSECONDS;)
            result = poll_for(owner, number);

    while (is_unsettled(result)) {
        result = wait_for(owner, number, UINT64_MAX);
        if (result == VK_SUCCESS)
            result = poll_for(owner, number);
    }
    WS_TRY(ws_vulkan_note(owner, result, "vkWaitSemaphores"));
    return ws_vulkan_check_device(owner);
}

/* The device's counter may have as few as 36 bits, so time advances by differences. */
static ws_status read_timestamp(ws_vulkan_device *device, const ws_vulkan_batch *batch,
                                uint32_t query, uint64_t *time)
{
    uint64_t ticks;
    WS_TRY(WS_VULKAN_CALL(device, GetQueryPoolResults, device->handle, batch->queries, query, 1,
                          sizeof ticks, &ticks, sizeof ticks,
                          VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));

    const uint32_t all_bits = 64;
    uint64_t mask = UINT64_MAX >> (all_bits - device->adapter->timestamp_bits);
    if (device->has_ticked)
        device->ticks += (ticks - device->latest_timestamp) & mask;
    device->has_ticked = true;
    device->latest_timestamp = ticks;

    double period = device->adapter->v10.limits.timestampPeriod;
    *time = 1 + (uint64_t)((double)device->ticks * period);
    return WS_OK;
}

static ws_status collect(ws_vulkan_device *device, const ws_vulkan_batch *batch, ws_step *steps,
                         size_t count)
{
    size_t offset = 0;
    uint32_t query = 0;
    for (ws_step *step = steps; step < steps + count; step++) {
        if (step->kind == WS_STEP_TIMESTAMP)
            WS_TRY(read_timestamp(device, batch, query++, &step->time));
        if (step->kind == WS_STEP_DOWNLOAD) {
            const ws_span *target = &step->command->copy.target;
            memcpy(target->address, batch->staging.host + offset, target->size);
        }
        offset += staged_bytes(step);
    }
    return WS_OK;
}

ws_status ws_vulkan_finish(void *device, void *batch, ws_step *steps, size_t count, bool ran)
{
    if (ws_drivers_are_forked())
        return WS_OK;

    ws_status status = ran ? collect(device, batch, steps, count) : WS_OK;
    retire(device, batch);
    return status;
}
