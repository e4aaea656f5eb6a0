#include "backend/cpu/schedule.h"

#include "base/clock.h"

void ws_cpu_mark_init(ws_cpu_mark *mark)
{
    *mark = (ws_cpu_mark){.references = 1};
    ws_list_init(&mark->waiters);
}

ws_cpu_mark *ws_cpu_mark_retain(ws_cpu_mark *mark)
{
    if (mark)
        mark->references++;
    return mark;
}

void ws_cpu_mark_release(ws_cpu_mark *mark)
{
    if (mark && --mark->references == 0) {
        ws_object_release(mark->failure);
        ws_free(mark);
    }
}

void ws_cpu_mark_reach(ws_cpu_mark *mark, ws_failure *failure)
{
    mark->time = mark->timed ? ws_now() : 0;
    mark->failure = ws_object_retain(failure);
    atomic_store_explicit(&mark->reached, true, memory_order_release);
    if (mark->watched)
        ws_cpu_pool_notify();

    while (!ws_list_is_empty(&mark->waiters)) {
        ws_cpu_job *job = WS_CONTAINER(mark->waiters.next, ws_cpu_job, link);
        ws_list_remove(&job->link);
        ws_cpu_pool_skip(job);
    }
}

ws_status ws_cpu_mark_await(ws_cpu_mark *mark)
{
    if (!mark)
        return WS_OK;

    ws_cpu_mark_retain(mark);
    ws_cpu_pool_await(&mark->reached, &mark->watched);
    ws_status status = ws_failure_report(mark->failure);
    ws_cpu_mark_release(mark);
    return status;
}

void ws_cpu_event_record(ws_cpu_event *event, ws_cpu_mark *fresh)
{
    fresh->timed = event->timing;
    ws_cpu_mark_release(event->latest);
    event->latest = ws_cpu_mark_retain(fresh);
}

ws_cpu_mark *ws_cpu_event_latest(const ws_cpu_event *event)
{
    return ws_cpu_mark_retain(event->latest);
}

ws_status ws_cpu_event_create(void *device, bool timing, ws_backend_object *event)
{
    (void)device;
    ws_cpu_event *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    self->timing = timing;
    *event = (ws_backend_object){.self = self};
    return WS_OK;
}

void ws_cpu_event_destroy(void *device, void *event)
{
    (void)device;
    ws_cpu_event *self = event;
    ws_cpu_pool_lock();
    ws_cpu_mark_release(self->latest);
    ws_cpu_pool_unlock();
    ws_free(self);
}

ws_status ws_cpu_event_query(void *device, void *event)
{
    (void)device;
    const ws_cpu_event *self = event;
    ws_status status = WS_OK;
    ws_cpu_pool_lock();
    if (self->latest)
        status = self->latest->reached ? ws_failure_report(self->latest->failure) : WS_NOT_READY;
    ws_cpu_pool_unlock();
    return status;
}

ws_status ws_cpu_event_synchronize(void *device, void *event)
{
    (void)device;
    const ws_cpu_event *self = event;
    ws_cpu_pool_lock();
    ws_status status = ws_cpu_mark_await(self->latest);
    ws_cpu_pool_unlock();
    return status;
}

static ws_moment moment_of(const ws_cpu_event *event)
{
    const ws_cpu_mark *mark = event->latest;
    return mark ? (ws_moment){true, mark->reached, mark->time} : (ws_moment){0};
}

ws_status ws_cpu_event_elapsed(void *device, void *start, void *end, double *seconds)
{
    (void)device;
    ws_cpu_pool_lock();
    ws_status status = ws_seconds_between(moment_of(start), moment_of(end), seconds);
    ws_cpu_pool_unlock();
    return status;
}
