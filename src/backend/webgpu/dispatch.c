/* Encoding launches. wgpu puts the barriers between them. */
#include "backend/webgpu/batch.h"

enum { SCALARS_BYTES = 64 << 10 };

WGPUCommandEncoder ws_wgpu_commands(ws_wgpu_encoder *encoder)
{
    if (encoder->pass) {
        ws_wgpu.ComputePassEncoderEnd(encoder->pass);
        ws_wgpu.ComputePassEncoderRelease(encoder->pass);
        encoder->pass = NULL;
    }
    return encoder->commands;
}

/* Encodes one copy that brings the scalars of many dispatches, whose values are written later. */
static ws_status refill_scalars(ws_wgpu_encoder *encoder, size_t slot_size)
{
    ws_wgpu_device *device = encoder->device;
    if (!device->scalars)
        WS_TRY(ws_wgpu_create_buffer(&device->gpu,
                                     WGPUBufferUsage_Uniform | WGPUBufferUsage_CopyDst,
                                     SCALARS_BYTES, &device->scalars));

    ws_wgpu_staged staged;
    size_t size = WS_MIN(encoder->steps_left * slot_size, SCALARS_BYTES);
    WS_TRY(ws_wgpu_stage(encoder->batch, WS_WGPU_UP, size, &staged));
    ws_wgpu.CommandEncoderCopyBufferToBuffer(ws_wgpu_commands(encoder), staged.chunk->buffer,
                                             staged.offset, device->scalars, 0, size);
    encoder->scalars = ws_wgpu_staged_host(staged);
    encoder->scalars_size = size;
    encoder->scalars_used = 0;
    return WS_OK;
}

static ws_status place_scalars(ws_wgpu_encoder *encoder, const void *scalars, size_t size,
                               uint32_t *offset)
{
    size_t slot_size =
        ws_round_up(size, encoder->device->gpu.adapter->limits.minUniformBufferOffsetAlignment);
    slot_size = ws_round_up(slot_size, WS_WGPU_WORD);
    if (slot_size > encoder->scalars_size - encoder->scalars_used)
        WS_TRY(refill_scalars(encoder, slot_size));

    *offset = (uint32_t)encoder->scalars_used;
    memcpy(encoder->scalars + *offset, scalars, size);
    encoder->scalars_used += slot_size;
    return WS_OK;
}

static bool are_same(const ws_wgpu_bindings *a, const ws_wgpu_bindings *b)
{
    for (size_t index = 0; index < a->count; index++) {
        const WGPUBindGroupEntry *first = &a->entries[index], *second = &b->entries[index];
        if (first->buffer != second->buffer || first->offset != second->offset ||
            first->size != second->size)
            return false;
    }
    return true;
}

static void choose_group(ws_wgpu_encoder *encoder, const ws_wgpu_pipeline *pipeline,
                         const ws_wgpu_bindings *bindings)
{
    if (pipeline == encoder->pipeline && are_same(bindings, &encoder->bindings))
        return;

    if (encoder->group)
        ws_wgpu.BindGroupRelease(encoder->group);
    WGPUBindGroupDescriptor descriptor = {
        .layout = pipeline->group, .entryCount = bindings->count, .entries = bindings->entries};
    encoder->group = ws_wgpu.DeviceCreateBindGroup(encoder->device->gpu.device, &descriptor);
    encoder->pipeline = pipeline;
    memcpy(encoder->bindings.entries, bindings->entries,
           bindings->count * sizeof *bindings->entries);
}

ws_status ws_wgpu_dispatch(ws_wgpu_encoder *encoder, const ws_wgpu_pipeline *pipeline,
                           ws_wgpu_bindings *bindings, const void *scalars, size_t size,
                           uint32_t scalar_binding, ws_dim3 grid)
{
    uint32_t offset = 0;
    if (size) {
        WS_TRY(place_scalars(encoder, scalars, size, &offset));
        bindings->entries[bindings->count++] = (WGPUBindGroupEntry){
            .binding = scalar_binding, .buffer = encoder->device->scalars, .size = size};
    }

    bool is_set = encoder->pass && pipeline == encoder->pipeline;
    if (!encoder->pass)
        encoder->pass = ws_wgpu.CommandEncoderBeginComputePass(encoder->commands, NULL);
    if (!is_set)
        ws_wgpu.ComputePassEncoderSetPipeline(encoder->pass, pipeline->handle);

    choose_group(encoder, pipeline, bindings);
    ws_wgpu.ComputePassEncoderSetBindGroup(encoder->pass, 0, encoder->group, size != 0, &offset);
    ws_wgpu.ComputePassEncoderDispatchWorkgroups(encoder->pass, grid.x, grid.y, grid.z);
    return WS_OK;
}

static ws_status reserve_snapshots(ws_wgpu_encoder *encoder, size_t size)
{
    ws_wgpu_device *device = encoder->device;
    if (device->snapshots && size <= ws_wgpu.BufferGetSize(device->snapshots))
        return WS_OK;

    WGPUBuffer larger;
    WGPUBufferUsage usage =
        WGPUBufferUsage_Storage | WGPUBufferUsage_Uniform | WGPUBufferUsage_CopyDst;
    WS_TRY(ws_wgpu_create_buffer(&device->gpu, usage, size, &larger));
    if (device->snapshots)
        ws_wgpu.BufferRelease(device->snapshots);
    device->snapshots = larger;

    /* A later buffer may get the handle of the one just released. */
    encoder->pipeline = NULL;
    return WS_OK;
}

static bool needs_snapshot(const ws_binding *declared, const ws_wgpu_bindings *bindings,
                           const WGPUBindGroupEntry *entry)
{
    for (size_t index = 0; declared[entry->binding].is_read_only && index < bindings->count;
         index++) {
        const WGPUBindGroupEntry *other = &bindings->entries[index];
        if (other->buffer == entry->buffer && !declared[other->binding].is_read_only)
            return true;
    }
    return false;
}

/* wgpu refuses one buffer as both read-only and writable, even in ranges that lie apart. So the
 * read-only ranges are copied, and the launch reads the copies. */
static ws_status take_snapshots(ws_wgpu_encoder *encoder, const ws_binding *declared,
                                ws_wgpu_bindings *bindings)
{
    size_t total = 0;
    for (size_t index = 0; index < bindings->count; index++)
        if (needs_snapshot(declared, bindings, &bindings->entries[index]))
            total += ws_round_up(bindings->entries[index].size, WS_WGPU_ALIGNMENT);
    if (!total)
        return WS_OK;

    WS_TRY(reserve_snapshots(encoder, total));
    size_t offset = 0;
    for (size_t index = 0; index < bindings->count; index++) {
        WGPUBindGroupEntry *entry = &bindings->entries[index];
        if (!needs_snapshot(declared, bindings, entry))
            continue;

        WGPUBuffer snapshots = encoder->device->snapshots;
        ws_wgpu.CommandEncoderCopyBufferToBuffer(ws_wgpu_commands(encoder), entry->buffer,
                                                 entry->offset, snapshots, offset, entry->size);
        entry->buffer = snapshots;
        entry->offset = offset;
        offset += ws_round_up(entry->size, WS_WGPU_ALIGNMENT);
    }
    return WS_OK;
}

ws_status ws_wgpu_encode_launch(ws_wgpu_encoder *encoder, const ws_launch_command *launch)
{
    const ws_wgpu_function *function = launch->function;
    ws_bound_launch bound;
    ws_bind_launch(launch, &bound);

    ws_wgpu_bindings bindings;
    bindings.count = 0;
    for (uint32_t index = 0; index < bound.buffer_count; index++) {
        const ws_binding *declared = &function->bindings[index];
        const ws_span *span = bound.buffers[index];
        if (declared->least_size)
            bindings.entries[bindings.count++] = (WGPUBindGroupEntry){
                .binding = index,
                .buffer = ws_wgpu_buffer_of(span),
                .offset = span->offset,
                .size = declared->is_uniform ? declared->least_size : span->size};
    }
    WS_TRY(take_snapshots(encoder, function->bindings, &bindings));

    size_t size = function->image->scalar_bytes;
    if (size > bound.scalar_bytes)
        memset(bound.scalars + bound.scalar_bytes, 0, size - bound.scalar_bytes);
    return ws_wgpu_dispatch(encoder, &function->pipeline, &bindings, bound.scalars, size,
                            bound.buffer_count, launch->grid);
}
