/* Objects that wait behind a fence for the work that uses them to end. */
#ifndef WS_DEVICE_BATCH_H
#define WS_DEVICE_BATCH_H

#include <limits.h>

#include "device/queue.h"

/* What queued work adds to an object's count. The low half then shows whether it has other owners.
 */
#define WS_HOLD ((size_t)1 << (sizeof(size_t) * CHAR_BIT / 2))

static inline void ws_hold(ws_object *object)
{
    atomic_fetch_add_explicit(&object->references, WS_HOLD, memory_order_relaxed);
}

static inline void ws_unhold(ws_object *object)
{
    if (atomic_fetch_sub_explicit(&object->references, WS_HOLD, memory_order_acq_rel) == WS_HOLD)
        object->destroy(object);
}

/* Whether queued work alone keeps one of these alive. */
bool ws_has_orphan(const ws_object_array *held);

/* Records a back end's event so that querying it can break no capture. WS_NOT_READY if the stream
 * is in a native capture; the event must then not be queried. */
ws_status ws_fence_record(ws_device *device, void *stream, void *fence);

/* Records a fence on the stream and moves `held` behind it. Call it with the device's lock.
 * WS_NOT_READY if the stream is in a native capture. A failure leaves `held` alone. */
ws_status ws_batch_fence(ws_device *device, void *stream, ws_object_array *held);

/* For a stream that is going and cannot take a fence: the objects stay until the whole device has
 * been synchronised. Call it with the device's lock. */
void ws_batch_strand(ws_device *device, ws_object_array *held);

/* Releases the batches whose fence has been reached. Returns whether another may yet be. */
bool ws_batches_collect(ws_device *device);

/* Waits for the batches that exist now, or those that hold an orphan, and returns any failure
 * of their work. */
ws_status ws_batches_wait(ws_device *device, ws_seal_scope scope);

/* Synchronises the whole device if any batch is stranded. Does nothing during a capture. */
ws_status ws_batches_rescue(ws_device *device);

void ws_batches_destroy_spares(ws_device *device);

#endif
