#include "backend/metal/work.h"
#include "base/thread.h"

pthread_mutex_t ws_metal_lock = PTHREAD_MUTEX_INITIALIZER;

/* A record on an idle stream, and a wait that would hold nothing up, need no entry. */
static bool pass_at_once(ws_metal_stream *self, const ws_command *command)
{
    if (command->kind == WS_COMMAND_WAIT) {
        ws_metal_mark awaited = ((ws_metal_event *)command->event.event)->latest;
        return awaited.stream == self ||
               (ws_metal_is_reached(awaited) && !ws_metal_failure_at(awaited));
    }
    if (command->kind != WS_COMMAND_RECORD || self->ended != self->submitted)
        return false;

    uint64_t record = ws_metal_record(command->event.event, (ws_metal_mark){self, self->ended});
    ws_metal_reach(command->event.event, record, ws_metal_now());
    return true;
}

static ws_status enqueue(ws_metal_stream *self, const ws_command *command)
{
    if (!self->has_thread) {
        WS_TRY(ws_thread_start(ws_metal_serve, self));
        ws_object_retain(self);
        self->has_thread = true;
    }

    ws_metal_entry *item = ws_allocate(1, sizeof *item + ws_command_extra_bytes(command));
    if (!item)
        return WS_NO_MEMORY;
    ws_command_copy(&item->command, command, item->room);
    item->number = ++self->submitted;

    if (command->kind == WS_COMMAND_RECORD) {
        item->record =
            ws_metal_record(command->event.event, (ws_metal_mark){self, self->submitted});
        item->record_time = ws_metal_now();
        ws_object_retain(command->event.event);
    } else if (command->kind == WS_COMMAND_WAIT) {
        item->awaited = ((ws_metal_event *)command->event.event)->latest;
        ws_object_retain(item->awaited.stream);
    }
    ws_list_append(&self->waiting, &item->link);
    pthread_cond_signal(&self->arrival);
    return WS_OK;
}

ws_status ws_metal_submit(void *device, void *stream, const ws_command *command)
{
    (void)device;
    WS_TRY(ws_drivers_check_process());
    pthread_mutex_lock(&ws_metal_lock);
    ws_status status = pass_at_once(stream, command) ? WS_OK : enqueue(stream, command);
    pthread_mutex_unlock(&ws_metal_lock);
    return status;
}

static ws_status settle_stream(ws_metal_stream *self, bool wait)
{
    WS_TRY(ws_drivers_check_process());
    pthread_mutex_lock(&ws_metal_lock);
    ws_status status = ws_metal_settle((ws_metal_mark){self, self->submitted}, wait);
    pthread_mutex_unlock(&ws_metal_lock);
    return status;
}

ws_status ws_metal_query_stream(void *device, void *stream)
{
    (void)device;
    return settle_stream(stream, false);
}

ws_status ws_metal_synchronize_stream(void *device, void *stream)
{
    (void)device;
    return settle_stream(stream, true);
}

/* In a forked child, the conditions may count waiters that are gone, and would wait for them. */
static void free_stream(ws_object *object)
{
    ws_metal_stream *self = (ws_metal_stream *)object;
    if (!ws_drivers_are_forked()) {
        pthread_cond_destroy(&self->arrival);
        pthread_cond_destroy(&self->progress);
    }
    ws_object_release(self->failure);
    ws_free(self);
}

ws_status ws_metal_create_stream(void *device, const ws_stream_options *options,
                                 ws_backend_stream *stream)
{
    WS_TRY(ws_drivers_check_process());
    ws_metal_stream *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    void *pool = ws_metal.open_pool();
    self->queue = ws_mtl_new_queue(device);
    ws_metal.close_pool(pool);
    if (!self->queue) {
        ws_free(self);
        return ws_fail(WS_DEVICE_ERROR, "Metal gave no command queue");
    }

    ws_object_init(&self->object, free_stream);
    ws_list_init(&self->waiting);
    ws_condition_init(&self->arrival);
    ws_condition_init(&self->progress);
    self->priority = options->priority;
    *stream = (ws_backend_stream){.self = self, .native = self->queue, .priority = self->priority};
    return WS_OK;
}

void ws_metal_destroy_stream(void *device, void *stream)
{
    (void)device;
    ws_metal_stream *self = stream;
    pthread_mutex_lock(&ws_metal_lock);
    self->is_closed = true;
    ws_id unused = ws_metal_unused_queue(self);
    if (!ws_drivers_are_forked())
        pthread_cond_signal(&self->arrival);
    pthread_mutex_unlock(&ws_metal_lock);

    ws_metal_release(unused);
    ws_object_release(self);
}
