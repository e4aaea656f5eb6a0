/* A pool's streams: handing them out, taking them back and trimming them. */
#include "stream/pool.h"

#include "base/clock.h"
#include "base/revive.h"
#include "base/sized.h"
#include "stream/capture.h"

enum { DEFAULT_MAX_LEASES = 32, DEFAULT_MAX_IDLE_SECONDS = 60 };

static pthread_mutex_t *const lock = &ws_pools_monitor.lock;

static ws_stream *stream_at(ws_link *link)
{
    return WS_CONTAINER(link, ws_stream, pool_link);
}

static ws_stream *unshelve(ws_shelf *shelf, ws_link *link)
{
    ws_list_remove(link);
    shelf->kept--;
    return stream_at(link);
}

static void shelve(ws_shelf *shelf, ws_link *list, ws_stream *stream)
{
    ws_list_append(list, &stream->pool_link);
    shelf->kept++;
}

static size_t destroy_all(ws_link *list)
{
    size_t count = 0;
    for (ws_link *at = list->next; at != list; count++) {
        ws_stream *stream = stream_at(at);
        at = at->next;
        ws_stream_destroy(stream);
    }
    return count;
}

/* Asks the back end about a stream that is off its shelf, and so nobody else's. */
static ws_stream_state examine(ws_stream *stream)
{
    if (ws_stream_is_capturing(stream))
        return WS_STREAM_CAPTURING;

    atomic_store(&stream->may_capture, false);
    atomic_store(&stream->queue.exposed, false);
    ws_status status = ws_queue_finish(&stream->queue, false);
    return status == WS_OK          ? WS_STREAM_IDLE
           : status == WS_NOT_READY ? WS_STREAM_BUSY
                                    : WS_STREAM_FAILED;
}

/* Moves the streams of `list` that came back at least `idle` ago to `taken`. */
static void take_expired(ws_shelf *shelf, ws_link *list, uint64_t now, uint64_t idle,
                         ws_link *taken)
{
    for (ws_link *at = list->next; at != list;) {
        ws_stream *stream = stream_at(at);
        at = at->next;
        if (now - WS_MIN(stream->returned, now) >= idle)
            ws_list_append(taken, &unshelve(shelf, &stream->pool_link)->pool_link);
    }
}

static size_t trim_shelf(ws_stream_pool *pool, ws_shelf *shelf, uint64_t idle)
{
    ws_link doomed;
    ws_link doubtful;
    ws_list_init(&doomed);
    ws_list_init(&doubtful);
    uint64_t now = ws_now();

    pthread_mutex_lock(lock);
    take_expired(shelf, &shelf->idle, now, idle, &doomed);
    take_expired(shelf, &shelf->draining, now, idle, &doubtful);
    while (!ws_list_is_empty(&doubtful)) {
        ws_stream *stream = stream_at(doubtful.next);
        ws_list_remove(&stream->pool_link);
        pthread_mutex_unlock(lock);
        ws_stream_state state = examine(stream);
        pthread_mutex_lock(lock);

        if (state == WS_STREAM_IDLE || state == WS_STREAM_FAILED) {
            ws_list_append(&doomed, &stream->pool_link);
        } else {
            stream->returned = now;
            shelve(shelf, &shelf->draining, stream);
        }
    }
    pthread_mutex_unlock(lock);

    size_t count = destroy_all(&doomed);
    pthread_mutex_lock(lock);
    pool->stats.trimmed += count;
    pthread_mutex_unlock(lock);
    return count;
}

size_t ws_stream_pool_trim(ws_stream_pool *pool, uint64_t idle)
{
    size_t count = 0;
    for (size_t index = 0; pool && index < WS_PRIORITY_COUNT; index++)
        count += trim_shelf(pool, &pool->shelves[index], idle);
    return count;
}

/* Gives the stream that has been draining longest, if it is idle by now. Otherwise a new stream
 * will be made, and this one makes way if the shelf is full: its work still finishes. */
static ws_stream *reclaim(ws_stream_pool *pool, ws_shelf *shelf)
{
    ws_stream *stream = unshelve(shelf, shelf->draining.next);
    pthread_mutex_unlock(lock);
    ws_stream_state state = examine(stream);
    pthread_mutex_lock(lock);
    if (state == WS_STREAM_IDLE)
        return stream;

    bool has_room = shelf->kept + shelf->taken < pool->options.max_leases;
    if (state == WS_STREAM_CAPTURING || (state == WS_STREAM_BUSY && has_room)) {
        shelve(shelf, &shelf->draining, stream);
    } else {
        pthread_mutex_unlock(lock);
        ws_stream_destroy(stream);
        pthread_mutex_lock(lock);
    }
    return NULL;
}

static ws_status create_stream(ws_stream_pool *pool, ws_priority priority, ws_stream **stream)
{
    ws_stream_options options = {.struct_size = sizeof options, .priority = priority};
    ws_status status = ws_stream_create(pool->device, &options, stream);

    pthread_mutex_lock(lock);
    pool->stats.misses += status == WS_OK;
    pthread_mutex_unlock(lock);
    return status;
}

ws_status ws_slot_fill(ws_stream_pool *pool, ws_priority priority, ws_stream **stream)
{
    /* The latest to come back goes out first, so that those not needed grow old. */
    ws_shelf *shelf = ws_shelf_of(pool, priority);
    ws_stream *chosen = NULL;
    if (!ws_list_is_empty(&shelf->idle))
        chosen = unshelve(shelf, shelf->idle.previous);
    else if (!ws_list_is_empty(&shelf->draining))
        chosen = reclaim(pool, shelf);
    pool->stats.hits += chosen != NULL;
    pthread_mutex_unlock(lock);

    if (!chosen)
        WS_TRY(create_stream(pool, priority, &chosen));
    atomic_store_explicit(&chosen->object.references, 1, memory_order_relaxed);
    atomic_store_explicit(&chosen->leased, true, memory_order_relaxed);
    chosen->serial = ws_stream_next_serial();
    chosen->pool = ws_object_retain(pool);
    *stream = chosen;
    return WS_OK;
}

ws_status ws_stream_pool_try_lease(ws_stream_pool *pool, ws_priority priority, ws_stream **stream)
{
    ws_shelf *shelf = ws_shelf_of(pool, priority);
    *stream = NULL;
    pthread_mutex_lock(lock);
    if (shelf->taken == pool->options.max_leases) {
        pthread_mutex_unlock(lock);
        return WS_OK;
    }
    shelf->taken++;
    ws_status status = ws_slot_fill(pool, priority, stream);
    if (status != WS_OK) {
        pthread_mutex_lock(lock);
        ws_slot_give_up(pool, priority);
        pthread_mutex_unlock(lock);
    }
    return status;
}

static bool starts_expired(const ws_stream_pool *pool, ws_link *list, uint64_t now)
{
    return !ws_list_is_empty(list) &&
           now - WS_MIN(stream_at(list->next)->returned, now) >= pool->options.max_idle;
}

void ws_stream_pool_take_back(ws_stream *stream)
{
    /* With no handle left, nothing changes the counts. A native handle may have queued more. */
    bool may_capture = atomic_load(&stream->may_capture);
    bool idle = !may_capture && stream->queue.succeeded == stream->queue.submitted;
    if (may_capture)
        ws_capture_abandon(stream);

    ws_stream_pool *pool = stream->pool;
    ws_shelf *shelf = ws_shelf_of(pool, stream->priority);
    uint64_t now = stream->returned = ws_now();
    atomic_store_explicit(&stream->leased, false, memory_order_relaxed);

    pthread_mutex_lock(lock);
    bool overdue =
        starts_expired(pool, &shelf->idle, now) || starts_expired(pool, &shelf->draining, now);
    shelve(shelf, idle ? &shelf->idle : &shelf->draining, stream);
    ws_slot_give_up(pool, stream->priority);
    pthread_mutex_unlock(lock);

    if (overdue)
        trim_shelf(pool, shelf, pool->options.max_idle);
    ws_object_release(pool);
}

static void relieve(ws_pressure_hook *hook)
{
    ws_stream_pool *pool = WS_CONTAINER(hook, ws_stream_pool, hook);
    if (ws_object_retain_if_alive(&pool->object)) {
        ws_stream_pool_trim(pool, 0);
        ws_object_release(pool);
    }
}

static void destroy_pool(ws_object *object)
{
    ws_stream_pool *pool = (ws_stream_pool *)object;
    ws_device_remove_hook(pool->device, &pool->hook);
    for (size_t index = 0; index < WS_PRIORITY_COUNT; index++) {
        destroy_all(&pool->shelves[index].idle);
        destroy_all(&pool->shelves[index].draining);
    }
    ws_object_release(pool->device);
    ws_free(pool);
}

ws_status ws_stream_pool_create(ws_device *device, const ws_stream_pool_options *options,
                                ws_stream_pool **pool)
{
    WS_REQUIRE(pool);
    *pool = NULL;
    WS_REQUIRE(device);

    ws_stream_pool_options chosen;
    WS_TRY(ws_sized_read(&chosen, options));
    if (!chosen.max_leases)
        chosen.max_leases = DEFAULT_MAX_LEASES;
    if (!chosen.max_idle)
        chosen.max_idle = DEFAULT_MAX_IDLE_SECONDS * WS_NANOSECONDS_PER_SECOND;

    ws_monitors_start();
    ws_stream_pool *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    ws_object_init(&self->object, destroy_pool);
    self->device = ws_object_retain(device);
    self->options = chosen;
    for (size_t index = 0; index < WS_PRIORITY_COUNT; index++) {
        ws_list_init(&self->shelves[index].idle);
        ws_list_init(&self->shelves[index].draining);
    }
    self->hook.relieve = relieve;
    ws_device_add_hook(device, &self->hook);
    *pool = self;
    return WS_OK;
}

ws_stream_pool *ws_stream_pool_retain(ws_stream_pool *pool)
{
    return ws_object_retain(pool);
}

void ws_stream_pool_release(ws_stream_pool *pool)
{
    ws_object_release(pool);
}

ws_status ws_stream_pool_get_stats(ws_stream_pool *pool, ws_stream_pool_stats *stats)
{
    WS_REQUIRE(pool);
    WS_REQUIRE(stats);

    pthread_mutex_lock(lock);
    ws_stream_pool_stats ours = pool->stats;
    for (size_t index = 0; index < WS_PRIORITY_COUNT; index++) {
        ours.leased += pool->shelves[index].taken;
        ours.kept += pool->shelves[index].kept;
    }
    pthread_mutex_unlock(lock);
    return ws_sized_write(stats, &ours);
}
