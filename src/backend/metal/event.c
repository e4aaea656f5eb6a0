/* The library waits for marks, and the shared event is for other Metal code. One value cannot serve
 * both: records on two streams are reached in either order, and a command buffer that fails signals
 * nothing. */
#include "backend/metal/work.h"

ws_failure *ws_metal_failure_at(ws_metal_mark mark)
{
    return mark.stream && mark.number >= mark.stream->first_failed ? mark.stream->failure : NULL;
}

ws_status ws_metal_settle(ws_metal_mark mark, bool wait)
{
    if (!wait && !ws_metal_is_reached(mark))
        return WS_NOT_READY;

    ws_object_retain(mark.stream);
    while (!ws_metal_is_reached(mark))
        pthread_cond_wait(&mark.stream->progress, &ws_metal_lock);
    ws_status status = ws_failure_report(ws_metal_failure_at(mark));
    ws_object_release(mark.stream);
    return status;
}

uint64_t ws_metal_record(ws_metal_event *event, ws_metal_mark mark)
{
    ws_object_retain(mark.stream);
    ws_object_release(event->latest.stream);
    event->latest = mark;
    return ++event->records;
}

void ws_metal_reach(ws_metal_event *event, uint64_t record, uint64_t time)
{
    if (record == event->records)
        event->time = time;

    void *pool = ws_metal.open_pool();
    if (ws_mtl_signalled_value(event->shared) < record)
        ws_mtl_set_signalled_value(event->shared, record);
    ws_metal.close_pool(pool);
}

static void free_event(ws_object *object)
{
    ws_metal_event *self = (ws_metal_event *)object;
    ws_object_release(self->latest.stream);
    ws_metal_release(self->shared);
    ws_free(self);
}

ws_status ws_metal_create_event(void *device, bool timing, ws_backend_object *event)
{
    (void)timing;
    WS_TRY(ws_drivers_check_process());
    ws_metal_event *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    void *pool = ws_metal.open_pool();
    self->shared = ws_mtl_new_shared_event(device);
    ws_metal.close_pool(pool);
    if (!self->shared) {
        ws_free(self);
        return ws_fail(WS_DEVICE_ERROR, "Metal gave no shared event");
    }
    ws_object_init(&self->object, free_event);
    *event = (ws_backend_object){self, self->shared};
    return WS_OK;
}

void ws_metal_destroy_event(void *device, void *event)
{
    (void)device;
    ws_object_release(event);
}

static ws_status settle_event(const ws_metal_event *event, bool wait)
{
    WS_TRY(ws_drivers_check_process());
    pthread_mutex_lock(&ws_metal_lock);
    ws_status status = ws_metal_settle(event->latest, wait);
    pthread_mutex_unlock(&ws_metal_lock);
    return status;
}

ws_status ws_metal_query_event(void *device, void *event)
{
    (void)device;
    return settle_event(event, false);
}

ws_status ws_metal_synchronize_event(void *device, void *event)
{
    (void)device;
    return settle_event(event, true);
}

static ws_moment moment_of(const ws_metal_event *event)
{
    return (ws_moment){event->records > 0, ws_metal_is_reached(event->latest), event->time};
}

ws_status ws_metal_time_events(void *device, void *start, void *end, double *seconds)
{
    (void)device;
    pthread_mutex_lock(&ws_metal_lock);
    ws_status status = ws_seconds_between(moment_of(start), moment_of(end), seconds);
    pthread_mutex_unlock(&ws_metal_lock);
    return status;
}
