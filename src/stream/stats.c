/* Looking at streams without disturbing them.
 *
 * Querying a stream breaks its capture. The library's own captures begin and end under the device's
 * lock, so that lock makes a query safe. But whoever has a stream's native handle can begin or end
 * one at any moment, and CUDA's driver can crash if another thread uses the stream just then. Such
 * a stream is left alone. */
#include <warmstart/stream_stats.h>

#include "base/sized.h"
#include "stream/capture.h"
#include "stream/wait.h"

/* Call it with the device's lock. */
static ws_stream_state state_of(ws_stream *stream)
{
    ws_device *device = stream->queue.device;
    if (device->backend->captures.begin && atomic_load(&stream->queue.exposed))
        return WS_STREAM_UNKNOWN;
    if (ws_capture_involves(stream))
        return WS_STREAM_CAPTURING;

    ws_status status = device->backend->streams.query(device->self, stream->queue.stream.self);
    return status == WS_OK          ? WS_STREAM_IDLE
           : status == WS_NOT_READY ? WS_STREAM_BUSY
                                    : WS_STREAM_FAILED;
}

/* Whether a fault has failed every stream, which a new event tells without touching one. */
static bool has_failed_as_a_whole(ws_device *device)
{
    ws_backend_object event = {0};
    ws_status status = device->backend->events.create(device->self, false, &event);
    if (status == WS_OK)
        status = ws_fence_query(device, event.self);
    ws_fence_destroy(device, event.self);
    return status == WS_DEVICE_ERROR;
}

ws_status ws_stream_get_info(ws_stream *stream, ws_stream_info *info)
{
    WS_REQUIRE(stream);
    WS_REQUIRE(info);

    ws_stream_info ours = {.priority = stream->priority,
                           .effective_priority = stream->queue.stream.priority,
                           .leased = atomic_load(&stream->leased),
                           .event_waits = atomic_load(&stream->event_waits),
                           .age_seconds = ws_seconds(ws_now() - stream->created)};
    ours.commands = ws_queue_count_commands(&stream->queue);

    ws_device *device = stream->queue.device;
    pthread_mutex_lock(&device->lock);
    ours.state = state_of(stream);
    pthread_mutex_unlock(&device->lock);
    if (ours.state == WS_STREAM_UNKNOWN && has_failed_as_a_whole(device))
        ours.state = WS_STREAM_FAILED;
    return ws_sized_write(info, &ours);
}

/* Call it with the device's lock. */
static void survey(ws_device *device, ws_stream_stats *stats)
{
    for (ws_link *at = device->stream_groups.next; at != &device->stream_groups; at = at->next)
        stats->groups++;

    uint64_t now = ws_now();
    for (ws_link *at = device->queues.next; at != &device->queues; at = at->next) {
        ws_stream *stream = WS_CONTAINER(at, ws_stream, queue.link);
        ws_stream_state state = state_of(stream);
        stats->streams++;
        stats->idle += state == WS_STREAM_IDLE;
        stats->busy += state == WS_STREAM_BUSY;
        stats->capturing += state == WS_STREAM_CAPTURING;
        stats->failed += state == WS_STREAM_FAILED;
        stats->unknown += state == WS_STREAM_UNKNOWN;
        stats->leased += atomic_load(&stream->leased);

        double age = ws_seconds(now - stream->created);
        stats->mean_age_seconds += (age - stats->mean_age_seconds) / (double)stats->streams;
        stats->oldest_age_seconds = WS_MAX(stats->oldest_age_seconds, age);
    }
}

static double share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 1;
}

ws_status ws_device_get_stream_stats(ws_device *device, ws_stream_stats *stats)
{
    WS_REQUIRE(device);
    WS_REQUIRE(stats);

    ws_stream_counters *counters = &device->stream_counters;
    ws_stream_stats ours = {.leases_waiting = atomic_load(&counters->leases_waiting),
                            .callbacks_pending = atomic_load(&counters->callbacks_pending),
                            .created = atomic_load(&counters->created),
                            .event_waits = atomic_load(&counters->event_waits),
                            .timeouts = atomic_load(&counters->timeouts),
                            .callbacks_run = atomic_load(&counters->callbacks_run)};
    pthread_mutex_lock(&device->lock);
    survey(device, &ours);
    pthread_mutex_unlock(&device->lock);
    if (ours.unknown && has_failed_as_a_whole(device)) {
        ours.failed += ours.unknown;
        ours.unknown = 0;
    }

    ours.health = share(ours.streams - ours.failed, ours.streams) *
                  share(ours.leased, ours.leased + ours.leases_waiting);
    return ws_sized_write(stats, &ours);
}
