/* A back end's stream, and the objects that its queued work uses.
 *
 * Submitting costs no event: it only notes each object in a set. A synchronisation empties the set.
 * Failing that, the set is sealed into a batch behind a fence, but only when it alone keeps some
 * object alive, or when memory is short. The batch is released once the fence has been reached. */
#ifndef WS_DEVICE_QUEUE_H
#define WS_DEVICE_QUEUE_H

#include "device/device.h"

typedef WS_ARRAY(ws_object *) ws_object_array;

enum { WS_QUEUE_RECENT_SLOTS = 64 };

typedef struct ws_queue {
    ws_device *device;
    ws_backend_stream stream;
    ws_link link;        /* Among the device's queues. */
    atomic_bool exposed; /* Others can use it, or bring it into a capture, at any moment. */

    /* Commands are counted without a locked instruction by the first thread to submit. */
    _Atomic(const void *) first_thread;
    atomic_uint_fast64_t first_thread_commands;
    atomic_uint_fast64_t other_commands;

    /* See pace.h. */
    atomic_uint_fast64_t weight;
    _Atomic(ws_object *) milestone;

    /* Some of `held`, placed by address, and written only with the lock. A command whose objects
     * are all here is not noted at all, so this is cleared ahead of each fence and each wait. */
    _Atomic(const ws_object *) recent[WS_QUEUE_RECENT_SLOTS];

    pthread_mutex_t lock; /* Guards all below. Taken after the device's. */
    ws_object_array held;
    ws_map positions; /* Tells whether an object is in `held`. */
    bool has_recent;
    bool fence_asked;   /* Of the next submit. */
    pthread_t user;     /* The thread of the latest submit that took the lock. */
    uint64_t submitted; /* Grows with the first submit after each fence or wait, and some more. */
    uint64_t covered;   /* How many submits have ended, or are behind a fence. */
    uint64_t succeeded; /* How many are known to have ended well. */
} ws_queue;

/* Takes over `stream`. The caller keeps the device alive until the queue is closed. */
void ws_queue_open(ws_queue *queue, ws_device *device, const ws_backend_stream *stream);
void ws_queue_close(ws_queue *queue);

/* Submits to a stream that is not capturing, and keeps the command's objects alive. */
ws_status ws_queue_submit(ws_queue *queue, const ws_command *command);

uint64_t ws_queue_count_commands(const ws_queue *queue);

/* Keeps an object alive until the work queued so far has ended. NULL only notes that there is work
 * which did not come through ws_queue_submit. */
ws_status ws_queue_hold(ws_queue *queue, ws_object *object);

/* The back end's query or synchronisation, which also releases what the ended work used. */
ws_status ws_queue_finish(ws_queue *queue, bool wait);

/* Lets the next allocation in this stream's order reuse buffers that were released lately. */
void ws_queue_recycle(ws_queue *queue);

/* Puts the work queued so far behind a fence. Call it with the device's lock. WS_NOT_READY if the
 * stream is in a native capture, which leaves the queue as it was. */
ws_status ws_queue_seal(ws_queue *queue);

typedef enum ws_seal_scope {
    WS_SEAL_ORPHANS,
    WS_SEAL_IN_BACKGROUND, /* The same, but from a thread that uses no stream. */
    WS_SEAL_ALL
} ws_seal_scope;

/* Seals the device's queues, or those that alone keep an object alive. `holding` may be NULL, and
 * gets whether any queue still holds an object. Queues in a native capture are passed over.
 * WS_NOT_READY if an exposed queue was left to its next submit, because another thread uses it. */
ws_status ws_queues_seal(ws_device *device, ws_seal_scope scope, bool *holding);

#endif
