#include "stream/prepare.h"

#include <string.h>

#include "device/buffer.h"
#include "stream/stream.h"

static ws_status span_of(ws_device *device, ws_buffer *buffer, const char *what, size_t offset,
                         size_t size, ws_span *span)
{
    if (!buffer)
        return ws_fail(WS_INVALID, "%s is NULL", what);

    WS_TRY(ws_device_check_same(device, buffer->device, what));
    return ws_buffer_span(buffer, offset, size, span);
}

static ws_status make_copy(ws_span target, ws_span source, ws_command *command)
{
    if (target.size && (!target.address || !source.address))
        return ws_fail(WS_INVALID, "the host memory of a copy of %zu bytes is NULL", target.size);
    if (ws_spans_overlap(&target, &source))
        return ws_fail(WS_INVALID, "the %zu bytes at %p overlap their copy at %p", target.size,
                       (void *)source.address, (void *)target.address);

    *command = (ws_command){.kind = target.size ? WS_COMMAND_COPY : WS_COMMAND_EMPTY,
                            .copy = {target, source}};
    return WS_OK;
}

ws_status ws_prepare_upload(ws_device *device, ws_buffer *target, size_t offset, const void *source,
                            size_t size, ws_command *command)
{
    ws_span span;
    WS_TRY(span_of(device, target, "the target buffer", offset, size, &span));
    return make_copy(span, ws_host_span(source, size), command);
}

ws_status ws_prepare_download(ws_device *device, ws_buffer *source, size_t offset, void *target,
                              size_t size, ws_command *command)
{
    ws_span span;
    WS_TRY(span_of(device, source, "the source buffer", offset, size, &span));
    return make_copy(ws_host_span(target, size), span, command);
}

ws_status ws_prepare_copy(ws_device *device, ws_buffer *target, size_t target_offset,
                          ws_buffer *source, size_t source_offset, size_t size, ws_command *command)
{
    ws_span to;
    ws_span from;
    WS_TRY(span_of(device, target, "the target buffer", target_offset, size, &to));
    WS_TRY(span_of(device, source, "the source buffer", source_offset, size, &from));
    return make_copy(to, from, command);
}

ws_status ws_prepare_fill(ws_device *device, ws_buffer *target, size_t offset, size_t size,
                          const void *pattern, size_t pattern_size, ws_command *command)
{
    ws_span span;
    WS_TRY(span_of(device, target, "the target buffer", offset, size, &span));
    if (!pattern)
        return ws_fail(WS_INVALID, "the pattern is NULL");
    if (pattern_size != 1 && pattern_size != 2 && pattern_size != 4 && pattern_size != 8)
        return ws_fail(WS_INVALID, "a pattern has 1, 2, 4 or 8 bytes, not %zu", pattern_size);
    if (offset % pattern_size || size % pattern_size)
        return ws_fail(WS_INVALID, "offset %zu and size %zu must be multiples of the pattern's %zu",
                       offset, size, pattern_size);
    if ((uintptr_t)span.address % pattern_size)
        return ws_fail(WS_INVALID, "the memory at %p is not aligned for a pattern of %zu bytes",
                       (void *)span.address, pattern_size);

    *command = (ws_command){.kind = size ? WS_COMMAND_FILL : WS_COMMAND_EMPTY,
                            .fill = {.target = span, .pattern_size = pattern_size}};
    memcpy(command->fill.pattern, pattern, pattern_size);
    return WS_OK;
}

ws_status ws_prepare_call(ws_host_function function, void *context, ws_command *command)
{
    if (!function)
        return ws_fail(WS_INVALID, "the host function is NULL");

    *command = (ws_command){.kind = WS_COMMAND_CALL, .call = {function, context}};
    return WS_OK;
}

ws_status ws_prepare_event(ws_device *device, ws_command_kind kind, ws_event *event,
                           ws_command *command)
{
    if (!event)
        return ws_fail(WS_INVALID, "the event is NULL");

    WS_TRY(ws_device_check_same(device, event->device, "the event"));
    *command = (ws_command){.kind = kind, .event = {&event->object, event->self, false}};
    return WS_OK;
}
