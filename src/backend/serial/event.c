#include "backend/serial/schedule.h"

ws_status ws_serial_event_create(void *device, bool timing, ws_backend_object *event)
{
    (void)device;
    WS_TRY(ws_drivers_check_process());
    ws_serial_event *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    self->timing = timing;
    *event = (ws_backend_object){.self = self};
    return WS_OK;
}

void ws_serial_event_destroy(void *device, void *event)
{
    ws_serial *serial = ws_serial_of(device);
    ws_serial_event *self = event;
    if (ws_drivers_are_forked())
        return;

    pthread_mutex_lock(&serial->lock);
    ws_entry_release(self->latest);
    ws_serial_unlock(serial);
    ws_free(self);
}

static ws_status await(void *device, const ws_serial_event *event, bool block)
{
    ws_serial *serial = ws_serial_of(device);
    WS_TRY(ws_serial_lock(serial));
    ws_status status = ws_serial_await(serial, event->latest, block);
    ws_serial_unlock(serial);
    return status;
}

ws_status ws_serial_event_query(void *device, void *event)
{
    return await(device, event, false);
}

ws_status ws_serial_event_synchronize(void *device, void *event)
{
    return await(device, event, true);
}

static ws_moment moment_of(const ws_serial_event *event)
{
    const ws_entry *entry = event->latest;
    return entry ? (ws_moment){true, entry->phase == WS_ENTRY_ENDED, entry->time} : (ws_moment){0};
}

ws_status ws_serial_event_elapsed(void *device, void *start, void *end, double *seconds)
{
    ws_serial *serial = ws_serial_of(device);
    WS_TRY(ws_serial_lock(serial));
    ws_status status = ws_seconds_between(moment_of(start), moment_of(end), seconds);
    ws_serial_unlock(serial);
    return status;
}
