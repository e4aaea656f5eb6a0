#include "backend/serial/schedule.h"

ws_status ws_serial_stream_create(void *device, const ws_stream_options *options,
                                  ws_backend_stream *stream)
{
    (void)device;
    WS_TRY(ws_drivers_check_process());
    ws_serial_stream *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    ws_list_init(&self->link);
    ws_list_init(&self->queued);
    self->priority = options->priority;
    *stream = (ws_backend_stream){.self = self, .priority = self->priority};
    return WS_OK;
}

void ws_serial_stream_destroy(void *device, void *stream)
{
    ws_serial *serial = ws_serial_of(device);
    ws_serial_stream *self = stream;
    if (ws_drivers_are_forked())
        return;

    pthread_mutex_lock(&serial->lock);
    self->is_released = true;
    ws_serial_stream_free_if_unused(self);
    ws_serial_unlock(serial);
}

void ws_serial_stream_free_if_unused(ws_serial_stream *stream)
{
    if (stream->is_released && !stream->last) {
        ws_object_release(stream->failure);
        ws_free(stream);
    }
}

ws_status ws_serial_stream_submit(void *device, void *stream, const ws_command *command)
{
    ws_serial *serial = ws_serial_of(device);
    WS_TRY(ws_drivers_check_process());
    if (command->kind == WS_COMMAND_REPLAY)
        return ws_serial_replay(serial, stream, command->graph.executable);

    ws_link entries;
    ws_list_init(&entries);
    if (ws_entries_create(serial, command, true, &entries) != WS_OK) {
        ws_entries_free(&entries);
        return WS_NO_MEMORY;
    }

    pthread_mutex_lock(&serial->lock);
    ws_entries_enqueue(serial, stream, &entries);
    ws_serial_pump(serial, false);
    ws_serial_unlock(serial);
    return WS_OK;
}

void ws_serial_stream_hold_back(void *device, void *stream, bool holds)
{
    ws_serial *serial = ws_serial_of(device);
    ws_serial_stream *self = stream;
    if (ws_serial_lock(serial) != WS_OK)
        return;

    self->is_held_back = holds;
    ws_serial_pump(serial, false);
    ws_serial_unlock(serial);
}

static ws_status await(void *device, const ws_serial_stream *stream, bool block)
{
    ws_serial *serial = ws_serial_of(device);
    WS_TRY(ws_serial_lock(serial));
    ws_status status = stream->last ? ws_serial_await(serial, stream->last, block)
                                    : ws_failure_report(stream->failure);
    ws_serial_unlock(serial);
    return status;
}

ws_status ws_serial_stream_query(void *device, void *stream)
{
    return await(device, stream, false);
}

ws_status ws_serial_stream_synchronize(void *device, void *stream)
{
    return await(device, stream, true);
}

ws_status ws_serial_copy_now(void *device, const ws_command *copy)
{
    ws_stream_options options = {.priority = WS_PRIORITY_HIGH};
    ws_backend_stream stream;
    WS_TRY(ws_serial_stream_create(device, &options, &stream));

    ws_status status = ws_serial_stream_submit(device, stream.self, copy);
    if (status == WS_OK)
        status = ws_serial_stream_synchronize(device, stream.self);
    ws_serial_stream_destroy(device, stream.self);
    return status;
}
