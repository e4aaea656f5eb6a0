/* What a device's streams are doing. Asking waits for no work and breaks no capture, so a monitor
 * may do it from any thread at any time. */
#ifndef WARMSTART_STREAM_STATS_H
#define WARMSTART_STREAM_STATS_H

#include <warmstart/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ws_stream_state {
    WS_STREAM_IDLE = 1,
    WS_STREAM_BUSY = 2,
    WS_STREAM_CAPTURING = 3,
    WS_STREAM_FAILED = 4,
    /* Other code has its native handle and may be capturing it, so it was not asked. */
    WS_STREAM_UNKNOWN = 5
} ws_stream_state;

typedef struct ws_stream_info {
    size_t struct_size;
    ws_stream_state state;
    ws_priority priority; /* As asked for. */
    /* As granted: 0 is normal, and more is more urgent. CUDA has nothing below normal, so a low
     * stream has 0 there. */
    int32_t effective_priority;
    bool leased;
    uint64_t commands;    /* Queued through the library, apart from those captured. */
    uint64_t event_waits; /* Times that it was made to wait for an event or a stream. */
    double age_seconds;
} ws_stream_info;

WS_API ws_status ws_stream_get_info(ws_stream *stream, ws_stream_info *info);

typedef struct ws_stream_stats {
    size_t struct_size;

    /* As of now. The five states add up to `streams`, which includes those that pools keep. */
    uint64_t streams;
    uint64_t idle;
    uint64_t busy;
    uint64_t capturing;
    uint64_t failed;
    uint64_t unknown;
    uint64_t groups;
    uint64_t leased; /* From any pool. */
    uint64_t leases_waiting;
    uint64_t callbacks_pending;
    double mean_age_seconds;
    double oldest_age_seconds;

    /* From 0 to 1: the share of streams that have not failed, times the share of the demand for
     * leases that is met. A share of nothing is 1.
     *
     *     (1 - failed / streams) * leased / (leased + leases_waiting)
     */
    double health;

    /* Since the device was opened. */
    uint64_t created;
    uint64_t event_waits;
    uint64_t timeouts; /* Of waits for work, polls aside. */
    uint64_t callbacks_run;
} ws_stream_stats;

WS_API ws_status ws_device_get_stream_stats(ws_device *device, ws_stream_stats *stats);

#ifdef __cplusplus
}
#endif

#endif
