#include "device/queue.h"

#include "device/batch.h"
#include "device/buffer.h"
#include "device/collector.h"
#include "device/pace.h"

/* How many objects are released per hold of the lock, and how far back a recycle looks. */
enum { HANDFUL = 32 };

void ws_queue_open(ws_queue *queue, ws_device *device, const ws_backend_stream *stream)
{
    *queue = (ws_queue){.device = device, .stream = *stream};
    pthread_mutex_init(&queue->lock, NULL);

    pthread_mutex_lock(&device->lock);
    ws_list_append(&device->queues, &queue->link);
    pthread_mutex_unlock(&device->lock);
}

/* An object is in the slot that this gives, or in the other of that pair. */
static size_t home_slot(const ws_object *object)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return (size_t)((uintptr_t)object * golden_ratio >> 32) % WS_QUEUE_RECENT_SLOTS;
}

static const ws_object *recent_at(const ws_queue *queue, size_t slot)
{
    return atomic_load_explicit(&queue->recent[slot], memory_order_relaxed);
}

static bool is_recent(const ws_queue *queue, const ws_object *object)
{
    size_t slot = home_slot(object);
    return recent_at(queue, slot) == object || recent_at(queue, slot ^ 1) == object;
}

static void remember(ws_queue *queue, const ws_object *object)
{
    size_t slot = home_slot(object);
    if (!is_recent(queue, object))
        atomic_store_explicit(&queue->recent[recent_at(queue, slot) ? slot ^ 1 : slot], object,
                              memory_order_relaxed);
    queue->has_recent = true;
}

/* Call it before the back end is asked for a fence or a wait. The back end orders that call and any
 * submit: an earlier submit is covered by it, and a later one finds nothing recent. */
static void forget_recent(ws_queue *queue)
{
    for (size_t slot = 0; queue->has_recent && slot < WS_QUEUE_RECENT_SLOTS; slot++)
        atomic_store_explicit(&queue->recent[slot], NULL, memory_order_relaxed);
    queue->has_recent = false;
}

static ws_status seal_locked(ws_queue *queue)
{
    queue->fence_asked = false;
    if (queue->covered == queue->submitted && queue->held.count == 0)
        return WS_OK;

    forget_recent(queue);
    WS_TRY(ws_batch_fence(queue->device, queue->stream.self, &queue->held));
    ws_map_free(&queue->positions);
    queue->covered = queue->submitted;
    return WS_OK;
}

ws_status ws_queue_seal(ws_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    ws_status status = seal_locked(queue);
    pthread_mutex_unlock(&queue->lock);
    return status;
}

/* CUDA's driver crashes if one thread records on a stream while another begins or ends a capture on
 * it. So an exposed stream is touched only by the thread that queues work on it. */
static bool may_touch(const ws_queue *queue, ws_seal_scope scope)
{
    if (!atomic_load(&queue->exposed))
        return true;
    return scope != WS_SEAL_IN_BACKGROUND &&
           (!queue->device->backend->captures.begin || pthread_equal(queue->user, pthread_self()));
}

static ws_status seal_if_due(ws_queue *queue, ws_seal_scope scope)
{
    bool due = scope == WS_SEAL_ALL ? queue->covered != queue->submitted || queue->held.count
                                    : ws_has_orphan(&queue->held);
    if (!due || queue->stream.thread_bound)
        return WS_OK;
    if (may_touch(queue, scope)) {
        ws_status status = seal_locked(queue);
        return status == WS_NOT_READY ? WS_OK : status;
    }

    /* With nothing recent, the next submit takes the lock and sees the request. */
    queue->fence_asked = true;
    forget_recent(queue);
    return WS_NOT_READY;
}

ws_status ws_queues_seal(ws_device *device, ws_seal_scope scope, bool *holding)
{
    ws_status result = WS_OK;
    pthread_mutex_lock(&device->lock);
    for (ws_link *at = device->queues.next; at != &device->queues; at = at->next) {
        ws_queue *queue = WS_CONTAINER(at, ws_queue, link);
        pthread_mutex_lock(&queue->lock);
        ws_status status = seal_if_due(queue, scope);
        if (holding && queue->held.count)
            *holding = true;
        pthread_mutex_unlock(&queue->lock);

        if (status != WS_OK && (result == WS_OK || result == WS_NOT_READY))
            result = status;
    }
    pthread_mutex_unlock(&device->lock);
    return result;
}

void ws_queue_close(ws_queue *queue)
{
    ws_device *device = queue->device;
    ws_object_release(atomic_load(&queue->milestone));

    pthread_mutex_lock(&device->lock);
    ws_list_remove(&queue->link);
    ws_status status = ws_queue_seal(queue);
    if (status == WS_NOT_READY && queue->held.count)
        ws_batch_strand(device, &queue->held);
    pthread_mutex_unlock(&device->lock);

    /* With no fence to be had, only waiting shows that the work has ended. */
    if (status != WS_OK && status != WS_NOT_READY)
        (void)ws_queue_finish(queue, true);

    device->backend->streams.destroy(device->self, queue->stream.self);
    ws_array_free(&queue->held);
    ws_map_free(&queue->positions);
    pthread_mutex_destroy(&queue->lock);
}

static ws_status hold(ws_queue *queue, ws_object *object)
{
    if (ws_map_get(&queue->positions, (uintptr_t)object) == WS_MAP_ABSENT) {
        WS_TRY(ws_array_reserve(&queue->held, 1));
        WS_TRY(ws_map_add(&queue->positions, (uintptr_t)object, 0));
        queue->held.items[queue->held.count++] = object;
        ws_hold(object);
        ws_collector_wake();
    }
    remember(queue, object);
    return WS_OK;
}

/* Takes an object out of the set, with its hold. The last one fills the gap. */
static ws_object *take(ws_queue *queue, size_t index)
{
    forget_recent(queue);
    ws_object *object = queue->held.items[index];
    queue->held.items[index] = queue->held.items[--queue->held.count];
    ws_map_remove(&queue->positions, (uintptr_t)object, 0);
    return object;
}

/* Ends a hold, and gives up the queue's lock. Whatever could not be held, or fenced, is made safe
 * by waiting for its work. */
static ws_status secure(ws_queue *queue, ws_status status)
{
    queue->user = pthread_self();
    bool fence = queue->stream.thread_bound || queue->fence_asked;
    pthread_mutex_unlock(&queue->lock);

    if (status == WS_OK && fence) {
        pthread_mutex_lock(&queue->device->lock);
        status = ws_queue_seal(queue);
        pthread_mutex_unlock(&queue->device->lock);
    }
    return status == WS_OK || status == WS_NOT_READY ? WS_OK : ws_queue_finish(queue, true);
}

ws_status ws_queue_hold(ws_queue *queue, ws_object *object)
{
    pthread_mutex_lock(&queue->lock);
    queue->submitted++;
    ws_status status = object ? hold(queue, object) : WS_OK;
    return secure(queue, status);
}

static void count_command(ws_queue *queue)
{
    const void *self = (const void *)(uintptr_t)pthread_self();
    const void *first = atomic_load_explicit(&queue->first_thread, memory_order_relaxed);
    if (first == self ||
        (!first && atomic_compare_exchange_strong(&queue->first_thread, &first, self))) {
        uint64_t count = atomic_load_explicit(&queue->first_thread_commands, memory_order_relaxed);
        atomic_store_explicit(&queue->first_thread_commands, count + 1, memory_order_relaxed);
    } else {
        atomic_fetch_add_explicit(&queue->other_commands, 1, memory_order_relaxed);
    }
}

uint64_t ws_queue_count_commands(const ws_queue *queue)
{
    return atomic_load(&queue->first_thread_commands) + atomic_load(&queue->other_commands);
}

/* Only launches and replays come often enough to be worth asking. */
static bool is_all_recent(const ws_queue *queue, const ws_command *command)
{
    if (command->kind == WS_COMMAND_REPLAY)
        return is_recent(queue, command->graph.owner) &&
               is_recent(queue, &command->graph.dag->object);
    if (command->kind != WS_COMMAND_LAUNCH)
        return false;

    const ws_launch_command *launch = &command->launch;
    bool all = is_recent(queue, launch->kernel);
    for (size_t index = 0; index < launch->arg_count; index++)
        if (launch->args[index].span.owner)
            all &= is_recent(queue, launch->args[index].span.owner);
    return all;
}

__attribute__((noinline)) static ws_status hold_all(ws_queue *queue, const ws_command *command)
{
    ws_status status = WS_OK;
    pthread_mutex_lock(&queue->lock);
    queue->submitted++;
    for (size_t index = 0; index < ws_command_object_count(command) && status == WS_OK; index++)
        if (ws_command_object(command, index))
            status = hold(queue, ws_command_object(command, index));
    return secure(queue, status);
}

WS_HOT __attribute__((flatten)) ws_status ws_queue_submit(ws_queue *queue,
                                                          const ws_command *command)
{
    ws_device *device = queue->device;
    WS_TRY(device->backend->streams.submit(device->self, queue->stream.self, command));

    /* The caller's references last until here. Holding afterwards means that any fence which covers
     * the hold also follows the work, and that no lock is held while the driver blocks. */
    count_command(queue);
    ws_status status = is_all_recent(queue, command) ? WS_OK : hold_all(queue, command);
    if (!device->backend->bounds_its_streams)
        ws_queue_pace(queue, command);
    return status;
}

/* The first `ended` submits have ended. If more have come since, the set stays. */
static void release_ended(ws_queue *queue, uint64_t ended, bool failed)
{
    size_t count = HANDFUL;
    while (count == HANDFUL) {
        ws_object *objects[HANDFUL];
        count = 0;
        pthread_mutex_lock(&queue->lock);
        if (queue->submitted == ended) {
            /* After a failure, a fence is what tells ws_device_synchronize. */
            queue->fence_asked = false;
            queue->covered = failed ? queue->covered : ended;
            queue->succeeded = failed ? queue->succeeded : ended;
            while (count < HANDFUL && queue->held.count)
                objects[count++] = take(queue, queue->held.count - 1);
        }
        pthread_mutex_unlock(&queue->lock);

        for (size_t index = 0; index < count; index++)
            ws_unhold(objects[index]);
    }
}

ws_status ws_queue_finish(ws_queue *queue, bool wait)
{
    pthread_mutex_lock(&queue->lock);
    forget_recent(queue);
    uint64_t submitted = queue->submitted;
    pthread_mutex_unlock(&queue->lock);

    ws_device *device = queue->device;
    const ws_stream_table *streams = &device->backend->streams;
    ws_status status =
        (wait ? streams->synchronize : streams->query)(device->self, queue->stream.self);
    if (status == WS_NOT_READY || status == WS_INVALID)
        return status;

    release_ended(queue, submitted, status != WS_OK);
    ws_batches_collect(device);
    return status;
}

void ws_queue_recycle(ws_queue *queue)
{
    ws_object *freed[HANDFUL];
    size_t count = 0;

    pthread_mutex_lock(&queue->lock);
    size_t oldest = queue->held.count - WS_MIN(queue->held.count, HANDFUL);
    for (size_t index = queue->held.count; index-- > oldest;) {
        ws_object *object = queue->held.items[index];
        if (atomic_load_explicit(&object->references, memory_order_acquire) == WS_HOLD &&
            ws_buffer_free_in_order(object, queue->stream.self))
            freed[count++] = take(queue, index);
    }
    pthread_mutex_unlock(&queue->lock);

    for (size_t index = 0; index < count; index++)
        ws_unhold(freed[index]);
}
