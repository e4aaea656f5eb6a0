#include "backend/cuda/device.h"

#include <stdio.h>

ws_status ws_cuda_enter(const ws_cuda_device *device, ws_cuda_scope *scope)
{
    WS_TRY(ws_cuda_enter_to_queue(device, scope));
    scope->mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    scope->relaxed = ws_cuda.ThreadExchangeStreamCaptureMode(&scope->mode) == CUDA_SUCCESS;
    return WS_OK;
}

void ws_cuda_call(void *device, void (*function)(void *context), void *context)
{
    ws_cuda_scope scope;
    bool entered = ws_cuda_enter(device, &scope) == WS_OK;
    function(context);
    if (entered)
        ws_cuda_leave(&scope, WS_OK);
}

ws_status ws_cuda_count_devices(uint32_t *count)
{
    int found = 0;
    WS_TRY(ws_cuda_start());
    WS_TRY(WS_CUDA(DeviceGetCount, &found));
    *count = (uint32_t)found;
    return found ? WS_OK : ws_fail(WS_UNAVAILABLE, "the NVIDIA driver sees no GPU");
}

/* Every attribute that is asked for here is older than the oldest driver that works. */
static uint32_t attribute(CUdevice ordinal, CUdevice_attribute which)
{
    int value = 0;
    return ws_cuda.DeviceGetAttribute(&value, which, ordinal) == CUDA_SUCCESS ? (uint32_t)value : 0;
}

ws_status ws_cuda_describe_device(uint32_t index, ws_device_info *info)
{
    enum { FIRST_MAJOR_WITH_OVERLAP = 9 };
    CUdevice ordinal;
    size_t memory = 0;
    WS_TRY(WS_CUDA(DeviceGet, &ordinal, (int)index));
    WS_TRY(WS_CUDA(DeviceGetName, info->model, sizeof info->model, ordinal));
    WS_TRY(WS_CUDA(DeviceTotalMem, &memory, ordinal));

    uint32_t major = attribute(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    uint32_t minor = attribute(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    snprintf(info->target, sizeof info->target, "sm_%u%u", major, minor);
    snprintf(info->driver, sizeof info->driver, "%d.%d", ws_cuda.major, ws_cuda.minor);

    info->features = WS_FEATURE_F64 | WS_FEATURE_I64 | WS_FEATURE_F16 | WS_FEATURE_PINNED_ARGS |
                     WS_FEATURE_DYNAMIC_SHARED;
    if (attribute(ordinal, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH))
        info->features |= WS_FEATURE_CLUSTERS;
    if (attribute(ordinal, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH))
        info->features |= WS_FEATURE_COOPERATIVE;
    if (major >= FIRST_MAJOR_WITH_OVERLAP && ws_cuda.GraphAddEdges)
        info->features |= WS_FEATURE_OVERLAP;

    info->units = attribute(ordinal, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    info->warp_size = attribute(ordinal, CU_DEVICE_ATTRIBUTE_WARP_SIZE);
    info->max_block_threads = attribute(ordinal, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    for (int axis = 0; axis < 3; axis++) {
        info->max_block[axis] = attribute(ordinal, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis);
        info->max_grid[axis] = attribute(ordinal, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis);
    }
    info->max_shared_bytes =
        WS_MAX(attribute(ordinal, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
               attribute(ordinal, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK));
    info->cache_bytes = attribute(ordinal, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    info->memory_bytes = memory;
    return WS_OK;
}

static ws_status set_up(ws_cuda_device *self)
{
    WS_TRY(WS_CUDA(CtxGetDevice, &self->ordinal));
    WS_TRY(ws_cuda_describe_device((uint32_t)self->ordinal, &self->info));
    WS_TRY(WS_CUDA(CtxGetStreamPriorityRange, &self->lazy_priority, &self->urgent_priority));
    WS_TRY(WS_CUDA(StreamCreateWithPriority, &self->service, CU_STREAM_NON_BLOCKING, 0));
    return attribute(self->ordinal, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)
               ? ws_cuda_create_pool(self)
               : WS_OK;
}

static ws_cuda_device *new_device(void)
{
    ws_cuda_device *self = ws_allocate(1, sizeof *self);
    if (self) {
        pthread_mutex_init(&self->lock, NULL);
        pthread_mutex_init(&self->sweep_lock, NULL);
        ws_list_init(&self->streams);
    }
    return self;
}

static ws_status finish_opening(ws_cuda_device *self, ws_status status, ws_backend_object *device)
{
    ws_cuda_scope scope;
    if (status == WS_OK && (status = ws_cuda_enter(self, &scope)) == WS_OK)
        status = ws_cuda_leave(&scope, set_up(self));

    if (status == WS_OK)
        *device = (ws_backend_object){self, self->context};
    else
        ws_cuda_close_device(self);
    return status;
}

ws_status ws_cuda_open_device(uint32_t index, ws_backend_object *device)
{
    ws_cuda_device *self = new_device();
    if (!self)
        return WS_NO_MEMORY;

    ws_status status = WS_CUDA(DeviceGet, &self->ordinal, (int)index);
    if (status == WS_OK)
        status = WS_CUDA(DevicePrimaryCtxRetain, &self->context, self->ordinal);
    self->primary = status == WS_OK;
    return finish_opening(self, status, device);
}

ws_status ws_cuda_wrap_device(void *native, uint32_t *index, ws_backend_object *device)
{
    ws_cuda_device *self = new_device();
    if (!self)
        return WS_NO_MEMORY;

    self->context = native;
    WS_TRY(finish_opening(self, WS_OK, device));
    *index = (uint32_t)((ws_cuda_device *)device->self)->ordinal;
    return WS_OK;
}

void ws_cuda_close_device(void *device)
{
    ws_cuda_device *self = device;
    ws_cuda_scope scope;
    if (self->service && ws_cuda_enter(self, &scope) == WS_OK) {
        if (self->fill_module)
            ws_cuda.ModuleUnload(self->fill_module);
        ws_cuda_sweep(self);
        ws_cuda.StreamSynchronize(self->service);
        if (self->pool)
            ws_cuda.MemPoolDestroy(self->pool);
        ws_cuda.StreamDestroy(self->service);
        ws_cuda_leave(&scope, WS_OK);
    }
    if (self->primary && !ws_cuda.forked)
        ws_cuda.DevicePrimaryCtxRelease(self->ordinal);

    ws_array_free(&self->litter);
    pthread_mutex_destroy(&self->lock);
    pthread_mutex_destroy(&self->sweep_lock);
    ws_free(self);
}
