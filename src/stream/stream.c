#include "stream/stream.h"

#include "base/sized.h"
#include "device/buffer.h"
#include "stream/capture.h"
#include "stream/prepare.h"

static void destroy_stream(ws_object *object)
{
    ws_stream *stream = (ws_stream *)object;
    ws_device *device = stream->queue.device;
    ws_capture_abandon(stream);
    ws_queue_close(&stream->queue);
    ws_array_free(&stream->place.tail);
    ws_free(stream);
    ws_object_release(device);
}

static ws_status adopt(ws_device *device, const ws_backend_stream *made, bool wrapped,
                       ws_stream **adopted)
{
    ws_stream *stream = ws_allocate(1, sizeof *stream);
    if (!stream) {
        device->backend->streams.destroy(device->self, made->self);
        return WS_NO_MEMORY;
    }

    ws_object_init(&stream->object, destroy_stream);
    atomic_init(&stream->may_capture, wrapped && !made->is_default);
    ws_queue_open(&stream->queue, ws_object_retain(device), made);
    *adopted = stream;
    return WS_OK;
}

ws_status ws_stream_create(ws_device *device, const ws_stream_options *options, ws_stream **stream)
{
    WS_REQUIRE(stream);
    *stream = NULL;
    WS_REQUIRE(device);

    ws_stream_options chosen;
    WS_TRY(ws_sized_read(&chosen, options));
    if (chosen.priority < WS_PRIORITY_LOW || chosen.priority > WS_PRIORITY_HIGH)
        return ws_fail(WS_INVALID, "%d is not a priority", (int)chosen.priority);

    ws_backend_stream made = {0};
    WS_TRY(device->backend->streams.create(device->self, &chosen, &made));
    return adopt(device, &made, false, stream);
}

ws_status ws_stream_wrap(ws_device *device, void *native, ws_stream **stream)
{
    WS_REQUIRE(stream);
    *stream = NULL;
    WS_REQUIRE(device);

    ws_backend_stream made = {0};
    WS_TRY(device->backend->streams.wrap(device->self, native, &made));
    return adopt(device, &made, true, stream);
}

ws_stream *ws_stream_retain(ws_stream *stream)
{
    return ws_object_retain(stream);
}

void ws_stream_release(ws_stream *stream)
{
    ws_object_release(stream);
}

ws_device *ws_stream_device(const ws_stream *stream)
{
    return stream ? stream->queue.device : NULL;
}

void *ws_stream_native(const ws_stream *stream)
{
    if (!stream || !stream->queue.stream.native)
        return NULL;

    if (!stream->queue.stream.is_default)
        atomic_store(&((ws_stream *)stream)->may_capture, true);
    return stream->queue.stream.native;
}

ws_status ws_stream_submit(ws_stream *stream, const ws_command *command)
{
    if (command->kind == WS_COMMAND_EMPTY)
        return WS_OK;

    uint64_t capture;
    WS_TRY(ws_capture_identify(stream, &capture));
    return capture ? ws_capture_add(stream, capture, command)
                   : ws_queue_submit(&stream->queue, command);
}

ws_status ws_stream_launch(ws_stream *stream, ws_kernel *kernel, const ws_launch *launch)
{
    WS_REQUIRE(stream);
    ws_prepared_launch prepared;
    WS_TRY(ws_prepare_launch(stream->queue.device, kernel, launch, &prepared));
    ws_status status = ws_stream_submit(stream, &prepared.command);
    ws_prepared_launch_free(&prepared);
    return status;
}

ws_status ws_stream_upload(ws_stream *stream, ws_buffer *target, size_t offset, const void *source,
                           size_t size)
{
    WS_REQUIRE(stream);
    ws_command command;
    WS_TRY(ws_prepare_upload(stream->queue.device, target, offset, source, size, &command));
    return ws_stream_submit(stream, &command);
}

ws_status ws_stream_download(ws_stream *stream, ws_buffer *source, size_t offset, void *target,
                             size_t size)
{
    WS_REQUIRE(stream);
    ws_command command;
    WS_TRY(ws_prepare_download(stream->queue.device, source, offset, target, size, &command));
    return ws_stream_submit(stream, &command);
}

ws_status ws_stream_copy(ws_stream *stream, ws_buffer *target, size_t target_offset,
                         ws_buffer *source, size_t source_offset, size_t size)
{
    WS_REQUIRE(stream);
    ws_command command;
    WS_TRY(ws_prepare_copy(stream->queue.device, target, target_offset, source, source_offset, size,
                           &command));
    return ws_stream_submit(stream, &command);
}

ws_status ws_stream_fill(ws_stream *stream, ws_buffer *target, size_t offset, size_t size,
                         const void *pattern, size_t pattern_size)
{
    WS_REQUIRE(stream);
    ws_command command;
    WS_TRY(ws_prepare_fill(stream->queue.device, target, offset, size, pattern, pattern_size,
                           &command));
    return ws_stream_submit(stream, &command);
}

ws_status ws_stream_call(ws_stream *stream, ws_host_function function, void *context)
{
    WS_REQUIRE(stream);
    ws_command command;
    WS_TRY(ws_prepare_call(function, context, &command));
    return ws_stream_submit(stream, &command);
}

ws_status ws_stream_allocate(ws_stream *stream, size_t size, ws_buffer **buffer)
{
    WS_REQUIRE(buffer);
    *buffer = NULL;
    WS_REQUIRE(stream);
    if (ws_stream_is_capturing(stream))
        return ws_fail(WS_INVALID, "a stream cannot allocate during a capture; "
                                   "use ws_buffer_create, and the graph will keep the buffer");

    ws_queue *queue = &stream->queue;
    ws_queue_recycle(queue);

    ws_buffer *made;
    WS_TRY(ws_buffer_create_in_order(queue->device, queue->stream.self, size, &made));

    /* Even if no work uses it, it must not be freed before the stream has allocated it. */
    ws_status status = ws_queue_hold(queue, &made->object);
    if (status == WS_OK)
        *buffer = made;
    else
        ws_object_release(made);
    return status;
}

ws_status ws_stream_record(ws_stream *stream, ws_event *event)
{
    WS_REQUIRE(stream);
    ws_command command;
    WS_TRY(ws_prepare_event(stream->queue.device, WS_COMMAND_RECORD, event, &command));

    uint64_t capture;
    WS_TRY(ws_capture_identify(stream, &capture));
    if (capture)
        return ws_capture_record(stream, capture, &command);

    WS_TRY(ws_queue_submit(&stream->queue, &command));
    atomic_store(&event->place.id, 0);
    return WS_OK;
}

ws_status ws_stream_wait(ws_stream *stream, ws_event *event)
{
    WS_REQUIRE(stream);
    ws_command command;
    WS_TRY(ws_prepare_event(stream->queue.device, WS_COMMAND_WAIT, event, &command));

    uint64_t capture;
    WS_TRY(ws_capture_identify(stream, &capture));
    if (atomic_load(&event->place.id) || atomic_load(&event->shared))
        return ws_capture_join(stream, capture, &command);

    command.event.external = capture != 0;
    return capture ? ws_capture_add(stream, capture, &command)
                   : ws_queue_submit(&stream->queue, &command);
}

static ws_status finish(ws_stream *stream, bool wait, const char *caller)
{
    uint64_t capture;
    WS_TRY(ws_capture_identify(stream, &capture));
    if (capture)
        return ws_capture_refuse(stream->queue.device, capture, caller, "a capturing stream");

    ws_status status = ws_queue_finish(&stream->queue, wait);
    return status == WS_NOT_READY ? ws_fail(status, "the stream's work has not finished") : status;
}

ws_status ws_stream_query(ws_stream *stream)
{
    WS_REQUIRE(stream);
    return finish(stream, false, __func__);
}

ws_status ws_stream_synchronize(ws_stream *stream)
{
    WS_REQUIRE(stream);
    return finish(stream, true, __func__);
}
