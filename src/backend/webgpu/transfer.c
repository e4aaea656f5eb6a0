/* Copies and fills. WebGPU copies only whole words, only between two buffers, and fills only with
 * zero; the kernels of transfer.wgsl do the rest. Every buffer ends at a whole word. */
#include "backend/webgpu/batch.h"

extern const char ws_wgpu_transfer_wgsl[];

/* A piece fits the least binding size and grid that WebGPU allows a device. */
enum { BLOCK_THREADS = 256, PIECE_BYTES = 32 << 20, JOB_BINDING = 2 };

typedef struct job {
    unsigned char pattern[sizeof(uint64_t)];
    uint32_t first;
    uint32_t end;
    uint32_t origin;
    uint32_t padding;
} job;

static ws_status prepare_kernel(ws_wgpu_device *device, ws_wgpu_pipeline *kernel)
{
    if (kernel->handle)
        return WS_OK;

    bool copies = kernel == &device->copy_bytes;
    const ws_wgsl_image image = {
        .scalar_bytes = sizeof(job),
        .binding_count = JOB_BINDING,
        .bindings = {{.least_size = WS_WGPU_WORD}, {.least_size = copies ? WS_WGPU_WORD : 0}}};
    return ws_wgpu_pipeline_create(&device->gpu, &image, ws_wgpu_transfer_wgsl,
                                   copies ? "copy_bytes" : "fill_bytes", kernel);
}

/* Binds the words around a part of a span, and gives where in them that part starts. */
static uint32_t bind_around(ws_wgpu_bindings *bindings, const ws_span *span, size_t skipped,
                            size_t size)
{
    size_t offset = span->offset + skipped;
    size_t first = offset % WS_WGPU_ALIGNMENT;
    bindings->entries[bindings->count] =
        (WGPUBindGroupEntry){.binding = (uint32_t)bindings->count,
                             .buffer = ws_wgpu_buffer_of(span),
                             .offset = offset - first,
                             .size = ws_round_up(first + size, WS_WGPU_WORD)};
    bindings->count++;
    return (uint32_t)first;
}

/* Copies, or without a source fills with the job's pattern. */
static ws_status run_kernel(ws_wgpu_encoder *encoder, const ws_span *target, const ws_span *source,
                            job work)
{
    ws_wgpu_device *device = encoder->device;
    ws_wgpu_pipeline *kernel = source ? &device->copy_bytes : &device->fill_bytes;
    WS_TRY(prepare_kernel(device, kernel));

    for (size_t done = 0; done < target->size; done += PIECE_BYTES) {
        size_t size = WS_MIN(target->size - done, PIECE_BYTES);
        ws_wgpu_bindings bindings;
        bindings.count = 0;
        work.first = bind_around(&bindings, target, done, size);
        work.end = work.first + (uint32_t)size;
        work.origin = source ? bind_around(&bindings, source, done, size) : 0;

        size_t words = ws_divide_up(work.end, WS_WGPU_WORD) - work.first / WS_WGPU_WORD;
        ws_dim3 grid = {(uint32_t)ws_divide_up(words, BLOCK_THREADS), 1, 1};
        WS_TRY(ws_wgpu_dispatch(encoder, kernel, &bindings, &work, sizeof work, JOB_BINDING, grid));
    }
    return WS_OK;
}

/* The pattern starts at the span's start, and has at most 8 bytes. If its size does not divide 8,
 * the span is no longer than it. */
static ws_status fill_span(ws_wgpu_encoder *encoder, const ws_span *target, const void *pattern,
                           size_t pattern_size)
{
    job work = {0};
    for (size_t index = 0; index < sizeof work.pattern; index++)
        work.pattern[(target->offset + index) % sizeof work.pattern] =
            ((const unsigned char *)pattern)[index % pattern_size];
    return run_kernel(encoder, target, NULL, work);
}

static bool is_whole_words(const ws_span *span)
{
    return (span->offset | span->size) % WS_WGPU_WORD == 0;
}

ws_status ws_wgpu_encode_fill(ws_wgpu_encoder *encoder, const ws_command *fill)
{
    static const unsigned char zeros[sizeof fill->fill.pattern];
    const ws_span *target = &fill->fill.target;
    if (!is_whole_words(target) || memcmp(fill->fill.pattern, zeros, fill->fill.pattern_size) != 0)
        return fill_span(encoder, target, fill->fill.pattern, fill->fill.pattern_size);

    ws_wgpu.CommandEncoderClearBuffer(ws_wgpu_commands(encoder), ws_wgpu_buffer_of(target),
                                      target->offset, target->size);
    return WS_OK;
}

ws_status ws_wgpu_encode_copy(ws_wgpu_encoder *encoder, const ws_command *copy)
{
    const ws_span *target = &copy->copy.target;
    const ws_span *source = &copy->copy.source;
    if (!is_whole_words(target) || !is_whole_words(source) || target->handle == source->handle)
        return run_kernel(encoder, target, source, (job){0});

    ws_wgpu.CommandEncoderCopyBufferToBuffer(ws_wgpu_commands(encoder), ws_wgpu_buffer_of(source),
                                             source->offset, ws_wgpu_buffer_of(target),
                                             target->offset, target->size);
    return WS_OK;
}

/* Writes a part of a word, as a fill. */
static ws_status upload_edge(ws_wgpu_encoder *encoder, const ws_command *copy, size_t skipped,
                             size_t size)
{
    ws_span edge = copy->copy.target;
    edge.offset += skipped;
    edge.size = size;
    return size ? fill_span(encoder, &edge, copy->copy.source.address + skipped, size) : WS_OK;
}

ws_status ws_wgpu_encode_upload(ws_wgpu_encoder *encoder, const ws_command *copy)
{
    const ws_span *target = &copy->copy.target;
    size_t head = WS_MIN(ws_round_up(target->offset, WS_WGPU_WORD) - target->offset, target->size);
    size_t end = target->size - (target->size - head) % WS_WGPU_WORD;

    for (size_t done = head; done < end; done += WS_WGPU_MOST_STAGED_BYTES) {
        ws_wgpu_staged staged;
        size_t size = WS_MIN(end - done, WS_WGPU_MOST_STAGED_BYTES);
        WS_TRY(ws_wgpu_stage(encoder->batch, WS_WGPU_UP, size, &staged));
        memcpy(ws_wgpu_staged_host(staged), copy->copy.source.address + done, size);
        ws_wgpu.CommandEncoderCopyBufferToBuffer(ws_wgpu_commands(encoder), staged.chunk->buffer,
                                                 staged.offset, ws_wgpu_buffer_of(target),
                                                 target->offset + done, size);
    }

    WS_TRY(upload_edge(encoder, copy, 0, head));
    return upload_edge(encoder, copy, end, target->size - end);
}

ws_status ws_wgpu_encode_download(ws_wgpu_encoder *encoder, const ws_command *copy)
{
    const ws_span *source = &copy->copy.source;
    for (size_t done = 0; done < source->size;) {
        size_t before = (source->offset + done) % WS_WGPU_WORD;
        size_t size = WS_MIN(source->size - done, WS_WGPU_MOST_STAGED_BYTES - before);
        size_t whole = ws_round_up(before + size, WS_WGPU_WORD);

        ws_wgpu_staged staged;
        WS_TRY(ws_wgpu_stage(encoder->batch, WS_WGPU_DOWN, whole, &staged));
        ws_wgpu.CommandEncoderCopyBufferToBuffer(
            ws_wgpu_commands(encoder), ws_wgpu_buffer_of(source), source->offset + done - before,
            staged.chunk->buffer, staged.offset, whole);

        staged.offset += before;
        ws_wgpu_download download = {staged, copy->copy.target.address + done, size};
        WS_TRY(ws_array_push(&encoder->batch->downloads, download));
        done += size;
    }
    return WS_OK;
}
