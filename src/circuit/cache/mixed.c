/* Batches whose rows use different circuits: a block for each row, in as few launches as can be. */
#include "base/sized.h"
#include "circuit/cache/cache.h"
#include "circuit/cpu/tile.h"
#include "circuit/gpu/gpu.h"

enum {
    GPU_THREADS = 128,
    GPU_BLOCKS_PER_UNIT = 8,
    /* Values of a larger circuit stay in global memory, where they leave room for more blocks. */
    MOST_SHARED_BYTES = 24 << 10,
    CPU_ROWS_PER_BLOCK = 4
};

static void run_block(const ws_block *block, void *const *args)
{
    const ws_job call = ws_job_of_args(args);
    const ws_mixture *mixture = args[WS_PARAMETER_COUNT];
    ws_tile_function *run_tile = ws_find_tile_function(WS_VECTORS_AUTO);
    ws_u32 blocks = ws_mixed_blocks(&call, mixture, block->grid.x);
    if (block->index.x >= blocks)
        return;

    ws_job job = call;
    char *scratch = *(char **)args[WS_PARAMETER_WORKSPACE] +
                    block->index.x * ws_mixed_scratch_bytes(&call, mixture);
    for (ws_u64 index = block->index.x; index < call.settings.row_count; index += blocks) {
        ws_u64 row = call.settings.first_row + index;
        const ws_resident *resident = ws_mixed_resident(&call, mixture, row);
        if (ws_mixed_admit(&call, resident, row, 0, 1)) {
            ws_mixed_adopt(&job, resident, 0, 1);
            run_tile(&job, row, row + 1, 1, scratch);
        }
    }
}

ws_status ws_cache_load_mixed(ws_circuit_cache *cache, bool emulate)
{
    cache->mixed_in_c = (cache->device_info.features & WS_FEATURE_C_FUNCTIONS) && !emulate;
    ws_function_source source = {
        .struct_size = sizeof source, .function = run_block, .name = "evaluate_mixed"};
    if (cache->mixed_in_c)
        return ws_kernel_from_function(cache->device, &source, &cache->mixed);

    ws_gpu_variant variant = {.format = WS_FORMAT_SPLIT, .many_roots = true};
    return ws_gpu_load_kernel(cache->device, variant, WS_KERNEL_MIXED, &cache->mixed);
}

/* Runs the call's rows. `slots` are those that the mixture lists, or NULL if it lists none. */
static ws_status launch_rows(ws_circuit_cache *cache, ws_stream *stream, const ws_call *call,
                             ws_mixture *mixture, const uint32_t *slots, uint32_t most_values)
{
    ws_launch launch = {.struct_size = sizeof launch, .arg_count = WS_PARAMETER_COUNT + 1};
    size_t rows = call->settings.row_count;
    if (cache->mixed_in_c) {
        launch.grid.x =
            (uint32_t)WS_MIN(ws_divide_up(rows, CPU_ROWS_PER_BLOCK), cache->device_info.units);
    } else {
        mixture->shared_bytes = (ws_u32)WS_MIN(most_values * sizeof(ws_wide), MOST_SHARED_BYTES);
        launch.grid.x =
            (uint32_t)WS_MIN(rows, (size_t)cache->device_info.units * GPU_BLOCKS_PER_UNIT);
        launch.block.x = GPU_THREADS;
        launch.shared_bytes = ws_exchange_bytes(GPU_THREADS, 0) + mixture->shared_bytes;
    }

    ws_buffer *directory;
    ws_arg args[WS_PARAMETER_COUNT + 1];
    WS_TRY(ws_cache_lease(cache, cache->directory, slots, slots ? rows : 0, &directory));
    memcpy(args, call->args, sizeof call->args);
    args[WS_PARAMETER_PROGRAM] = ws_arg_read(directory);
    args[WS_PARAMETER_WORKSPACE] = ws_arg_write(cache->workspace);
    args[WS_PARAMETER_COUNT] = ws_arg_opaque(mixture, sizeof *mixture);
    launch.args = args;

    ws_status status = ws_stream_launch(stream, cache->mixed, &launch);
    ws_buffer_release(directory);
    cache->evaluations++;
    return status;
}

static ws_status launch_listed(ws_circuit_cache *cache, ws_stream *stream, const ws_call *call,
                               ws_mixture *mixture, const ws_cached *handles)
{
    uint32_t slots[WS_MOST_LISTED_ROWS];
    uint32_t most_values = 0;
    for (size_t at = 0; at < call->settings.row_count; at++) {
        slots[at] = ws_cached_slot(handles[at]);
        if (ws_mixed_is_narrow(mixture))
            mixture->slots.narrow[at] = (unsigned short)slots[at];
        else
            mixture->slots.wide[at] = slots[at];

        const ws_cache_slot *slot = &cache->slots[slots[at]];
        mixture->scratch_bytes = WS_MAX(mixture->scratch_bytes, slot->scratch_bytes);
        most_values = WS_MAX(most_values, slot->plan->settings.slot_count);
    }
    return launch_rows(cache, stream, call, mixture, slots, most_values);
}

static ws_status check_handles(ws_circuit_cache *cache, const ws_cached *handles,
                               const ws_settings *settings)
{
    for (size_t row = 0; row < settings->row_count; row++) {
        if (row && handles[row] == handles[row - 1])
            continue;

        ws_cache_slot *slot;
        ws_status status = ws_cache_use(cache, handles[row], &slot);
        if (status != WS_OK)
            return ws_fail(status, "row %zu: %s", row, ws_last_error());
        if (slot->plan->settings.variables > settings->variables)
            return ws_fail(WS_INVALID,
                           "row %zu: the circuit has %u variables, and the tables %u columns", row,
                           slot->plan->settings.variables, settings->variables);
    }
    return WS_OK;
}

static ws_status enqueue(ws_circuit_cache *cache, ws_stream *stream, const ws_cached *handles,
                         ws_call *call)
{
    ws_settings *settings = &call->settings;
    ws_mixture mixture = {.workspace_bytes = cache->options.workspace_bytes,
                          .slot_count = cache->options.slots};
    if (!handles)
        return launch_rows(cache, stream, call, &mixture, NULL, cache->most_values);

    size_t rows = settings->row_count;
    size_t most_rows = WS_MOST_LISTED_ROWS / (ws_mixed_is_narrow(&mixture) ? 1 : 2);
    size_t rows_per_launch = ws_divide_up(rows, ws_divide_up(rows, most_rows));
    WS_TRY(check_handles(cache, handles, settings));
    for (; settings->first_row < rows; settings->first_row += rows_per_launch) {
        settings->row_count = WS_MIN(rows_per_launch, rows - settings->first_row);
        WS_TRY(launch_listed(cache, stream, call, &mixture, handles + settings->first_row));
    }
    return WS_OK;
}

ws_status ws_circuit_cache_evaluate_batch(ws_circuit_cache *cache, ws_stream *stream,
                                          const ws_batch_circuits *circuits,
                                          const ws_evaluation *evaluation)
{
    WS_REQUIRE(cache);
    WS_REQUIRE(stream);
    WS_REQUIRE(circuits);
    WS_REQUIRE(evaluation);
    WS_TRY(ws_require_every_query(&cache->device_info, "batches of different circuits"));
    ws_batch_circuits chosen;
    ws_plan_request request;
    WS_TRY(ws_sized_read(&chosen, circuits));
    WS_TRY(ws_read_evaluation(evaluation, &request));
    WS_TRY(ws_cache_check_stream(cache, stream, false));
    if (request.rows > WS_MAX_ROWS)
        return ws_fail(WS_OVER_LIMIT, "%zu rows are past the limit of %d", request.rows,
                       WS_MAX_ROWS);
    if (request.rows && !chosen.handles == !chosen.device_handles.buffer)
        return ws_fail(WS_INVALID, "a batch needs one of `handles` and `device_handles`");
    if (request.workspace)
        return ws_fail(WS_INVALID, "a cache has its own `workspace`");

    ws_call call = {.settings = {.variables = chosen.variables ? chosen.variables
                                                               : cache->options.max_variables,
                                 .root_count = 1,
                                 .is_f32 = cache->options.type == WS_F32}};
    request.tables[WS_TABLE_CIRCUIT] = chosen.device_handles;
    WS_TRY(ws_bind_tables(cache->device, &request, &call));
    return request.rows ? WS_CACHE_LOCKED(cache, enqueue(cache, stream, chosen.handles, &call))
                        : WS_OK;
}
