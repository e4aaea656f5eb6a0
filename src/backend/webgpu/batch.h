/* One submission while it is encoded and in flight. All of this needs the device's lock. */
#ifndef WS_BACKEND_WEBGPU_BATCH_H
#define WS_BACKEND_WEBGPU_BATCH_H

#include "backend/webgpu/device.h"

enum { WS_WGPU_MOST_STAGED_BYTES = 8 << 20, WS_WGPU_QUERIES = 32 };

/* A buffer that the host can map. One for uploads is mapped whenever it is not in the queue. */
typedef struct ws_wgpu_chunk {
    ws_link link; /* In its batch, or among the device's spares. */
    WGPUBuffer buffer;
    size_t size;
    size_t used;
    char *host; /* NULL until it is asked for. */
    bool is_mapped;
} ws_wgpu_chunk;

typedef struct ws_wgpu_staged {
    ws_wgpu_chunk *chunk;
    size_t offset;
} ws_wgpu_staged;

typedef struct ws_wgpu_download {
    ws_wgpu_staged source;
    void *target;
    size_t size;
} ws_wgpu_download;

typedef struct ws_wgpu_bindings {
    WGPUBindGroupEntry entries[WS_MAX_BINDINGS + 1];
    size_t count;
} ws_wgpu_bindings;

typedef struct ws_wgpu_batch {
    ws_wgpu_device *device;
    ws_link chunks[WS_WGPU_DIRECTIONS];
    WS_ARRAY(ws_wgpu_download) downloads;
    atomic_size_t awaited; /* Callbacks that wgpu has yet to make, on any thread that polls. */
} ws_wgpu_batch;

typedef struct ws_wgpu_encoder {
    ws_wgpu_device *device;
    ws_wgpu_batch *batch;
    size_t steps_left;
    WGPUCommandEncoder commands;
    WGPUComputePassEncoder pass; /* Open while dispatches follow one another. */

    /* The latest dispatch's, for the next to use again. */
    const ws_wgpu_pipeline *pipeline;
    ws_wgpu_bindings bindings;
    WGPUBindGroup group;

    /* Host memory from which the start of the device's `scalars` is being filled. */
    char *scalars;
    size_t scalars_size;
    size_t scalars_used;

    uint64_t *times[WS_WGPU_QUERIES]; /* Where each query that is not yet resolved belongs. */
    uint32_t time_count;
} ws_wgpu_encoder;

/* staging.c */

/* Takes up to WS_WGPU_MOST_STAGED_BYTES, aligned to a word, until the batch is freed. */
ws_status ws_wgpu_stage(ws_wgpu_batch *batch, ws_wgpu_direction direction, size_t size,
                        ws_wgpu_staged *staged);

/* The chunk must be mapped. */
char *ws_wgpu_staged_host(ws_wgpu_staged staged);

/* These go before and after the submission. The second adds to `awaited`. */
void ws_wgpu_unmap_chunks(ws_wgpu_batch *batch);
void ws_wgpu_map_chunks(ws_wgpu_batch *batch);

bool ws_wgpu_chunks_are_mapped(const ws_wgpu_batch *batch);

/* Gives the batch's chunks to the device, or frees them. */
void ws_wgpu_return_chunks(ws_wgpu_batch *batch);
void ws_wgpu_free_spare_chunks(ws_wgpu_device *device);

/* dispatch.c */

/* The encoder, with no pass open. */
WGPUCommandEncoder ws_wgpu_commands(ws_wgpu_encoder *encoder);

/* Adds the scalars' entry to `bindings` if `size` is not 0. */
ws_status ws_wgpu_dispatch(ws_wgpu_encoder *encoder, const ws_wgpu_pipeline *pipeline,
                           ws_wgpu_bindings *bindings, const void *scalars, size_t size,
                           uint32_t scalar_binding, ws_dim3 grid);

ws_status ws_wgpu_encode_launch(ws_wgpu_encoder *encoder, const ws_launch_command *launch);

/* transfer.c */

ws_status ws_wgpu_encode_fill(ws_wgpu_encoder *encoder, const ws_command *fill);
ws_status ws_wgpu_encode_copy(ws_wgpu_encoder *encoder, const ws_command *copy);
ws_status ws_wgpu_encode_upload(ws_wgpu_encoder *encoder, const ws_command *copy);
ws_status ws_wgpu_encode_download(ws_wgpu_encoder *encoder, const ws_command *copy);

#endif
