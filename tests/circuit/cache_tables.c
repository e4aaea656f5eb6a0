/* The circuit cache's own tables: weights, values, gradients and masks. */
#include "xgcf_slot.h"

TEST(the_callers_kernels_share_the_tables)
{
    if (!ws_runs_every_query(&test_device_info))
        test_skip("the kernel is CUDA C");
    static const char code[] = "extern \"C\" __global__ void ascend(double *weights, const double "
                               "*gradients, const uint4 *meta, int slot, int stride) {\n"
                               "    if (threadIdx.x >= 1 && threadIdx.x <= meta[slot].w)\n"
                               "        weights[slot * stride + threadIdx.x] += log(20 * "
                               "gradients[slot * stride + threadIdx.x]);\n"
                               "}\n";
    ws_kernel *kernel;
    ws_kernel_source source = {.struct_size = sizeof source, .code = code, .entry = "ascend"};
    assert_ok(ws_kernel_load(test_device, &source, NULL, &kernel));

    open_cache((ws_circuit_cache_options){.slots = 2, .max_variables = 7});
    ws_circuit_cache_tables tables = tables_of_cache();
    put(1, at_most(1, 7, 0));
    ws_cached handle = put(2, at_most(1, 3, 0));
    set_weights(handle, 7, 7, 7);
    set_weights(handle, 2, 3, 4);
    assert_near(z_of(handle), 10);
    assert_near(read_table(tables.grad_false, handle, 3), 0.6);

    ws_arg args[] = {ws_arg_write(tables.log_weights_true), ws_arg_read(tables.grad_true),
                     ws_arg_read(tables.meta), ws_arg_u32(ws_cached_slot(handle)),
                     ws_arg_u32((uint32_t)tables.variable_stride)};
    ws_launch launch = {.struct_size = sizeof launch,
                        .grid = {.x = 1},
                        .block = {.x = 8},
                        .args = args,
                        .arg_count = COUNT_OF(args)};
    assert_ok(ws_stream_launch(stream, kernel, &launch));
    assert_near(z_of(handle), 1 + 2 * 4 + 3 * 6 + 4 * 8);

    assert_fails(
        ws_circuit_cache_set_weights(cache, stream, handle, tables.grad_true, tables.log_values),
        WS_INVALID, "`log_false` needs 24 bytes");
    assert_ok(ws_circuit_cache_evict(cache, stream, handle));
    assert_near(z_of(put(3, at_most(1, 3, 0))), 4);
    ws_kernel_release(kernel);
}

TEST(xgcf_is_evaluated_as_written_with_named_nodes_and_a_mask)
{
    ws_cached handle;
    open_cache((ws_circuit_cache_options){.slots = 1, .max_roots = 2});
    for (uint64_t key = 0; key < 2; key++) {
        assert_int_equal(claim(key, &handle), WS_CLAIM_EMPTY);
        store_xgcf(handle);
        check_xgcf_slot(handle);
    }
    assert_ok(ws_circuit_cache_set_free_mask(cache, stream, handle, NULL));
    assert_near(z_of(handle), 5);
    assert_fails(set_mask(put(2, at_most(1, 2, 3)), 0, 1), WS_INVALID, "smoothed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_stream(the_callers_kernels_share_the_tables),
        with_stream(xgcf_is_evaluated_as_written_with_named_nodes_and_a_mask),
    };
    return run_on_each_device(tests);
}
