/* The WebGPU back end's table and its devices. */
#include <stdio.h>

#include "backend/webgpu/device.h"
#include "backend/webgpu/files.h"

enum { REASON_BYTES = 1024 };

static const ws_wgpu_adapter *adapters;
static uint32_t adapter_count;
static char absence[REASON_BYTES];

static ws_status find_adapters(void)
{
    WS_TRY(ws_wgpu_find_files());
    ws_drivers_note_start("WebGPU");
    return ws_wgpu_find_adapters(&adapters, &adapter_count);
}

static void start(void)
{
    if (find_adapters() != WS_OK)
        snprintf(absence, sizeof absence, "%s", ws_last_error());
}

static ws_status count_devices(uint32_t *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    WS_TRY(ws_drivers_check_process());
    pthread_once(&once, start);
    *count = adapter_count;
    return adapter_count ? WS_OK : ws_fail(WS_UNAVAILABLE, "%s", absence);
}

/* WebGPU does not tell a device's memory, units, warp size or cache. */
static ws_status describe(uint32_t index, ws_device_info *info)
{
    const ws_wgpu_adapter *adapter = &adapters[index];
    const WGPULimits *limits = &adapter->limits;
    snprintf(info->model, sizeof info->model, "%s", adapter->model);
    snprintf(info->driver, sizeof info->driver, "%.*s", (int)sizeof info->driver - 1,
             adapter->driver);
    snprintf(info->target, sizeof info->target, "wgsl");

    info->features = adapter->features | WS_FEATURE_BINDINGS;
    if (adapter->type == WGPUAdapterType_CPU)
        info->features |= WS_FEATURE_SOFTWARE;

    info->max_block_threads = limits->maxComputeInvocationsPerWorkgroup;
    info->max_block[0] = limits->maxComputeWorkgroupSizeX;
    info->max_block[1] = limits->maxComputeWorkgroupSizeY;
    info->max_block[2] = limits->maxComputeWorkgroupSizeZ;
    for (size_t axis = 0; axis < WS_COUNT_OF(info->max_grid); axis++)
        info->max_grid[axis] = limits->maxComputeWorkgroupsPerDimension;
    info->max_shared_bytes = limits->maxComputeWorkgroupStorageSize;

    info->max_bindings = WS_MIN(limits->maxStorageBuffersPerShaderStage, WS_MAX_BINDINGS - 1);
    info->max_scalar_bytes = WS_MAX_SCALAR_BYTES;
    info->binding_alignment = WS_MAX(limits->minStorageBufferOffsetAlignment, WS_WGPU_WORD);
    info->max_binding_bytes = limits->maxStorageBufferBindingSize / WS_WGPU_WORD * WS_WGPU_WORD;
    return WS_OK;
}

static void close_device(void *device)
{
    ws_wgpu_device *self = device;
    if (ws_drivers_are_forked())
        return;

    ws_serial_destroy(self->serial);
    ws_wgpu_trim(self);
    ws_wgpu_pipeline_destroy(&self->fill_bytes);
    ws_wgpu_pipeline_destroy(&self->copy_bytes);
    ws_wgpu_close(&self->gpu);

    ws_map_free(&self->buffers);
    pthread_mutex_destroy(&self->buffers_lock);
    pthread_mutex_destroy(&self->lock);
    ws_free(self);
}

static ws_status open_device(uint32_t index, ws_backend_object *device)
{
    ws_wgpu_device *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    pthread_mutex_init(&self->lock, NULL);
    pthread_mutex_init(&self->buffers_lock, NULL);
    ws_list_init(&self->spare_chunks[WS_WGPU_UP]);
    ws_list_init(&self->spare_chunks[WS_WGPU_DOWN]);

    ws_status status = ws_wgpu_open(&adapters[index], &self->gpu);
    if (status == WS_OK)
        status =
            ws_serial_create(&ws_wgpu_queue, self, adapters[index].has_timestamps, &self->serial);
    if (status == WS_OK)
        *device = (ws_backend_object){.self = self, .native = self->gpu.device};
    else
        close_device(self);
    return status;
}

const ws_backend_table ws_webgpu_backend = {
    .id = WS_BACKEND_WEBGPU,
    .devices = {.count = count_devices,
                .describe = describe,
                .open = open_device,
                .close = close_device,
                .trim = ws_wgpu_trim},
    .memory = {.allocate = ws_wgpu_allocate,
               .wrap = ws_wgpu_wrap,
               .free = ws_wgpu_free,
               .copy_now = ws_serial_copy_now},
    .modules = {.build_pipeline = ws_wgpu_build,
                .identify_driver = ws_wgpu_identify,
                .check_launch = ws_wgpu_check_launch,
                .describe_function = ws_wgpu_describe_function,
                .destroy_function = ws_wgpu_destroy_function},
    .streams = WS_SERIAL_STREAMS,
    .events = WS_SERIAL_EVENTS,
    .graphs = WS_SERIAL_GRAPHS,
};
