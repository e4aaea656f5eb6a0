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
