/* A CUDA context, and the scope in which the driver is called for it. */
#ifndef WS_BACKEND_CUDA_DEVICE_H
#define WS_BACKEND_CUDA_DEVICE_H

#include <pthread.h>

#include "backend/cuda/driver.h"
#include "base/list.h"

typedef enum ws_cuda_litter_kind {
    WS_CUDA_LITTER_MODULE,
    WS_CUDA_LITTER_PINNED,
    WS_CUDA_LITTER_MEMORY
} ws_cuda_litter_kind;

/* Something whose release synchronises the device, and so would break a capture. */
typedef struct ws_cuda_litter {
    ws_cuda_litter_kind kind;
    void *handle;
} ws_cuda_litter;

typedef struct ws_cuda_stream {
    CUstream handle;
    bool owned;
    ws_link link;
} ws_cuda_stream;

typedef struct ws_cuda_device {
    CUdevice ordinal;
    CUcontext context;
    bool primary; /* We hold a reference to it. */
    ws_device_info info;
    int urgent_priority;
    int lazy_priority;
    CUstream service;  /* For allocations and blocking copies; no caller's work ever holds it up. */
    CUmemoryPool pool; /* NULL if the device has none. */

    pthread_mutex_t lock; /* Guards the next three. */
    ws_link streams;
    WS_ARRAY(ws_cuda_litter) litter;
    CUmodule fill_module;
    _Atomic(CUfunction) fill_function;

    /* Held while litter is released and while a capture begins. Taken before `lock`. */
    pthread_mutex_t sweep_lock;
} ws_cuda_device;

typedef struct ws_cuda_scope {
    bool pushed;
    bool relaxed;
    CUstreamCaptureMode mode; /* The thread's own, while relaxed. */
} ws_cuda_scope;

/* Makes the device's context current. Enough for calls that only queue work. */
static inline ws_status ws_cuda_enter_to_queue(const ws_cuda_device *device, ws_cuda_scope *scope)
{
    *scope = (ws_cuda_scope){0};
    if (ws_cuda.forked)
        return ws_cuda_fail_forked();

    CUcontext current = NULL;
    WS_TRY(WS_CUDA(CtxGetCurrent, &current));
    scope->pushed = current != device->context;
    return scope->pushed ? WS_CUDA(CtxPushCurrent, device->context) : WS_OK;
}

/* Also exempts the thread from captures' bans on unsafe calls, which would otherwise break them. */
ws_status ws_cuda_enter(const ws_cuda_device *device, ws_cuda_scope *scope);

/* Restores the thread's state, and passes `status` on. */
static inline ws_status ws_cuda_leave(ws_cuda_scope *scope, ws_status status)
{
    CUcontext popped;
    if (scope->relaxed)
        ws_cuda.ThreadExchangeStreamCaptureMode(&scope->mode);
    if (scope->pushed)
        ws_cuda.CtxPopCurrent(&popped);
    return status;
}

/* Releases the thing now, or if a stream that we know of is capturing, at a later sweep. */
void ws_cuda_discard(ws_cuda_device *device, ws_cuda_litter_kind kind, void *handle);
void ws_cuda_sweep(ws_cuda_device *device);

/* The back end's table entries. */
ws_status ws_cuda_count_devices(uint32_t *count);
ws_status ws_cuda_describe_device(uint32_t index, ws_device_info *info);
ws_status ws_cuda_open_device(uint32_t index, ws_backend_object *device);
ws_status ws_cuda_wrap_device(void *native, uint32_t *index, ws_backend_object *device);
void ws_cuda_close_device(void *device);
ws_status ws_cuda_synchronize_device(void *device);
void ws_cuda_call(void *device, void (*function)(void *context), void *context);

ws_status ws_cuda_create_pool(ws_cuda_device *device);
void ws_cuda_trim(void *device);
ws_status ws_cuda_allocate(void *device, ws_memory memory, size_t size, ws_allocation *allocation);
void ws_cuda_free(void *device, const ws_allocation *allocation);
ws_status ws_cuda_allocate_in_order(void *device, void *stream, size_t size,
                                    ws_allocation *allocation);
ws_status ws_cuda_free_in_order(void *device, void *stream, const ws_allocation *allocation);
ws_status ws_cuda_copy_now(void *device, const ws_command *copy);

static inline CUdeviceptr ws_cuda_address(const void *address)
{
    return (CUdeviceptr)(uintptr_t)address;
}

#endif
