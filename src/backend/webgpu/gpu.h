/* wgpu's adapters, its devices and their errors. The library and the WGSL compiler both use this.
 */
#ifndef WS_BACKEND_WEBGPU_GPU_H
#define WS_BACKEND_WEBGPU_GPU_H

#include <stdatomic.h>
#include <warmstart/device.h>

#include "backend/webgpu/library.h"

typedef struct ws_wgpu_adapter {
    WGPUAdapter handle;
    WGPUAdapterType type;
    WGPULimits limits;
    uint32_t features; /* WS_FEATURE_ bits. */
    bool has_timestamps;
    char model[128];
    char driver[128];
} ws_wgpu_adapter;

/* Lists the adapters, the best first. Call it once, after ws_wgpu_load. They are never freed. */
ws_status ws_wgpu_find_adapters(const ws_wgpu_adapter **adapters, uint32_t *count);

typedef struct ws_wgpu_gpu {
    const ws_wgpu_adapter *adapter;
    WGPUDevice device;
    WGPUQueue queue;
    atomic_bool is_lost;
} ws_wgpu_gpu;

/* Opens a device with all the adapter's limits. `gpu` is zeroed, and must not move afterwards. */
ws_status ws_wgpu_open(const ws_wgpu_adapter *adapter, ws_wgpu_gpu *gpu);
void ws_wgpu_close(ws_wgpu_gpu *gpu);

/* Gives the first error of this thread's wgpu calls since it last asked, and forgets it. A call
 * that fails still returns an object, which must be released and never submitted or mapped.
 *
 * Error scopes cannot do this job: a device has one stack of them for all threads. */
ws_status ws_wgpu_check(ws_wgpu_gpu *gpu);

/* Sets the message from one of wgpu's, without its preamble. */
ws_status ws_wgpu_fail(ws_status status, WGPUStringView message);

ws_status ws_wgpu_create_buffer(ws_wgpu_gpu *gpu, WGPUBufferUsage usage, size_t size,
                                WGPUBuffer *buffer);

/* Runs a function on a thread with a stack of this size, and passes its failure on. naga recurses
 * as deeply as its input nests. */
ws_status ws_wgpu_call_on_stack(size_t size, ws_status (*function)(void *context), void *context);

#endif
