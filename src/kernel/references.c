#include "kernel/references.h"

#include "base/memory.h"
#include "kernel/locks.h"

#define SPREAD_BIAS ((size_t)1 << 61)

/* A gathered lane holds about this, which no true count comes near. */
#define CLOSED (INT64_MIN / 2)

typedef struct ws_lane_count {
    _Alignas(WS_LANE_BYTES) _Atomic int64_t value;
} ws_lane_count;

/* False if the count is not spread, and the object's own must be used. */
static bool add_in_lane(ws_kernel *kernel, unsigned lane, int64_t change)
{
    ws_lane_count *counts = atomic_load_explicit(&kernel->lane_counts, memory_order_acquire);
    return counts && atomic_fetch_add_explicit(&counts[lane].value, change, memory_order_acq_rel) >
                         CLOSED / 2;
}

ws_kernel *ws_kernel_retain_in_lane(ws_kernel *kernel, unsigned lane)
{
    return add_in_lane(kernel, lane, 1) ? kernel : ws_object_retain(kernel);
}

ws_kernel *ws_kernel_retain(ws_kernel *kernel)
{
    return kernel ? ws_kernel_retain_in_lane(kernel, ws_own_lane()) : NULL;
}

void ws_kernel_release(ws_kernel *kernel)
{
    if (kernel && !add_in_lane(kernel, ws_own_lane(), -1))
        ws_object_release(kernel);
}

ws_status ws_kernel_spread(ws_kernel *kernel)
{
    if (!kernel->spreads) {
        ws_lane_count *counts = atomic_load(&kernel->lane_counts);
        if (!counts)
            counts = ws_allocate_aligned(WS_LANES * sizeof *counts, WS_LANE_BYTES);
        if (!counts)
            return WS_NO_MEMORY;

        atomic_fetch_add(&kernel->object.references, SPREAD_BIAS);
        for (unsigned lane = 0; lane < WS_LANES; lane++)
            atomic_store(&counts[lane].value, 0);
        atomic_store(&kernel->lane_counts, counts);
    }
    kernel->spreads++;
    return WS_OK;
}

void ws_kernel_gather(ws_kernel *kernel)
{
    if (--kernel->spreads)
        return;

    ws_lane_count *counts = atomic_load(&kernel->lane_counts);
    size_t total = 0;
    for (unsigned lane = 0; lane < WS_LANES; lane++)
        total += (size_t)atomic_exchange(&counts[lane].value, CLOSED);
    atomic_fetch_add(&kernel->object.references, total - SPREAD_BIAS);
}

bool ws_kernel_is_idle(const ws_kernel *kernel)
{
    size_t total = atomic_load(&kernel->object.references);
    if (kernel->spreads) {
        ws_lane_count *counts = atomic_load(&kernel->lane_counts);
        total -= SPREAD_BIAS;
        for (unsigned lane = 0; lane < WS_LANES; lane++)
            total += (size_t)atomic_load(&counts[lane].value);
    }
    return total == kernel->cache_entries;
}
