/* Streams and events.
 *
 * A stream is an MTLCommandQueue and a thread. The thread encodes each run of launches and blits as
 * one command buffer, and commits that once all that comes before it has ended well. So no command
 * buffer ever waits on the GPU, where macOS would end it after about five seconds; and work that
 * follows a failure is skipped. Host calls, and what a blit cannot do, run on that thread too. */
#ifndef WS_BACKEND_METAL_WORK_H
#define WS_BACKEND_METAL_WORK_H

#include <pthread.h>
#include <stdalign.h>

#include "backend/host.h"
#include "backend/metal/device.h"
#include "base/list.h"

/* Guards every stream and event. No kernel, copy or host call runs under it. */
extern pthread_mutex_t ws_metal_lock;

/* Its commands are numbered from 1. Its handle, its thread and each mark count as a reference. */
typedef struct ws_metal_stream {
    ws_object object;
    ws_id queue; /* Released once the handle and the thread are both gone. */
    ws_link waiting;
    uint64_t submitted;
    uint64_t ended;
    uint64_t end_time; /* Of command `ended`. */
    ws_failure *failure;
    uint64_t first_failed;
    pthread_cond_t arrival;
    pthread_cond_t progress;
    ws_priority priority;
    bool has_thread;
    bool is_closed;
} ws_metal_stream;

/* The end of a stream's command. Without a stream, it counts as reached. */
typedef struct ws_metal_mark {
    ws_metal_stream *stream;
    uint64_t number;
} ws_metal_mark;

/* Its handle and each record that is queued count as a reference. */
typedef struct ws_metal_event {
    ws_object object;
    ws_id shared;     /* An MTLSharedEvent, whose value is n once the n-th record is reached. */
    uint64_t records; /* How many there have been. */
    ws_metal_mark latest;
    uint64_t time;
} ws_metal_event;

/* A command that waits for the stream's thread. */
typedef struct ws_metal_entry {
    ws_link link;
    uint64_t number;
    ws_metal_mark awaited; /* Of a wait. */
    uint64_t record;       /* Of a record: its number, and when it was queued. */
    uint64_t record_time;
    ws_command command;
    alignas(16) char room[];
} ws_metal_entry;

/* With the lock. Gives the queue for the caller to release, if nothing will use it again. */
static inline ws_id ws_metal_unused_queue(const ws_metal_stream *stream)
{
    return stream->is_closed && !stream->has_thread ? stream->queue : NULL;
}

/* serve.c: the thread, which ends when the stream has been idle for a while. */

void *ws_metal_serve(void *stream);

/* stream.c */

ws_status ws_metal_create_stream(void *device, const ws_stream_options *options,
                                 ws_backend_stream *stream);
void ws_metal_destroy_stream(void *device, void *stream);
ws_status ws_metal_submit(void *device, void *stream, const ws_command *command);
ws_status ws_metal_query_stream(void *device, void *stream);
ws_status ws_metal_synchronize_stream(void *device, void *stream);

/* event.c. Those that take a mark or a ws_metal_event are called with the lock. */

static inline bool ws_metal_is_reached(ws_metal_mark mark)
{
    return !mark.stream || mark.stream->ended >= mark.number;
}

/* The failure of the work up to a mark that is reached, or NULL. */
ws_failure *ws_metal_failure_at(ws_metal_mark mark);

/* Gives WS_NOT_READY, or with `wait` gives up the lock until the mark is reached. */
ws_status ws_metal_settle(ws_metal_mark mark, bool wait);

/* Makes the mark the event's latest record, and gives that record's number. */
uint64_t ws_metal_record(ws_metal_event *event, ws_metal_mark mark);

/* Called for each record when its stream gets there, after a failure too. */
void ws_metal_reach(ws_metal_event *event, uint64_t record, uint64_t time);

ws_status ws_metal_create_event(void *device, bool timing, ws_backend_object *event);
void ws_metal_destroy_event(void *device, void *event);
ws_status ws_metal_query_event(void *device, void *event);
ws_status ws_metal_synchronize_event(void *device, void *event);
ws_status ws_metal_time_events(void *device, void *start, void *end, double *seconds);

/* encode.c. These run inside their caller's pool. */

typedef struct ws_metal_encoder {
    ws_id queue;
    ws_id commands; /* The MTLCommandBuffer, which is made at the first command, and retained. */
    ws_id open;     /* Its one open encoder, or nil. */
    bool is_compute;
    ws_id pipeline; /* These two are what the open encoder has. */
    size_t shared_bytes;
} ws_metal_encoder;

/* Whether the GPU does it. */
bool ws_metal_can_encode(const ws_command *command);
ws_status ws_metal_encode(ws_metal_encoder *encoder, const ws_command *command);

/* Ends the open encoder, which a command buffer needs even before it is dropped. */
void ws_metal_end_encoding(ws_metal_encoder *encoder);

/* Waits for a command buffer that was committed. */
ws_status ws_metal_await_commands(ws_id commands, uint64_t *end_time);

#endif
