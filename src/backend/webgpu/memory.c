/* Buffers. WebGPU has no memory that both the host and kernels can use, so a pinned buffer is plain
 * host memory, which only copies and fills take. */
#include "backend/webgpu/device.h"

static const WGPUBufferUsage usage = WGPUBufferUsage_Storage | WGPUBufferUsage_Uniform |
                                     WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst;

static ws_allocation allocation_of(ws_wgpu_buffer *buffer)
{
    return (ws_allocation){.handle = buffer, .address = buffer->address, .native = buffer->native};
}

/* Takes a reference of its own to `native`. Call it with the lock. */
static ws_status add_buffer(ws_wgpu_device *device, WGPUBuffer native, size_t size,
                            ws_allocation *allocation)
{
    WS_TRY(ws_map_reserve(&device->buffers, 1));
    ws_wgpu_buffer *buffer = ws_allocate(1, sizeof *buffer);
    if (!buffer)
        return WS_NO_MEMORY;

    *buffer = (ws_wgpu_buffer){native, ws_make_up_address(size), size, .uses = 1};
    *allocation = allocation_of(buffer);
    ws_wgpu.BufferAddRef(native);
    return ws_map_add(&device->buffers, (uintptr_t)native, (uintptr_t)buffer);
}

ws_status ws_wgpu_allocate(void *device, ws_memory memory, size_t size, ws_allocation *allocation)
{
    ws_wgpu_device *self = device;
    WS_TRY(ws_drivers_check_process());
    if (memory == WS_MEMORY_PINNED) {
        char *host = ws_allocate_aligned(size, WS_WGPU_ALIGNMENT);
        *allocation = (ws_allocation){.address = host, .host = host};
        return host ? WS_OK : WS_NO_MEMORY;
    }

    WGPUBuffer native;
    WS_TRY(ws_wgpu_create_buffer(&self->gpu, usage, size, &native));
    pthread_mutex_lock(&self->buffers_lock);
    ws_status status = add_buffer(self, native, size, allocation);
    pthread_mutex_unlock(&self->buffers_lock);
    ws_wgpu.BufferRelease(native);
    return status;
}

static ws_status wrap_locked(ws_wgpu_device *device, WGPUBuffer native, size_t size,
                             ws_allocation *allocation)
{
    uint64_t found = ws_map_get(&device->buffers, (uintptr_t)native);
    ws_wgpu_buffer *known = found == WS_MAP_ABSENT ? NULL : (ws_wgpu_buffer *)(uintptr_t)found;
    size_t most = known ? known->size : ws_wgpu.BufferGetSize(native) / WS_WGPU_WORD * WS_WGPU_WORD;
    if (size > most)
        return ws_fail(WS_INVALID, "%zu bytes do not fit a buffer of %zu", size, most);

    if (known) {
        known->uses++;
        *allocation = allocation_of(known);
        return WS_OK;
    }

    WGPUBufferUsage needed = usage & ~WGPUBufferUsage_Uniform;
    if ((ws_wgpu.BufferGetUsage(native) & needed) != needed)
        return ws_fail(WS_INVALID, "a WGPUBuffer needs the usages Storage, CopySrc and CopyDst");
    return add_buffer(device, native, most, allocation);
}

ws_status ws_wgpu_wrap(void *device, void *native, size_t size, ws_allocation *allocation)
{
    ws_wgpu_device *self = device;
    WS_TRY(ws_drivers_check_process());
    if (!native)
        return ws_fail(WS_INVALID, "NULL is not a WGPUBuffer");

    pthread_mutex_lock(&self->buffers_lock);
    ws_status status = wrap_locked(self, native, size, allocation);
    pthread_mutex_unlock(&self->buffers_lock);
    return status;
}

void ws_wgpu_free(void *device, const ws_allocation *allocation)
{
    ws_wgpu_device *self = device;
    ws_wgpu_buffer *buffer = allocation->handle;
    ws_free(allocation->host);
    if (!buffer || ws_drivers_are_forked())
        return;

    pthread_mutex_lock(&self->buffers_lock);
    bool is_last = --buffer->uses == 0;
    if (is_last)
        ws_map_remove(&self->buffers, (uintptr_t)buffer->native, (uintptr_t)buffer);
    pthread_mutex_unlock(&self->buffers_lock);

    if (is_last) {
        ws_wgpu.BufferRelease(buffer->native);
        ws_free(buffer);
    }
}
