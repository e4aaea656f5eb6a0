/* The calls that wait for the whole device, and so must keep clear of every capture: a
 * synchronisation, and the release of litter. */
#include "backend/cuda/device.h"

/* Call it with the device's lock. */
static bool is_any_capturing(ws_cuda_device *device)
{
    for (ws_link *at = device->streams.next; at != &device->streams; at = at->next) {
        CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
        CUresult result =
            ws_cuda.StreamIsCapturing(WS_CONTAINER(at, ws_cuda_stream, link)->handle, &status);
        if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
            (result == CUDA_SUCCESS && status != CU_STREAM_CAPTURE_STATUS_NONE))
            return true;
    }
    return false;
}

static ws_status synchronize_unless_capturing(ws_cuda_device *device)
{
    pthread_mutex_lock(&device->lock);
    bool capturing = is_any_capturing(device);
    pthread_mutex_unlock(&device->lock);
    return capturing ? WS_NOT_READY : ws_cuda_check(ws_cuda.CtxSynchronize(), "cuCtxSynchronize");
}

ws_status ws_cuda_synchronize_device(void *device)
{
    ws_cuda_device *self = device;
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(self, &scope));
    pthread_mutex_lock(&self->sweep_lock);
    ws_status status = synchronize_unless_capturing(self);
    pthread_mutex_unlock(&self->sweep_lock);
    return ws_cuda_leave(&scope, status);
}

static void release_litter(ws_cuda_litter litter)
{
    if (litter.kind == WS_CUDA_LITTER_MODULE)
        ws_cuda.ModuleUnload(litter.handle);
    else if (litter.kind == WS_CUDA_LITTER_PINNED)
        ws_cuda.MemFreeHost(litter.handle);
    else
        ws_cuda.MemFree(ws_cuda_address(litter.handle));
}

static bool take_litter(ws_cuda_device *device, ws_cuda_litter *litter)
{
    pthread_mutex_lock(&device->lock);
    bool may = device->litter.count && !is_any_capturing(device);
    if (may)
        *litter = device->litter.items[--device->litter.count];
    pthread_mutex_unlock(&device->lock);
    return may;
}

void ws_cuda_sweep(ws_cuda_device *device)
{
    ws_cuda_scope scope;
    if (ws_cuda_enter(device, &scope) != WS_OK)
        return;

    pthread_mutex_lock(&device->sweep_lock);
    for (ws_cuda_litter litter; take_litter(device, &litter);)
        release_litter(litter);
    pthread_mutex_unlock(&device->sweep_lock);
    ws_cuda_leave(&scope, WS_OK);
}

void ws_cuda_discard(ws_cuda_device *device, ws_cuda_litter_kind kind, void *handle)
{
    /* Without memory for the note, the thing goes with its context. */
    pthread_mutex_lock(&device->lock);
    (void)ws_array_push(&device->litter, (ws_cuda_litter){kind, handle});
    pthread_mutex_unlock(&device->lock);
    ws_cuda_sweep(device);
}
