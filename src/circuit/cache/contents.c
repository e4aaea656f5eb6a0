/* Putting a circuit in a slot: from the caller, from the store, or again with a mask. */
#include <inttypes.h>

#include "base/hash.h"
#include "base/log.h"
#include "circuit/cache/cache.h"
#include "circuit/cpu/tile.h"
#include "circuit/lowering/stored.h"
#include "circuit/precision.h"

enum { SCRATCH_ALIGNMENT = 256 };

/* What goes to the device when a slot is filled. */
typedef struct record {
    ws_u64 scratch_bytes;
    ws_resident resident;
    ws_cached_meta meta;
} record;

/* A lowered circuit on its way into a slot. */
typedef struct arrival {
    ws_program program;
    ws_program_note note;
    ws_circuit *source; /* Borrowed; NULL if the program came from the store. */
    bool keeps_tables;
    ws_plan *plan;
    ws_buffer *record;
} arrival;

static void arrival_free(arrival *next)
{
    ws_program_free(&next->program);
    ws_plan_release(next->plan);
    ws_buffer_release(next->record);
}

static ws_plan_options plan_options(const ws_circuit_cache *cache, bool as_written)
{
    return (ws_plan_options){.struct_size = sizeof(ws_plan_options),
                             .type = cache->options.type,
                             .as_written = as_written,
                             .caller_workspace = true,
                             .max_workspace_bytes = cache->options.workspace_bytes};
}

static ws_lowering lowering_of(const ws_circuit_cache *cache)
{
    ws_plan_options options = plan_options(cache, false);
    return ws_plan_lowering(&cache->device_info, &options);
}

/* The store's key for the circuit itself. That of its program follows from it. */
static ws_key identity_of(const ws_circuit_cache *cache, uint64_t key)
{
    ws_key identity = cache->name;
    ws_key_add(&identity, &key, sizeof key);
    return identity;
}

static ws_status check_limits(const ws_circuit_cache_options *most, uint32_t variables,
                              size_t roots, ws_program_note note)
{
    const struct {
        const char *name;
        size_t count, most;
    } limits[] = {{"variables", variables, most->max_variables},
                  {"roots", roots, most->max_roots},
                  {"nodes", note.source_nodes, most->max_nodes},
                  {"edges", note.source_edges, most->max_edges},
                  {"levels", note.source_levels, most->max_levels}};
    for (size_t at = 0; at < WS_COUNT_OF(limits); at++)
        if (limits[at].count > limits[at].most)
            return ws_fail(WS_OVER_LIMIT, "the circuit has %zu %s, and the cache's `max_%s` is %zu",
                           limits[at].count, limits[at].name, limits[at].name, limits[at].most);
    return WS_OK;
}

/* Mixed batches share one kernel, so every program has its operands. */
static ws_status make_plan(const ws_circuit_cache *cache, arrival *next)
{
    ws_plan_options options = plan_options(cache, next->note.as_written);
    return ws_plan_of_program(cache->device, &next->program, &options,
                              (ws_tuning){.wide_operands = true}, &next->plan);
}

static ws_status clear_rows(const ws_circuit_cache *cache, ws_stream *stream, uint32_t index)
{
    const ws_circuit_cache_tables *tables = &cache->tables;
    ws_buffer *buffers[] = {tables->log_weights_true, tables->log_weights_false, tables->grad_true,
                            tables->grad_false, tables->log_values};
    const uint32_t zero = 0;
    for (size_t at = 0; at < WS_COUNT_OF(buffers); at++) {
        size_t row_bytes = ws_buffer_size(buffers[at]) / tables->slots;
        WS_TRY(
            ws_stream_fill(stream, buffers[at], index * row_bytes, row_bytes, &zero, sizeof zero));
    }
    return WS_OK;
}

static ws_status make_record(const ws_circuit_cache *cache, const ws_cache_slot *slot,
                             size_t scratch_bytes, arrival *next)
{
    record made = {
        WS_MAX(cache->most_scratch_bytes, scratch_bytes),
        {ws_cache_handle(cache, slot), ws_buffer_native(next->plan->program), next->plan->settings},
        {next->note.source_nodes, next->note.source_levels, next->note.source_root,
         next->program.variables}};
    made.resident.settings.tile_shift = 0;
    ws_fit_split(&made.resident.settings);

    ws_buffer_options options = {.struct_size = sizeof options, .contents = &made};
    return ws_buffer_create(cache->device, sizeof made, &options, &next->record);
}

/* The directory's entry goes last, so no batch finds a slot that is half made. */
static ws_status publish(const ws_circuit_cache *cache, ws_stream *stream, uint32_t index,
                         const arrival *next)
{
    if (!next->keeps_tables)
        WS_TRY(clear_rows(cache, stream, index));
    WS_TRY(ws_stream_copy(stream, cache->tables.meta, index * sizeof(ws_cached_meta), next->record,
                          offsetof(record, meta), sizeof(ws_cached_meta)));
    WS_TRY(ws_stream_copy(stream, cache->directory, offsetof(ws_directory, scratch_bytes),
                          next->record, offsetof(record, scratch_bytes), sizeof(ws_u64)));
    return ws_stream_copy(stream, cache->directory, ws_resident_offset(index), next->record,
                          offsetof(record, resident), sizeof(ws_resident));
}

static ws_status install(ws_circuit_cache *cache, ws_stream *stream, ws_cache_slot *slot,
                         arrival *next)
{
    const ws_settings *settings = &next->plan->settings;
    size_t scratch_bytes = cache->mixed_in_c
                               ? ws_tile_bytes(settings, 1)
                               : ws_round_up(WS_FULL_ROW_BYTES(*settings), SCRATCH_ALIGNMENT);
    if (scratch_bytes > cache->options.workspace_bytes)
        return ws_fail(WS_OVER_LIMIT,
                       "the circuit needs a workspace of %zu bytes, but may have %zu",
                       scratch_bytes, cache->options.workspace_bytes);

    WS_TRY(make_record(cache, slot, scratch_bytes, next));
    WS_TRY(ws_cache_make_room(cache, stream, slot, next->plan->info.program_bytes));

    /* From here a batch may find the program in the directory, even if the store then fails. */
    slot->listed = ws_buffer_retain(next->plan->program);
    cache->most_scratch_bytes = WS_MAX(cache->most_scratch_bytes, scratch_bytes);
    cache->most_values = WS_MAX(cache->most_values, settings->slot_count);
    WS_TRY(publish(cache, stream, ws_cache_index(cache, slot), next));
    WS_TRY(ws_cache_confirm(cache, stream));

    slot->plan = ws_plan_retain(next->plan);
    slot->circuit = next->note.as_written ? ws_circuit_retain(next->source) : NULL;
    slot->scratch_bytes = scratch_bytes;
    cache->stats.bytes += slot->plan->info.program_bytes;
    cache->stats.resident++;
    return WS_OK;
}

ws_status ws_cache_restore(ws_circuit_cache *cache, ws_stream *stream, ws_cache_slot *slot)
{
    arrival next = {0};
    ws_key key = ws_program_key(identity_of(cache, slot->key), lowering_of(cache));
    if (!cache->options.store ||
        !ws_program_fetch(cache->options.store, key, &next.program, &next.note))
        return WS_OK;

    /* What this cache cannot hold is a miss; the caller's store will then say why. */
    ws_status status =
        check_limits(&cache->options, next.program.variables, next.program.root_count, next.note);
    if (status == WS_OK)
        status = make_plan(cache, &next);
    if (status == WS_OK)
        status = install(cache, stream, slot, &next);
    cache->stats.store_hits += status == WS_OK;
    arrival_free(&next);
    return status == WS_OVER_LIMIT ? WS_OK : status;
}

static ws_status keep_gates(ws_store *store, ws_key key, const ws_circuit *circuit)
{
    size_t size;
    WS_TRY(ws_circuit_serialize(circuit, NULL, 0, &size));
    void *data = ws_allocate(size, 1);
    ws_status status = data ? ws_circuit_serialize(circuit, data, size, &size) : WS_NO_MEMORY;
    if (status == WS_OK)
        status = ws_store_put(store, key, "circuit", data, size);
    ws_free(data);
    return status;
}

/* A mask needs the gates, so a circuit that may get one is kept beside its program. */
static void keep(const ws_circuit_cache *cache, uint64_t key, arrival *next)
{
    ws_key identity = identity_of(cache, key);
    if (next->note.as_written && keep_gates(cache->options.store, identity, next->source) != WS_OK)
        ws_log(WS_LOG_WARNING, "a circuit is not kept: %s", ws_last_error());
    ws_program_keep(cache->options.store, ws_program_key(identity, lowering_of(cache)),
                    &next->program, next->note);
}

static ws_status install_at(ws_circuit_cache *cache, ws_stream *stream, ws_cached handle,
                            arrival *next, uint64_t *key)
{
    ws_cache_slot *slot;
    WS_TRY(ws_cache_find(cache, handle, &slot));
    WS_TRY(install(cache, stream, slot, next));
    cache->stats.stores++;
    *key = slot->key;
    return WS_OK;
}

/* Lowers without the lock, so that other threads' hits do not wait for it. */
static ws_status lower_into(ws_circuit_cache *cache, ws_stream *stream, ws_cached handle,
                            const ws_circuit *lowered, arrival *next)
{
    const ws_circuit *source = next->source;
    next->note.source_nodes = source->source_nodes;
    next->note.source_edges = source->source_edges;
    next->note.source_levels = source->source_levels;
    next->note.source_root = source->source_root;
    WS_TRY(check_limits(&cache->options, source->variables, source->roots.count, next->note));
    WS_TRY(ws_lower(lowered, lowering_of(cache), &next->program));
    WS_TRY(make_plan(cache, next));

    uint64_t key = 0;
    WS_TRY(WS_CACHE_LOCKED(cache, install_at(cache, stream, handle, next, &key)));
    if (cache->options.store && !next->keeps_tables)
        keep(cache, key, next);
    return WS_OK;
}

static ws_status begin_store(ws_circuit_cache *cache, ws_stream *stream, ws_cached handle)
{
    ws_cache_slot *slot;
    WS_TRY(ws_cache_check_stream(cache, stream, true));
    return WS_CACHE_LOCKED(cache, ws_cache_find(cache, handle, &slot));
}

static ws_status store(ws_circuit_cache *cache, ws_stream *stream, ws_cached handle,
                       ws_circuit *circuit, ws_smoothing usual)
{
    ws_smoothing smoothing = cache->options.smoothing ? cache->options.smoothing : usual;
    arrival next = {.note.as_written = smoothing == WS_SMOOTHING_OFF, .source = circuit};
    ws_status status = lower_into(cache, stream, handle, circuit, &next);
    arrival_free(&next);
    return status;
}

ws_status ws_circuit_cache_store(ws_circuit_cache *cache, ws_stream *stream, ws_cached handle,
                                 ws_circuit *circuit)
{
    WS_REQUIRE(cache);
    WS_REQUIRE(stream);
    WS_REQUIRE(circuit);
    WS_TRY(begin_store(cache, stream, handle));
    return store(cache, stream, handle, circuit, WS_SMOOTHING_ON);
}

ws_status ws_circuit_cache_store_xgcf(ws_circuit_cache *cache, ws_stream *stream, ws_cached handle,
                                      const ws_xgcf *xgcf, const ws_circuit_options *options)
{
    WS_REQUIRE(cache);
    WS_REQUIRE(stream);
    WS_TRY(begin_store(cache, stream, handle));
    WS_TRY(ws_stream_synchronize(stream));

    ws_circuit *circuit;
    WS_TRY(ws_circuit_from_xgcf(xgcf, options, &circuit));
    ws_status status = store(cache, stream, handle, circuit, WS_SMOOTHING_OFF);
    ws_circuit_release(circuit);
    return status;
}

/* Gives a reference to the unmasked circuit of a slot that is evaluated as written. */
static ws_status recall_circuit(ws_circuit_cache *cache, ws_cached handle, ws_circuit **circuit)
{
    ws_cache_slot *slot;
    WS_TRY(ws_cache_use(cache, handle, &slot));
    if (!slot->plan->options.as_written)
        return ws_fail(WS_INVALID, "the circuit is smoothed, so its free variables count already");

    if (!slot->circuit) {
        void *data;
        size_t size;
        if (ws_store_get(cache->options.store, identity_of(cache, slot->key), &data, &size) !=
            WS_OK)
            return ws_fail(WS_NOT_FOUND,
                           "a mask needs the gates of key %" PRIu64 ", which have left the store; "
                           "store the circuit again",
                           slot->key);
        ws_status status = ws_circuit_parse(data, size, NULL, &slot->circuit);
        ws_store_free(data);
        WS_TRY(status);
    }
    *circuit = ws_circuit_retain(slot->circuit);
    return WS_OK;
}

static ws_status apply_mask(ws_stream *stream, const ws_circuit *circuit, ws_buffer *mask,
                            ws_circuit **masked)
{
    if (mask && ws_buffer_size(mask) <= circuit->variables)
        return ws_fail(WS_INVALID, "a mask for %u variables has %u bytes, not %zu",
                       circuit->variables, circuit->variables + 1, ws_buffer_size(mask));
    WS_TRY(ws_stream_synchronize(stream));

    uint8_t *flags = ws_allocate(circuit->variables, 1);
    ws_status status = flags ? WS_OK : WS_NO_MEMORY;
    if (status == WS_OK && mask)
        status = ws_buffer_read(mask, 1, flags, circuit->variables);
    if (status == WS_OK)
        status = ws_circuit_with_free_variables(circuit, flags, masked);
    ws_free(flags);
    return status;
}

ws_status ws_circuit_cache_set_free_mask(ws_circuit_cache *cache, ws_stream *stream,
                                         ws_cached handle, ws_buffer *mask)
{
    WS_REQUIRE(cache);
    WS_REQUIRE(stream);
    WS_TRY(ws_cache_check_stream(cache, stream, true));
    arrival next = {.note.as_written = true, .keeps_tables = true};
    WS_TRY(WS_CACHE_LOCKED(cache, recall_circuit(cache, handle, &next.source)));

    ws_circuit *masked = NULL;
    ws_status status = apply_mask(stream, next.source, mask, &masked);
    if (status == WS_OK)
        status = lower_into(cache, stream, handle, masked, &next);
    ws_circuit_release(masked);
    ws_circuit_release(next.source);
    arrival_free(&next);
    return status;
}
