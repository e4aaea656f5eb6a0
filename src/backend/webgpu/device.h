/* The WebGPU back end's device, and the parts of its table. */
#ifndef WS_BACKEND_WEBGPU_DEVICE_H
#define WS_BACKEND_WEBGPU_DEVICE_H

#include <pthread.h>

#include "backend/serial/serial.h"
#include "backend/webgpu/pipeline.h"
#include "base/list.h"

enum {
    WS_WGPU_WORD = 4,        /* What copies and storage bindings are multiples of. */
    WS_WGPU_ALIGNMENT = 256, /* No device asks more of a binding's offset. */
};

typedef enum ws_wgpu_direction { WS_WGPU_UP, WS_WGPU_DOWN, WS_WGPU_DIRECTIONS } ws_wgpu_direction;

typedef struct ws_wgpu_device {
    ws_serial *serial;
    ws_wgpu_gpu gpu;

    pthread_mutex_t buffers_lock;
    ws_map buffers; /* From a WGPUBuffer to its ws_wgpu_buffer. */

    /* Guards the queue and all below. The queue runs in order, so batches share these buffers. */
    pthread_mutex_t lock;
    ws_link spare_chunks[WS_WGPU_DIRECTIONS];
    WGPUBuffer scalars;
    WGPUBuffer snapshots; /* Copies of ranges that a launch reads from a buffer that it writes. */
    WGPUQuerySet queries;
    WGPUBuffer query_results;
    uint64_t first_tick;
    ws_wgpu_pipeline fill_bytes; /* These two are made when first needed. */
    ws_wgpu_pipeline copy_bytes;
} ws_wgpu_device;

/* An allocation's `handle`. */
typedef struct ws_wgpu_buffer {
    WGPUBuffer native;
    char *address;
    size_t size;
    size_t uses; /* Its allocation, and each wrap of it. */
} ws_wgpu_buffer;

static inline WGPUBuffer ws_wgpu_buffer_of(const ws_span *span)
{
    return ((const ws_wgpu_buffer *)span->handle)->native;
}

typedef struct ws_wgpu_function {
    ws_wgpu_pipeline pipeline;
    ws_text storage;
    const ws_wgsl_image *image; /* In `storage`. */
    ws_signature layout;
    ws_binding bindings[WS_MAX_BINDINGS];
} ws_wgpu_function;

ws_status ws_wgpu_allocate(void *device, ws_memory memory, size_t size, ws_allocation *allocation);
ws_status ws_wgpu_wrap(void *device, void *native, size_t size, ws_allocation *allocation);
void ws_wgpu_free(void *device, const ws_allocation *allocation);

ws_status ws_wgpu_build(void *device, ws_pipeline_build *build, void **function);
void ws_wgpu_identify(void *device, ws_key *identity);
ws_status ws_wgpu_check_launch(void *device, const ws_launch_command *launch);
void ws_wgpu_describe_function(const void *function, ws_function_facts *facts);
void ws_wgpu_destroy_function(void *device, void *function);

extern const ws_serial_table ws_wgpu_queue;

/* Frees what batches share and no batch holds. The next one makes it again. */
void ws_wgpu_trim(void *device);

#endif
