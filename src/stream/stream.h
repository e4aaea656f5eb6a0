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

/* Queues a checked command, or records it if the stream is capturing. Not for records or waits. */
ws_status ws_stream_submit(ws_stream *stream, const ws_command *command);

#endif
