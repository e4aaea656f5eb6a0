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
        return ws_fail(WS_STALE,
                       "the handle's circuit has been evicted from slot %u, or is another cache's",
                       index);
    return WS_OK;
}

static void touch(ws_circuit_cache *cache, ws_cache_slot *slot)
{
    ws_list_remove(&slot->link);
    ws_list_append(&cache->by_age, &slot->link);
    slot->used_at = cache->evaluations;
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

/* Ends the leases of queued work, and of graphs that have been released. */
static ws_status let_work_end(ws_circuit_cache *cache, ws_stream *stream)
{
    WS_TRY(ws_stream_synchronize(stream));
    ws_device_trim(cache->device);
    return WS_OK;
}

static ws_status await_idle(ws_circuit_cache *cache, ws_stream *stream, ws_cache_slot *slot)
{
    if (atomic_load(&slot->leases))
        WS_TRY(ws_stream_synchronize(stream));
    if (atomic_load(&slot->leases))
        WS_TRY(let_work_end(cache, stream));
    if (atomic_load(&slot->leases))
        return ws_fail(WS_INVALID, "slot %u is in use by a graph or by another stream",
                       ws_cache_index(cache, slot));
    return WS_OK;
}

static void drop_plan(ws_circuit_cache *cache, ws_cache_slot *slot)
{
    cache->stats.bytes -= slot->plan->info.program_bytes;
    cache->stats.resident--;
    ws_plan_release(slot->plan);
    ws_circuit_release(slot->circuit);
    slot->plan = NULL;
    slot->circuit = NULL;
}

/* Takes an idle slot's circuit off the device. A failure leaves the slot as it was, or else waiting
 * for a store, with its program alive for as long as the directory may name it. */
static ws_status vacate(ws_circuit_cache *cache, ws_stream *stream, ws_cache_slot *slot)
{
    uint32_t index = ws_cache_index(cache, slot);
    if (!slot->listed)
        return WS_OK;

    /* Queued batches may reach the program through the directory alone. Copying a word of it keeps
     * it alive until the stream has passed them. A stream that has failed by then costs nothing. */
    const ws_u64 zero = 0;
    WS_TRY(ws_stream_copy(stream, cache->directory, offsetof(ws_directory, unused), slot->listed, 0,
                          sizeof zero));
    WS_TRY(ws_cache_confirm(cache, stream));

    if (slot->plan)
        drop_plan(cache, slot);
    WS_TRY(ws_stream_fill(stream, cache->directory, ws_resident_offset(index), sizeof zero, &zero,
                          sizeof zero));
    WS_TRY(ws_stream_fill(stream, cache->tables.meta, index * sizeof(ws_cached_meta),
                          sizeof(ws_cached_meta), &zero, sizeof zero));
    WS_TRY(ws_cache_confirm(cache, stream));

    ws_buffer_release(slot->listed);
    slot->listed = NULL;
    return WS_OK;
}

static ws_status evict(ws_circuit_cache *cache, ws_stream *stream, ws_cache_slot *slot)
{
    WS_TRY(await_idle(cache, stream, slot));
    WS_TRY(vacate(cache, stream, slot));
    ws_map_remove(&cache->by_key, slot->key, ws_cache_index(cache, slot));
    slot->claimed = false;
    cache->stats.evictions++;

    /* A slot whose generations have run out retires, so that no handle is ever issued twice. */
    ws_list_remove(&slot->link);
    if (slot->generation < UINT32_MAX)
        ws_list_append(&cache->unclaimed, &slot->link);
    return WS_OK;
}

/* What a change must evict: some slot, or circuits other than `keep`'s with this many bytes. */
typedef struct need {
    const ws_cache_slot *keep;
    size_t bytes;
} need;

static bool may_go(const ws_cache_slot *slot, need wanted)
{
    return !slot->pins && !atomic_load(&slot->leases) && slot != wanted.keep &&
           (slot->plan || !wanted.keep);
}

/* The youngest slot that would go, oldest first; NULL if all that may go would not meet the need.
 */
static ws_cache_slot *last_to_go(ws_circuit_cache *cache, need wanted)
{
    size_t freed = 0;
    for (ws_link *link = cache->by_age.next; link != &cache->by_age; link = link->next) {
        ws_cache_slot *slot = WS_CONTAINER(link, ws_cache_slot, link);
        if (may_go(slot, wanted)) {
            freed += slot->plan ? slot->plan->info.program_bytes : 0;
            if (freed >= wanted.bytes)
                return slot;
        }
    }
    return NULL;
}

static ws_status await_enough(ws_circuit_cache *cache, ws_stream *stream, need wanted)
{
    /* A query lets go of what finished work still holds. */
    ws_status status = ws_stream_query(stream);
    if (status != WS_OK && status != WS_NOT_READY)
        return status;

    /* A slot that was used since the last evaluation is likely to be meant for the next. */
    const ws_cache_slot *last = last_to_go(cache, wanted);
    if (!last || last->used_at == cache->evaluations) {
        WS_TRY(ws_stream_synchronize(stream));
        last = last_to_go(cache, wanted);
    }
    if (!last) {
        WS_TRY(let_work_end(cache, stream));
        last = last_to_go(cache, wanted);
    }
    if (!last)
        return ws_fail(
            WS_OVER_LIMIT,
            "the cache of %u slots and %zu bytes is full of circuits that are pinned or in a graph",
            cache->options.slots, cache->options.max_bytes);
    return WS_OK;
}

static ws_status evict_oldest(ws_circuit_cache *cache, ws_stream *stream, need wanted)
{
    WS_TRY(await_enough(cache, stream, wanted));

    size_t bytes_before = cache->stats.bytes;
    ws_link *link = cache->by_age.next;
    for (bool met = false; !met;) {
        ws_cache_slot *slot = WS_CONTAINER(link, ws_cache_slot, link);
        link = link->next;
        if (may_go(slot, wanted)) {
            WS_TRY(evict(cache, stream, slot));
            met = bytes_before - cache->stats.bytes >= wanted.bytes;
        }
    }
    return WS_OK;
}

ws_status ws_cache_make_room(ws_circuit_cache *cache, ws_stream *stream, ws_cache_slot *slot,
                             size_t bytes)
{
    if (bytes > cache->options.max_bytes)
        return ws_fail(WS_OVER_LIMIT, "the lowered circuit has %zu bytes, and the whole cache %zu",
                       bytes, cache->options.max_bytes);
    WS_TRY(await_idle(cache, stream, slot));

    size_t others = cache->stats.bytes - (slot->plan ? slot->plan->info.program_bytes : 0);
    size_t allowed = cache->options.max_bytes - bytes;
    if (others > allowed)
        WS_TRY(evict_oldest(cache, stream, (need){slot, others - allowed}));
    return vacate(cache, stream, slot);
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
        WS_TRY(evict_oldest(cache, stream, (need){0}));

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
                       ws_claim *outcome)
{
    ws_cache_slot *slot = find_key(cache, key);
    bool hit = slot && slot->plan;
    if (!hit) {
        WS_TRY(ws_cache_check_stream(cache, stream, true));
        if (!slot)
            WS_TRY(take_slot(cache, stream, key, &slot));
        WS_TRY(ws_cache_restore(cache, stream, slot));
    }

    *handle = ws_cache_handle(cache, slot);
    *outcome = hit ? WS_CLAIM_HIT : slot->plan ? WS_CLAIM_RESTORED : WS_CLAIM_EMPTY;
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
                                 ws_cached *handle, ws_claim *outcome)
{
    WS_REQUIRE(handle);
    *handle = 0;
    WS_REQUIRE(cache);
    WS_REQUIRE(stream);
    WS_REQUIRE(outcome);
    return WS_CACHE_LOCKED(cache, claim(cache, stream, key, handle, outcome));
}

ws_status ws_circuit_cache_query(ws_circuit_cache *cache, ws_cached handle)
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
