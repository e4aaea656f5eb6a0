#include "stream/future.h"

static ws_monitor *const monitor = &ws_futures_monitor;
static ws_link attended = {&attended, &attended};

static void destroy_future(ws_object *object)
{
    ws_future *future = (ws_future *)object;
    ws_fence_destroy(future->device, future->fence);
    ws_object_release(future->device);
    ws_free(future->message);
    ws_free(future);
}

ws_status ws_future_create(ws_device *device, ws_future **future)
{
    ws_monitors_start();
    ws_future *self = *future = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    ws_object_init(&self->object, destroy_future);
    self->device = ws_object_retain(device);
    self->phase = WS_FUTURE_FENCED;
    ws_list_init(&self->link);
    return WS_OK;
}

ws_status ws_future_fence(ws_future *future, ws_stream *stream)
{
    ws_status status = ws_fence_create(stream, &future->fence);
    if (status != WS_DEVICE_ERROR)
        return status;

    pthread_mutex_lock(&monitor->lock);
    ws_future_note(future, status);
    pthread_mutex_unlock(&monitor->lock);
    return WS_OK;
}

bool ws_future_is_cancelled(ws_future *future)
{
    pthread_mutex_lock(&monitor->lock);
    bool cancelled = future->cancelled;
    pthread_mutex_unlock(&monitor->lock);
    return cancelled;
}

void ws_future_call(ws_future *future, void (*function)(void *context), void *context)
{
    ws_device *device = future->device;
    if (device->backend->devices.call)
        device->backend->devices.call(device->self, function, context);
    else
        function(context);
}

ws_status ws_future_report(const ws_future *future)
{
    if (future->status == WS_OK)
        return WS_OK;
    return ws_fail(future->status, "%s",
                   future->message ? future->message : "no memory was left to say why it failed");
}

void ws_future_enter(ws_future *future, ws_future_phase phase)
{
    future->phase = phase;
    ws_list_remove(&future->link);
    if (phase == WS_FUTURE_RUNNING || phase == WS_FUTURE_NOTIFYING)
        ws_list_append(&attended, &future->link);
    else
        pthread_cond_broadcast(&monitor->changed);
}

void ws_future_note(ws_future *future, ws_status status)
{
    if (status != WS_OK && future->status == WS_OK && future->phase != WS_FUTURE_ENDED) {
        future->status = status;
        future->message = ws_copy_string(ws_last_error());
    }
}

bool ws_future_poll(ws_future *future)
{
    if (!future->fence)
        return true;

    pthread_mutex_unlock(&monitor->lock);
    ws_status status = ws_fence_query(future->device, future->fence);
    pthread_mutex_lock(&monitor->lock);
    if (status != WS_NOT_READY)
        ws_future_note(future, status);
    return status != WS_NOT_READY;
}

void ws_futures_after_fork(void)
{
    while (!ws_list_is_empty(&attended)) {
        ws_future *future = WS_CONTAINER(attended.next, ws_future, link);
        if (future->phase == WS_FUTURE_NOTIFYING)
            atomic_store(&future->device->stream_counters.callbacks_pending, 0);
        future->cancelled = true;
        ws_future_enter(future, WS_FUTURE_ENDED);
    }
}

ws_status ws_stream_watch(ws_stream *stream, ws_future **future)
{
    WS_REQUIRE(future);
    *future = NULL;
    WS_REQUIRE(stream);

    ws_future *made;
    WS_TRY(ws_future_create(stream->queue.device, &made));
    ws_status status = ws_future_fence(made, stream);
    if (status == WS_OK)
        *future = made;
    else
        ws_future_release(made);
    return status;
}

/* Whether a wait is over. */
static bool is_settled(ws_future *future)
{
    if (future->phase == WS_FUTURE_FENCED && !future->cancelled && ws_future_poll(future))
        ws_future_enter(future, WS_FUTURE_ENDED);
    return future->phase == WS_FUTURE_ENDED ||
           (future->cancelled && future->phase != WS_FUTURE_RUNNING);
}

static ws_status await_outcome(ws_future *future, ws_patience patience)
{
    bool in_time = true;
    while (!is_settled(future)) {
        if (!in_time || patience.deadline == patience.start)
            return ws_fail_timed_out(future->device, patience, "the future's work");
        in_time =
            future->phase == WS_FUTURE_FENCED
                ? ws_patience_pause(patience, &monitor->changed, &monitor->lock)
                : ws_condition_wait_until(&monitor->changed, &monitor->lock, patience.deadline);
    }
    return future->cancelled ? ws_fail(WS_CANCELED, "the future was cancelled")
                             : ws_future_report(future);
}

ws_status ws_future_wait(ws_future *future, uint64_t timeout)
{
    WS_REQUIRE(future);
    ws_patience patience = ws_patience_of(timeout);
    pthread_mutex_lock(&monitor->lock);
    ws_status status = await_outcome(future, patience);
    pthread_mutex_unlock(&monitor->lock);
    return status;
}

bool ws_future_cancel(ws_future *future)
{
    if (!future)
        return false;

    pthread_mutex_lock(&monitor->lock);
    bool in_time = !is_settled(future) && !future->cancelled;
    if (in_time) {
        future->cancelled = true;
        pthread_cond_broadcast(&monitor->changed);
    }
    pthread_mutex_unlock(&monitor->lock);
    return in_time;
}

ws_future *ws_future_retain(ws_future *future)
{
    return ws_object_retain(future);
}

void ws_future_release(ws_future *future)
{
    ws_object_release(future);
}
