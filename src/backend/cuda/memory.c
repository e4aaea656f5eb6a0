/* Device memory comes from a pool, because cuMemFree waits for the whole device and a pool's free
 * waits for nothing. */
#include "backend/cuda/device.h"

/* What the pool keeps for reuse when it could give it back to other libraries. */
static const cuuint64_t idle_pool_bytes = (cuuint64_t)256 << 20;

ws_status ws_cuda_create_pool(ws_cuda_device *device)
{
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {CU_MEM_LOCATION_TYPE_DEVICE, device->ordinal}};
    cuuint64_t threshold = idle_pool_bytes;
    WS_TRY(WS_CUDA(MemPoolCreate, &device->pool, &properties));
    WS_TRY(
        WS_CUDA(MemPoolSetAttribute, device->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));

    /* Otherwise an allocation could make its stream wait for an unrelated one. */
    int allowed = 0;
    return WS_CUDA(MemPoolSetAttribute, device->pool,
                   CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, &allowed);
}

void ws_cuda_trim(void *device)
{
    ws_cuda_device *self = device;
    ws_cuda_sweep(self);

    ws_cuda_scope scope;
    if (self->pool && ws_cuda_enter(self, &scope) == WS_OK) {
        ws_cuda.MemPoolTrimTo(self->pool, 0);
        ws_cuda_leave(&scope, WS_OK);
    }
}

static ws_status allocate_on(ws_cuda_device *device, CUstream stream, size_t size,
                             ws_allocation *allocation)
{
    CUdeviceptr address = 0;
    WS_TRY(device->pool ? WS_CUDA(MemAllocFromPoolAsync, &address, size, device->pool, stream)
                        : WS_CUDA(MemAlloc, &address, size));
    *allocation = (ws_allocation){.address = (char *)(uintptr_t)address};
    return WS_OK;
}

static ws_status allocate_now(ws_cuda_device *device, ws_memory memory, size_t size,
                              ws_allocation *allocation)
{
    if (memory == WS_MEMORY_DEVICE) {
        WS_TRY(allocate_on(device, device->service, size, allocation));
        return device->pool ? WS_CUDA(StreamSynchronize, device->service) : WS_OK;
    }

    /* Addressing is unified on every 64-bit system, so kernels see the host's address. */
    void *host = NULL;
    WS_TRY(
        WS_CUDA(MemHostAlloc, &host, size, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
    *allocation = (ws_allocation){.address = host, .host = host};
    return WS_OK;
}

ws_status ws_cuda_allocate(void *device, ws_memory memory, size_t size, ws_allocation *allocation)
{
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(device, &scope));
    return ws_cuda_leave(&scope, allocate_now(device, memory, size, allocation));
}

ws_status ws_cuda_allocate_in_order(void *device, void *stream, size_t size,
                                    ws_allocation *allocation)
{
    const ws_cuda_stream *order = stream;
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(device, &scope));
    return ws_cuda_leave(&scope, allocate_on(device, order->handle, size, allocation));
}

void ws_cuda_free(void *device, const ws_allocation *allocation)
{
    ws_cuda_device *self = device;
    if (allocation->host || !self->pool) {
        ws_cuda_discard(self, allocation->host ? WS_CUDA_LITTER_PINNED : WS_CUDA_LITTER_MEMORY,
                        allocation->address);
        return;
    }

    /* Only a synchronisation lets other streams reuse the memory, and the pool shrink. */
    ws_cuda_scope scope;
    if (ws_cuda_enter(self, &scope) == WS_OK) {
        ws_cuda.MemFreeAsync(ws_cuda_address(allocation->address), self->service);
        ws_cuda.StreamSynchronize(self->service);
        ws_cuda_leave(&scope, WS_OK);
    }
}

ws_status ws_cuda_free_in_order(void *device, void *stream, const ws_allocation *allocation)
{
    const ws_cuda_device *self = device;
    const ws_cuda_stream *order = stream;
    if (!self->pool)
        return WS_UNSUPPORTED;

    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(self, &scope));
    return ws_cuda_leave(
        &scope, WS_CUDA(MemFreeAsync, ws_cuda_address(allocation->address), order->handle));
}

ws_status ws_cuda_copy_now(void *device, const ws_command *copy)
{
    const ws_cuda_device *self = device;
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(self, &scope));
    ws_status status =
        WS_CUDA(MemcpyAsync, ws_cuda_address(copy->copy.target.address),
                ws_cuda_address(copy->copy.source.address), copy->copy.target.size, self->service);
    if (status == WS_OK)
        status = WS_CUDA(StreamSynchronize, self->service);
    return ws_cuda_leave(&scope, status);
}
