/* A kernel cache's life, and the calls that reach both of its tiers. */
#include "kernel/cache.h"

#include <string.h>

#include "base/clock.h"
#include "base/sized.h"
#include "kernel/kernel.h"

#define DEFAULT_MAX_ENTRIES 1000
#define DEFAULT_MAX_BYTES ((size_t)256 << 20)
#define DEFAULT_TIME_TO_LIVE (WS_NANOSECONDS_PER_SECOND * 60 * 60)
#define DEFAULT_MAX_WAIT (WS_NANOSECONDS_PER_SECOND * 60 * 5)

static void relieve(ws_pressure_hook *hook)
{
    ws_kernel_cache_trim(WS_CONTAINER(hook, ws_kernel_cache, hook));
}

static void destroy(ws_object *object)
{
    ws_kernel_cache *cache = (ws_kernel_cache *)object;
    if (cache->hook.relieve)
        ws_device_remove_hook(cache->device, &cache->hook);
    ws_memory_clear(cache);
    ws_map_free(&cache->by_source);
    ws_map_free(&cache->by_variant);

    for (size_t at = 0; at < cache->stores.count; at++)
        ws_store_release(cache->stores.items[at]);
    ws_array_free(&cache->stores);
    ws_object_release(cache->device);
    ws_free(cache);
}

static ws_status choose_backend(ws_kernel_cache *cache, ws_backend wanted)
{
    if (!cache->device && !wanted)
        return ws_fail(WS_INVALID, "a kernel cache needs a device, or a `backend` to build for");
    if (!cache->device) {
        WS_TRY(ws_backend_find(wanted, &cache->backend));
        if (!cache->backend->compiler)
            return ws_fail(WS_UNSUPPORTED,
                           "a %s kernel cache needs a device, whose driver compiles",
                           ws_backend_name(wanted));
        return WS_OK;
    }

    cache->backend = cache->device->backend;
    if (wanted && wanted != cache->backend->id)
        return ws_fail(WS_INVALID, "`backend` is %d, which is not that of %s", (int)wanted,
                       cache->device->info.name);
    return WS_OK;
}

static ws_status configure(ws_kernel_cache *cache, const ws_kernel_cache_options *options)
{
    if (options->flags & ~(uint32_t)(WS_KERNEL_CACHE_NO_MEMORY | WS_KERNEL_CACHE_NO_DISK))
        return ws_fail(WS_INVALID, "0x%x is not a set of WS_KERNEL_CACHE_ flags", options->flags);
    WS_TRY(choose_backend(cache, options->backend));

    if (!(options->flags & WS_KERNEL_CACHE_NO_MEMORY))
        cache->max_entries = options->max_entries ? options->max_entries : DEFAULT_MAX_ENTRIES;
    cache->max_bytes = options->max_bytes ? options->max_bytes : DEFAULT_MAX_BYTES;
    cache->time_to_live = options->time_to_live ? options->time_to_live : DEFAULT_TIME_TO_LIVE;
    cache->max_wait = options->max_wait ? options->max_wait : DEFAULT_MAX_WAIT;
    WS_TRY(ws_disk_open(cache, options));

    if (cache->device) {
        cache->hook.relieve = relieve;
        ws_device_add_hook(cache->device, &cache->hook);
    }
    return WS_OK;
}

ws_status ws_kernel_cache_create(ws_device *device, const ws_kernel_cache_options *options,
                                 ws_kernel_cache **cache)
{
    WS_REQUIRE(cache);
    *cache = NULL;
    ws_kernel_cache_options ours;
    WS_TRY(ws_sized_read(&ours, options));

    ws_kernel_cache *created = ws_allocate_aligned(sizeof *created, WS_LANE_BYTES);
    if (!created)
        return WS_NO_MEMORY;
    memset(created, 0, sizeof *created);
    ws_object_init(&created->object, destroy);
    ws_list_init(&created->by_use);
    created->device = ws_object_retain(device);

    /* The first use of the lock arms the fork handlers, which the lanes need too. */
    ws_cache_lock();
    ws_cache_unlock();

    ws_status status = configure(created, &ours);
    if (status == WS_OK)
        *cache = created;
    else
        destroy(&created->object);
    return status;
}

static ws_status create_for_device(ws_device *device, ws_object **object)
{
    ws_kernel_cache *cache;
    ws_status status = ws_kernel_cache_create(device, NULL, &cache);
    *object = (ws_object *)cache;
    return status;
}

ws_status ws_kernel_cache_default(ws_device *device, ws_kernel_cache **cache)
{
    WS_REQUIRE(cache);
    *cache = NULL;
    WS_REQUIRE(device);

    ws_object *object;
    WS_TRY(ws_device_attachment(device, WS_ATTACHMENT_KERNEL_CACHE, create_for_device, &object));
    *cache = (ws_kernel_cache *)object;
    return WS_OK;
}

ws_kernel_cache *ws_kernel_cache_retain(ws_kernel_cache *cache)
{
    return ws_object_retain(cache);
}

void ws_kernel_cache_release(ws_kernel_cache *cache)
{
    ws_object_release(cache);
}

ws_store *ws_kernel_cache_disk(const ws_kernel_cache *cache)
{
    return cache ? cache->folder : NULL;
}

ws_status ws_cache_check_kernel(const ws_kernel_cache *cache, const ws_kernel *kernel)
{
    if (!cache->device)
        return ws_fail(WS_INVALID, "a cache that has no device cannot hold a loaded kernel");
    return ws_device_check_same(cache->device, kernel->device, "the kernel");
}

ws_status ws_kernel_cache_invalidate(ws_kernel_cache *cache, const ws_kernel_source *source)
{
    WS_REQUIRE(cache);
    WS_REQUIRE(source);

    ws_request request;
    ws_status status = ws_request_prepare(&request, source, cache->backend, cache->device);
    if (status == WS_OK) {
        status = ws_disk_remove(cache, &request);
        if (ws_memory_remove(cache, &request) && status == WS_NOT_FOUND)
            status = WS_OK;
    }
    ws_request_free(&request);
    return status;
}

ws_status ws_kernel_cache_clear(ws_kernel_cache *cache)
{
    WS_REQUIRE(cache);
    ws_memory_clear(cache);
    return ws_disk_clear(cache);
}

void ws_cache_count(uint64_t *counter)
{
    ws_cache_lock();
    (*counter)++;
    ws_cache_unlock();
}

ws_status ws_kernel_cache_get_stats(ws_kernel_cache *cache, ws_kernel_cache_stats *stats)
{
    WS_REQUIRE(cache);
    WS_REQUIRE(stats);
    ws_memory_remove_expired(cache);

    ws_cache_lock();
    ws_kernel_cache_stats ours = cache->stats;
    ws_lanes_lock();
    for (unsigned lane = 0; lane < WS_LANES; lane++) {
        ours.variant_hits += cache->lookups[lane].hits;
        ours.variant_misses += cache->lookups[lane].misses;
    }
    ws_lanes_unlock();
    ws_cache_unlock();
    return ws_sized_write(stats, &ours);
}
