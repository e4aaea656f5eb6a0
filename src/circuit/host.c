/* Evaluating from host memory, through buffers and a stream that the plan keeps for it. The
 * CPU's executor needs no copies, and works on the caller's arrays. */
#include "circuit/plan.h"

typedef struct transfer {
    ws_plan *plan;
    ws_plan_request request;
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
    ws_plan_request *request = &state->request;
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

static ws_status run_staged(ws_plan *plan, const ws_plan_request *request, const ws_job *job)
{
    transfer state = {.plan = plan, .request = *request};
    for (int table = 0; table < WS_TABLE_COUNT; table++) {
        state.arrays[table] = job->tables[table];
        state.row_bytes[table] = ws_dense_row_bytes(&job->settings, table);
    }

    ws_status status = WS_OK;
    for (size_t done = 0; done < request->rows && status == WS_OK; done += plan->options.max_rows)
        status = enqueue_rows(&state, WS_MIN(request->rows - done, plan->options.max_rows));

    /* Even after a failure, no queued copy may outlive the caller's arrays. */
    ws_status finished = ws_stream_synchronize(plan->host_stream);
    if (finished == WS_OK)
        return status;

    /* A failure stays with its stream, and must not stay with the plan. */
    ws_stream_release(plan->host_stream);
    plan->host_stream = NULL;
    return finished;
}

/* With copies in between, a caller may have results written over the inputs. */
static bool outputs_are_apart(const ws_job *job)
{
    uintptr_t starts[WS_TABLE_COUNT], ends[WS_TABLE_COUNT];
    size_t count = 0;
    for (int table = 0; table < WS_TABLE_COUNT; table++) {
        if (!job->tables[table])
            continue;

        starts[count] = (uintptr_t)job->tables[table];
        ends[count] =
            starts[count] + job->settings.row_count * ws_dense_row_bytes(&job->settings, table);
        for (size_t other = 0; table >= WS_FIRST_OUTPUT && other < count; other++)
            if (starts[count] < ends[other] && starts[other] < ends[count])
                return false;
        count++;
    }
    return true;
}

static ws_status run_in_place(ws_plan *plan, const ws_plan_request *request, ws_job *job)
{
    WS_TRY(ws_check_input(request, &job->settings, (const void *const *)job->tables));
    WS_TRY(ws_plan_check_purpose(plan, request->samples, ws_job_wants_gradients(job)));
    job->program = ws_buffer_host(plan->program);
    return ws_vector_evaluate_host(plan, job,
                                   plan->workspace ? plan->workspace : plan->host_workspace);
}

static ws_status run(ws_plan *plan, const ws_plan_request *request, ws_job *job)
{
    if (!plan->host_stream)
        WS_TRY(ws_stream_create(plan->device, NULL, &plan->host_stream));
    if (!plan->host_workspace && plan->options.caller_workspace)
        WS_TRY(ws_buffer_create(plan->device, plan->info.workspace_bytes, NULL,
                                &plan->host_workspace));

    bool in_place = request->rows && plan->info.executor == WS_EXECUTOR_VECTOR &&
                    plan->options.purpose != WS_FOR_ASSIGNMENTS && outputs_are_apart(job);
    return in_place ? run_in_place(plan, request, job) : run_staged(plan, request, job);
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

ws_status ws_plan_submit_host(ws_plan *plan, ws_plan_request request,
                              const void *const arrays[WS_TABLE_COUNT])
{
    ws_job job;
    job.settings = plan->settings;
    ws_describe_request(&request, arrays[WS_TABLE_ROOT] != NULL, &job.settings);
    ws_job_take_arrays(&job, arrays);

    int32_t *own_statuses = NULL;
    if (!arrays[WS_TABLE_STATUS]) {
        own_statuses =
            ws_allocate(request.rows, ws_dense_row_bytes(&job.settings, WS_TABLE_STATUS));
        job.tables[WS_TABLE_STATUS] = own_statuses;
    }
    const int32_t *statuses = job.tables[WS_TABLE_STATUS];
    if (!statuses)
        return WS_NO_MEMORY;

    pthread_mutex_lock(&plan->host_lock);
    ws_status status = run(plan, &request, &job);
    pthread_mutex_unlock(&plan->host_lock);

    if (status == WS_OK)
        status = report_undefined(statuses, request.rows, job.settings.columns);
    ws_free(own_statuses);
    return status;
}
