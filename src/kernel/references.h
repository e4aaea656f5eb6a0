/* A kernel's references, counted so that threads can share a hot kernel without contention.
 *
 * While a variant names a kernel, the cache keeps it alive, so nobody needs the exact count. For
 * that time the count is spread: ws_kernel_retain and ws_kernel_release use one counter per lane,
 * and the object's own count is raised so far that it cannot reach zero. Gathering adds them up. */
#ifndef WS_KERNEL_REFERENCES_H
#define WS_KERNEL_REFERENCES_H

#include "base/status.h"
#include "kernel/kernel.h"
#include "kernel/locks.h"

/* A gathered lane holds about this, which no true count comes near. */
#define WS_LANE_CLOSED (INT64_MIN / 2)

typedef struct ws_lane_count {
    _Alignas(WS_LANE_BYTES) _Atomic int64_t value;
} ws_lane_count;

/* False if the count is not spread, and the object's own must be used. */
static inline bool ws_kernel_count_in_lane(ws_kernel *kernel, unsigned lane, int64_t change)
{
    ws_lane_count *counts = atomic_load_explicit(&kernel->lane_counts, memory_order_acquire);
    return counts && atomic_fetch_add_explicit(&counts[lane].value, change, memory_order_acq_rel) >
                         WS_LANE_CLOSED / 2;
}

static inline ws_kernel *ws_kernel_retain_in_lane(ws_kernel *kernel, unsigned lane)
{
    return ws_kernel_count_in_lane(kernel, lane, 1) ? kernel : ws_object_retain(kernel);
}

/* These three need the cache lock and a reference. Spreading and gathering nest. */
ws_status ws_kernel_spread(ws_kernel *kernel);
void ws_kernel_gather(ws_kernel *kernel);

/* Whether only caches hold it. That can change at once, so it suits only a choice of victims. */
bool ws_kernel_is_idle(const ws_kernel *kernel);

#endif
