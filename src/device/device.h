/* What a ws_device is, for the layers above.
 *
 * The library's own objects hold a device with ws_object_retain. ws_device_retain counts a handle
 * of the program's, and the last of those takes the device's attachments with it. */
#ifndef WS_DEVICE_DEVICE_H
#define WS_DEVICE_DEVICE_H

#include <pthread.h>

#include "backend/backend.h"
#include "base/list.h"

/* What a higher layer keeps on a device. It may hold the device in turn. */
typedef enum ws_attachment {
    WS_ATTACHMENT_KERNEL_CACHE,
    WS_ATTACHMENT_STREAMS,
    WS_ATTACHMENT_COUNT
} ws_attachment;

/* For the statistics of the device's streams. */
typedef struct ws_stream_counters {
    atomic_uint_fast64_t created;
    atomic_uint_fast64_t event_waits;
    atomic_uint_fast64_t timeouts;
    atomic_uint_fast64_t callbacks_run;
    atomic_uint_fast64_t callbacks_pending;
    atomic_uint_fast64_t leases_waiting;
} ws_stream_counters;

struct ws_device {
    ws_object object;
    const ws_backend_table *backend;
    void *self; /* The back end's: the `device` of every function in its table. */
    void *native;
    ws_device_info info;
    bool wrapped;
    ws_link link; /* Among the open devices. */
    ws_stream_counters stream_counters;

    pthread_mutex_t hooks_lock; /* Recursive. */
    ws_link hooks;

    /* Guards all below. No object is released, and no caller's function runs, under it. */
    pthread_mutex_t lock;
    size_t handles;
    ws_object *attachments[WS_ATTACHMENT_COUNT];
    ws_link queues;
    ws_link batches;       /* Objects that wait for a fence, oldest first. */
    ws_link spare_batches; /* Empty ones, kept for their events. */
    size_t spare_count;
    atomic_size_t batch_count; /* Falls only when a batch's objects have been released. */
    ws_link captures;          /* Those in progress that this library began. */
    ws_link named_graphs;
    ws_link stream_groups;
};

/* A new handle to the device that has this native handle, or if that is NULL, this index. */
ws_status ws_device_acquire(ws_backend backend, uint32_t index, void *native, ws_device **device);

/* Gives a new reference to the attachment, which `create` makes if there is none. Threads that race
 * may each create one, and all get the same. While the program has no handle to the device, the new
 * object is not kept, because nothing would ever detach it. */
ws_status ws_device_attachment(ws_device *device, ws_attachment slot,
                               ws_status (*create)(ws_device *device, ws_object **object),
                               ws_object **object);

/* Something that holds device memory which it can do without. */
typedef struct ws_pressure_hook {
    ws_link link;
    /* May release objects. It runs on a thread that allocates, so take no lock that is held around
     * an allocation or around ws_device_relieve. */
    void (*relieve)(struct ws_pressure_hook *hook);
} ws_pressure_hook;

void ws_device_add_hook(ws_device *device, ws_pressure_hook *hook);

/* Once this returns, the hook is not running on another thread. */
void ws_device_remove_hook(ws_device *device, ws_pressure_hook *hook);

/* After WS_NO_MEMORY from the back end: waits for the work that alone keeps released objects alive,
 * and then does what ws_device_trim does. Try once more afterwards. */
void ws_device_relieve(ws_device *device);

/* WS_INVALID unless `other`, the device of the thing called `what`, is `device`. */
#define ws_device_check_same(device, other, what)                                                  \
    ((device) == (other) ? WS_OK : (ws_device_explain_other(device, other, what), WS_INVALID))
__attribute__((cold)) void ws_device_explain_other(const ws_device *device, const ws_device *other,
                                                   const char *what);

/* Calls `visit` for each open device, under no lock. Returns whether any call returned true. */
bool ws_device_visit_all(bool (*visit)(ws_device *device));

#endif
