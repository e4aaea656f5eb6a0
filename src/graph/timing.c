/* Replays between two events. */
#include <warmstart/executable.h>

#include "base/clock.h"
#include "graph/graph.h"

struct ws_timing {
    ws_event *start;
    ws_event *end;
    ws_graph_counters *counters;
    atomic_bool counted;
};

static void hold_back(const ws_stream *stream, bool holds)
{
    const ws_device *device = stream->queue.device;
    if (device->backend->streams.hold_back)
        device->backend->streams.hold_back(device->self, stream->queue.stream.self, holds);
}

static ws_status queue_timed(ws_stream *stream, ws_executable *executable, ws_timing *timing)
{
    const ws_event_options options = {.struct_size = sizeof options, .timing = true};
    WS_TRY(ws_event_create(executable->device, &options, &timing->start));
    WS_TRY(ws_event_create(executable->device, &options, &timing->end));

    pthread_mutex_lock(&executable->lock);
    timing->counters = ws_object_retain(executable->compiled.counters);
    pthread_mutex_unlock(&executable->lock);

    /* Else the time would include the device's pauses between three submits. */
    hold_back(stream, true);
    ws_status status = ws_stream_record(stream, timing->start);
    if (status == WS_OK)
        status = ws_stream_replay(stream, executable);
    if (status == WS_OK)
        status = ws_stream_record(stream, timing->end);
    hold_back(stream, false);
    return status;
}

ws_status ws_stream_replay_timed(ws_stream *stream, ws_executable *executable, ws_timing **timing)
{
    WS_REQUIRE(timing);
    *timing = NULL;
    WS_REQUIRE(stream);
    WS_REQUIRE(executable);
    WS_TRY(ws_device_check_same(stream->queue.device, executable->device, "the executable"));
    if (ws_stream_is_capturing(stream))
        return ws_fail(WS_INVALID,
                       "a replay cannot be timed during a capture, where it does not run");

    ws_timing *made = ws_allocate(1, sizeof *made);
    ws_status status = made ? queue_timed(stream, executable, made) : WS_NO_MEMORY;
    if (status == WS_OK)
        *timing = made;
    else
        ws_timing_release(made);
    return status;
}

ws_event *ws_timing_event(const ws_timing *timing)
{
    return timing ? timing->end : NULL;
}

ws_status ws_timing_read(ws_timing *timing, double *seconds)
{
    WS_REQUIRE(timing);
    WS_REQUIRE(seconds);
    ws_status status = ws_event_elapsed(timing->start, timing->end, seconds);
    if (atomic_exchange(&timing->counted, true))
        return status;

    ws_graph_counters *counters = timing->counters;
    if (status == WS_OK) {
        uint64_t nanoseconds = (uint64_t)(WS_MAX(*seconds, 0) * WS_NANOSECONDS_PER_SECOND);
        atomic_store(&counters->last_nanoseconds, nanoseconds);
        atomic_fetch_add(&counters->total_nanoseconds, nanoseconds);
    }
    return ws_graph_count(counters, &counters->timed_replays, status);
}

void ws_timing_release(ws_timing *timing)
{
    if (!timing)
        return;

    ws_event_release(timing->start);
    ws_event_release(timing->end);
    ws_object_release(timing->counters);
    ws_free(timing);
}
