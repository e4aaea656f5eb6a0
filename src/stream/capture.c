#include "stream/capture.h"

#include <stdio.h>

#include "device/collector.h"

enum { CAUSE_BYTES = 400 };

/* Guarded by its device's lock while it is in progress. */
typedef struct capture {
    ws_link link;
    uint64_t id;
    ws_stream *origin;
    ws_capture_mode mode;
    pthread_t thread;
    ws_captured captured; /* Where the core records, `commands` has the edges too. */
    ws_status status;     /* Of the first call that broke it. */
    char cause[CAUSE_BYTES];
} capture;

static bool is_native(const ws_device *device)
{
    return device->backend->captures.begin != NULL;
}

static capture *find(ws_device *device, uint64_t id)
{
    for (ws_link *at = device->captures.next; at != &device->captures; at = at->next)
        if (WS_CONTAINER(at, capture, link)->id == id)
            return WS_CONTAINER(at, capture, link);
    return NULL;
}

/* One native stream may have been wrapped several times. */
static capture *find_begun_on(const ws_stream *stream)
{
    ws_device *device = stream->queue.device;
    void *native = stream->queue.stream.native;
    for (ws_link *at = device->captures.next; at != &device->captures; at = at->next) {
        capture *self = WS_CONTAINER(at, capture, link);
        if (self->origin == stream || (native && self->origin->queue.stream.native == native &&
                                       !stream->queue.stream.thread_bound))
            return self;
    }
    return NULL;
}

/* Passes `status` on. A failure, with this thread's message, becomes the cause if it is the first.
 */
static ws_status note(capture *self, ws_status status)
{
    if (self && status != WS_OK && self->status == WS_OK) {
        self->status = status;
        snprintf(self->cause, sizeof self->cause, "%s", ws_last_error());
    }
    return status;
}

static ws_status check_unbroken(const capture *self, uint64_t id)
{
    if (self && self->status != WS_OK)
        return ws_fail(self->status, "the capture was broken earlier: %s", self->cause);
    if (id == WS_CAPTURE_BROKEN)
        return ws_fail(WS_INVALID, "the capture was broken earlier by a call to the driver");
    return WS_OK;
}

WS_HOT ws_status ws_capture_ask(ws_stream *stream, uint64_t *id)
{
    ws_device *device = stream->queue.device;
    if (is_native(device))
        return device->backend->captures.identify(device->self, stream->queue.stream.self, id);

    pthread_mutex_lock(&device->lock);
    *id = find(device, stream->place.id) ? stream->place.id : 0;
    atomic_store(&stream->may_capture, *id != 0);
    pthread_mutex_unlock(&device->lock);
    return WS_OK;
}

bool ws_capture_involves(ws_stream *stream)
{
    ws_device *device = stream->queue.device;
    if (!is_native(device))
        return find(device, stream->place.id) != NULL;

    return atomic_load(&stream->may_capture) &&
           device->backend->captures.is_capturing(device->self, stream->queue.stream.self);
}

bool ws_stream_is_capturing(ws_stream *stream)
{
    if (stream && is_native(stream->queue.device))
        return ws_capture_involves(stream);

    uint64_t id = 0;
    return stream && ws_capture_identify(stream, &id) == WS_OK && id;
}

static ws_status submit_natively(ws_stream *stream, const ws_command *command)
{
    ws_device *device = stream->queue.device;
    return device->backend->streams.submit(device->self, stream->queue.stream.self, command);
}

static ws_status add_to_foreign(ws_stream *stream, const ws_command *command)
{
    ws_parcel *parcel = ws_allocate(1, sizeof *parcel);
    ws_command *stored = parcel ? ws_command_store(command) : NULL;
    if (!stored) {
        ws_free(parcel);
        return WS_NO_MEMORY;
    }

    ws_device *device = stream->queue.device;
    parcel->object = &stored->object;
    WS_TRY(device->backend->captures.attach(device->self, stream->queue.stream.self,
                                            ws_collector_drop, parcel));
    return submit_natively(stream, command);
}

static ws_status add_to_ours(capture *self, ws_stream *stream, const ws_command *command)
{
    ws_device *device = stream->queue.device;
    ws_dag *dag = self->captured.commands;
    uint32_t index = (uint32_t)dag->nodes.count;
    ws_u32_array *tail = &stream->place.tail;

    WS_TRY(ws_dag_add_after(dag, command, tail->items, tail->count));
    dag->nodes.items[index].command->priority = stream->queue.stream.priority;
    if (!is_native(device)) {
        tail->count = 0;
        return ws_array_push(tail, index);
    }

    uint64_t node = 0;
    WS_TRY(submit_natively(stream, command));
    WS_TRY(device->backend->captures.last_node(device->self, stream->queue.stream.self, &node));
    return ws_map_add(&self->captured.by_node, node, index);
}

ws_status ws_capture_add(ws_stream *stream, uint64_t id, const ws_command *command)
{
    ws_device *device = stream->queue.device;
    pthread_mutex_lock(&device->lock);
    capture *self = find(device, id);
    ws_status status = check_unbroken(self, id);
    if (status == WS_OK && self)
        status = note(self, add_to_ours(self, stream, command));
    pthread_mutex_unlock(&device->lock);

    if (self || status != WS_OK)
        return status;
    return is_native(device) ? add_to_foreign(stream, command)
                             : ws_queue_submit(&stream->queue, command);
}

static ws_status merge_tail(ws_u32_array *into, const ws_u32_array *from)
{
    size_t known = into->count;
    for (size_t index = 0; index < from->count; index++) {
        size_t at = 0;
        while (at < known && into->items[at] != from->items[index])
            at++;
        if (at == known)
            WS_TRY(ws_array_push(into, from->items[index]));
    }
    return WS_OK;
}

static ws_status record_locked(capture *self, ws_stream *stream, uint64_t id,
                               const ws_command *record)
{
    ws_event *event = (ws_event *)record->event.owner;
    WS_TRY(check_unbroken(self, id));
    if (is_native(event->device))
        WS_TRY(submit_natively(stream, record));

    if (!self && is_native(event->device))
        atomic_store(&event->shared, true);
    event->place.id = id;
    event->place.tail.count = 0;
    return merge_tail(&event->place.tail, &stream->place.tail);
}

ws_status ws_capture_record(ws_stream *stream, uint64_t id, const ws_command *record)
{
    ws_device *device = stream->queue.device;
    pthread_mutex_lock(&device->lock);
    capture *self = find(device, id);
    ws_status status = note(self, record_locked(self, stream, id, record));
    pthread_mutex_unlock(&device->lock);
    return status;
}

/* Earlier work is fenced first, since a stream in a native capture can take no fence. */
static void enter(ws_stream *stream, uint64_t id)
{
    if (is_native(stream->queue.device))
        (void)ws_queue_seal(&stream->queue);
    stream->place.id = id;
    stream->place.tail.count = 0;
    atomic_store(&stream->may_capture, true);
}

static ws_status join_ours(capture *self, ws_stream *stream, uint64_t id, const ws_command *wait)
{
    WS_TRY(check_unbroken(self, id));
    if (id && id != self->id)
        return ws_fail(WS_INVALID, "a capturing stream waited for an event of another capture");
    if (stream->queue.stream.is_default)
        return ws_fail(WS_INVALID, "the default stream waited for an event of a capture");

    if (!id)
        enter(stream, self->id);
    if (is_native(stream->queue.device))
        return submit_natively(stream, wait);
    return merge_tail(&stream->place.tail, &((ws_event *)wait->event.owner)->place.tail);
}

ws_status ws_capture_join(ws_stream *stream, uint64_t id, const ws_command *wait)
{
    ws_device *device = stream->queue.device;
    ws_event *event = (ws_event *)wait->event.owner;
    ws_status status = WS_OK;

    pthread_mutex_lock(&device->lock);
    capture *self = find(device, event->place.id);
    if (self)
        status = note(find(device, id), note(self, join_ours(self, stream, id, wait)));
    pthread_mutex_unlock(&device->lock);
    if (self)
        return status;

    if (!atomic_load(&event->shared))
        return ws_fail(WS_INVALID, "the event was last recorded in a capture that has ended");

    ws_stream_expose(stream);
    return id ? submit_natively(stream, wait) : ws_queue_submit(&stream->queue, wait);
}

ws_status ws_capture_refuse(ws_device *device, uint64_t id, const char *caller, const char *subject)
{
    pthread_mutex_lock(&device->lock);
    ws_status status =
        note(find(device, id), ws_fail(WS_INVALID, "%s was called on %s", caller, subject));
    pthread_mutex_unlock(&device->lock);
    return status;
}

ws_status ws_capture_check_event(ws_event *event, const char *caller)
{
    uint64_t id = atomic_load(&event->place.id);
    if (!id)
        return WS_OK;

    pthread_mutex_lock(&event->device->lock);
    bool in_progress = find(event->device, id) != NULL;
    pthread_mutex_unlock(&event->device->lock);
    if (!in_progress && atomic_load(&event->shared))
        return WS_OK;
    return ws_capture_refuse(event->device, id, caller, "an event last recorded in a capture");
}

static void destroy_capture(capture *self)
{
    ws_object_release(self->captured.commands);
    ws_map_free(&self->captured.by_node);
    ws_free(self);
}

static ws_status begin_locked(capture *self, ws_stream *stream)
{
    static atomic_uint_fast64_t last_id;
    ws_device *device = stream->queue.device;
    if (!is_native(device)) {
        self->id = atomic_fetch_add(&last_id, 1) + 1;
        enter(stream, self->id);
        return WS_OK;
    }

    const ws_capture_table *captures = &device->backend->captures;
    enter(stream, 0);
    WS_TRY(captures->begin(device->self, stream->queue.stream.self, self->mode));
    ws_status status = captures->identify(device->self, stream->queue.stream.self, &self->id);
    if (status != WS_OK)
        (void)captures->end(device->self, stream->queue.stream.self, NULL, NULL);
    return status;
}

ws_status ws_stream_begin_capture(ws_stream *stream, ws_capture_mode mode)
{
    WS_REQUIRE(stream);
    if ((unsigned)mode > WS_CAPTURE_RELAXED)
        return ws_fail(WS_INVALID, "%d is not a capture mode", (int)mode);
    if (stream->queue.stream.is_default)
        return ws_fail(WS_INVALID, "the default stream cannot capture; create a stream");
    if (ws_stream_is_capturing(stream))
        return ws_fail(WS_INVALID, "the stream is already capturing");

    capture *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;
    self->origin = stream;
    self->mode = mode;
    self->thread = pthread_self();

    ws_device *device = stream->queue.device;
    ws_status status = ws_dag_create(&self->captured.commands);
    pthread_mutex_lock(&device->lock);
    if (status == WS_OK)
        status = begin_locked(self, stream);
    if (status == WS_OK)
        ws_list_append(&device->captures, &self->link);
    pthread_mutex_unlock(&device->lock);

    if (status != WS_OK)
        destroy_capture(self);
    return status;
}

/* Every node must lead to the end of the stream that began the capture. */
static ws_status check_joined(const capture *self)
{
    ws_u32_array ends = {0};
    ws_u32_array leaves = {0};
    ws_status status = merge_tail(&ends, &self->origin->place.tail);
    if (status == WS_OK)
        status = ws_dag_leaves(self->captured.commands, &leaves);

    size_t joined = ends.count;
    if (status == WS_OK)
        status = merge_tail(&ends, &leaves);
    if (status == WS_OK && ends.count > joined)
        status = ws_fail(WS_INVALID, "a stream that joined the capture was never waited for");

    ws_array_free(&ends);
    ws_array_free(&leaves);
    return status;
}

static ws_status conclude(capture *self, ws_dag **dag)
{
    ws_device *device = self->origin->queue.device;
    if (!is_native(device)) {
        *dag = ws_object_retain(self->captured.commands);
        return check_joined(self);
    }

    ws_status created = self->status == WS_OK ? ws_dag_create(dag) : WS_OK;
    ws_status ended = device->backend->captures.end(device->self, self->origin->queue.stream.self,
                                                    &self->captured, *dag);
    return created != WS_OK ? created : ended;
}

ws_status ws_capture_end(ws_stream *stream, ws_dag **dag)
{
    ws_device *device = stream->queue.device;
    *dag = NULL;

    pthread_mutex_lock(&device->lock);
    capture *self = find_begun_on(stream);
    bool may_end =
        self && (self->mode == WS_CAPTURE_RELAXED || pthread_equal(self->thread, pthread_self()));
    if (may_end) {
        ws_list_remove(&self->link);
        (void)note(self, conclude(self, dag));
    }
    pthread_mutex_unlock(&device->lock);

    if (!self)
        return ws_fail(WS_INVALID, "ws_stream_begin_capture was not called on this stream");
    if (!may_end)
        return ws_fail(WS_INVALID, "only a relaxed capture may end on another thread");

    ws_status status = self->status;
    if (status != WS_OK) {
        ws_object_release(*dag);
        *dag = NULL;
        ws_set_error("the capture failed: %s", self->cause);
    }
    destroy_capture(self);
    return status;
}

void ws_capture_abandon(ws_stream *stream)
{
    ws_device *device = stream->queue.device;
    pthread_mutex_lock(&device->lock);
    capture *self = find_begun_on(stream);
    if (self && self->origin != stream)
        self = NULL;
    if (self)
        ws_list_remove(&self->link);
    if (self && is_native(device))
        (void)device->backend->captures.end(device->self, stream->queue.stream.self, NULL, NULL);
    pthread_mutex_unlock(&device->lock);

    if (self)
        destroy_capture(self);
}
