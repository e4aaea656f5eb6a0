/* Waiting with a time limit. No driver offers that, or a signal that survives a fault and leaves
 * the stream running, so these waits poll a fence: a back end's event that only its maker sees. */
#ifndef WS_STREAM_WAIT_H
#define WS_STREAM_WAIT_H

#include "base/clock.h"
#include "stream/stream.h"

/* When a wait began and when it must end, on the clock of ws_now. */
typedef struct ws_patience {
    uint64_t start;
    uint64_t deadline;
} ws_patience;

static inline ws_patience ws_patience_of(uint64_t timeout)
{
    uint64_t now = ws_now();
    return (ws_patience){now, now + WS_MIN(timeout, WS_FOREVER - now)};
}

/* Sleeps until the next poll is due, or `woken` is signalled; `woken` and `lock` may be NULL.
 * Returns false, at once, if the deadline has passed. */
bool ws_patience_pause(ws_patience patience, pthread_cond_t *woken, pthread_mutex_t *lock);

/* Counts and reports that `subject` has not finished in time. */
ws_status ws_fail_timed_out(ws_device *device, ws_patience patience, const char *subject);

/* Marks the present end of the stream. WS_INVALID during a capture, which it does not break. */
ws_status ws_fence_create(ws_stream *stream, void **fence);

static inline ws_status ws_fence_query(ws_device *device, void *fence)
{
    return device->backend->events.query(device->self, fence);
}

/* Accepts NULL. */
void ws_fence_destroy(ws_device *device, void *fence);

ws_status ws_stream_synchronize_within(ws_stream *stream, ws_patience patience);

#endif
