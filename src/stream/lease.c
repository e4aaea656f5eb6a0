/* Waiting in line for a pool's slots. */
#include "stream/pool.h"
#include "stream/wait.h"

typedef enum request_phase { WAITING, GRANTED, CLAIMED, CANCELLED } request_phase;

struct ws_lease_request {
    ws_link link;
    ws_stream_pool *pool;
    ws_priority priority;
    request_phase phase;
    uint64_t since;
};

static ws_monitor *const monitor = &ws_pools_monitor;

/* Those of every pool, oldest first. */
static ws_link waiting = {&waiting, &waiting};

static void leave_line(ws_lease_request *request, request_phase phase)
{
    ws_stream_pool *pool = request->pool;
    ws_list_remove(&request->link);
    request->phase = phase;
    pool->stats.waiting--;
    pool->stats.wait_seconds += ws_seconds(ws_now() - request->since);
    atomic_fetch_sub(&pool->device->stream_counters.leases_waiting, 1);
    pthread_cond_broadcast(&monitor->changed);
}

void ws_pools_after_fork(void)
{
    while (!ws_list_is_empty(&waiting))
        leave_line(WS_CONTAINER(waiting.next, ws_lease_request, link), CANCELLED);
}

void ws_slot_give_up(ws_stream_pool *pool, ws_priority priority)
{
    for (ws_link *at = waiting.next; pool->stats.waiting && at != &waiting; at = at->next) {
        ws_lease_request *request = WS_CONTAINER(at, ws_lease_request, link);
        if (request->pool == pool && request->priority == priority) {
            leave_line(request, GRANTED);
            return;
        }
    }
    ws_shelf_of(pool, priority)->taken--;
}

ws_status ws_stream_pool_request(ws_stream_pool *pool, ws_priority priority,
                                 ws_lease_request **request)
{
    WS_REQUIRE(request);
    *request = NULL;
    WS_REQUIRE(pool);
    WS_TRY(ws_priority_check(priority));

    ws_lease_request *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;
    self->pool = ws_object_retain(pool);
    self->priority = priority;
    self->since = ws_now();

    ws_shelf *shelf = ws_shelf_of(pool, priority);
    pthread_mutex_lock(&monitor->lock);
    if (shelf->taken < pool->options.max_leases) {
        shelf->taken++;
        self->phase = GRANTED;
    } else {
        ws_list_append(&waiting, &self->link);
        pool->stats.waits++;
        pool->stats.waiting++;
        atomic_fetch_add(&pool->device->stream_counters.leases_waiting, 1);
    }
    pthread_mutex_unlock(&monitor->lock);
    *request = self;
    return WS_OK;
}

static ws_status refuse(const ws_lease_request *request, request_phase phase, uint64_t timeout)
{
    static const char *const names[WS_PRIORITY_COUNT] = {"low", "normal", "high"};
    if (phase == CANCELLED)
        return ws_fail(WS_CANCELED, "the request for a lease was cancelled");
    if (phase == CLAIMED)
        return ws_fail(WS_INVALID, "the request has already given its lease");
    return ws_fail(WS_TIMED_OUT, "the pool's leases of %s priority, %u in all, were out for %g s",
                   names[request->priority - WS_PRIORITY_LOW], request->pool->options.max_leases,
                   ws_seconds(timeout));
}

/* Call it with the lock, which it releases. After a failure, the request can be asked again. */
static ws_status claim(ws_lease_request *request, ws_stream **stream)
{
    request->phase = CLAIMED;
    ws_status status = ws_slot_fill(request->pool, request->priority, stream);
    if (status != WS_OK) {
        pthread_mutex_lock(&monitor->lock);
        request->phase = GRANTED;
        pthread_mutex_unlock(&monitor->lock);
    }
    return status;
}

ws_status ws_lease_request_wait(ws_lease_request *request, uint64_t timeout, ws_stream **stream)
{
    WS_REQUIRE(stream);
    *stream = NULL;
    WS_REQUIRE(request);

    uint64_t deadline = ws_patience_of(timeout).deadline;
    pthread_mutex_lock(&monitor->lock);
    while (request->phase == WAITING && timeout &&
           ws_condition_wait_until(&monitor->changed, &monitor->lock, deadline))
        continue;

    request_phase phase = request->phase;
    if (phase == GRANTED)
        return claim(request, stream);
    request->pool->stats.timeouts += phase == WAITING && timeout;
    pthread_mutex_unlock(&monitor->lock);
    return refuse(request, phase, timeout);
}

bool ws_lease_request_cancel(ws_lease_request *request)
{
    if (!request)
        return false;

    pthread_mutex_lock(&monitor->lock);
    request_phase phase = request->phase;
    if (phase == WAITING) {
        leave_line(request, CANCELLED);
    } else if (phase == GRANTED) {
        request->phase = CANCELLED;
        ws_slot_give_up(request->pool, request->priority);
    }
    pthread_mutex_unlock(&monitor->lock);
    return phase == WAITING || phase == GRANTED;
}

void ws_lease_request_release(ws_lease_request *request)
{
    if (!request)
        return;

    ws_lease_request_cancel(request);
    ws_object_release(request->pool);
    ws_free(request);
}

ws_status ws_stream_pool_lease(ws_stream_pool *pool, ws_priority priority, uint64_t timeout,
                               ws_stream **stream)
{
    WS_REQUIRE(stream);
    *stream = NULL;
    WS_REQUIRE(pool);
    WS_TRY(ws_priority_check(priority));

    WS_TRY(ws_stream_pool_try_lease(pool, priority, stream));
    if (*stream)
        return WS_OK;

    ws_lease_request *request;
    WS_TRY(ws_stream_pool_request(pool, priority, &request));
    ws_status status = ws_lease_request_wait(request, timeout, stream);
    ws_lease_request_release(request);
    return status;
}
