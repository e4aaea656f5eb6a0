/* One slot's weights and evaluation, through the cache's own tables. */
#include "base/sized.h"
#include "circuit/cache/cache.h"

/* At variable 1 of the slot's row. */
static ws_table row_of(const ws_circuit_cache *cache, ws_buffer *buffer, uint32_t index)
{
    return (ws_table){.buffer = buffer,
                      .offset = (index * cache->tables.variable_stride + 1) * cache->element_bytes};
}

static ws_status check_buffer(const ws_circuit_cache *cache, const char *name,
                              const ws_buffer *buffer, size_t offset, size_t size)
{
    if (ws_buffer_device(buffer) != cache->device)
        return ws_fail(WS_INVALID, "`%s` is on another device than the cache", name);
    if (offset > ws_buffer_size(buffer) || size > ws_buffer_size(buffer) - offset)
        return ws_fail(WS_INVALID, "`%s` needs %zu bytes at offset %zu, but has %zu", name, size,
                       offset, ws_buffer_size(buffer));
    return WS_OK;
}

static ws_status set_weights(ws_circuit_cache *cache, ws_stream *stream, ws_cached handle,
                             ws_buffer *log_true, ws_buffer *log_false)
{
    ws_cache_slot *slot;
    WS_TRY(ws_cache_use(cache, handle, &slot));
    size_t element = cache->element_bytes;
    size_t size = slot->plan->settings.variables * element;
    WS_TRY(check_buffer(cache, "log_true", log_true, element, size));
    WS_TRY(check_buffer(cache, "log_false", log_false, element, size));

    /* Under a capture, the leases keep the graph from writing to the slot's next circuit. */
    uint32_t index = ws_cached_slot(handle);
    ws_buffer *tables[] = {cache->tables.log_weights_true, cache->tables.log_weights_false};
    for (int side = 0; side < 2; side++) {
        ws_buffer *view;
        WS_TRY(ws_cache_lease(cache, tables[side], &index, 1, &view));
        ws_status status = ws_stream_copy(stream, view, row_of(cache, view, index).offset,
                                          side ? log_false : log_true, element, size);
        ws_buffer_release(view);
        WS_TRY(status);
    }
    return WS_OK;
}

static ws_status evaluate(ws_circuit_cache *cache, ws_stream *stream, ws_cached handle,
                          const ws_cached_evaluation *wanted)
{
    ws_cache_slot *slot;
    WS_TRY(ws_cache_use(cache, handle, &slot));
    const ws_circuit_cache_tables *ours = &cache->tables;
    uint32_t index = ws_cached_slot(handle);

    ws_plan_request request = {.rows = 1, .workspace = cache->workspace};
    ws_table *tables = request.tables;
    tables[WS_TABLE_WEIGHTS_TRUE] = row_of(cache, ours->log_weights_true, index);
    tables[WS_TABLE_WEIGHTS_FALSE] = row_of(cache, ours->log_weights_false, index);
    if (wanted->gradients) {
        tables[WS_TABLE_UPSTREAM].buffer = cache->first_root;
        tables[WS_TABLE_GRAD_TRUE] = row_of(cache, ours->grad_true, index);
        tables[WS_TABLE_GRAD_FALSE] = row_of(cache, ours->grad_false, index);
    }

    ws_table *values = &tables[WS_TABLE_LOG_Z];
    values->offset = index * ours->value_stride * cache->element_bytes;
    WS_TRY(ws_cache_lease(cache, ours->log_values, &index, 1, &values->buffer));
    ws_status status = ws_plan_submit(slot->plan, stream, &request);
    if (status == WS_OK && wanted->log_z)
        status = ws_stream_copy(stream, wanted->log_z, wanted->log_z_offset, values->buffer,
                                values->offset, cache->element_bytes);
    ws_buffer_release(values->buffer);
    cache->evaluations++;
    return status;
}

ws_status ws_circuit_cache_set_weights(ws_circuit_cache *cache, ws_stream *stream, ws_cached handle,
                                       ws_buffer *log_true, ws_buffer *log_false)
{
    WS_REQUIRE(cache);
    WS_REQUIRE(stream);
    WS_REQUIRE(log_true);
    WS_REQUIRE(log_false);
    WS_TRY(ws_cache_check_stream(cache, stream, false));
    return WS_CACHE_LOCKED(cache, set_weights(cache, stream, handle, log_true, log_false));
}

ws_status ws_circuit_cache_evaluate(ws_circuit_cache *cache, ws_stream *stream, ws_cached handle,
                                    const ws_cached_evaluation *evaluation)
{
    WS_REQUIRE(cache);
    WS_REQUIRE(stream);
    ws_cached_evaluation wanted;
    WS_TRY(ws_sized_read(&wanted, evaluation));
    WS_TRY(ws_cache_check_stream(cache, stream, false));
    if (wanted.log_z)
        WS_TRY(
            check_buffer(cache, "log_z", wanted.log_z, wanted.log_z_offset, cache->element_bytes));
    return WS_CACHE_LOCKED(cache, evaluate(cache, stream, handle, &wanted));
}
