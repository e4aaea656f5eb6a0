#include "base/sized.h"
#include "stream/capture.h"

static void destroy_event(ws_object *object)
{
    ws_event *event = (ws_event *)object;
    ws_device *device = event->device;
    if (event->self && !event->wrapped)
        device->backend->events.destroy(device->self, event->self);
    ws_array_free(&event->place.tail);
    ws_free(event);
    ws_object_release(device);
}

/* Wraps `native`, or creates an event if that is NULL. */
static ws_status make_event(ws_device *device, void *native, bool timing, ws_event **made)
{
    ws_event *event = ws_allocate(1, sizeof *event);
    if (!event)
        return WS_NO_MEMORY;

    ws_object_init(&event->object, destroy_event);
    event->device = ws_object_retain(device);
    event->timing = timing;
    event->wrapped = native != NULL;
    atomic_init(&event->shared, event->wrapped);

    const ws_event_table *events = &device->backend->events;
    ws_backend_object object = {0};
    ws_status status = native ? events->wrap(device->self, native, &object)
                              : events->create(device->self, timing, &object);
    if (status != WS_OK) {
        ws_object_release(event);
        return status;
    }

    event->self = object.self;
    event->native = object.native;
    *made = event;
    return WS_OK;
}

ws_status ws_event_create(ws_device *device, const ws_event_options *options, ws_event **event)
{
    WS_REQUIRE(event);
    *event = NULL;
    WS_REQUIRE(device);

    ws_event_options chosen;
    WS_TRY(ws_sized_read(&chosen, options));
    return make_event(device, NULL, chosen.timing, event);
}

ws_status ws_event_wrap(ws_device *device, void *native, ws_event **event)
{
    WS_REQUIRE(event);
    *event = NULL;
    WS_REQUIRE(device);
    WS_REQUIRE(native);
    if (!device->backend->events.wrap)
        return ws_fail(WS_UNSUPPORTED, "%s has no native event to wrap", device->info.name);

    return make_event(device, native, true, event);
}

ws_event *ws_event_retain(ws_event *event)
{
    return ws_object_retain(event);
}

void ws_event_release(ws_event *event)
{
    ws_object_release(event);
}

ws_status ws_event_query(ws_event *event)
{
    WS_REQUIRE(event);
    WS_TRY(ws_capture_check_event(event, __func__));

    ws_status status = event->device->backend->events.query(event->device->self, event->self);
    return status == WS_NOT_READY ? ws_fail(status, "the event has not been reached") : status;
}

ws_status ws_event_synchronize(ws_event *event)
{
    WS_REQUIRE(event);
    WS_TRY(ws_capture_check_event(event, __func__));
    return event->device->backend->events.synchronize(event->device->self, event->self);
}

ws_status ws_event_elapsed(ws_event *start, ws_event *end, double *seconds)
{
    WS_REQUIRE(start);
    WS_REQUIRE(end);
    WS_REQUIRE(seconds);
    ws_device *device = start->device;
    WS_TRY(ws_device_check_same(device, end->device, "the end event"));
    if (!start->timing || !end->timing)
        return ws_fail(WS_INVALID, "the %s event was created without timing",
                       start->timing ? "end" : "start");

    WS_TRY(ws_event_synchronize(start));
    WS_TRY(ws_event_synchronize(end));
    return device->backend->events.elapsed(device->self, start->self, end->self, seconds);
}

void *ws_event_native(const ws_event *event)
{
    if (!event || !event->native)
        return NULL;

    atomic_store(&((ws_event *)event)->shared, true);
    return event->native;
}
