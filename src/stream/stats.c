/* Looking at streams without disturbing them.
 *
 * Querying a stream breaks its capture. The library's own captures begin under the device's lock,
 * so that lock makes a query safe. But whoever has a stream's native handle can begin one at any
 * moment, and such a stream gets a fence instead, which is idle if the fence is soon reached. */
#include <warmstart/stream_stats.h>

#include "base/sized.h"
#include "device/batch.h"
#include "stream/capture.h"
#include "stream/wait.h"

enum { FENCE_NANOSECONDS = 1000 * 1000 };

typedef struct sighting {
    ws_stream_state state;
    void *fence; /* While not NULL, the state is not known. */
} sighting;

typedef WS_ARRAY(sighting) sighting_array;

static ws_stream_state state_after(ws_status query)
{
    return query == WS_OK          ? WS_STREAM_IDLE
           : query == WS_NOT_READY ? WS_STREAM_BUSY
           : query == WS_INVALID   ? WS_STREAM_CAPTURING
                                   : WS_STREAM_FAILED;
}

/* Call it with the device's lock. */
static ws_status sight(ws_stream *stream, sighting *seen)
{
    ws_device *device = stream->queue.device;
    const ws_backend_stream *native = &stream->queue.stream;
    *seen = (sighting){.state = WS_STREAM_CAPTURING};
    if (ws_capture_involves(stream))
        return WS_OK;

    if (!native->native || !atomic_load(&stream->may_capture)) {
        seen->state = state_after(device->backend->streams.query(device->self, native->self));
        return WS_OK;
    }

    ws_backend_object fence = {0};
    ws_status status = device->backend->events.create(device->self, false, &fence);
    if (status == WS_OK)
        status = ws_fence_record(device, native->self, fence.self);
    if (status == WS_OK) {
        seen->fence = fence.self;
        return WS_OK;
    }

    ws_fence_destroy(device, fence.self);
    if (status != WS_NOT_READY)
        seen->state = state_after(status);
    return status == WS_NO_MEMORY ? status : WS_OK;
}

static ws_stream_state conclude(ws_device *device, sighting seen, ws_patience patience)
{
    if (!seen.fence)
        return seen.state;

    ws_status status;
    do
        status = ws_fence_query(device, seen.fence);
    while (status == WS_NOT_READY && ws_patience_pause(patience, NULL, NULL));
    ws_fence_destroy(device, seen.fence);
    return state_after(status);
}

ws_status ws_stream_get_info(ws_stream *stream, ws_stream_info *info)
{
    WS_REQUIRE(stream);
    WS_REQUIRE(info);

    ws_device *device = stream->queue.device;
    sighting seen;
    pthread_mutex_lock(&device->lock);
    ws_status status = sight(stream, &seen);
    pthread_mutex_unlock(&device->lock);
    WS_TRY(status);

    ws_stream_info ours = {.state = conclude(device, seen, ws_patience_of(FENCE_NANOSECONDS)),
                           .priority = stream->priority,
                           .effective_priority = stream->queue.stream.priority,
                           .leased = atomic_load(&stream->leased),
                           .event_waits = atomic_load(&stream->event_waits),
                           .age_seconds = ws_seconds(ws_now() - stream->created)};
    pthread_mutex_lock(&stream->queue.lock);
    ours.commands = stream->queue.submitted;
    pthread_mutex_unlock(&stream->queue.lock);
    return ws_sized_write(info, &ours);
}

/* Call it with the device's lock. */
static ws_status survey(ws_device *device, ws_stream_stats *stats, sighting_array *sightings)
{
    for (ws_link *at = device->stream_groups.next; at != &device->stream_groups; at = at->next)
        stats->groups++;

    uint64_t now = ws_now();
    for (ws_link *at = device->queues.next; at != &device->queues; at = at->next) {
        ws_stream *stream = WS_CONTAINER(at, ws_stream, queue.link);
        WS_TRY(ws_array_reserve(sightings, 1));
        WS_TRY(sight(stream, &sightings->items[sightings->count]));
        stats->streams = ++sightings->count;
        stats->leased += atomic_load(&stream->leased);

        double age = ws_seconds(now - stream->created);
        stats->mean_age_seconds += (age - stats->mean_age_seconds) / (double)stats->streams;
        stats->oldest_age_seconds = WS_MAX(stats->oldest_age_seconds, age);
    }
    return WS_OK;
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
    sighting_array sightings = {0};
    pthread_mutex_lock(&device->lock);
    ws_status status = survey(device, &ours, &sightings);
    pthread_mutex_unlock(&device->lock);

    ws_patience patience = ws_patience_of(FENCE_NANOSECONDS);
    for (size_t index = 0; index < sightings.count; index++) {
        ws_stream_state state = conclude(device, sightings.items[index], patience);
        ours.idle += state == WS_STREAM_IDLE;
        ours.busy += state == WS_STREAM_BUSY;
        ours.capturing += state == WS_STREAM_CAPTURING;
        ours.failed += state == WS_STREAM_FAILED;
    }
    ws_array_free(&sightings);
    WS_TRY(status);

    ours.health = share(ours.streams - ours.failed, ours.streams) *
                  share(ours.leased, ours.leased + ours.leases_waiting);
    return ws_sized_write(stats, &ours);
}
