/* What a ws_stream_pool is. All that changes is guarded by ws_pools_monitor.
 *
 * A lease takes two steps: winning one of its priority's slots, which may mean waiting, and filling
 * the slot with a stream, which never does. */
#ifndef WS_STREAM_POOL_H
#define WS_STREAM_POOL_H

#include <warmstart/stream_pool.h>
#include <warmstart/stream_stats.h>

#include "stream/monitor.h"
#include "stream/stream.h"

/* The streams of one priority. Both lists have the one that came back first at their head. */
typedef struct ws_shelf {
    ws_link idle;
    ws_link draining; /* Those that may still have work, a failure or a part in a capture. */
    size_t kept;      /* In the two lists. */
    size_t taken;     /* Slots. Below the limit only while no request waits. */
} ws_shelf;

struct ws_stream_pool {
    ws_object object;
    ws_device *device;
    ws_stream_pool_options options;
    ws_pressure_hook hook;
    ws_shelf shelves[WS_PRIORITY_COUNT];
    ws_stream_pool_stats stats; /* All but `leased` and `kept`. */
};

static inline ws_shelf *ws_shelf_of(ws_stream_pool *pool, ws_priority priority)
{
    return &pool->shelves[priority - WS_PRIORITY_LOW];
}

/* Fills a slot that the caller has won, and still has after a failure. Call it with the lock, which
 * it releases. */
ws_status ws_slot_fill(ws_stream_pool *pool, ws_priority priority, ws_stream **stream);

/* Passes a slot to the request that has waited longest, or frees it. Call it with the lock. */
void ws_slot_give_up(ws_stream_pool *pool, ws_priority priority);

/* Leases without waiting. WS_OK and NULL if all leases are out, which counts as no wait. */
ws_status ws_stream_pool_try_lease(ws_stream_pool *pool, ws_priority priority, ws_stream **stream);

/* Ends the lease of a stream whose last handle has gone. */
void ws_stream_pool_take_back(ws_stream *stream);

#endif
