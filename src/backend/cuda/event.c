/* An event is the driver's CUevent itself. */
#include "backend/cuda/work.h"

ws_status ws_cuda_create_event(void *device, bool timing, ws_backend_object *event)
{
    CUevent handle = NULL;
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(device, &scope));
    ws_status status =
        WS_CUDA(EventCreate, &handle, timing ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
    *event = (ws_backend_object){handle, handle};
    return ws_cuda_leave(&scope, status);
}

ws_status ws_cuda_wrap_event(void *device, void *native, ws_backend_object *event)
{
    (void)device;
    *event = (ws_backend_object){native, native};
    return WS_OK;
}

void ws_cuda_destroy_event(void *device, void *event)
{
    ws_cuda_scope scope;
    if (ws_cuda_enter(device, &scope) == WS_OK) {
        ws_cuda.EventDestroy(event);
        ws_cuda_leave(&scope, WS_OK);
    }
}

ws_status ws_cuda_query_event(void *device, void *event)
{
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(device, &scope));
    return ws_cuda_leave(&scope, WS_CUDA(EventQuery, event));
}

ws_status ws_cuda_synchronize_event(void *device, void *event)
{
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(device, &scope));
    return ws_cuda_leave(&scope, WS_CUDA(EventSynchronize, event));
}

ws_status ws_cuda_elapsed(void *device, void *start, void *end, double *seconds)
{
    const double milliseconds_per_second = 1000;
    float milliseconds = 0;
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(device, &scope));
    ws_status status = ws_cuda_leave(&scope, WS_CUDA(EventElapsedTime, &milliseconds, start, end));
    if (status == WS_INVALID)
        return ws_fail(status, "an event has never been recorded, or has no timing");
    if (status == WS_NOT_READY)
        return ws_fail(status, "an event was recorded again while it was being timed");
    if (status == WS_OK)
        *seconds = milliseconds / milliseconds_per_second;
    return status;
}
