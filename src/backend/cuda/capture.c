/* The driver's stream capture. */
#include "backend/cuda/work.h"

static CUstream handle_of(void *stream)
{
    return ((ws_cuda_stream *)stream)->handle;
}

ws_status ws_cuda_begin_capture(void *device, void *stream, ws_capture_mode mode)
{
    static const CUstreamCaptureMode modes[] = {
        [WS_CAPTURE_THREAD_LOCAL] = CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
        [WS_CAPTURE_GLOBAL] = CU_STREAM_CAPTURE_MODE_GLOBAL,
        [WS_CAPTURE_RELAXED] = CU_STREAM_CAPTURE_MODE_RELAXED};

    ws_cuda_device *self = device;
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter_to_queue(self, &scope));
    pthread_mutex_lock(&self->sweep_lock);
    ws_status status = WS_CUDA(StreamBeginCapture, handle_of(stream), modes[mode]);
    pthread_mutex_unlock(&self->sweep_lock);
    return ws_cuda_leave(&scope, status);
}

WS_HOT ws_status ws_cuda_identify_capture(void *device, void *stream, uint64_t *id)
{
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    cuuint64_t found = 0;
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter_to_queue(device, &scope));
    ws_status status =
        WS_CUDA(StreamGetCaptureInfo, handle_of(stream), &state, &found, NULL, NULL, NULL);

    /* The driver does not promise that its ids are above 0. */
    *id = state == CU_STREAM_CAPTURE_STATUS_ACTIVE        ? found + 1
          : state == CU_STREAM_CAPTURE_STATUS_INVALIDATED ? WS_CAPTURE_BROKEN
                                                          : 0;
    return ws_cuda_leave(&scope, status);
}

bool ws_cuda_is_capturing(void *device, void *stream)
{
    ws_cuda_scope scope;
    if (ws_cuda_enter_to_queue(device, &scope) != WS_OK)
        return false;

    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult result = ws_cuda.StreamIsCapturing(handle_of(stream), &state);
    ws_cuda_leave(&scope, WS_OK);
    return result == CUDA_SUCCESS && state != CU_STREAM_CAPTURE_STATUS_NONE;
}

/* Where the stream's next node goes. The edges' kinds are dropped, since ordinary ones always do.
 */
static ws_status find_site(CUstream stream, ws_cuda_site *site)
{
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    const ws_cuda_edge *kinds = NULL;
    *site = (ws_cuda_site){0};
    WS_TRY(ws_cuda.StreamGetCaptureEdges ? WS_CUDA(StreamGetCaptureEdges, stream, &state, NULL,
                                                   &site->graph, &site->after, &kinds, &site->count)
                                         : WS_CUDA(StreamGetCaptureInfo, stream, &state, NULL,
                                                   &site->graph, &site->after, &site->count));
    if (site->count == 0)
        site->after = NULL;
    return state == CU_STREAM_CAPTURE_STATUS_ACTIVE
               ? WS_OK
               : ws_fail(WS_INVALID, "the stream's capture has ended or is broken");
}

ws_status ws_cuda_last_node(void *device, void *stream, uint64_t *node)
{
    ws_cuda_site site;
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter_to_queue(device, &scope));
    WS_TRY(ws_cuda_leave(&scope, find_site(handle_of(stream), &site)));
    if (site.count != 1)
        return ws_fail(WS_DEVICE_ERROR, "the driver captured one command as %zu nodes", site.count);

    *node = (uintptr_t)site.after[0];
    return WS_OK;
}

static ws_status attach(CUstream stream, CUuserObject object)
{
    ws_cuda_site site;
    WS_TRY(find_site(stream, &site));
    return WS_CUDA(GraphRetainUserObject, site.graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
}

ws_status ws_cuda_attach(void *device, void *stream, void (*drop)(void *context), void *context)
{
    CUuserObject object = NULL;
    ws_cuda_scope scope;
    ws_status status = ws_cuda_enter(device, &scope);
    if (status == WS_OK) {
        status =
            WS_CUDA(UserObjectCreate, &object, context, drop, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
        if (status == WS_OK && (status = attach(handle_of(stream), object)) != WS_OK)
            ws_cuda.UserObjectRelease(object, 1);
        ws_cuda_leave(&scope, status);
    }
    if (!object)
        drop(context);
    return status;
}

static ws_status add_child(ws_cuda_device *device, ws_cuda_site site, const ws_dag *dag, bool plain,
                           CUgraphNode *node)
{
    ws_cuda_graph child;
    ws_status status = ws_cuda_build_graph(device, dag, plain, &child);
    if (status == WS_OK)
        status =
            WS_CUDA(GraphAddChildGraphNode, node, site.graph, site.after, site.count, child.handle);
    ws_cuda_free_graph(&child);
    return status;
}

static ws_status add_captured(ws_cuda_device *device, CUstream stream, const ws_command *command)
{
    ws_cuda_site site;
    CUgraphNode node = NULL;
    WS_TRY(find_site(stream, &site));
    if (command->kind != WS_COMMAND_CHILD)
        WS_TRY(ws_cuda_add_node(device, site, command, &node));
    else if (add_child(device, site, command->graph.dag, false, &node) != WS_OK)
        WS_TRY(add_child(device, site, command->graph.dag, true, &node));

    return WS_CUDA(StreamUpdateCaptureDependencies, stream, &node, 1,
                   CU_STREAM_SET_CAPTURE_DEPENDENCIES);
}

ws_status ws_cuda_add_captured(ws_cuda_device *device, CUstream stream, const ws_command *command)
{
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(device, &scope));
    return ws_cuda_leave(&scope, add_captured(device, stream, command));
}

static ws_status end(CUstream stream, CUgraph *graph)
{
    CUresult result = ws_cuda.StreamEndCapture(stream, graph);
    if (result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        return ws_fail(WS_INVALID, "a stream that joined the capture was never waited for");
    if (result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)
        return ws_fail(WS_INVALID,
                       "other code made a driver call that this capture's mode forbids, "
                       "such as a synchronisation or an allocation");
    return ws_cuda_check(result, "cuStreamEndCapture");
}

ws_status ws_cuda_end_capture(void *device, void *stream, const ws_captured *captured, ws_dag *dag)
{
    CUgraph graph = NULL;
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter_to_queue(device, &scope));
    WS_TRY(ws_cuda_leave(&scope, end(handle_of(stream), &graph)));

    WS_TRY(ws_cuda_enter(device, &scope));
    ws_cuda_range_begin("warmstart: read capture");
    ws_status status = dag ? ws_cuda_import(graph, captured, dag) : WS_CUDA(GraphDestroy, graph);
    ws_cuda_range_end();
    return ws_cuda_leave(&scope, status);
}
