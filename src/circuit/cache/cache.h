/* What a ws_circuit_cache is. Each slot has a plan of its own, and all share one workspace. */
#ifndef WS_CIRCUIT_CACHE_CACHE_H
#define WS_CIRCUIT_CACHE_CACHE_H

#include <warmstart/circuit_cache.h>

#include "base/list.h"
#include "base/map.h"
#include "circuit/numeric/mixed.h"
#include "circuit/plan.h"
#include "circuit/support.h"

typedef struct ws_cache_slot {
    ws_link link; /* In `unclaimed`, or in `by_age`. */
    uint32_t generation;
    bool claimed;
    uint64_t key;
    uint32_t pins;
    uint64_t used_at;     /* The cache's count of evaluations then. */
    atomic_size_t leases; /* Changed without the lock, when work ends. */

    ws_plan *plan;        /* NULL until a store succeeds. */
    ws_circuit *circuit;  /* Kept if evaluated as written, for a mask; NULL if it came from disk. */
    size_t scratch_bytes; /* For one row of a mixed batch. */

    /* The program that the directory may name. After a stream has failed, nobody knows whether it
     * does, so this can outlast the plan. */
    ws_buffer *listed;
} ws_cache_slot;

struct ws_circuit_cache {
    ws_object object;
    ws_device *device;
    ws_device_info device_info;
    ws_circuit_cache_options options; /* With the defaults filled in, and no `name`. */
    ws_key name;
    size_t element_bytes;
    ws_circuit_cache_tables tables;
    ws_buffer *workspace;
    ws_buffer *directory;  /* A ws_directory, and a ws_resident for each slot. */
    ws_buffer *first_root; /* An upstream of 1 and then zeros. */
    ws_kernel *mixed;      /* NULL on a device that runs no mixed batches. */
    bool mixed_in_c;

    pthread_mutex_t lock; /* Guards all below. */
    ws_cache_slot *slots;
    ws_link unclaimed;
    ws_link by_age; /* The least recently used first. */
    ws_map by_key;
    uint64_t evaluations;
    size_t most_scratch_bytes; /* These two are of any circuit so far. */
    uint32_t most_values;
    ws_circuit_cache_stats stats;
};

/* With `emulate`, the CPU runs mixed batches with the GPU's kernel. */
ws_status ws_circuit_cache_create_tuned(ws_device *device, const ws_circuit_cache_options *options,
                                        bool emulate, ws_circuit_cache **cache);
ws_status ws_cache_load_mixed(ws_circuit_cache *cache, bool emulate);

static inline uint32_t ws_cache_index(const ws_circuit_cache *cache, const ws_cache_slot *slot)
{
    return (uint32_t)(slot - cache->slots);
}

static inline ws_cached ws_cache_handle(const ws_circuit_cache *cache, const ws_cache_slot *slot)
{
    return (uint64_t)slot->generation << 32 | ws_cache_index(cache, slot);
}

static inline size_t ws_resident_offset(uint32_t index)
{
    return sizeof(ws_directory) + index * sizeof(ws_resident);
}

/* WS_INVALID if the stream is another device's or, for a change, is capturing. */
ws_status ws_cache_check_stream(const ws_circuit_cache *cache, ws_stream *stream, bool changes);

/* Makes sure that the changes queued for the tables take place: a stream that fails skips them. */
ws_status ws_cache_confirm(const ws_circuit_cache *cache, ws_stream *stream);

/* The functions below need the lock. */

ws_status ws_cache_find(ws_circuit_cache *cache, ws_cached handle, ws_cache_slot **slot);

/* Finds a slot that has its circuit, and marks it as used. */
ws_status ws_cache_use(ws_circuit_cache *cache, ws_cached handle, ws_cache_slot **slot);

/* Vacates `slot`, and evicts others until it can hold `bytes`. If that cannot be, nothing goes. */
ws_status ws_cache_make_room(ws_circuit_cache *cache, ws_stream *stream, ws_cache_slot *slot,
                             size_t bytes);

/* Fills a claimed slot from the store, if that has its key. */
ws_status ws_cache_restore(ws_circuit_cache *cache, ws_stream *stream, ws_cache_slot *slot);

/* A view of one of the cache's buffers. Until the work and the graphs that it is passed to are
 * gone, the cache stays alive and these slots are not evicted. */
ws_status ws_cache_lease(ws_circuit_cache *cache, ws_buffer *buffer, const uint32_t *slots,
                         size_t count, ws_buffer **view);

/* Evaluates `call` between taking and giving back the lock. */
#define WS_CACHE_LOCKED(cache, call)                                                               \
    (pthread_mutex_lock(&(cache)->lock), ws_cache_unlock(cache, call))

static inline ws_status ws_cache_unlock(ws_circuit_cache *cache, ws_status status)
{
    pthread_mutex_unlock(&cache->lock);
    return status;
}

#endif
