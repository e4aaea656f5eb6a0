/* Evaluating from host memory, through buffers and a stream that the plan keeps for it. The
 * CPU's executor needs no copies, and works on the caller's arrays. */
#include "circuit/plan.h"

typedef struct transfer {
    ws_plan *plan;
    ws_request request;
    ws_settings settings;
    char *arrays[WS_TABLE_COUNT]; /* At the next row to evaluate. */
    size_t row_bytes[WS_TABLE_COUNT];
} transfer;

static ws_status reserve_staging(ws_plan *plan, int table, size_t size)
{
    ws_buffer **staging = &plan->host_staging[table];
    if (*staging && ws_buffer_size(*staging) >= size)
        return WS_OK;

    ws_buffer_release(*staging);
    return ws_buffer_create(plan->device, size, NULL, staging);
}

static ws_status enqueue_rows(transfer *state, size_t rows)
{
    ws_plan *plan = state->plan;
    ws_request *request = &state->request;
    request->rows = rows;
    request->workspace = plan->host_workspace;

    for (int table = 0; table < WS_TABLE_COUNT; table++) {
        if (!state->arrays[table])
            continue;
        size_t size = rows * state->row_bytes[table];
        WS_TRY(reserve_staging(plan, table, size));
        request->tables[table].buffer = plan->host_staging[table];
        if (table < WS_FIRST_OUTPUT)
            WS_TRY(ws_stream_upload(plan->host_stream, plan->host_staging[table], 0,
                                    state->arrays[table], size));
    }
    WS_TRY(ws_plan_submit(plan, plan->host_stream, request));
    request->row_offset += rows;

    for (int table = 0; table < WS_TABLE_COUNT; table++) {
        if (!state->arrays[table])
            continue;
        size_t size = rows * state->row_bytes[table];
        if (table >= WS_FIRST_OUTPUT)
            WS_TRY(ws_stream_download(plan->host_stream, plan->host_staging[table], 0,
                                      state->arrays[table], size));
        state->arrays[table] += size;
    }
    return WS_OK;
}

static ws_status run_in_place(transfer *state)
{
    ws_plan *plan = state->plan;
    ws_job job = ws_job_of_arrays(&state->settings, ws_buffer_host(plan->program), state->arrays);
    WS_TRY(ws_check_input(&state->request, &state->settings, (const void *const *)state->arrays));
    WS_TRY(ws_plan_check_purpose(plan, state->request.samples, ws_job_wants_gradients(&job)));
    return ws_vector_evaluate_host(plan, &job,
                                   plan->workspace ? plan->workspace : plan->host_workspace);
}

static ws_status run(transfer *state, size_t rows)
{
    ws_plan *plan = state->plan;
    if (!plan->host_stream)
        WS_TRY(ws_stream_create(plan->device, NULL, &plan->host_stream));
    if (!plan->host_workspace && plan->options.caller_workspace)
        WS_TRY(ws_buffer_create(plan->device, plan->info.workspace_bytes, NULL,
                                &plan->host_workspace));
    if (rows && plan->info.executor == WS_EXECUTOR_VECTOR &&
        plan->options.purpose != WS_FOR_ASSIGNMENTS)
        return run_in_place(state);

    ws_status status = WS_OK;
    for (size_t done = 0; done < rows && status == WS_OK; done += plan->options.max_rows)
        status = enqueue_rows(state, WS_MIN(rows - done, plan->options.max_rows));

    /* Even after a failure, no queued copy may outlive the caller's arrays. */
    ws_status finished = ws_stream_synchronize(plan->host_stream);
    return finished == WS_OK ? status : finished;
}

static ws_status report_undefined(const int32_t *statuses, size_t rows, size_t columns)
{
    for (size_t at = 0; at < rows * columns; at++)
        if (statuses[at] == WS_ROW_UNDEFINED)
            return ws_fail(WS_UNDEFINED,
                           "row %zu is undefined: it has a NaN, a negative weight, an infinite "
                           "weight times a zero, or a root that does not exist",
                           at / columns);
    return WS_OK;
}

ws_status ws_plan_submit_host(ws_plan *plan, ws_request request,
                              const void *const arrays[WS_TABLE_COUNT])
{
    transfer state = {.plan = plan, .request = request, .settings = plan->settings};
    ws_describe_request(&request, arrays[WS_TABLE_ROOT] != NULL, &state.settings);
    for (int table = 0; table < WS_TABLE_COUNT; table++) {
        state.arrays[table] = (char *)arrays[table];
        state.row_bytes[table] = ws_dense_row_bytes(&state.settings, table);
    }

    int32_t *own_statuses = NULL;
    if (!arrays[WS_TABLE_STATUS]) {
        own_statuses = ws_allocate(request.rows, state.row_bytes[WS_TABLE_STATUS]);
        state.arrays[WS_TABLE_STATUS] = (char *)own_statuses;
    }
    const int32_t *statuses = (int32_t *)state.arrays[WS_TABLE_STATUS];
    if (!statuses)
        return WS_NO_MEMORY;

    pthread_mutex_lock(&plan->host_lock);
    ws_status status = run(&state, request.rows);
    pthread_mutex_unlock(&plan->host_lock);

    if (status == WS_OK)
        status = report_undefined(statuses, request.rows, state.settings.columns);
    ws_free(own_statuses);
    return status;
}
