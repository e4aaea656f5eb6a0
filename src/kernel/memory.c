/* The memory tier: loaded kernels by source and by variant, in one order of use.
 *
 * A lookup by variant must not write to the shared list, so it only stamps its entry. An entry that
 * comes up for eviction with a newer stamp than its place in the list is moved back instead. */
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/portable.h"
#include "kernel/cache.h"
#include "kernel/references.h"

typedef struct entry {
    ws_object object;
    ws_link link;
    ws_kernel *kernel;
    uint64_t hash;
    uint64_t expires;
    uint64_t listed; /* The use that its place in the list stands for. */
    _Atomic uint64_t used;

    bool is_variant;
    ws_variant variant;
    ws_key request;
    uint64_t compile_nanoseconds;
    size_t size;
    char bytes[]; /* The variant's name, or the source's dependencies. */
} entry;

static entry *entry_of(ws_link *link)
{
    return WS_CONTAINER(link, entry, link);
}

static void destroy(ws_object *object)
{
    ws_object_release(((entry *)object)->kernel);
    ws_free(object);
}

static entry *create(ws_kernel *kernel, const void *bytes, size_t size)
{
    entry *item = ws_allocate(1, sizeof *item + size);
    if (!item)
        return NULL;
    ws_object_init(&item->object, destroy);
    ws_list_init(&item->link);
    item->kernel = ws_object_retain(kernel);
    item->size = size;
    if (size)
        memcpy(item->bytes, bytes, size);
    return item;
}

/* Entries that leave the cache wait in `dropped`, because a release may unload a module. */
static void lock(ws_link *dropped)
{
    ws_list_init(dropped);
    ws_cache_lock();
}

static void unlock(ws_link *dropped)
{
    ws_cache_unlock();
    for (ws_link *link = dropped->next, *next; link != dropped; link = next) {
        next = link->next;
        ws_list_init(link);
        ws_object_release(entry_of(link));
    }
}

/* The caller takes it out of its map. */
static void unlist(ws_kernel_cache *cache, entry *item, ws_link *dropped)
{
    if (item->is_variant)
        ws_kernel_gather(item->kernel);
    item->kernel->cache_entries--;
    cache->stats.memory_entries--;
    cache->stats.memory_bytes -= item->kernel->code_bytes;
    ws_list_remove(&item->link);
    ws_list_append(dropped, &item->link);
}

static void drop(ws_kernel_cache *cache, entry *item, ws_link *dropped)
{
    if (item->is_variant) {
        ws_lanes_lock();
        ws_map_remove(&cache->by_variant, item->hash, (uintptr_t)item);
        ws_lanes_unlock();
    } else {
        ws_map_remove(&cache->by_source, item->hash, (uintptr_t)item);
    }
    unlist(cache, item, dropped);
}

static void mark_used(ws_kernel_cache *cache, entry *item)
{
    item->listed = atomic_fetch_add_explicit(&cache->use_clock, 2, memory_order_relaxed) + 2;
    atomic_store_explicit(&item->used, item->listed, memory_order_relaxed);
    ws_list_remove(&item->link);
    ws_list_append(&cache->by_use, &item->link);
}

static entry *least_recently_used(ws_kernel_cache *cache)
{
    for (;;) {
        entry *first = entry_of(cache->by_use.next);
        uint64_t used = atomic_load_explicit(&first->used, memory_order_relaxed);
        if (used <= first->listed)
            return first;

        first->listed = used;
        ws_list_remove(&first->link);
        ws_link *later = &cache->by_use;
        while (later->previous != &cache->by_use && entry_of(later->previous)->listed > used)
            later = later->previous;
        ws_list_append(later, &first->link);
    }
}

static void drop_expired(ws_kernel_cache *cache, ws_link *dropped)
{
    uint64_t now = ws_now();
    if (now < cache->next_expiry)
        return;

    cache->next_expiry = WS_FOREVER;
    for (ws_link *link = cache->by_use.next, *next; link != &cache->by_use; link = next) {
        next = link->next;
        if (entry_of(link)->expires > now) {
            cache->next_expiry = WS_MIN(cache->next_expiry, entry_of(link)->expires);
        } else {
            drop(cache, entry_of(link), dropped);
            cache->stats.expirations++;
        }
    }
}

static bool fits(const ws_kernel_cache *cache, const ws_kernel *kernel)
{
    return cache->max_entries && kernel->code_bytes <= cache->max_bytes;
}

static void set_expiry(const ws_kernel_cache *cache, entry *item)
{
    uint64_t now = ws_now();
    item->expires = now + WS_MIN(cache->time_to_live, WS_FOREVER - now);
}

/* Room is made first, so that the newcomer is never its own victim. */
static void enlist(ws_kernel_cache *cache, entry *item, ws_link *dropped)
{
    ws_kernel_cache_stats *stats = &cache->stats;
    drop_expired(cache, dropped);
    while (stats->memory_entries >= cache->max_entries ||
           stats->memory_bytes > cache->max_bytes - item->kernel->code_bytes) {
        drop(cache, least_recently_used(cache), dropped);
        stats->evictions++;
    }

    item->kernel->cache_entries++;
    stats->memory_entries++;
    stats->memory_bytes += item->kernel->code_bytes;
    cache->next_expiry = WS_MIN(cache->next_expiry, item->expires);
    mark_used(cache, item);
}

static entry *entry_or_null(uint64_t value)
{
    return value == WS_MAP_ABSENT ? NULL : (entry *)(uintptr_t)value;
}

static bool has_request(const void *key, uint64_t value)
{
    return ws_key_equal(entry_or_null(value)->request, *(const ws_key *)key);
}

static uint64_t hash_of_request(const ws_request *request)
{
    uint64_t hash;
    memcpy(&hash, &request->key, sizeof hash);
    return hash;
}

static entry *find_request(const ws_kernel_cache *cache, const ws_request *request)
{
    return entry_or_null(
        ws_map_find(&cache->by_source, hash_of_request(request), has_request, &request->key));
}

ws_kernel *ws_memory_find(ws_kernel_cache *cache, const ws_request *request, ws_reason *reason,
                          uint64_t *compile_nanoseconds)
{
    ws_link dropped;
    lock(&dropped);
    drop_expired(cache, &dropped);
    entry *item = ws_object_retain(find_request(cache, request));
    if (item)
        mark_used(cache, item);
    unlock(&dropped);
    if (!item)
        return NULL;

    ws_kernel *kernel = NULL;
    if (ws_dependencies_hold(item->bytes, item->size, reason)) {
        kernel = ws_object_retain(item->kernel);
        *compile_nanoseconds = item->compile_nanoseconds;
    } else {
        lock(&dropped);
        if (find_request(cache, request) == item)
            drop(cache, item, &dropped);
        unlock(&dropped);
    }
    ws_object_release(item);
    return kernel;
}

ws_status ws_memory_add(ws_kernel_cache *cache, const ws_request *request, ws_kernel *kernel,
                        const ws_record *record)
{
    entry *item = record ? create(kernel, record->dependencies, record->head->dependencies_size)
                         : create(kernel, NULL, 0);
    if (!item)
        return WS_NO_MEMORY;
    item->request = request->key;
    item->hash = hash_of_request(request);
    item->compile_nanoseconds = record ? record->head->compile_nanoseconds : 0;
    set_expiry(cache, item);

    ws_link dropped;
    lock(&dropped);
    kernel->request = request->key;
    entry *previous = find_request(cache, request);
    if (previous)
        drop(cache, previous, &dropped);

    bool wanted = fits(cache, kernel);
    ws_status status = wanted ? ws_map_add(&cache->by_source, item->hash, (uintptr_t)item) : WS_OK;
    if (wanted && status == WS_OK)
        enlist(cache, item, &dropped);
    else
        ws_list_append(&dropped, &item->link);
    unlock(&dropped);
    return status;
}

static inline uint64_t hash_of_variant(const ws_variant *variant)
{
    uint64_t name = variant->name ? ws_hash(variant->name, strlen(variant->name)) : 0;
    return ws_mix(name + ((uint64_t)variant->dtype << 32 | variant->size_hint)) + variant->flags;
}

static inline bool has_variant(const void *context, uint64_t value)
{
    const ws_variant *a = context, *b = &entry_or_null(value)->variant;
    return a->dtype == b->dtype && a->size_hint == b->size_hint && a->flags == b->flags &&
           (a->name && b->name ? strcmp(a->name, b->name) == 0 : a->name == b->name);
}

/* The first entry with the hash is nearly always the one, and checking it here saves a call. */
static inline entry *find_variant(const ws_kernel_cache *cache, uint64_t hash,
                                  const ws_variant *variant)
{
    uint64_t value = ws_map_get(&cache->by_variant, hash);
    if (value != WS_MAP_ABSENT && !has_variant(variant, value))
        value = ws_map_find(&cache->by_variant, hash, has_variant, variant);
    return entry_or_null(value);
}

static bool has_expired(const entry *item)
{
    if (item->expires == WS_FOREVER)
        return false;
    struct timespec now;
    clock_gettime(WS_CLOCK_COARSE, &now);
    return (uint64_t)now.tv_sec * WS_NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec >=
           item->expires;
}

ws_kernel *ws_kernel_cache_get_variant(ws_kernel_cache *cache, const ws_variant *variant)
{
    if (!cache || !variant)
        return NULL;
    uint64_t hash = hash_of_variant(variant);
    unsigned lane = ws_own_lane();
    ws_kernel *kernel = NULL;

    ws_lane_enter(lane);
    entry *item = find_variant(cache, hash, variant);
    if (item && !has_expired(item)) {
        uint64_t stamp = atomic_load_explicit(&cache->use_clock, memory_order_relaxed) + 1;
        if (atomic_load_explicit(&item->used, memory_order_relaxed) != stamp)
            atomic_store_explicit(&item->used, stamp, memory_order_relaxed);
        kernel = ws_kernel_retain_in_lane(item->kernel, lane);
        cache->lookups[lane].hits++;
    } else {
        cache->lookups[lane].misses++;
    }
    ws_lane_unlock(lane);
    return kernel;
}

/* One step, so that a reader finds the old kernel or the new and never neither. */
static ws_status replace_variant(ws_kernel_cache *cache, entry *previous, entry *item)
{
    ws_lanes_lock();
    ws_status status = item ? ws_map_add(&cache->by_variant, item->hash, (uintptr_t)item) : WS_OK;
    if (status == WS_OK && previous)
        ws_map_remove(&cache->by_variant, previous->hash, (uintptr_t)previous);
    ws_lanes_unlock();
    return status;
}

static ws_status put_variant(ws_kernel_cache *cache, const ws_variant *variant, entry *item,
                             ws_link *dropped)
{
    entry *previous = find_variant(cache, hash_of_variant(variant), variant);
    if (item)
        WS_TRY(ws_kernel_spread(item->kernel));

    ws_status status = replace_variant(cache, previous, item);
    if (status == WS_OK && previous)
        unlist(cache, previous, dropped);
    if (status == WS_OK && item)
        enlist(cache, item, dropped);
    else if (item)
        ws_kernel_gather(item->kernel);
    return status;
}

ws_status ws_kernel_cache_put_variant(ws_kernel_cache *cache, const ws_variant *variant,
                                      ws_kernel *kernel)
{
    WS_REQUIRE(cache);
    WS_REQUIRE(variant);
    if (kernel)
        WS_TRY(ws_cache_check_kernel(cache, kernel));

    entry *item = NULL;
    if (kernel && fits(cache, kernel)) {
        item = create(kernel, variant->name, variant->name ? strlen(variant->name) + 1 : 0);
        if (!item)
            return WS_NO_MEMORY;
        item->is_variant = true;
        item->variant = *variant;
        item->variant.name = variant->name ? item->bytes : NULL;
        item->hash = hash_of_variant(variant);
        set_expiry(cache, item);
    }

    ws_link dropped;
    lock(&dropped);
    ws_status status = put_variant(cache, variant, item, &dropped);
    if (status != WS_OK && item)
        ws_list_append(&dropped, &item->link);
    unlock(&dropped);
    return status;
}

bool ws_memory_remove(ws_kernel_cache *cache, const ws_request *request)
{
    ws_link dropped;
    lock(&dropped);
    for (ws_link *link = cache->by_use.next, *next; link != &cache->by_use; link = next) {
        next = link->next;
        entry *item = entry_of(link);
        if (ws_key_equal(item->is_variant ? item->kernel->request : item->request, request->key))
            drop(cache, item, &dropped);
    }
    bool any = !ws_list_is_empty(&dropped);
    unlock(&dropped);
    return any;
}

void ws_memory_remove_expired(ws_kernel_cache *cache)
{
    ws_link dropped;
    lock(&dropped);
    drop_expired(cache, &dropped);
    unlock(&dropped);
}

void ws_memory_clear(ws_kernel_cache *cache)
{
    ws_link dropped;
    lock(&dropped);
    while (!ws_list_is_empty(&cache->by_use))
        drop(cache, entry_of(cache->by_use.next), &dropped);
    unlock(&dropped);
}

size_t ws_kernel_cache_trim(ws_kernel_cache *cache)
{
    if (!cache)
        return 0;

    /* Dropping one of a kernel's entries makes it look busy, so all are chosen before any goes. */
    ws_link dropped, idle;
    ws_list_init(&idle);
    lock(&dropped);
    uint64_t bytes = cache->stats.memory_bytes;
    for (ws_link *link = cache->by_use.next, *next; link != &cache->by_use; link = next) {
        next = link->next;
        if (ws_kernel_is_idle(entry_of(link)->kernel)) {
            ws_list_remove(link);
            ws_list_append(&idle, link);
        }
    }
    for (; !ws_list_is_empty(&idle); cache->stats.evictions++)
        drop(cache, entry_of(idle.next), &dropped);
    bytes -= cache->stats.memory_bytes;
    unlock(&dropped);
    return bytes;
}
