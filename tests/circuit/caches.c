#include "caches.h"

ws_circuit_cache *cache;
ws_stream *stream;

int open_stream(void **state)
{
    (void)state;
    return ws_stream_create(test_device, NULL, &stream) != WS_OK;
}

int close_cache(void **state)
{
    (void)state;
    ws_circuit_cache_release(cache);
    cache = NULL;
    ws_status status = ws_stream_synchronize(stream);
    ws_stream_release(stream);
    return status != WS_OK;
}

void open_cache(ws_circuit_cache_options options)
{
    options.struct_size = sizeof options;
    ws_circuit_cache_release(cache);
    assert_ok(ws_circuit_cache_create(test_device, &options, &cache));
}

ws_circuit *at_most(size_t k, int32_t count, uint32_t variables)
{
    int32_t literals[1024];
    for (int32_t at = 0; at < count; at++)
        literals[at] = at + 1;

    ws_builder *builder;
    ws_circuit *circuit;
    ws_circuit_options options = {.struct_size = sizeof options, .variables = variables};
    assert_ok(ws_builder_create(&builder));
    ws_gate root = ws_builder_at_most(builder, k, literals, (size_t)count);
    assert_ok(ws_builder_finish(builder, &root, 1, &options, &circuit));
    ws_builder_release(builder);
    return circuit;
}

ws_cached put(uint64_t key, ws_circuit *circuit)
{
    ws_cached handle;
    ws_claim outcome;
    assert_ok(ws_circuit_cache_claim(cache, stream, key, &handle, &outcome));
    assert_int_equal(outcome, WS_CLAIM_EMPTY);
    assert_ok(ws_circuit_cache_store(cache, stream, handle, circuit));
    ws_circuit_release(circuit);
    return handle;
}

ws_buffer *buffer_of(const void *contents, size_t size)
{
    ws_buffer *buffer;
    ws_buffer_options options = {.struct_size = sizeof options, .contents = contents};
    assert_ok(ws_buffer_create(test_device, size, &options, &buffer));
    return buffer;
}

ws_circuit_cache_stats cache_stats(void)
{
    ws_circuit_cache_stats stats = {.struct_size = sizeof stats};
    assert_ok(ws_circuit_cache_get_stats(cache, &stats));
    return stats;
}

ws_executable *instantiate_capture(void)
{
    ws_graph *graph;
    ws_executable *executable;
    assert_ok(ws_stream_end_capture(stream, NULL, &graph));
    assert_ok(ws_graph_instantiate(graph, &executable));
    ws_graph_release(graph);
    return executable;
}

ws_circuit_cache_tables tables_of_cache(void)
{
    ws_circuit_cache_tables tables = {.struct_size = sizeof tables};
    assert_ok(ws_circuit_cache_get_tables(cache, &tables));
    return tables;
}

double read_table(ws_buffer *table, ws_cached handle, size_t column)
{
    double value;
    size_t row_bytes = ws_buffer_size(table) / tables_of_cache().slots;
    assert_ok(ws_stream_synchronize(stream));
    assert_ok(ws_buffer_read(table, ws_cached_slot(handle) * row_bytes + column * sizeof value,
                             &value, sizeof value));
    return value;
}

double z_of(ws_cached handle)
{
    ws_cached_evaluation evaluation = {.struct_size = sizeof evaluation, .gradients = true};
    assert_ok(ws_circuit_cache_evaluate(cache, stream, handle, &evaluation));
    return exp(read_table(tables_of_cache().log_values, handle, 0));
}

ws_claim claim(uint64_t key, ws_cached *handle)
{
    ws_claim outcome;
    assert_ok(ws_circuit_cache_claim(cache, stream, key, handle, &outcome));
    return outcome;
}

void set_weights(ws_cached handle, double first, double second, double third)
{
    const double log_true[] = {NAN, log(first), log(second), log(third)};
    const double log_false[] = {NAN, 0, 0, 0};
    ws_buffer *buffers[] = {buffer_of(log_true, sizeof log_true),
                            buffer_of(log_false, sizeof log_false)};
    assert_ok(ws_circuit_cache_set_weights(cache, stream, handle, buffers[0], buffers[1]));
    ws_buffer_release(buffers[0]);
    ws_buffer_release(buffers[1]);
}
