/* A device's shared streams and its own pool. */
#include <warmstart/stream_pool.h>
#include <warmstart/stream_stats.h>

#include "stream/stream.h"

typedef struct defaults {
    ws_object object;
    ws_stream_pool *pool;
    ws_stream *streams[WS_PRIORITY_COUNT]; /* Guarded by the device's lock. NULL until needed. */
} defaults;

static void destroy_defaults(ws_object *object)
{
    defaults *self = (defaults *)object;
    for (size_t index = 0; index < WS_PRIORITY_COUNT; index++)
        ws_stream_release(self->streams[index]);
    ws_stream_pool_release(self->pool);
    ws_free(self);
}

static ws_status create_defaults(ws_device *device, ws_object **object)
{
    defaults *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    ws_object_init(&self->object, destroy_defaults);
    ws_status status = ws_stream_pool_create(device, NULL, &self->pool);
    if (status == WS_OK)
        *object = &self->object;
    else
        ws_object_release(self);
    return status;
}

ws_status ws_stream_pool_default(ws_device *device, ws_stream_pool **pool)
{
    WS_REQUIRE(pool);
    *pool = NULL;
    WS_REQUIRE(device);

    ws_object *object;
    WS_TRY(ws_device_attachment(device, WS_ATTACHMENT_STREAMS, create_defaults, &object));
    *pool = ws_stream_pool_retain(((defaults *)object)->pool);
    ws_object_release(object);
    return WS_OK;
}

/* Gives a new handle to the stream in `slot`, or empties the slot if that stream has failed. */
static ws_stream *take_if_sound(ws_device *device, ws_stream **slot)
{
    pthread_mutex_lock(&device->lock);
    ws_stream *stream = ws_stream_retain(*slot);
    pthread_mutex_unlock(&device->lock);

    ws_stream_info info = {.struct_size = sizeof info};
    if (!stream || ws_stream_get_info(stream, &info) != WS_OK || info.state != WS_STREAM_FAILED)
        return stream;

    pthread_mutex_lock(&device->lock);
    ws_stream *evicted = *slot == stream ? stream : NULL;
    if (evicted)
        *slot = NULL;
    pthread_mutex_unlock(&device->lock);

    ws_stream_release(evicted);
    ws_stream_release(stream);
    return NULL;
}

/* Threads that race may each make a stream, and all get the same. */
static ws_status fill(ws_device *device, ws_priority priority, ws_stream **slot, ws_stream **stream)
{
    ws_stream_options options = {.struct_size = sizeof options, .priority = priority};
    ws_stream *made;
    bool is_native = priority == WS_PRIORITY_NORMAL && device->backend->streams.wrap;
    WS_TRY(is_native ? ws_stream_wrap(device, NULL, &made)
                     : ws_stream_create(device, &options, &made));
    if (priority == WS_PRIORITY_NORMAL && !is_native)
        made->queue.stream.is_default = true;

    pthread_mutex_lock(&device->lock);
    if (!*slot)
        *slot = ws_stream_retain(made);
    *stream = ws_stream_retain(*slot);
    pthread_mutex_unlock(&device->lock);
    ws_stream_release(made);
    return WS_OK;
}

ws_status ws_stream_default(ws_device *device, ws_priority priority, ws_stream **stream)
{
    WS_REQUIRE(stream);
    *stream = NULL;
    WS_REQUIRE(device);
    WS_TRY(ws_priority_check(priority));

    ws_object *object;
    WS_TRY(ws_device_attachment(device, WS_ATTACHMENT_STREAMS, create_defaults, &object));
    ws_stream **slot = &((defaults *)object)->streams[priority - WS_PRIORITY_LOW];
    *stream = take_if_sound(device, slot);
    ws_status status = *stream ? WS_OK : fill(device, priority, slot, stream);
    ws_object_release(object);
    return status;
}
