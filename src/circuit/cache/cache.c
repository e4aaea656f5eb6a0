/* Creating a circuit cache, with all the memory that it will have but for the programs. */
#include "circuit/cache/cache.h"

#include <warmstart/graph.h>

#include "base/hash.h"
#include "base/sized.h"

enum {
    DEFAULT_SLOTS = 64,
    DEFAULT_VARIABLES = 1024,
    DEFAULT_BYTES = 256 << 20,
    DEFAULT_WORKSPACE_BYTES = 64 << 20,
    MOST_SLOTS = 1 << 24,
    LEAST_SCRATCH_BYTES = 256
};

static void destroy(ws_object *object)
{
    ws_circuit_cache *cache = (ws_circuit_cache *)object;
    for (uint32_t index = 0; cache->slots && index < cache->options.slots; index++) {
        ws_plan_release(cache->slots[index].plan);
        ws_circuit_release(cache->slots[index].circuit);
        ws_buffer_release(cache->slots[index].listed);
    }
    ws_free(cache->slots);
    ws_map_free(&cache->by_key);

    const ws_circuit_cache_tables *tables = &cache->tables;
    ws_buffer *buffers[] = {tables->log_weights_true, tables->log_weights_false, tables->grad_true,
                            tables->grad_false,       tables->log_values,        tables->meta,
                            cache->workspace,         cache->directory,          cache->first_root};
    for (size_t at = 0; at < WS_COUNT_OF(buffers); at++)
        ws_buffer_release(buffers[at]);

    ws_kernel_release(cache->mixed);
    ws_store_release(cache->options.store);
    ws_device_release(cache->device);
    pthread_mutex_destroy(&cache->lock);
    ws_free(cache);
}

static size_t or_default(size_t value, size_t usual)
{
    return value ? value : usual;
}

static ws_status read_options(const ws_circuit_cache_options *given, ws_circuit_cache_options *ours)
{
    WS_TRY(ws_sized_read(ours, given));
    if (ours->type != WS_F64 && ours->type != WS_F32)
        return ws_fail(WS_INVALID, "%d is not a ws_type", (int)ours->type);
    if ((unsigned)ours->smoothing > WS_SMOOTHING_OFF)
        return ws_fail(WS_INVALID, "%d is not a ws_smoothing", (int)ours->smoothing);
    if (ours->store && !ours->name)
        return ws_fail(
            WS_INVALID,
            "a cache with a `store` needs a `name`, to keep its keys apart from other programs'");
    if (ours->slots > MOST_SLOTS || ours->max_variables > WS_MAX_VARIABLES ||
        ours->max_roots > WS_MAX_ROOTS)
        return ws_fail(WS_OVER_LIMIT,
                       "%u slots, %u variables and %u roots are past the limits of %d, %d and %d",
                       ours->slots, ours->max_variables, ours->max_roots, MOST_SLOTS,
                       WS_MAX_VARIABLES, WS_MAX_ROOTS);

    ours->slots = (uint32_t)or_default(ours->slots, DEFAULT_SLOTS);
    ours->max_bytes = or_default(ours->max_bytes, DEFAULT_BYTES);
    ours->workspace_bytes =
        WS_MAX(or_default(ours->workspace_bytes, DEFAULT_WORKSPACE_BYTES), LEAST_SCRATCH_BYTES);
    ours->max_variables = (uint32_t)or_default(ours->max_variables, DEFAULT_VARIABLES);
    ours->max_roots = (uint32_t)or_default(ours->max_roots, 1);
    ours->max_nodes = (uint32_t)or_default(ours->max_nodes, UINT32_MAX);
    ours->max_edges = (uint32_t)or_default(ours->max_edges, UINT32_MAX);
    ours->max_levels = (uint32_t)or_default(ours->max_levels, UINT32_MAX);
    return WS_OK;
}

static ws_status create_zeroed(ws_stream *stream, size_t size, ws_buffer **buffer)
{
    const uint32_t zero = 0;
    WS_TRY(ws_buffer_create(ws_stream_device(stream), size, NULL, buffer));
    return ws_stream_fill(stream, *buffer, 0, size, &zero, sizeof zero);
}

static ws_status create_tables(ws_circuit_cache *cache, ws_stream *stream)
{
    ws_circuit_cache_tables *tables = &cache->tables;
    size_t slots = tables->slots = cache->options.slots;
    tables->variable_stride = (size_t)cache->options.max_variables + 1;
    tables->value_stride = cache->options.max_roots;

    size_t variable_bytes = slots * tables->variable_stride * cache->element_bytes;
    size_t root_bytes = tables->value_stride * cache->element_bytes;
    WS_TRY(create_zeroed(stream, variable_bytes, &tables->log_weights_true));
    WS_TRY(create_zeroed(stream, variable_bytes, &tables->log_weights_false));
    WS_TRY(create_zeroed(stream, variable_bytes, &tables->grad_true));
    WS_TRY(create_zeroed(stream, variable_bytes, &tables->grad_false));
    WS_TRY(create_zeroed(stream, slots * root_bytes, &tables->log_values));
    WS_TRY(create_zeroed(stream, slots * sizeof(ws_cached_meta), &tables->meta));
    WS_TRY(create_zeroed(stream, ws_resident_offset(tables->slots), &cache->directory));
    WS_TRY(create_zeroed(stream, root_bytes, &cache->first_root));

    const float one_f32 = 1;
    const double one_f64 = 1;
    const void *one = cache->options.type == WS_F32 ? (const void *)&one_f32 : &one_f64;
    const ws_u64 scratch_bytes = cache->most_scratch_bytes = LEAST_SCRATCH_BYTES;
    WS_TRY(ws_stream_fill(stream, cache->first_root, 0, cache->element_bytes, one,
                          cache->element_bytes));
    WS_TRY(ws_stream_fill(stream, cache->directory, 0, sizeof scratch_bytes, &scratch_bytes,
                          sizeof scratch_bytes));
    return ws_stream_synchronize(stream);
}

static ws_status set_up(ws_circuit_cache *cache, bool emulate)
{
    cache->device_info.struct_size = sizeof cache->device_info;
    WS_TRY(ws_device_get_info(cache->device, &cache->device_info));
    WS_TRY(ws_require_evaluation(&cache->device_info));
    cache->element_bytes = cache->options.type == WS_F32 ? sizeof(float) : sizeof(double);
    cache->stats.slots = cache->options.slots;
    cache->stats.max_bytes = cache->options.max_bytes;

    cache->slots = ws_allocate(cache->options.slots, sizeof *cache->slots);
    if (!cache->slots)
        return WS_NO_MEMORY;
    WS_TRY(ws_map_reserve(&cache->by_key, cache->options.slots));
    ws_list_init(&cache->unclaimed);
    ws_list_init(&cache->by_age);
    /* Each cache counts generations from another start, so that its handles are stale in the
     * others. */
    static atomic_uint_fast64_t caches;
    uint32_t first_generation = (uint32_t)ws_mix(atomic_fetch_add(&caches, 1)) / 2;
    for (uint32_t index = 0; index < cache->options.slots; index++) {
        cache->slots[index].generation = first_generation;
        ws_list_append(&cache->unclaimed, &cache->slots[index].link);
    }

    ws_stream *stream;
    WS_TRY(ws_stream_create(cache->device, NULL, &stream));
    ws_status status = create_tables(cache, stream);
    ws_stream_release(stream);
    WS_TRY(status);

    WS_TRY(
        ws_buffer_create(cache->device, cache->options.workspace_bytes, NULL, &cache->workspace));
    return ws_runs_every_query(&cache->device_info) ? ws_cache_load_mixed(cache, emulate) : WS_OK;
}

ws_status ws_circuit_cache_create_tuned(ws_device *device, const ws_circuit_cache_options *options,
                                        bool emulate, ws_circuit_cache **cache)
{
    ws_circuit_cache_options chosen;
    WS_TRY(read_options(options, &chosen));
    ws_circuit_cache *made = ws_allocate(1, sizeof *made);
    if (!made)
        return WS_NO_MEMORY;

    ws_object_init(&made->object, destroy);
    pthread_mutex_init(&made->lock, NULL);
    made->device = ws_device_retain(device);
    made->name = ws_key_of(chosen.name, chosen.name ? strlen(chosen.name) : 0);
    ws_key_add(&made->name, &(uint8_t){(uint8_t)chosen.smoothing}, 1);
    made->options = chosen;
    made->options.name = NULL;
    ws_store_retain(chosen.store);

    ws_status status = set_up(made, emulate);
    if (status == WS_OK)
        *cache = made;
    else
        ws_circuit_cache_release(made);
    return status;
}

ws_status ws_circuit_cache_create(ws_device *device, const ws_circuit_cache_options *options,
                                  ws_circuit_cache **cache)
{
    WS_REQUIRE(cache);
    *cache = NULL;
    WS_REQUIRE(device);
    return ws_circuit_cache_create_tuned(device, options, false, cache);
}

ws_circuit_cache *ws_circuit_cache_retain(ws_circuit_cache *cache)
{
    return ws_object_retain(cache);
}

void ws_circuit_cache_release(ws_circuit_cache *cache)
{
    ws_object_release(cache);
}

ws_device *ws_circuit_cache_device(const ws_circuit_cache *cache)
{
    return cache ? cache->device : NULL;
}

ws_status ws_circuit_cache_get_tables(const ws_circuit_cache *cache,
                                      ws_circuit_cache_tables *tables)
{
    WS_REQUIRE(cache);
    WS_REQUIRE(tables);
    return ws_sized_write(tables, &cache->tables);
}

ws_status ws_circuit_cache_get_stats(ws_circuit_cache *cache, ws_circuit_cache_stats *stats)
{
    WS_REQUIRE(cache);
    WS_REQUIRE(stats);
    return WS_CACHE_LOCKED(cache, ws_sized_write(stats, &cache->stats));
}

ws_status ws_cache_check_stream(const ws_circuit_cache *cache, ws_stream *stream, bool changes)
{
    if (ws_stream_device(stream) != cache->device)
        return ws_fail(WS_INVALID, "the stream is not on the cache's device, %s",
                       cache->device_info.name);
    if (changes && ws_stream_is_capturing(stream))
        return ws_fail(WS_INVALID, "the circuits in a cache cannot change during a capture");
    return WS_OK;
}

/* On CUDA a failure ends the whole device, so nothing can meet the tables afterwards. */
ws_status ws_cache_confirm(const ws_circuit_cache *cache, ws_stream *stream)
{
    return cache->device_info.backend == WS_BACKEND_CUDA ? WS_OK : ws_stream_synchronize(stream);
}
