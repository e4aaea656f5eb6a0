#include "xgcf_slot.h"

void store_xgcf(ws_cached handle)
{
    static const uint8_t types[] = {WS_XGCF_LITERAL, WS_XGCF_LITERAL, WS_XGCF_LITERAL, WS_XGCF_AND,
                                    WS_XGCF_OR};
    static const uint32_t offsets[] = {0, 0, 0, 0, 2, 4}, children[] = {1, 2, 0, 3}, named[] = {3};
    static const uint32_t level_offsets[] = {0, 3, 4, 5}, level_nodes[] = {0, 1, 2, 3, 4};
    static const int32_t literals[] = {1, -1, 2, 0, 0};
    ws_xgcf xgcf = {.struct_size = sizeof xgcf,
                    .node_count = 5,
                    .edge_count = 4,
                    .level_count = 3,
                    .root = 4,
                    .node_types = {.host = types},
                    .child_offsets = {.host = offsets},
                    .child_indices = {.buffer = buffer_of(children, sizeof children)},
                    .literals = {.host = literals},
                    .level_offsets = {.host = level_offsets},
                    .level_nodes = {.host = level_nodes},
                    .named_nodes = named,
                    .named_count = 1};
    ws_circuit_options options = {.struct_size = sizeof options, .variables = 3};
    assert_ok(ws_circuit_cache_store_xgcf(cache, stream, handle, &xgcf, &options));
    ws_buffer_release(xgcf.child_indices.buffer);
}

ws_status set_mask(ws_cached handle, uint8_t second, uint8_t third)
{
    ws_buffer *mask = buffer_of((uint8_t[]){1, 0, second, third}, 4);
    ws_status status = ws_circuit_cache_set_free_mask(cache, stream, handle, mask);
    ws_buffer_release(mask);
    return status;
}

void check_xgcf_slot(ws_cached handle)
{
    ws_circuit_cache_tables tables = tables_of_cache();
    ws_cached_meta meta;
    set_weights(handle, 2, 3, 4);
    assert_near(z_of(handle), 5);
    assert_near(exp(read_table(tables.log_values, handle, 1)), 3);
    assert_near(read_table(tables.grad_true, handle, 2), 0.6);
    assert_near(read_table(tables.grad_true, handle, 3), 0);
    assert_ok(
        ws_buffer_read(tables.meta, ws_cached_slot(handle) * sizeof meta, &meta, sizeof meta));
    assert_true(meta.nodes == 5 && meta.levels == 3 && meta.root == 4 && meta.variables == 3);

    assert_fails(set_mask(handle, 1, 1), WS_INVALID, "variable 2");
    for (int round = 0; round < 2; round++) {
        assert_ok(set_mask(handle, 0, 1));
        assert_near(z_of(handle), 25);
        assert_near(read_table(tables.grad_true, handle, 3), 0.8);
    }
}
