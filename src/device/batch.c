#include "device/batch.h"

#include "device/collector.h"

/* Enough for a program that wraps and releases a stream at every step between two sweeps. */
enum { MAX_SPARES = 256 };

typedef enum batch_state { FENCED, STRANDED, ENDED } batch_state;

typedef struct batch {
    ws_link link;
    void *fence;
    batch_state state;
    size_t waiters; /* While above 0, it stays in the device's list. */
    ws_object_array held;
} batch;

bool ws_has_orphan(const ws_object_array *held)
{
    for (size_t index = 0; index < held->count; index++)
        if (atomic_load_explicit(&held->items[index]->references, memory_order_relaxed) % WS_HOLD ==
            0)
            return true;
    return false;
}

static void destroy_batch(ws_device *device, batch *self)
{
    if (self->fence)
        device->backend->events.destroy(device->self, self->fence);
    ws_array_free(&self->held);
    ws_free(self);
}

static void add_spare(ws_device *device, batch *self)
{
    ws_list_append(&device->spare_batches, &self->link);
    device->spare_count++;
}

static ws_status ensure_spare(ws_device *device)
{
    if (!ws_list_is_empty(&device->spare_batches))
        return WS_OK;

    batch *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    ws_backend_object fence = {0};
    ws_status status = device->backend->events.create(device->self, false, &fence);
    if (status != WS_OK) {
        ws_free(self);
        return status;
    }
    self->fence = fence.self;
    add_spare(device, self);
    return WS_OK;
}

static void enlist(ws_device *device, batch *self, batch_state state, ws_object_array *held)
{
    ws_object_array unused = self->held;
    self->held = *held;
    *held = unused;
    self->state = state;

    ws_list_append(&device->batches, &self->link);
    atomic_fetch_add(&device->batch_count, 1);
    ws_object_retain(device);
    ws_collector_wake();
}

static ws_status check_not_capturing(ws_device *device, void *stream)
{
    const ws_capture_table *captures = &device->backend->captures;
    if (!captures->identify)
        return WS_OK;

    uint64_t id = 0;
    ws_status status = captures->identify(device->self, stream, &id);
    return id || status == WS_INVALID ? WS_NOT_READY : status;
}

ws_status ws_fence_record(ws_device *device, void *stream, void *fence)
{
    WS_TRY(check_not_capturing(device, stream));

    /* Another thread may begin a capture at any moment. A record does that no harm, but is then no
     * fence, and a query of it would break the capture. Hence the second look. */
    ws_command record = {.kind = WS_COMMAND_RECORD, .event = {.event = fence}};
    WS_TRY(device->backend->streams.submit(device->self, stream, &record));
    return check_not_capturing(device, stream);
}

ws_status ws_batch_fence(ws_device *device, void *stream, ws_object_array *held)
{
    WS_TRY(ensure_spare(device));
    batch *self = WS_CONTAINER(device->spare_batches.next, batch, link);
    WS_TRY(ws_fence_record(device, stream, self->fence));

    ws_list_remove(&self->link);
    device->spare_count--;
    enlist(device, self, FENCED, held);
    return WS_OK;
}

void ws_batch_strand(ws_device *device, ws_object_array *held)
{
    /* Without memory the objects leak, which is safe; releasing them would not be. */
    batch *self = ws_allocate(1, sizeof *self);
    if (self)
        enlist(device, self, STRANDED, held);
}

/* Work that failed has ended too. WS_INVALID means that the fence was captured after all. */
static void note_result(batch *self, ws_status status)
{
    if (self->state == FENCED && status != WS_NOT_READY)
        self->state = status == WS_INVALID ? STRANDED : ENDED;
}

static void retire(ws_device *device, batch *self)
{
    for (size_t index = 0; index < self->held.count; index++)
        ws_unhold(self->held.items[index]);
    self->held.count = 0;

    pthread_mutex_lock(&device->lock);
    if (self->fence && device->spare_count < MAX_SPARES)
        add_spare(device, self);
    else
        destroy_batch(device, self);
    pthread_mutex_unlock(&device->lock);

    atomic_fetch_sub(&device->batch_count, 1);
    ws_object_release(device);
}

bool ws_batches_collect(ws_device *device)
{
    if (atomic_load(&device->batch_count) == 0)
        return false;

    ws_link ended;
    ws_list_init(&ended);
    bool pending = false;

    pthread_mutex_lock(&device->lock);
    for (ws_link *at = device->batches.next; at != &device->batches;) {
        batch *self = WS_CONTAINER(at, batch, link);
        at = at->next;
        if (self->state == FENCED)
            note_result(self, device->backend->events.query(device->self, self->fence));

        if (self->state == ENDED && self->waiters == 0) {
            ws_list_remove(&self->link);
            ws_list_append(&ended, &self->link);
        } else if (self->state != STRANDED) {
            pending = true;
        }
    }
    pthread_mutex_unlock(&device->lock);

    for (ws_link *at = ended.next; at != &ended;) {
        batch *self = WS_CONTAINER(at, batch, link);
        at = at->next;
        retire(device, self);
    }
    return pending;
}

/* Waits with the device's lock given up. */
static ws_status wait_for(ws_device *device, batch *self)
{
    batch_state state = self->state;
    self->waiters++;
    pthread_mutex_unlock(&device->lock);
    ws_status status = state == STRANDED
                           ? device->backend->devices.synchronize(device->self)
                           : device->backend->events.synchronize(device->self, self->fence);
    pthread_mutex_lock(&device->lock);
    self->waiters--;

    if (state != STRANDED)
        note_result(self, status);
    else if (status != WS_NOT_READY && status != WS_INVALID)
        self->state = ENDED;
    return status == WS_NOT_READY ? WS_OK : status;
}

static ws_status wait_for_each(ws_device *device, batch_state state, ws_seal_scope scope)
{
    ws_status result = WS_OK;
    pthread_mutex_lock(&device->lock);

    /* Later batches come last, so a count bounds the wait while other threads add to the list. */
    size_t left = atomic_load(&device->batch_count);
    for (ws_link *at = device->batches.next; at != &device->batches && left; at = at->next) {
        batch *self = WS_CONTAINER(at, batch, link);
        left--;
        if (self->state != state || (scope == WS_SEAL_ORPHANS && !ws_has_orphan(&self->held)))
            continue;

        ws_status status = wait_for(device, self);
        if (status != WS_OK)
            result = status;
    }
    pthread_mutex_unlock(&device->lock);
    return result;
}

ws_status ws_batches_wait(ws_device *device, ws_seal_scope scope)
{
    return wait_for_each(device, FENCED, scope);
}

ws_status ws_batches_rescue(ws_device *device)
{
    return device->backend->devices.synchronize ? wait_for_each(device, STRANDED, WS_SEAL_ALL)
                                                : WS_OK;
}

void ws_batches_destroy_spares(ws_device *device)
{
    for (ws_link *at = device->spare_batches.next; at != &device->spare_batches;) {
        batch *self = WS_CONTAINER(at, batch, link);
        at = at->next;
        destroy_batch(device, self);
    }
}
