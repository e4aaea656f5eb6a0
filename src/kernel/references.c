#include "kernel/references.h"

#include "base/memory.h"

#define SPREAD_BIAS ((size_t)1 << 61)

ws_kernel *ws_kernel_retain(ws_kernel *kernel)
{
    return kernel ? ws_kernel_retain_in_lane(kernel, ws_own_lane()) : NULL;
}

void ws_kernel_release(ws_kernel *kernel)
{
    if (kernel && !ws_kernel_count_in_lane(kernel, ws_own_lane(), -1))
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
        total += (size_t)atomic_exchange(&counts[lane].value, WS_LANE_CLOSED);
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
