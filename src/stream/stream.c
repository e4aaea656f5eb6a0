#include "stream/stream.h"

#include "base/clock.h"
#include "base/sized.h"
#include "device/buffer.h"
#include "stream/capture.h"
#include "stream/pool.h"
#include "stream/prepare.h"

void ws_stream_destroy(ws_stream *stream)
{
    ws_device *device = stream->queue.device;
    ws_capture_abandon(stream);
    ws_queue_close(&stream->queue);
    ws_array_free(&stream->place.tail);
    ws_free(stream);
    ws_object_release(device);
}

static void on_last_release(ws_object *object)
{
    ws_stream *stream = (ws_stream *)object;
    if (stream->pool)
        ws_stream_pool_take_back(stream);
    else
        ws_stream_destroy(stream);
}

uint64_t ws_stream_next_serial(void)
{
    static atomic_uint_fast64_t last;
    return atomic_fetch_add_explicit(&last, 1, memory_order_relaxed) + 1;
}

static ws_status adopt(ws_device *device, const ws_backend_stream *made, ws_priority priority,
                       bool wrapped, ws_stream **adopted)
{
    ws_stream *stream = ws_allocate(1, sizeof *stream);
    if (!stream) {
        device->backend->streams.destroy(device->self, made->self);
        return WS_NO_MEMORY;
    }

    ws_object_init(&stream->object, on_last_release);
    stream->priority = priority;
    stream->created = ws_now();
    stream->serial = ws_stream_next_serial();
    atomic_fetch_add(&device->stream_counters.created, 1);
    atomic_init(&stream->may_capture, wrapped && !made->is_default);
    ws_queue_open(&stream->queue, ws_object_retain(device), made);
    atomic_store(&stream->queue.exposed, wrapped);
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
    WS_TRY(ws_priority_check(chosen.priority));

    ws_backend_stream made = {0};
    WS_TRY(device->backend->streams.create(device->self, &chosen, &made));
    return adopt(device, &made, chosen.priority, false, stream);
}

ws_status ws_stream_create_many(ws_device *device, const ws_stream_options *options, size_t count,
                                ws_stream **streams)
{
    if (count)
        WS_REQUIRE(streams);
    for (size_t index = 0; index < count; index++)
        streams[index] = NULL;
    WS_REQUIRE(device);

    ws_status status = WS_OK;
    for (size_t index = 0; index < count && status == WS_OK; index++)
        status = ws_stream_create(device, options, &streams[index]);

    for (size_t index = 0; index < count && status != WS_OK; index++) {
        ws_stream_release(streams[index]);
        streams[index] = NULL;
    }
    return status;
}

ws_status ws_stream_wrap(ws_device *device, void *native, ws_stream **stream)
{
    WS_REQUIRE(stream);
    *stream = NULL;
    WS_REQUIRE(device);

    if (!device->backend->streams.wrap)
        return native
                   ? ws_fail(WS_UNSUPPORTED, "%s has no native stream to wrap; NULL is its default",
                             device->info.name)
                   : ws_stream_default(device, WS_PRIORITY_NORMAL, stream);

    ws_backend_stream made = {0};
    WS_TRY(device->backend->streams.wrap(device->self, native, &made));
    ws_priority priority = WS_MAX(WS_MIN(made.priority, WS_PRIORITY_HIGH), WS_PRIORITY_LOW);
    return adopt(device, &made, priority, true, stream);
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

/* Whoever holds the device's lock and sees the flag clear may ask the driver about the stream. */
void ws_stream_expose(ws_stream *stream)
{
    if (stream->queue.stream.is_default || atomic_load(&stream->queue.exposed))
        return;

    pthread_mutex_lock(&stream->queue.device->lock);
    atomic_store(&stream->may_capture, true);
    atomic_store(&stream->queue.exposed, true);
    pthread_mutex_unlock(&stream->queue.device->lock);
}

void *ws_stream_native(const ws_stream *stream)
{
    if (!stream || !stream->queue.stream.native)
        return NULL;

    ws_stream_expose((ws_stream *)stream);
    return stream->queue.stream.native;
}

WS_HOT ws_status ws_stream_submit(ws_stream *stream, const ws_command *command)
{
    if (command->kind == WS_COMMAND_EMPTY)
        return WS_OK;

    uint64_t capture;
    WS_TRY(ws_capture_identify(stream, &capture));
    return capture ? ws_capture_add(stream, capture, command)
                   : ws_queue_submit(&stream->queue, command);
}

WS_HOT __attribute__((flatten)) ws_status ws_stream_launch(ws_stream *stream, ws_kernel *kernel,
                                                           const ws_launch *launch)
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

static ws_status submit_wait(ws_stream *stream, ws_event *event)
{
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

ws_status ws_stream_wait(ws_stream *stream, ws_event *event)
{
    WS_REQUIRE(stream);
    WS_TRY(submit_wait(stream, event));
    atomic_fetch_add(&stream->event_waits, 1);
    atomic_fetch_add(&stream->queue.device->stream_counters.event_waits, 1);
    return WS_OK;
}

ws_status ws_stream_follow(ws_stream *stream, ws_stream *other)
{
    WS_REQUIRE(stream);
    WS_REQUIRE(other);
    WS_TRY(ws_device_check_same(stream->queue.device, other->queue.device, "the other stream"));

    ws_event *event;
    WS_TRY(ws_event_create(stream->queue.device, NULL, &event));
    ws_status status = ws_stream_record(other, event);
    if (status == WS_OK)
        status = ws_stream_wait(stream, event);
    ws_event_release(event);
    return status;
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
