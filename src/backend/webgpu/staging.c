/* Mappable buffers, which data passes through on its way to and from the device. wgpu's own
 * wgpuQueueWriteBuffer allocates at each call, runs ahead of the whole submission, and gives up the
 * device if memory runs out. */
#include "backend/webgpu/batch.h"

enum { SMALL_CHUNK_BYTES = 256 << 10, MOST_SPARE_BYTES = 64 << 20 };

static ws_wgpu_chunk *chunk_at(const ws_link *link)
{
    return WS_CONTAINER(link, ws_wgpu_chunk, link);
}

static ws_status take_chunk(ws_wgpu_device *device, ws_wgpu_direction direction, size_t size,
                            ws_wgpu_chunk **taken)
{
    const ws_link *spares = &device->spare_chunks[direction];
    for (const ws_link *at = spares->previous; at != spares; at = at->previous) {
        *taken = chunk_at(at);
        if ((*taken)->size == size) {
            ws_list_remove(&(*taken)->link);
            return WS_OK;
        }
    }

    ws_wgpu_chunk *chunk = ws_allocate(1, sizeof *chunk);
    if (!chunk)
        return WS_NO_MEMORY;

    bool is_up = direction == WS_WGPU_UP;
    WGPUBufferUsage usage = is_up ? WGPUBufferUsage_MapWrite | WGPUBufferUsage_CopySrc
                                  : WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst;
    *chunk = (ws_wgpu_chunk){.size = size, .is_mapped = is_up};
    ws_status status = ws_wgpu_create_buffer(&device->gpu, usage, size, &chunk->buffer);
    if (status == WS_OK)
        *taken = chunk;
    else
        ws_free(chunk);
    return status;
}

ws_status ws_wgpu_stage(ws_wgpu_batch *batch, ws_wgpu_direction direction, size_t size,
                        ws_wgpu_staged *staged)
{
    ws_link *chunks = &batch->chunks[direction];
    ws_wgpu_chunk *chunk = chunk_at(chunks->previous);
    if (ws_list_is_empty(chunks) || size > chunk->size - chunk->used) {
        size_t capacity = size <= SMALL_CHUNK_BYTES ? SMALL_CHUNK_BYTES : WS_WGPU_MOST_STAGED_BYTES;
        WS_TRY(take_chunk(batch->device, direction, capacity, &chunk));
        ws_list_append(chunks, &chunk->link);
    }

    *staged = (ws_wgpu_staged){chunk, chunk->used};
    chunk->used += ws_round_up(size, WS_WGPU_WORD);
    return WS_OK;
}

char *ws_wgpu_staged_host(ws_wgpu_staged staged)
{
    ws_wgpu_chunk *chunk = staged.chunk;
    if (!chunk->host)
        chunk->host = ws_wgpu.BufferGetMappedRange(chunk->buffer, 0, chunk->size);
    return chunk->host + staged.offset;
}

static void unmap(ws_wgpu_chunk *chunk)
{
    ws_wgpu.BufferUnmap(chunk->buffer);
    chunk->is_mapped = false;
    chunk->host = NULL;
}

void ws_wgpu_unmap_chunks(ws_wgpu_batch *batch)
{
    const ws_link *chunks = &batch->chunks[WS_WGPU_UP];
    for (const ws_link *at = chunks->next; at != chunks; at = at->next)
        unmap(chunk_at(at));
}

static void on_mapped(WGPUMapAsyncStatus status, WGPUStringView message, void *batch, void *chunk)
{
    (void)message;
    ((ws_wgpu_chunk *)chunk)->is_mapped = status == WGPUMapAsyncStatus_Success;
    ((ws_wgpu_batch *)batch)->awaited--;
}

void ws_wgpu_map_chunks(ws_wgpu_batch *batch)
{
    for (int direction = 0; direction < WS_WGPU_DIRECTIONS; direction++) {
        const ws_link *chunks = &batch->chunks[direction];
        WGPUMapMode mode = direction == WS_WGPU_UP ? WGPUMapMode_Write : WGPUMapMode_Read;
        for (const ws_link *at = chunks->next; at != chunks; at = at->next) {
            ws_wgpu_chunk *chunk = chunk_at(at);
            WGPUBufferMapCallbackInfo reply = {.mode = WGPUCallbackMode_AllowSpontaneous,
                                               .callback = on_mapped,
                                               .userdata1 = batch,
                                               .userdata2 = chunk};
            batch->awaited++;
            ws_wgpu.BufferMapAsync(chunk->buffer, mode, 0, chunk->size, reply);
        }
    }
}

bool ws_wgpu_chunks_are_mapped(const ws_wgpu_batch *batch)
{
    const ws_link *chunks = &batch->chunks[WS_WGPU_DOWN];
    for (const ws_link *at = chunks->next; at != chunks; at = at->next)
        if (!chunk_at(at)->is_mapped)
            return false;
    return true;
}

static void destroy(ws_wgpu_chunk *chunk)
{
    ws_list_remove(&chunk->link);
    ws_wgpu.BufferRelease(chunk->buffer);
    ws_free(chunk);
}

/* Keeps the latest ones that fit. */
static void shrink(ws_link *spares, size_t most_bytes)
{
    size_t bytes = 0;
    for (ws_link *at = spares->previous; at != spares;) {
        ws_wgpu_chunk *chunk = chunk_at(at);
        at = at->previous;
        bytes += chunk->size;
        if (bytes > most_bytes)
            destroy(chunk);
    }
}

void ws_wgpu_return_chunks(ws_wgpu_batch *batch)
{
    for (int direction = 0; direction < WS_WGPU_DIRECTIONS; direction++) {
        ws_link *chunks = &batch->chunks[direction];
        ws_link *spares = &batch->device->spare_chunks[direction];
        for (ws_link *at = chunks->next; at != chunks;) {
            ws_wgpu_chunk *chunk = chunk_at(at);
            at = at->next;
            if (!chunk->is_mapped) {
                destroy(chunk);
                continue;
            }

            if (direction == WS_WGPU_DOWN)
                unmap(chunk);
            chunk->used = 0;
            ws_list_remove(&chunk->link);
            ws_list_append(spares, &chunk->link);
        }
        shrink(spares, MOST_SPARE_BYTES);
    }
}

void ws_wgpu_free_spare_chunks(ws_wgpu_device *device)
{
    shrink(&device->spare_chunks[WS_WGPU_UP], 0);
    shrink(&device->spare_chunks[WS_WGPU_DOWN], 0);
}
