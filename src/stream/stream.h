/* What a ws_stream and a ws_event are. */
#ifndef WS_STREAM_STREAM_H
#define WS_STREAM_STREAM_H

#include "device/queue.h"

/* Where a stream or an event stands in a capture. Changed only with the device's lock. The id may
 * be that of a capture that has since ended. */
typedef struct ws_capture_place {
    atomic_uint_fast64_t id;
    ws_u32_array tail; /* Where the core records: the nodes that the next one waits for. */
} ws_capture_place;

struct ws_stream {
    ws_object object;
    ws_queue queue;
    /* Whether it could be in a capture. Until then, a submit need not ask the driver. */
    atomic_bool may_capture;
    ws_capture_place place;

    ws_priority priority; /* As asked for. */
    uint64_t created;     /* On the clock of ws_now. */
    uint64_t serial;      /* Unique in the process, and new for each lease. */
    atomic_uint_fast64_t event_waits;

    /* A pool's stream outlives its last handle, which gives it back. */
    struct ws_stream_pool *pool;
    atomic_bool leased;
    ws_link pool_link;
    uint64_t returned; /* When its latest lease ended. */
};

struct ws_event {
    ws_object object;
    ws_device *device;
    void *self; /* The back end's. */
    void *native;
    bool timing;
    bool wrapped;
    /* Others have its native handle or have captured it, so the driver alone knows its state. */
    atomic_bool shared;
    ws_capture_place place;
};

static inline ws_status ws_priority_check(ws_priority priority)
{
    return priority < WS_PRIORITY_LOW || priority > WS_PRIORITY_HIGH
               ? ws_fail(WS_INVALID, "%d is not a priority", (int)priority)
               : WS_OK;
}

enum { WS_PRIORITY_COUNT = WS_PRIORITY_HIGH - WS_PRIORITY_LOW + 1 };

uint64_t ws_stream_next_serial(void);

/* Notes that others may now bring the stream into a capture without the library's knowledge. */
void ws_stream_expose(ws_stream *stream);

/* Destroys a stream that has no handle, whether or not it is a pool's. */
void ws_stream_destroy(ws_stream *stream);

/* Queues a checked command, or records it if the stream is capturing. Not for records or waits. */
ws_status ws_stream_submit(ws_stream *stream, const ws_command *command);

#endif
