/* Commands into a command buffer. A compute encoder runs its dispatches in order, and Metal's
 * hazard tracking orders the encoders and the blits. */
#include "backend/metal/pipeline.h"
#include "backend/metal/work.h"
#include "base/clock.h"

enum { SCALAR_ALIGNMENT = 16, MAX_TILE_BYTES = 1 << 20 };

static bool can_blit(const ws_span *span)
{
    return span->handle && (span->offset | span->size) % WS_METAL_OFFSET_ALIGNMENT == 0;
}

bool ws_metal_can_encode(const ws_command *command)
{
    if (command->kind == WS_COMMAND_COPY)
        return can_blit(&command->copy.target) && can_blit(&command->copy.source);
    if (command->kind == WS_COMMAND_FILL)
        return can_blit(&command->fill.target);
    return command->kind == WS_COMMAND_LAUNCH;
}

void ws_metal_end_encoding(ws_metal_encoder *encoder)
{
    if (encoder->open)
        ws_mtl_end_encoding(encoder->open);
    encoder->open = NULL;
    encoder->pipeline = NULL;
    encoder->shared_bytes = 0;
}

static ws_status open_encoder(ws_metal_encoder *encoder, bool is_compute)
{
    if (encoder->open && encoder->is_compute == is_compute)
        return WS_OK;

    if (!encoder->commands) {
        ws_id commands = ws_mtl_command_buffer(encoder->queue);
        if (!commands)
            return ws_fail(WS_DEVICE_ERROR, "Metal gave no command buffer");
        encoder->commands = ws_mtl_retain(commands);
    }

    ws_metal_end_encoding(encoder);
    encoder->is_compute = is_compute;
    encoder->open = is_compute ? ws_mtl_compute_encoder(encoder->commands)
                               : ws_mtl_blit_encoder(encoder->commands);
    return encoder->open ? WS_OK : ws_fail(WS_DEVICE_ERROR, "Metal gave no command encoder");
}

static ws_mtl_size size_of(ws_dim3 shape)
{
    return (ws_mtl_size){shape.x, shape.y, shape.z};
}

static void encode_launch(ws_metal_encoder *encoder, const ws_launch_command *launch)
{
    const ws_metal_function *function = launch->function;
    ws_id compute = encoder->open;
    if (encoder->pipeline != function->pipeline)
        ws_mtl_set_pipeline(compute, function->pipeline);
    encoder->pipeline = function->pipeline;

    ws_bound_launch bound;
    ws_bind_launch(launch, &bound);
    for (uint32_t index = 0; index < bound.buffer_count; index++)
        if (function->bindings[index].name)
            ws_mtl_set_buffer(compute, bound.buffers[index]->handle, bound.buffers[index]->offset,
                              index);
    if (bound.scalar_bytes)
        ws_mtl_set_bytes(compute, bound.scalars, ws_round_up(bound.scalar_bytes, SCALAR_ALIGNMENT),
                         bound.buffer_count);

    /* An encoder keeps this length, which would count against the next kernel's own memory. */
    size_t shared = function->takes_shared ? launch->shared_bytes : 0;
    shared = ws_round_up(shared, WS_METAL_SHARED_ALIGNMENT);
    if (shared != encoder->shared_bytes)
        ws_mtl_set_shared_bytes(compute, shared, 0);
    encoder->shared_bytes = shared;
    ws_mtl_dispatch(compute, size_of(launch->grid), size_of(launch->block));
}

/* A blit fills with one byte only, so a wider pattern is copied from a tile of it. */
static ws_status encode_fill(ws_metal_encoder *encoder, const ws_command *command)
{
    const ws_span *target = &command->fill.target;
    const unsigned char *pattern = command->fill.pattern;
    if (memcmp(pattern, pattern + 1, command->fill.pattern_size - 1) == 0) {
        ws_mtl_fill(encoder->open, target->handle, (ws_ns_range){target->offset, target->size},
                    pattern[0]);
        return WS_OK;
    }

    ws_id tile;
    size_t tile_size = WS_MIN(target->size, MAX_TILE_BYTES);
    WS_TRY(ws_metal_new_buffer(ws_mtl_queue_device(encoder->queue), tile_size, &tile));
    ws_fill_memory(ws_mtl_buffer_contents(tile), tile_size, pattern, command->fill.pattern_size);
    for (size_t done = 0; done < target->size; done += tile_size)
        ws_mtl_copy(encoder->open, tile, 0, target->handle, target->offset + done,
                    WS_MIN(tile_size, target->size - done));

    /* The command buffer retains what it uses. */
    ws_mtl_release(tile);
    return WS_OK;
}

ws_status ws_metal_encode(ws_metal_encoder *encoder, const ws_command *command)
{
    WS_TRY(open_encoder(encoder, command->kind == WS_COMMAND_LAUNCH));
    if (command->kind == WS_COMMAND_FILL)
        return encode_fill(encoder, command);

    if (command->kind == WS_COMMAND_LAUNCH) {
        encode_launch(encoder, &command->launch);
    } else {
        const ws_span *source = &command->copy.source;
        const ws_span *target = &command->copy.target;
        ws_mtl_copy(encoder->open, source->handle, source->offset, target->handle, target->offset,
                    target->size);
    }
    return WS_OK;
}

ws_status ws_metal_await_commands(ws_id commands, uint64_t *end_time)
{
    ws_mtl_wait_until_completed(commands);
    double seconds = ws_mtl_end_time(commands);
    *end_time = seconds > 0 ? (uint64_t)(seconds * WS_NANOSECONDS_PER_SECOND) : ws_metal_now();
    if (ws_mtl_status(commands) == MTLCommandBufferStatusCompleted)
        return WS_OK;

    ws_id error = ws_mtl_error(commands);
    bool lacks_memory = error && ws_mtl_error_code(error) == MTLCommandBufferErrorOutOfMemory;
    return ws_fail(lacks_memory ? WS_NO_MEMORY : WS_DEVICE_ERROR, "%s", ws_metal_reason(error));
}
