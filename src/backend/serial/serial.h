/* Streams, events, host calls and graphs for a device that has one queue, which runs in order.
 *
 * Work stays on the host until nothing that it waits for is left outside the queue, so a stream
 * that is held up holds up no other. The back end only encodes and submits batches of device work.
 * In a forked child every call here fails, or does nothing; see drivers.h.
 *
 *     typedef struct my_device { ws_serial *serial; ... } my_device;   // `serial` comes first.
 *     const ws_backend_table my_backend = {.memory = {..., .copy_now = ws_serial_copy_now},
 *         .streams = WS_SERIAL_STREAMS, .events = WS_SERIAL_EVENTS, .graphs = WS_SERIAL_GRAPHS};
 */
#ifndef WS_BACKEND_SERIAL_SERIAL_H
#define WS_BACKEND_SERIAL_SERIAL_H

#include "backend/backend.h"

typedef struct ws_serial ws_serial;

/* No upload or download is larger. That bounds the staging memory, and lets the host fill one part
 * while the device moves another. */
#define WS_SERIAL_PART_BYTES ((size_t)4 << 20)

typedef enum ws_step_kind {
    WS_STEP_LAUNCH,
    WS_STEP_FILL,
    WS_STEP_COPY,      /* Each side has a `handle`, or has passed `is_direct`. */
    WS_STEP_UPLOAD,    /* A copy from host memory, which `submit` reads before it returns. */
    WS_STEP_DOWNLOAD,  /* A copy to host memory, which `finish` writes. */
    WS_STEP_RECORDING, /* What `record` made. */
    WS_STEP_TIMESTAMP  /* `finish` sets `time` to when all earlier steps had ended. */
} ws_step_kind;

typedef struct ws_step {
    ws_step_kind kind;
    /* It needs no barrier: it depends on no step back to the latest that lacks this mark, that one
     * included. Any other step must see all that earlier steps and batches did. */
    bool may_overlap;
    const ws_command *command; /* NULL for the last two kinds. */
    void *recording;
    uint64_t time; /* Nanoseconds on the device's clock. */
} ws_step;

/* No lock of the scheduler's is held in these, and they must not call it. One thread at a time is
 * in `submit`, and one at a time in `wait` or `finish`; those two threads may overlap. */
typedef struct ws_serial_table {
    /* Encodes the steps and hands them to the device, without waiting for it. The steps and their
     * commands stay valid until `finish` returns. After a failure none of them may run, and their
     * streams fail. */
    ws_status (*submit)(void *device, ws_step *steps, size_t count, void **batch);

    /* For the oldest batch that is not finished. With `block` it waits, and otherwise it may give
     * WS_NOT_READY, which needs no message. Any other failure fails the batch's streams. */
    ws_status (*wait)(void *device, void *batch, bool block);

    /* Follows the batch's last `wait`. If `ran`, completes its downloads, in order, and its
     * timestamps. Frees the batch either way. */
    ws_status (*finish)(void *device, void *batch, ws_step *steps, size_t count, bool ran);

    /* Optional, as a pair: graphs are encoded at each replay. The steps are launches, fills and
     * copies. Their commands outlive the recording's uses, but the array does not. A recording may
     * be in the queue several times at once. Any thread may call these at any time. */
    ws_status (*record)(void *device, const ws_step *steps, size_t count, void **recording);
    void (*discard)(void *device, void *recording);

    /* Whether host memory lies in a pinned buffer, so that the device copies it directly. Needed if
     * kernels can use pinned buffers: only then is a copy ordered with them. Any thread. */
    bool (*is_direct)(void *device, const ws_span *host);
} ws_serial_table;

/* `device` is what the table's functions get. Without `has_timestamps` the host's clock times
 * events. Copies and fills that touch only spans without a `handle` are done here, on the host. */
ws_status ws_serial_create(const ws_serial_table *table, void *device, bool has_timestamps,
                           ws_serial **serial);

/* Waits for all work, and finishes every batch. Accepts NULL. */
void ws_serial_destroy(ws_serial *serial);

/* Entries for the back end's table. `device` points to a struct that starts with a `ws_serial *`.
 */
ws_status ws_serial_copy_now(void *device, const ws_command *copy);

ws_status ws_serial_stream_create(void *device, const ws_stream_options *options,
                                  ws_backend_stream *stream);
void ws_serial_stream_destroy(void *device, void *stream);
ws_status ws_serial_stream_submit(void *device, void *stream, const ws_command *command);
ws_status ws_serial_stream_query(void *device, void *stream);
ws_status ws_serial_stream_synchronize(void *device, void *stream);
void ws_serial_stream_hold_back(void *device, void *stream, bool holds);

ws_status ws_serial_event_create(void *device, bool timing, ws_backend_object *event);
void ws_serial_event_destroy(void *device, void *event);
ws_status ws_serial_event_query(void *device, void *event);
ws_status ws_serial_event_synchronize(void *device, void *event);
ws_status ws_serial_event_elapsed(void *device, void *start, void *end, double *seconds);

ws_status ws_serial_instantiate(void *device, const ws_dag *dag, ws_backend_object *executable);
void ws_serial_executable_destroy(void *device, void *executable);
ws_status ws_serial_update(void *device, void *executable, const ws_dag *current,
                           const ws_dag *next, uint32_t *node);

#define WS_SERIAL_STREAMS                                                                          \
    {                                                                                              \
        .create = ws_serial_stream_create, .destroy = ws_serial_stream_destroy,                    \
        .submit = ws_serial_stream_submit, .query = ws_serial_stream_query,                        \
        .synchronize = ws_serial_stream_synchronize, .hold_back = ws_serial_stream_hold_back       \
    }

#define WS_SERIAL_EVENTS                                                                           \
    {                                                                                              \
        .create = ws_serial_event_create, .destroy = ws_serial_event_destroy,                      \
        .query = ws_serial_event_query, .synchronize = ws_serial_event_synchronize,                \
        .elapsed = ws_serial_event_elapsed                                                         \
    }

#define WS_SERIAL_GRAPHS                                                                           \
    {                                                                                              \
        .instantiate = ws_serial_instantiate, .destroy = ws_serial_executable_destroy,             \
        .update = ws_serial_update                                                                 \
    }

#endif
