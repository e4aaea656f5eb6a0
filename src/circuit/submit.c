/* Checking a request against its plan, and queueing it. */
#include "circuit/plan.h"

enum { WORKSPACE_ALIGNMENT = 256 };

static ws_status bind_workspace(const ws_plan *plan, ws_buffer *given, ws_arg *arg)
{
    if (!plan->options.caller_workspace) {
        *arg = ws_arg_write(plan->workspace);
        return given ? ws_fail(WS_INVALID, "`workspace` is only for a plan with `caller_workspace`")
                     : WS_OK;
    }

    size_t size = given ? ws_buffer_size(given) : 0;
    if (size < plan->info.workspace_bytes)
        return ws_fail(WS_INVALID, "the plan needs a `workspace` of %zu bytes, and got %zu",
                       plan->info.workspace_bytes, size);
    if ((uintptr_t)ws_buffer_address(given) % WORKSPACE_ALIGNMENT)
        return ws_fail(WS_INVALID, "`workspace` is not aligned to %d bytes", WORKSPACE_ALIGNMENT);
    *arg = ws_arg_range(WS_ARG_WRITE, given, 0, plan->info.workspace_bytes);
    return WS_OK;
}

ws_status ws_plan_check_purpose(const ws_plan *plan, bool assignments, bool gradients)
{
    ws_purpose purpose = plan->options.purpose;
    if (assignments && purpose != WS_FOR_ASSIGNMENTS)
        return ws_fail(WS_INVALID, "assignments need a plan made with WS_FOR_ASSIGNMENTS");
    if (!assignments && purpose == WS_FOR_ASSIGNMENTS)
        return ws_fail(WS_INVALID, "a plan made with WS_FOR_ASSIGNMENTS gives only those");
    if (gradients && purpose == WS_FOR_VALUES)
        return ws_fail(WS_INVALID, "a plan made with WS_FOR_VALUES has no gradients");
    return WS_OK;
}

ws_status ws_plan_submit(ws_plan *plan, ws_stream *stream, const ws_plan_request *request)
{
    if (ws_stream_device(stream) != plan->device)
        return ws_fail(WS_INVALID, "the stream is not on the plan's device, %s",
                       plan->device_info.name);
    if (request->rows > plan->options.max_rows)
        return ws_fail(WS_INVALID, "%zu rows are more than the plan's `max_rows` of %zu",
                       request->rows, plan->options.max_rows);

    ws_call call = {.settings = plan->settings};
    call.args[WS_PARAMETER_PROGRAM] = ws_arg_read(plan->program);
    WS_TRY(ws_bind_tables(plan->device, request, &call));
    WS_TRY(ws_plan_check_purpose(plan, call.settings.samples, call.gradients));
    if (request->rows == 0)
        return WS_OK;

    WS_TRY(bind_workspace(plan, request->workspace, &call.args[WS_PARAMETER_WORKSPACE]));
    return plan->runner->enqueue(plan->runner, stream, &call);
}
