/* The circuit cache: many circuits resident on a device, for models whose examples each have one.
 *
 *     ws_circuit_cache_claim(cache, stream, key, &handle, &outcome);
 *     if (outcome == WS_CLAIM_EMPTY)
 *         ws_circuit_cache_store(cache, stream, handle, my_circuit);
 *     if (outcome != WS_CLAIM_HIT)
 *         set the slot's weights or mask, if the program uses those;
 *     ...
 *     ws_circuit_cache_evaluate_batch(cache, stream, &circuits, &evaluation);
 *
 * A hit and an evaluation make no compile, device allocation, transfer or synchronisation, and may
 * be captured. A miss and a store may do all four, and are refused during a capture.
 *
 * Like a plan, a cache serves one stream at a time, and the graphs that captured it count as work
 * on that stream. Before moving to another, make that wait for the first.
 */
#ifndef WARMSTART_CIRCUIT_CACHE_H
#define WARMSTART_CIRCUIT_CACHE_H

#include <warmstart/plan.h>
#include <warmstart/xgcf.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_circuit_cache ws_circuit_cache;

/* One key's stay in one slot. It owns nothing, and 0 is never one. After an eviction, every call
 * gives WS_STALE for it, and it never comes to mean another circuit. */
typedef uint64_t ws_cached;

static inline uint32_t ws_cached_slot(ws_cached handle)
{
    return (uint32_t)handle;
}

typedef enum ws_smoothing {
    WS_SMOOTHING_USUAL = 0, /* On for a circuit, and off for XGCF. */
    WS_SMOOTHING_ON = 1,
    WS_SMOOTHING_OFF = 2 /* Evaluate the circuit as written. */
} ws_smoothing;

typedef struct ws_circuit_cache_options {
    size_t struct_size;
    size_t max_bytes;       /* Of all lowered circuits together; the default is 256 MiB. */
    size_t workspace_bytes; /* For the values of the rows in flight; the default is 64 MiB. */
    uint32_t slots;         /* The default is 64. */
    ws_type type;
    ws_smoothing smoothing;

    /* A circuit past any of these is refused. The first two size the tables. */
    uint32_t max_variables; /* The default is 1024. */
    uint32_t max_roots;     /* The default is 1. */
    uint32_t max_nodes;     /* These three bound the source's figures; by default, nothing does. */
    uint32_t max_edges;
    uint32_t max_levels;

    /* With a store, stored circuits are kept there too, and a claim in any process finds them. A
     * store needs a `name`, under which a key must always mean the same circuit. */
    ws_store *store;
    const char *name;
} ws_circuit_cache_options;

/* Blocks while it allocates. It needs a device that ws_plan_create accepts. */
WS_API ws_status ws_circuit_cache_create(ws_device *device, const ws_circuit_cache_options *options,
                                         ws_circuit_cache **cache);
WS_API ws_circuit_cache *ws_circuit_cache_retain(ws_circuit_cache *cache);
WS_API void ws_circuit_cache_release(ws_circuit_cache *cache);

/* The handle is borrowed from the cache. */
WS_API ws_device *ws_circuit_cache_device(const ws_circuit_cache *cache);

/* Finds a resident circuit and marks it as used. WS_NOT_FOUND claims nothing. */
WS_API ws_status ws_circuit_cache_lookup(ws_circuit_cache *cache, uint64_t key, ws_cached *handle);

typedef enum ws_claim {
    WS_CLAIM_HIT = 1,      /* The slot is as it was left. */
    WS_CLAIM_RESTORED = 2, /* It came from the store; its rows are zero and it has no mask. */
    WS_CLAIM_EMPTY = 3     /* The circuit must be stored. So it stays until a store succeeds. */
} ws_claim;

/* Finds the key, or else gives it the slot that was used least recently.
 *
 * Eviction spares slots that are pinned, or that queued work or a graph was given by handle. If
 * that leaves none, or only those used since the last evaluation, this first waits for the stream.
 * WS_OVER_LIMIT if there is still none. Except on CUDA, every eviction and store waits for the
 * stream. Other threads' calls on the cache wait meanwhile. */
WS_API ws_status ws_circuit_cache_claim(ws_circuit_cache *cache, ws_stream *stream, uint64_t key,
                                        ws_cached *handle, ws_claim *outcome);

/* Lowers the circuit into the slot, evicting others to fit `max_bytes`, and zeroes the slot's rows
 * of the tables. It replaces what the slot held, unless a graph uses that. */
WS_API ws_status ws_circuit_cache_store(ws_circuit_cache *cache, ws_stream *stream,
                                        ws_cached handle, ws_circuit *circuit);

/* The same from XGCF arrays, which it reads once the stream has finished. */
WS_API ws_status ws_circuit_cache_store_xgcf(ws_circuit_cache *cache, ws_stream *stream,
                                             ws_cached handle, const ws_xgcf *xgcf,
                                             const ws_circuit_options *options);

/* WS_OK if the handle has a circuit, WS_NOT_READY if it waits for a store, or WS_STALE. */
WS_API ws_status ws_circuit_cache_query(ws_circuit_cache *cache, ws_cached handle);

/* Pins count: a slot stays until each has been undone. */
WS_API ws_status ws_circuit_cache_pin(ws_circuit_cache *cache, ws_cached handle);
WS_API ws_status ws_circuit_cache_unpin(ws_circuit_cache *cache, ws_cached handle);

/* Frees the slot, but not the store's entry. It may wait for the stream. WS_INVALID if it is
 * pinned or a graph uses it. If the stream fails meanwhile, the slot may be left waiting for a
 * store. */
WS_API ws_status ws_circuit_cache_evict(ws_circuit_cache *cache, ws_stream *stream,
                                        ws_cached handle);

/* The source circuit of one slot; all zero while it has none. */
typedef struct ws_cached_meta {
    uint32_t nodes, levels, root, variables;
} ws_cached_meta;

/* Buffers with a row for each slot, which the caller's kernels may read and write in the stream's
 * order. They are borrowed from the cache, and never move. */
typedef struct ws_circuit_cache_tables {
    size_t struct_size;
    uint32_t slots;
    /* Elements per row of the next four. Variable v is at index v, from 1. */
    size_t variable_stride;
    ws_buffer *log_weights_true;
    ws_buffer *log_weights_false;
    ws_buffer *grad_true;
    ws_buffer *grad_false;
    size_t value_stride;   /* Elements per row of the next. */
    ws_buffer *log_values; /* log Z of each root; for XGCF, of the root and then the named nodes. */
    ws_buffer *meta;       /* A ws_cached_meta for each slot. */
} ws_circuit_cache_tables;

WS_API ws_status ws_circuit_cache_get_tables(const ws_circuit_cache *cache,
                                             ws_circuit_cache_tables *tables);

/* Queues a copy of log weights into the slot's rows, over any that were there. Like those rows,
 * each source has an unused element 0, and then one for each of the circuit's variables. */
WS_API ws_status ws_circuit_cache_set_weights(ws_circuit_cache *cache, ws_stream *stream,
                                              ws_cached handle, ws_buffer *log_true,
                                              ws_buffer *log_false);

/* Marks variables as free in a circuit that is evaluated as written: each multiplies root 0 by the
 * sum of its two weights. `mask` has an unused byte 0, and then one for each variable. It replaces
 * the slot's last mask, and NULL marks none. This is a store: it waits for the stream, and lowers.
 *
 * WS_INVALID for a smoothed circuit, or a variable that root 0 mentions: it would count twice. */
WS_API ws_status ws_circuit_cache_set_free_mask(ws_circuit_cache *cache, ws_stream *stream,
                                                ws_cached handle, ws_buffer *mask);

typedef struct ws_cached_evaluation {
    size_t struct_size;
    bool gradients;   /* Of root 0. */
    ws_buffer *log_z; /* Optional: gets a copy of root 0's, at `log_z_offset` bytes. */
    size_t log_z_offset;
} ws_cached_evaluation;

/* Queues an evaluation of one slot, from its weights to its rows of values and gradients. */
WS_API ws_status ws_circuit_cache_evaluate(ws_circuit_cache *cache, ws_stream *stream,
                                           ws_cached handle,
                                           const ws_cached_evaluation *evaluation);

/* The circuit of each row of a batch. Set one of the first two. */
typedef struct ws_batch_circuits {
    size_t struct_size;
    const ws_cached *handles; /* In host memory, read and checked during the call. */
    /* One column of ws_cached, read when the work runs, so a captured graph can serve any batch.
     * This neither holds the slots nor marks them as used. A stale row gets WS_ROW_STALE. */
    ws_table device_handles;
    uint32_t variables; /* Columns of the weights and gradients; the default is `max_variables`. */
} ws_batch_circuits;

/* Queues one evaluation of rows that use different circuits, with the caller's own tables as in
 * ws_plan_evaluate. A row has one root, which is 0 unless `root` says. Past its circuit's
 * variables, weights are ignored and gradients are 0. WS_UNSUPPORTED but on the CPU and CUDA. */
WS_API ws_status ws_circuit_cache_evaluate_batch(ws_circuit_cache *cache, ws_stream *stream,
                                                 const ws_batch_circuits *circuits,
                                                 const ws_evaluation *evaluation);

typedef struct ws_circuit_cache_stats {
    size_t struct_size;
    uint32_t slots, resident, pinned;
    size_t bytes, max_bytes;
    uint64_t hits;
    uint64_t misses;     /* Lookups and claims of a key with no resident circuit. */
    uint64_t store_hits; /* Those of the misses that the store served. */
    uint64_t stores, evictions;
} ws_circuit_cache_stats;

WS_API ws_status ws_circuit_cache_get_stats(ws_circuit_cache *cache, ws_circuit_cache_stats *stats);

#ifdef __cplusplus
}
#endif

#endif
