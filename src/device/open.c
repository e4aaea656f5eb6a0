/* Finding devices, and the list of those that are open. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/revive.h"
#include "base/sized.h"
#include "device/batch.h"
#include "device/collector.h"

static struct {
    pthread_mutex_t lock; /* Taken before any device's. */
    ws_link devices;
    uint32_t used_backends; /* One bit for each that has opened a device. */
} registry = {PTHREAD_MUTEX_INITIALIZER, {&registry.devices, &registry.devices}, 0};

static ws_device *device_at(ws_link *link)
{
    return WS_CONTAINER(link, ws_device, link);
}

/* Applies pthread_mutex_lock or pthread_mutex_unlock. Call it with the device's lock. */
static void for_each_queue_lock(ws_device *device, int (*apply)(pthread_mutex_t *lock))
{
    for (ws_link *at = device->queues.next; at != &device->queues; at = at->next)
        apply(&WS_CONTAINER(at, ws_queue, link)->lock);
}

/* A fork must not catch a background thread inside a lock, which nothing would then unlock. */
static void before_fork(void)
{
    ws_collector_settle();
    pthread_mutex_lock(&registry.lock);
    for (ws_link *at = registry.devices.next; at != &registry.devices; at = at->next) {
        pthread_mutex_lock(&device_at(at)->lock);
        for_each_queue_lock(device_at(at), pthread_mutex_lock);
    }
    ws_collector_on_fork(WS_FORK_BEFORE);
    ws_backends_on_fork(WS_FORK_BEFORE);
}

static void after_fork(ws_fork_phase phase)
{
    ws_backends_on_fork(phase);
    ws_collector_on_fork(phase);
    for (ws_link *at = registry.devices.next; at != &registry.devices; at = at->next) {
        for_each_queue_lock(device_at(at), pthread_mutex_unlock);
        pthread_mutex_unlock(&device_at(at)->lock);
    }
    pthread_mutex_unlock(&registry.lock);
}

static void init_hooks_lock(ws_device *device)
{
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&device->hooks_lock, &recursive);
    pthread_mutexattr_destroy(&recursive);
}

static void in_parent(void)
{
    after_fork(WS_FORK_PARENT);
}

/* The thread that was running hooks is gone. Hooks may block, so a fork does not wait for them. */
static void in_child(void)
{
    for (ws_link *at = registry.devices.next; at != &registry.devices; at = at->next)
        init_hooks_lock(device_at(at));
    after_fork(WS_FORK_CHILD);
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}

static ws_status start_backend(ws_backend backend, const ws_backend_table **table, uint32_t *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);

    WS_TRY(ws_backend_find(backend, table));
    return (*table)->devices.count(count);
}

ws_status ws_backend_device_count(ws_backend backend, uint32_t *count)
{
    WS_REQUIRE(count);
    *count = 0;
    const ws_backend_table *table;
    return start_backend(backend, &table, count);
}

static ws_status describe(ws_backend backend, uint32_t index, const ws_backend_table **table,
                          ws_device_info *info)
{
    uint32_t count = 0;
    WS_TRY(start_backend(backend, table, &count));
    if (index >= count)
        return ws_fail(WS_UNAVAILABLE, "there is no %s:%u; this machine has %u such device%s",
                       ws_backend_name(backend), index, count, count == 1 ? "" : "s");

    *info = (ws_device_info){.struct_size = sizeof *info, .backend = backend, .index = index};
    snprintf(info->name, sizeof info->name, "%s:%u", ws_backend_name(backend), index);
    info->languages = ws_backend_languages(backend);
    return (*table)->devices.describe(index, info);
}

ws_status ws_backend_device_info(ws_backend backend, uint32_t index, ws_device_info *info)
{
    WS_REQUIRE(info);
    const ws_backend_table *table;
    ws_device_info ours;
    WS_TRY(describe(backend, index, &table, &ours));
    return ws_sized_write(info, &ours);
}

bool ws_device_visit_all(bool (*visit)(ws_device *device))
{
    bool any = false;
    ws_device *current = NULL;
    do {
        pthread_mutex_lock(&registry.lock);
        ws_link *at = current ? current->link.next : registry.devices.next;
        while (at != &registry.devices && !ws_object_retain_if_alive(&device_at(at)->object))
            at = at->next;
        pthread_mutex_unlock(&registry.lock);

        ws_object_release(current);
        current = at == &registry.devices ? NULL : device_at(at);
        if (current && visit(current))
            any = true;
    } while (current);
    return any;
}

static void destroy_device(ws_object *object)
{
    ws_device *device = (ws_device *)object;
    pthread_mutex_lock(&registry.lock);
    ws_list_remove(&device->link);
    pthread_mutex_unlock(&registry.lock);

    ws_batches_destroy_spares(device);
    device->backend->devices.close(device->self);
    pthread_mutex_destroy(&device->lock);
    pthread_mutex_destroy(&device->hooks_lock);
    ws_free(device);
}

/* Takes over `opened`, even on failure. Call it with the registry's lock. */
static ws_status add_device(const ws_backend_table *table, ws_backend_object opened,
                            const ws_device_info *info, bool wrapped, ws_device **added)
{
    ws_device *device = ws_allocate(1, sizeof *device);
    if (!device) {
        table->devices.close(opened.self);
        return WS_NO_MEMORY;
    }

    ws_object_init(&device->object, destroy_device);
    device->backend = table;
    device->self = opened.self;
    device->native = opened.native;
    device->info = *info;
    device->wrapped = wrapped;

    init_hooks_lock(device);
    pthread_mutex_init(&device->lock, NULL);

    ws_list_init(&device->hooks);
    ws_list_init(&device->queues);
    ws_list_init(&device->batches);
    ws_list_init(&device->spare_batches);
    ws_list_init(&device->captures);
    ws_list_init(&device->named_graphs);
    ws_list_init(&device->stream_groups);
    ws_list_append(&registry.devices, &device->link);

    /* Exit handlers run in reverse, so this one precedes those of the driver just started. */
    if (!(registry.used_backends & 1U << table->id) && atexit(ws_collector_stop) == 0)
        registry.used_backends |= 1U << table->id;

    *added = device;
    return WS_OK;
}

/* Retains the open device that has this native handle, or if that is NULL, this index. */
static ws_device *find_open(ws_backend backend, uint32_t index, const void *native)
{
    for (ws_link *at = registry.devices.next; at != &registry.devices; at = at->next) {
        ws_device *device = device_at(at);
        bool same =
            native ? device->native == native : !device->wrapped && device->info.index == index;
        if (device->info.backend == backend && same && ws_object_retain_if_alive(&device->object))
            return device;
    }
    return NULL;
}

static ws_status open_new(ws_backend backend, uint32_t index, ws_device **device)
{
    const ws_backend_table *table;
    ws_device_info info;
    ws_backend_object opened = {0};
    WS_TRY(describe(backend, index, &table, &info));
    WS_TRY(table->devices.open(index, &opened));
    return add_device(table, opened, &info, false, device);
}

static ws_status wrap_new(const ws_backend_table *table, void *native, ws_device **device)
{
    uint32_t index = 0;
    ws_backend_object opened = {0};
    WS_TRY(table->devices.wrap(native, &index, &opened));

    ws_device_info info;
    ws_status status = describe(table->id, index, &table, &info);
    if (status != WS_OK) {
        table->devices.close(opened.self);
        return status;
    }

    WS_TRY(add_device(table, opened, &info, true, device));
    if (table->devices.adopt)
        table->devices.adopt(opened.self, &(*device)->info);
    return WS_OK;
}

ws_status ws_device_acquire(ws_backend backend, uint32_t index, void *native, ws_device **device)
{
    const ws_backend_table *table;
    uint32_t count = 0;
    WS_TRY(start_backend(backend, &table, &count));
    if (native && !table->devices.wrap)
        return ws_fail(WS_UNSUPPORTED, "the %s back end has no native device to wrap",
                       ws_backend_name(backend));

    ws_status status = WS_OK;
    pthread_mutex_lock(&registry.lock);
    ws_device *found = find_open(backend, index, native);
    if (!found)
        status = native ? wrap_new(table, native, &found) : open_new(backend, index, &found);
    pthread_mutex_unlock(&registry.lock);

    *device = ws_device_retain(found);
    ws_object_release(found);
    return status;
}

ws_status ws_device_wrap(ws_backend backend, void *native, ws_device **device)
{
    WS_REQUIRE(device);
    *device = NULL;
    WS_REQUIRE(native);
    return ws_device_acquire(backend, 0, native, device);
}
