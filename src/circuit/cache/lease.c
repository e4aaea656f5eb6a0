/* Knowing when work on a slot has ended. The runtime keeps every buffer that queued work or a graph
 * uses, so a buffer that is made for one call tells when that call is over. */
#include "circuit/cache/cache.h"

typedef struct lease {
    ws_circuit_cache *cache;
    size_t count;
    uint32_t slots[];
} lease;

static void end_lease(void *context)
{
    lease *held = context;
    for (size_t at = 0; at < held->count; at++)
        atomic_fetch_sub(&held->cache->slots[held->slots[at]].leases, 1);
    ws_circuit_cache_release(held->cache);
    ws_free(held);
}

ws_status ws_cache_lease(ws_circuit_cache *cache, ws_buffer *buffer, const uint32_t *slots,
                         size_t count, ws_buffer **view)
{
    lease *held = ws_allocate(1, sizeof *held + count * sizeof *slots);
    if (!held)
        return WS_NO_MEMORY;

    held->cache = ws_circuit_cache_retain(cache);
    for (size_t at = 0; at < count; at++) {
        if (at == 0 || slots[at] != slots[at - 1]) {
            held->slots[held->count++] = slots[at];
            atomic_fetch_add(&cache->slots[slots[at]].leases, 1);
        }
    }

    ws_buffer_wrap_options options = {
        .struct_size = sizeof options, .on_release = end_lease, .context = held};
    ws_status status = ws_buffer_wrap(cache->device, ws_buffer_native(buffer),
                                      ws_buffer_size(buffer), &options, view);
    if (status != WS_OK)
        end_lease(held);
    return status;
}
