#include "device/pace.h"

/* A replay takes memory for each node, but a few dozen can always be queued. */
enum { STRETCH_COMMANDS = 16384, MAX_REPLAY_WEIGHT = 256 };

typedef struct milestone {
    ws_object object;
    ws_device *device;
    void *event;
} milestone;

static void destroy_milestone(ws_object *object)
{
    milestone *self = (milestone *)object;
    if (self->event)
        self->device->backend->events.destroy(self->device->self, self->event);
    ws_object_release(self->device);
    ws_free(self);
}

/* NULL after a failure. */
static milestone *record_milestone(ws_queue *queue)
{
    milestone *self = ws_allocate(1, sizeof *self);
    if (!self)
        return NULL;

    ws_device *device = queue->device;
    ws_object_init(&self->object, destroy_milestone);
    self->device = ws_object_retain(device);

    ws_backend_object event = {0};
    if (device->backend->events.create(device->self, false, &event) == WS_OK) {
        self->event = event.self;
        ws_command record = {.kind = WS_COMMAND_RECORD,
                             .event = {.owner = &self->object, .event = event.self}};
        if (device->backend->streams.submit(device->self, queue->stream.self, &record) == WS_OK &&
            ws_queue_hold(queue, &self->object) == WS_OK)
            return self;
    }
    ws_object_release(self);
    return NULL;
}

void ws_queue_pace(ws_queue *queue, const ws_command *command)
{
    uint64_t weight = command->kind == WS_COMMAND_REPLAY
                          ? WS_MIN(command->graph.dag->nodes.count + 1, MAX_REPLAY_WEIGHT)
                          : 1;
    uint64_t before = atomic_fetch_add_explicit(&queue->weight, weight, memory_order_relaxed);
    if (before % STRETCH_COMMANDS + weight < STRETCH_COMMANDS)
        return;

    /* Without a new milestone, the next stretch waits for the old one. */
    milestone *latest = record_milestone(queue);
    milestone *earlier =
        latest ? (milestone *)atomic_exchange(&queue->milestone, &latest->object) : NULL;

    /* A failure of the work stays with the stream. */
    if (earlier)
        (void)queue->device->backend->events.synchronize(queue->device->self, earlier->event);
    ws_object_release(earlier);
}
