/* An open device: its handles, its attachments and its answer to memory pressure. */
#include "device/device.h"

#include "base/sized.h"
#include "base/thread.h"
#include "device/batch.h"
#include "device/collector.h"

/* Even an idle stream takes a moment to reach a fence, so a trim looks a few times. */
enum { TRIM_LOOKS = 20, TRIM_LOOK_NANOSECONDS = 100 * 1000 };

ws_device *ws_device_retain(ws_device *device)
{
    if (!device)
        return NULL;

    pthread_mutex_lock(&device->lock);
    device->handles++;
    pthread_mutex_unlock(&device->lock);
    return ws_object_retain(device);
}

static void collect(ws_device *device)
{
    ws_collector_release_dropped();
    ws_batches_collect(device);
    ws_collector_settle();
}

static ws_status finish_work(ws_device *device)
{
    ws_status sealed = ws_queues_seal(device, WS_SEAL_ALL, NULL);
    ws_status waited = ws_batches_wait(device, WS_SEAL_ALL);
    collect(device);
    return waited != WS_OK ? waited : sealed;
}

void ws_device_release(ws_device *device)
{
    if (!device)
        return;

    ws_object *detached[WS_ATTACHMENT_COUNT] = {0};
    pthread_mutex_lock(&device->lock);
    bool last = --device->handles == 0;
    for (size_t slot = 0; last && slot < WS_ATTACHMENT_COUNT; slot++) {
        detached[slot] = device->attachments[slot];
        device->attachments[slot] = NULL;
    }
    pthread_mutex_unlock(&device->lock);

    for (size_t slot = 0; slot < WS_ATTACHMENT_COUNT; slot++)
        ws_object_release(detached[slot]);
    if (last)
        (void)finish_work(device);
    ws_object_release(device);
}

ws_status ws_device_get_info(const ws_device *device, ws_device_info *info)
{
    WS_REQUIRE(device);
    WS_REQUIRE(info);
    return ws_sized_write(info, &device->info);
}

void *ws_device_native(const ws_device *device)
{
    return device ? device->native : NULL;
}

ws_status ws_device_synchronize(ws_device *device)
{
    WS_REQUIRE(device);
    WS_TRY(ws_batches_rescue(device));
    ws_status status = finish_work(device);

    /* A stream that could take no fence from this thread is covered by waiting for everything. */
    if (status == WS_NOT_READY)
        status = device->backend->devices.synchronize(device->self);
    return status != WS_NOT_READY
               ? status
               : ws_fail(WS_INVALID, "waiting for a native stream that another thread uses would "
                                     "break a capture in progress");
}

ws_status ws_device_attachment(ws_device *device, ws_attachment slot,
                               ws_status (*create)(ws_device *device, ws_object **object),
                               ws_object **object)
{
    pthread_mutex_lock(&device->lock);
    *object = ws_object_retain(device->attachments[slot]);
    pthread_mutex_unlock(&device->lock);
    if (*object)
        return WS_OK;

    ws_object *created = NULL;
    WS_TRY(create(device, &created));

    pthread_mutex_lock(&device->lock);
    if (!device->attachments[slot] && device->handles)
        device->attachments[slot] = ws_object_retain(created);
    *object = ws_object_retain(device->attachments[slot] ? device->attachments[slot] : created);
    pthread_mutex_unlock(&device->lock);

    ws_object_release(created);
    return WS_OK;
}

void ws_device_add_hook(ws_device *device, ws_pressure_hook *hook)
{
    pthread_mutex_lock(&device->hooks_lock);
    ws_list_append(&device->hooks, &hook->link);
    pthread_mutex_unlock(&device->hooks_lock);
}

void ws_device_remove_hook(ws_device *device, ws_pressure_hook *hook)
{
    pthread_mutex_lock(&device->hooks_lock);
    ws_list_remove(&hook->link);
    pthread_mutex_unlock(&device->hooks_lock);
}

/* A hook may remove any hook, so a placeholder in the list keeps the position. */
static void run_hooks(ws_device *device)
{
    ws_pressure_hook position = {0};
    pthread_mutex_lock(&device->hooks_lock);
    for (ws_link *at = device->hooks.next; at != &device->hooks;) {
        ws_pressure_hook *hook = WS_CONTAINER(at, ws_pressure_hook, link);
        ws_list_append(at->next, &position.link);
        if (hook->relieve)
            hook->relieve(hook);
        at = position.link.next;
        ws_list_remove(&position.link);
    }
    pthread_mutex_unlock(&device->hooks_lock);
}

void ws_device_trim(ws_device *device)
{
    if (!device)
        return;

    (void)ws_queues_seal(device, WS_SEAL_ALL, NULL);
    for (int look = 0; look < TRIM_LOOKS && ws_batches_collect(device); look++)
        ws_thread_sleep(TRIM_LOOK_NANOSECONDS);
    collect(device);

    run_hooks(device);
    if (device->backend->devices.trim)
        device->backend->devices.trim(device->self);
}

void ws_device_relieve(ws_device *device)
{
    (void)ws_queues_seal(device, WS_SEAL_ORPHANS, NULL);
    (void)ws_batches_wait(device, WS_SEAL_ORPHANS);
    ws_device_trim(device);
}

void ws_device_explain_other(const ws_device *device, const ws_device *other, const char *what)
{
    ws_set_error("%s belongs to %s%s, not to %s%s", what, other->info.name,
                 other->wrapped ? " (a wrapped context)" : "", device->info.name,
                 device->wrapped ? " (a wrapped context)" : "");
}
