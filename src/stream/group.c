#include <string.h>
#include <warmstart/stream_group.h>

#include "base/revive.h"
#include "base/text.h"
#include "stream/wait.h"

/* A GPU feeds its streams through eight hardware queues by default, so more would share them. A
 * stream earns its place with a few multiprocessors of its own. */
enum { MAX_DEFAULT_COUNT = 8, UNITS_PER_GPU_STREAM = 6, MIN_DEFAULT_COUNT = 2 };

struct ws_stream_group {
    ws_object object;
    ws_device *device;
    ws_link link; /* Among the device's groups. */
    char *name;
    atomic_size_t turn;
    size_t count;
    ws_stream **streams;
};

static size_t default_count(const ws_device_info *info)
{
    size_t count = info->backend == WS_BACKEND_CPU
                       ? info->units
                       : ws_divide_up(info->units, UNITS_PER_GPU_STREAM);
    return WS_MAX(WS_MIN(count, MAX_DEFAULT_COUNT), MIN_DEFAULT_COUNT);
}

static void destroy_group(ws_object *object)
{
    ws_stream_group *group = (ws_stream_group *)object;
    pthread_mutex_lock(&group->device->lock);
    ws_list_remove(&group->link);
    pthread_mutex_unlock(&group->device->lock);

    for (size_t index = 0; group->streams && index < group->count; index++)
        ws_stream_release(group->streams[index]);
    ws_object_release(group->device);
    ws_free((void *)group->streams);
    ws_free(group->name);
    ws_free(group);
}

/* Gives a new handle, or NULL. Call it with the device's lock. */
static ws_stream_group *find(ws_device *device, const char *name)
{
    for (ws_link *at = device->stream_groups.next; at != &device->stream_groups; at = at->next) {
        ws_stream_group *group = WS_CONTAINER(at, ws_stream_group, link);
        if (strcmp(group->name, name) == 0 && ws_object_retain_if_alive(&group->object))
            return group;
    }
    return NULL;
}

static ws_status build(ws_stream_group *group, const char *name, const ws_stream_options *options)
{
    ws_device *device = group->device;
    group->name = ws_copy_string(name);
    group->streams = (ws_stream **)ws_allocate(group->count, sizeof(ws_stream *));
    if (!group->name || !group->streams)
        return WS_NO_MEMORY;
    WS_TRY(ws_stream_create_many(device, options, group->count, group->streams));

    pthread_mutex_lock(&device->lock);
    ws_stream_group *rival = find(device, name);
    if (!rival)
        ws_list_append(&device->stream_groups, &group->link);
    pthread_mutex_unlock(&device->lock);
    if (!rival)
        return WS_OK;

    ws_object_release(rival);
    return ws_fail(WS_INVALID, "%s already has a stream group \"%s\"", device->info.name, name);
}

ws_status ws_stream_group_create(ws_device *device, const char *name, size_t count,
                                 const ws_stream_options *options, ws_stream_group **group)
{
    WS_REQUIRE(group);
    *group = NULL;
    WS_REQUIRE(device);
    WS_REQUIRE(name);
    if (!*name)
        return ws_fail(WS_INVALID, "a stream group's name is empty");

    ws_stream_group *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;
    ws_object_init(&self->object, destroy_group);
    ws_list_init(&self->link);
    self->device = ws_object_retain(device);
    self->count = count ? count : default_count(&device->info);

    ws_status status = build(self, name, options);
    if (status == WS_OK)
        *group = self;
    else
        ws_object_release(self);
    return status;
}

ws_status ws_stream_group_find(ws_device *device, const char *name, ws_stream_group **group)
{
    WS_REQUIRE(group);
    *group = NULL;
    WS_REQUIRE(device);
    WS_REQUIRE(name);

    pthread_mutex_lock(&device->lock);
    *group = find(device, name);
    pthread_mutex_unlock(&device->lock);
    return *group ? WS_OK
                  : ws_fail(WS_NOT_FOUND, "%s has no stream group \"%s\"", device->info.name, name);
}

ws_stream_group *ws_stream_group_retain(ws_stream_group *group)
{
    return ws_object_retain(group);
}

void ws_stream_group_release(ws_stream_group *group)
{
    ws_object_release(group);
}

const char *ws_stream_group_name(const ws_stream_group *group)
{
    return group ? group->name : NULL;
}

size_t ws_stream_group_count(const ws_stream_group *group)
{
    return group ? group->count : 0;
}

ws_stream *ws_stream_group_at(const ws_stream_group *group, size_t index)
{
    return group && index < group->count ? group->streams[index] : NULL;
}

ws_stream *ws_stream_group_next(ws_stream_group *group)
{
    return group ? group->streams[atomic_fetch_add(&group->turn, 1) % group->count] : NULL;
}

ws_status ws_stream_group_synchronize_for(ws_stream_group *group, uint64_t timeout)
{
    WS_REQUIRE(group);
    ws_patience patience = ws_patience_of(timeout);
    ws_status result = WS_OK;
    ws_text message = {0};

    /* A timeout outranks a failure, because it means that work is still running. */
    for (size_t index = 0; index < group->count && result != WS_TIMED_OUT; index++) {
        ws_status status = ws_stream_synchronize_within(group->streams[index], patience);
        if (status == WS_TIMED_OUT || (status != WS_OK && result == WS_OK)) {
            result = status;
            message.count = 0;
            ws_text_print(&message, "stream %zu of the group \"%s\": %s", index, group->name,
                          ws_last_error());
        }
    }

    if (result != WS_OK && message.status == WS_OK)
        ws_set_error("%s", message.items);
    ws_text_free(&message);
    return result;
}

ws_status ws_stream_group_synchronize(ws_stream_group *group)
{
    return ws_stream_group_synchronize_for(group, WS_FOREVER);
}
