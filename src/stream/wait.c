#include "stream/wait.h"

#include <sched.h>

#include "base/thread.h"
#include "device/batch.h"

/* A sleep takes longer than a short kernel, so a wait spins at first. After that, each pause is a
 * fraction of the time waited so far, which bounds both the delay and the cost. */
enum { SPIN_NANOSECONDS = 100 * 1000, PAUSE_FRACTION = 16, MAX_PAUSE_NANOSECONDS = 1000 * 1000 };

bool ws_patience_pause(ws_patience patience, pthread_cond_t *woken, pthread_mutex_t *lock)
{
    uint64_t now = ws_now();
    if (now >= patience.deadline)
        return false;

    uint64_t waited = now - patience.start;
    uint64_t pause = WS_MIN(waited / PAUSE_FRACTION, MAX_PAUSE_NANOSECONDS);
    pause = WS_MIN(pause, patience.deadline - now);
    if (waited < SPIN_NANOSECONDS) {
        if (lock)
            pthread_mutex_unlock(lock);
        sched_yield();
        if (lock)
            pthread_mutex_lock(lock);
    } else if (woken) {
        ws_condition_wait_until(woken, lock, now + pause);
    } else {
        ws_thread_sleep(pause);
    }
    return true;
}

ws_status ws_fail_timed_out(ws_device *device, ws_patience patience, const char *subject)
{
    uint64_t timeout = patience.deadline - patience.start;
    if (timeout)
        atomic_fetch_add(&device->stream_counters.timeouts, 1);
    return ws_fail(WS_TIMED_OUT, "%s has not finished after %g s", subject, ws_seconds(timeout));
}

static ws_status fail_capturing(void)
{
    return ws_fail(WS_INVALID, "the stream is capturing, so its work has no end to watch for");
}

ws_status ws_fence_create(ws_stream *stream, void **fence)
{
    *fence = NULL;
    if (ws_stream_is_capturing(stream))
        return fail_capturing();

    ws_device *device = stream->queue.device;
    ws_backend_object event = {0};
    WS_TRY(device->backend->events.create(device->self, false, &event));

    /* The record is queued work like any other, so the queue must count it. */
    ws_status status = ws_fence_record(device, stream->queue.stream.self, event.self);
    if (status == WS_OK)
        status = ws_queue_hold(&stream->queue, NULL);

    if (status == WS_OK)
        *fence = event.self;
    else
        ws_fence_destroy(device, event.self);
    return status == WS_NOT_READY ? fail_capturing() : status;
}

void ws_fence_destroy(ws_device *device, void *fence)
{
    if (fence)
        device->backend->events.destroy(device->self, fence);
}

ws_status ws_stream_synchronize_within(ws_stream *stream, ws_patience patience)
{
    if (patience.deadline == WS_FOREVER)
        return ws_stream_synchronize(stream);

    ws_device *device = stream->queue.device;
    ws_status status = ws_stream_query(stream);
    if (status != WS_NOT_READY)
        return status;
    if (ws_now() >= patience.deadline)
        return ws_fail_timed_out(device, patience, "the stream's work");

    /* Polling the stream itself would also wait for what other threads queue meanwhile. */
    void *fence;
    WS_TRY(ws_fence_create(stream, &fence));
    do
        status = ws_fence_query(device, fence);
    while (status == WS_NOT_READY && ws_patience_pause(patience, NULL, NULL));
    ws_fence_destroy(device, fence);

    if (status == WS_NOT_READY)
        return ws_fail_timed_out(device, patience, "the stream's work");
    if (status == WS_OK && !ws_stream_is_capturing(stream))
        (void)ws_queue_finish(&stream->queue, false);
    return status;
}

ws_status ws_stream_synchronize_for(ws_stream *stream, uint64_t timeout)
{
    WS_REQUIRE(stream);
    return ws_stream_synchronize_within(stream, ws_patience_of(timeout));
}

ws_status ws_event_synchronize_for(ws_event *event, uint64_t timeout)
{
    WS_REQUIRE(event);
    ws_patience patience = ws_patience_of(timeout);
    ws_status status;
    do
        status = ws_event_query(event);
    while (status == WS_NOT_READY && ws_patience_pause(patience, NULL, NULL));
    return status == WS_NOT_READY
               ? ws_fail_timed_out(event->device, patience, "the work before the event")
               : status;
}
