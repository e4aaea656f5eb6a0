/* Which key has which slot: handles, claims, pins and eviction. */
#include <inttypes.h>

#include "circuit/cache/cache.h"

ws_status ws_cache_find(ws_circuit_cache *cache, ws_cached handle, ws_cache_slot **slot)
{
    uint32_t index = ws_cached_slot(handle);
    if (handle >> 32 == 0 || index >= cache->options.slots)
        return ws_fail(WS_INVALID, "%#" PRIx64 " is not a handle of this cache", handle);

    *slot = &cache->slots[index];
    if (!(*slot)->claimed || ws_cache_handle(cache, *slot) != handle)
        return ws_fail(WS_STALE, "the handle's circuit has been evicted from slot %u", index);
    return WS_OK;
}

static void touch(ws_circuit_cache *cache, ws_cache_slot *slot)
{
    ws_list_remove(&slot->link);
    ws_list_append(&cache->by_age, &slot->link);
}

static ws_status find_stored(ws_circuit_cache *cache, ws_cached handle, ws_cache_slot **slot)
{
    WS_TRY(ws_cache_find(cache, handle, slot));
    if (!(*slot)->plan)
        return ws_fail(WS_NOT_READY,
                       "key %" PRIu64 " has a slot, but its circuit is not stored yet",
                       (*slot)->key);
    return WS_OK;
}

ws_status ws_cache_use(ws_circuit_cache *cache, ws_cached handle, ws_cache_slot **slot)
{
    WS_TRY(find_stored(cache, handle, slot));
    touch(cache, *slot);
    return WS_OK;
}

ws_status ws_cache_vacate(ws_circuit_cache *cache, ws_stream *stream, ws_cache_slot *slot)
{
    uint32_t index = ws_cache_index(cache, slot);
    if (!slot->plan)
        return WS_OK;
    if (atomic_load(&slot->leases))
        WS_TRY(ws_stream_synchronize(stream));
    if (atomic_load(&slot->leases))
        return ws_fail(WS_INVALID, "slot %u is in use by a graph or by another stream", index);

    /* Queued batches may reach the program through the directory alone. Copying a word of it keeps
     * it alive until the stream has passed them. */
    const ws_u64 zero = 0;
    WS_TRY(ws_stream_copy(stream, cache->directory, offsetof(ws_directory, unused),
                          slot->plan->program, 0, sizeof zero));
    WS_TRY(ws_stream_fill(stream, cache->tables.meta, index * sizeof(ws_cached_meta),
                          sizeof(ws_cached_meta), &zero, sizeof zero));
    WS_TRY(ws_stream_fill(stream, cache->directory, ws_resident_offset(index), sizeof zero, &zero,
                          sizeof zero));

    cache->stats.bytes -= slot->plan->info.program_bytes;
    cache->stats.resident--;
    ws_plan_release(slot->plan);
    ws_circuit_release(slot->circuit);
    slot->plan = NULL;
    slot->circuit = NULL;
    return WS_OK;
}

static ws_status evict(ws_circuit_cache *cache, ws_stream *stream, ws_cache_slot *slot)
{
    WS_TRY(ws_cache_vacate(cache, stream, slot));
    ws_map_remove(&cache->by_key, slot->key, ws_cache_index(cache, slot));
    slot->claimed = false;
    cache->stats.evictions++;

    /* A slot whose generations have run out retires, so that no handle is ever issued twice. */
    ws_list_remove(&slot->link);
    if (slot->generation < UINT32_MAX)
        ws_list_append(&cache->unclaimed, &slot->link);
    return WS_OK;
}

/* To free bytes for `keep`, only another slot with a circuit will do. */
static ws_cache_slot *find_idle(ws_circuit_cache *cache, const ws_cache_slot *keep)
{
    for (ws_link *link = cache->by_age.next; link != &cache->by_age; link = link->next) {
        ws_cache_slot *slot = WS_CONTAINER(link, ws_cache_slot, link);
        if (!slot->pins && !atomic_load(&slot->leases) && slot != keep && (slot->plan || !keep))
            return slot;
    }
    return NULL;
}

static ws_status evict_oldest(ws_circuit_cache *cache, ws_stream *stream, const ws_cache_slot *keep)
{
    /* A query lets go of what finished work still holds. */
    ws_status status = ws_stream_query(stream);
    if (status != WS_OK && status != WS_NOT_READY)
        return status;
    if (!find_idle(cache, keep))
        WS_TRY(ws_stream_synchronize(stream));
    if (!find_idle(cache, keep))
        ws_device_trim(cache->device);

    ws_cache_slot *slot = find_idle(cache, keep);
    if (!slot)
        return ws_fail(
            WS_OVER_LIMIT,
            "the cache of %u slots and %zu bytes is full of circuits that are pinned or in a graph",
            cache->options.slots, cache->options.max_bytes);
    return evict(cache, stream, slot);
}

ws_status ws_cache_make_room(ws_circuit_cache *cache, ws_stream *stream, const ws_cache_slot *slot,
                             size_t bytes)
{
    if (bytes > cache->options.max_bytes)
        return ws_fail(WS_OVER_LIMIT, "the lowered circuit has %zu bytes, and the whole cache %zu",
                       bytes, cache->options.max_bytes);

    size_t replaced = slot->plan ? slot->plan->info.program_bytes : 0;
    while (cache->stats.bytes - replaced > cache->options.max_bytes - bytes)
        WS_TRY(evict_oldest(cache, stream, slot));
    return WS_OK;
}

/* Counts a hit or a miss. */
static ws_cache_slot *find_key(ws_circuit_cache *cache, uint64_t key)
{
    uint64_t index = ws_map_get(&cache->by_key, key);
    ws_cache_slot *slot = index == WS_MAP_ABSENT ? NULL : &cache->slots[index];
    if (slot)
        touch(cache, slot);
    *(slot && slot->plan ? &cache->stats.hits : &cache->stats.misses) += 1;
    return slot;
}

static ws_status lookup(ws_circuit_cache *cache, uint64_t key, ws_cached *handle)
{
    const ws_cache_slot *slot = find_key(cache, key);
    if (!slot || !slot->plan)
        return ws_fail(WS_NOT_FOUND, "no circuit is cached under key %" PRIu64, key);

    *handle = ws_cache_handle(cache, slot);
    return WS_OK;
}

static ws_status take_slot(ws_circuit_cache *cache, ws_stream *stream, uint64_t key,
                           ws_cache_slot **taken)
{
    while (ws_list_is_empty(&cache->unclaimed))
        WS_TRY(evict_oldest(cache, stream, NULL));

    ws_cache_slot *slot = WS_CONTAINER(cache->unclaimed.next, ws_cache_slot, link);
    WS_TRY(ws_map_add(&cache->by_key, key, ws_cache_index(cache, slot)));
    slot->generation++;
    slot->claimed = true;
    slot->key = key;
    touch(cache, slot);
    *taken = slot;
    return WS_OK;
}

static ws_status claim(ws_circuit_cache *cache, ws_stream *stream, uint64_t key, ws_cached *handle,
                       bool *must_store)
{
    ws_cache_slot *slot = find_key(cache, key);
    if (!slot || !slot->plan) {
        WS_TRY(ws_cache_check_stream(cache, stream, true));
        if (!slot)
            WS_TRY(take_slot(cache, stream, key, &slot));
        WS_TRY(ws_cache_restore(cache, stream, slot));
    }

    *handle = ws_cache_handle(cache, slot);
    *must_store = !slot->plan;
    return WS_OK;
}

static ws_status check(ws_circuit_cache *cache, ws_cached handle)
{
    ws_cache_slot *slot;
    return find_stored(cache, handle, &slot);
}

static ws_status change_pins(ws_circuit_cache *cache, ws_cached handle, bool pin)
{
    ws_cache_slot *slot;
    WS_TRY(ws_cache_find(cache, handle, &slot));
    if (slot->pins == (pin ? UINT32_MAX : 0))
        return ws_fail(WS_INVALID, "slot %u has %u pins", ws_cached_slot(handle), slot->pins);

    cache->stats.pinned -= slot->pins > 0;
    slot->pins = pin ? slot->pins + 1 : slot->pins - 1;
    cache->stats.pinned += slot->pins > 0;
    return WS_OK;
}

static ws_status evict_handle(ws_circuit_cache *cache, ws_stream *stream, ws_cached handle)
{
    ws_cache_slot *slot;
    WS_TRY(ws_cache_find(cache, handle, &slot));
    if (slot->pins)
        return ws_fail(WS_INVALID, "slot %u is pinned", ws_cached_slot(handle));
    return evict(cache, stream, slot);
}

ws_status ws_circuit_cache_lookup(ws_circuit_cache *cache, uint64_t key, ws_cached *handle)
{
    WS_REQUIRE(handle);
    *handle = 0;
    WS_REQUIRE(cache);
    return WS_CACHE_LOCKED(cache, lookup(cache, key, handle));
}

ws_status ws_circuit_cache_claim(ws_circuit_cache *cache, ws_stream *stream, uint64_t key,
                                 ws_cached *handle, bool *must_store)
{
    WS_REQUIRE(handle);
    *handle = 0;
    WS_REQUIRE(cache);
    WS_REQUIRE(stream);
    WS_REQUIRE(must_store);
    return WS_CACHE_LOCKED(cache, claim(cache, stream, key, handle, must_store));
}

ws_status ws_circuit_cache_check(ws_circuit_cache *cache, ws_cached handle)
{
    WS_REQUIRE(cache);
    return WS_CACHE_LOCKED(cache, check(cache, handle));
}

ws_status ws_circuit_cache_pin(ws_circuit_cache *cache, ws_cached handle)
{
    WS_REQUIRE(cache);
    return WS_CACHE_LOCKED(cache, change_pins(cache, handle, true));
}

ws_status ws_circuit_cache_unpin(ws_circuit_cache *cache, ws_cached handle)
{
    WS_REQUIRE(cache);
    return WS_CACHE_LOCKED(cache, change_pins(cache, handle, false));
}

ws_status ws_circuit_cache_evict(ws_circuit_cache *cache, ws_stream *stream, ws_cached handle)
{
    WS_REQUIRE(cache);
    WS_REQUIRE(stream);
    WS_TRY(ws_cache_check_stream(cache, stream, true));
    return WS_CACHE_LOCKED(cache, evict_handle(cache, stream, handle));
}
