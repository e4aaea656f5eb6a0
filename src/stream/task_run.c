/* Running a task graph: fork from the caller's stream, call the tasks, and join again. */
#include "stream/future.h"
#include "stream/pool.h"
#include "stream/task_graph.h"

typedef struct run {
    ws_task_graph *graph;
    ws_task_plan plan;
    ws_future *future; /* NULL on the caller's thread. */
    ws_stream *lanes[WS_MAX_TASK_LANES];
    uint32_t lane_count;
    uint32_t forked;   /* The lanes below this one follow the caller's stream. */
    ws_event **events; /* For each task that another lane waits for. */
} run;

static void destroy_run(run *self)
{
    for (size_t task = 0; self->events && task < self->graph->tasks.count; task++)
        ws_event_release(self->events[task]);
    for (uint32_t lane = 0; lane < self->lane_count; lane++)
        ws_stream_release(self->lanes[lane]);
    ws_task_plan_free(&self->plan);
    ws_task_graph_release(self->graph);
    ws_free((void *)self->events);
    ws_free(self);
}

/* Waiting for a lease while holding others could deadlock, so a run makes do with what there is. */
static ws_status lease_lanes(run *self, ws_stream_pool *pool)
{
    ws_stream *origin = self->lanes[0];
    WS_TRY(ws_device_check_same(origin->queue.device, pool->device, "the task graph's pool"));
    WS_TRY(ws_task_plan_spread(&self->plan, self->graph->options.max_streams));

    for (; self->lane_count < self->plan.lane_count; self->lane_count++) {
        WS_TRY(ws_stream_pool_try_lease(pool, origin->priority, &self->lanes[self->lane_count]));
        if (!self->lanes[self->lane_count])
            return ws_task_plan_spread(&self->plan, self->lane_count);
    }
    return WS_OK;
}

static ws_status prepare(run *self)
{
    WS_TRY(ws_task_plan_create(self->graph, &self->plan));
    self->events = (ws_event **)ws_allocate(self->graph->tasks.count, sizeof(ws_event *));
    if (!self->events)
        return WS_NO_MEMORY;

    ws_stream_pool *pool = ws_stream_pool_retain(self->graph->options.pool);
    if (!pool)
        WS_TRY(ws_stream_pool_default(self->lanes[0]->queue.device, &pool));
    ws_status status = lease_lanes(self, pool);
    ws_stream_pool_release(pool);
    return status;
}

static ws_status create_run(ws_task_graph *graph, ws_stream *stream, run **created)
{
    run *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;
    self->graph = ws_task_graph_retain(graph);
    self->lanes[0] = ws_stream_retain(stream);
    self->lane_count = self->forked = 1;

    ws_status status = prepare(self);
    if (status == WS_OK)
        *created = self;
    else
        destroy_run(self);
    return status;
}

static ws_status mark_end(ws_stream *stream, ws_event **event)
{
    WS_TRY(ws_event_create(stream->queue.device, NULL, event));
    return ws_stream_record(stream, *event);
}

static ws_status fork_lanes(run *self)
{
    ws_event *start = NULL;
    ws_status status = self->lane_count > 1 ? mark_end(self->lanes[0], &start) : WS_OK;
    while (status == WS_OK && self->forked < self->lane_count) {
        status = ws_stream_wait(self->lanes[self->forked], start);
        self->forked += status == WS_OK;
    }
    ws_event_release(start);
    return status;
}

/* Passes an earlier failure on, with its message. */
static ws_status join_lanes(run *self, ws_status status)
{
    char *cause = status == WS_OK ? NULL : ws_copy_string(ws_last_error());
    for (uint32_t lane = 1; lane < self->forked; lane++) {
        /* If no event is to be had, only waiting keeps the order. */
        ws_status joined = ws_stream_follow(self->lanes[0], self->lanes[lane]);
        if (joined != WS_OK)
            joined = ws_stream_synchronize(self->lanes[lane]);
        if (status == WS_OK)
            status = joined;
    }

    if (cause)
        ws_set_error("%s", cause);
    ws_free(cause);
    return status;
}

static ws_status run_task(run *self, uint32_t index)
{
    const ws_task_plan *plan = &self->plan;
    const ws_task_entry *task = &self->graph->tasks.items[index];
    ws_stream *stream = self->lanes[plan->lanes[index]];
    for (size_t edge = task->first_edge; edge < task->first_edge + task->edge_count; edge++)
        if (plan->waits[edge])
            WS_TRY(ws_stream_wait(stream, self->events[plan->sources[edge]]));

    /* A task may fail without a call to the library, and must not get an older failure's message.
     */
    ws_set_error("%s", "");
    ws_status status = task->function(task->context, stream);
    if (status != WS_OK)
        return *ws_last_error() ? status
                                : ws_fail(status, "it returned %s", ws_status_name(status));
    return plan->awaited[index] ? mark_end(stream, &self->events[index]) : WS_OK;
}

static ws_status run_tasks(run *self)
{
    WS_TRY(fork_lanes(self));
    for (size_t turn = 0; turn < self->graph->tasks.count; turn++) {
        if (self->future && ws_future_is_cancelled(self->future))
            return ws_fail(WS_CANCELED, "the task graph was cancelled");

        uint32_t index = self->plan.order[turn];
        ws_status status = run_task(self, index);
        if (status != WS_OK)
            return ws_fail(status, "the task \"%s\" failed: %s",
                           self->graph->tasks.items[index].name, ws_last_error());
    }
    return WS_OK;
}

ws_status ws_task_graph_run(ws_task_graph *graph, ws_stream *stream)
{
    WS_REQUIRE(graph);
    WS_REQUIRE(stream);

    run *self;
    WS_TRY(create_run(graph, stream, &self));
    ws_status status = join_lanes(self, run_tasks(self));
    destroy_run(self);
    return status;
}

static void note(ws_future *future, ws_status status)
{
    pthread_mutex_lock(&ws_futures_monitor.lock);
    ws_future_note(future, status);
    pthread_mutex_unlock(&ws_futures_monitor.lock);
}

static void enter(ws_future *future, ws_future_phase phase)
{
    pthread_mutex_lock(&ws_futures_monitor.lock);
    ws_future_enter(future, phase);
    pthread_mutex_unlock(&ws_futures_monitor.lock);
}

static void run_for_future(void *context)
{
    run *self = context;
    note(self->future, join_lanes(self, run_tasks(self)));
    if (ws_future_fence(self->future, self->lanes[0]) != WS_OK)
        note(self->future, ws_stream_synchronize(self->lanes[0]));
}

static void *work(void *context)
{
    ws_thread_name("ws-tasks");
    ws_future *future = ((run *)context)->future;
    ws_future_call(future, run_for_future, context);

    /* Whoever sees the future end finds the leases back, and may change the graph. */
    destroy_run(context);
    enter(future, WS_FUTURE_FENCED);
    ws_future_release(future);
    return NULL;
}

/* Takes over the run on success. */
static ws_status start(run *self, ws_future **future)
{
    ws_future *made;
    WS_TRY(ws_future_create(self->lanes[0]->queue.device, &made));
    self->future = ws_future_retain(made);
    enter(made, WS_FUTURE_RUNNING);

    ws_status status = ws_thread_start(work, self);
    if (status == WS_OK) {
        *future = made;
        return WS_OK;
    }
    enter(made, WS_FUTURE_ENDED);
    ws_future_release(self->future);
    ws_future_release(made);
    return status;
}

ws_status ws_task_graph_start(ws_task_graph *graph, ws_stream *stream, ws_future **future)
{
    WS_REQUIRE(future);
    *future = NULL;
    WS_REQUIRE(graph);
    WS_REQUIRE(stream);
    if (ws_stream_is_capturing(stream) || stream->queue.stream.thread_bound)
        return ws_fail(WS_INVALID, "another thread cannot run tasks on a %s; use ws_task_graph_run",
                       stream->queue.stream.thread_bound ? "per-thread stream"
                                                         : "capturing stream");

    run *self;
    WS_TRY(create_run(graph, stream, &self));
    ws_status status = start(self, future);
    if (status != WS_OK)
        destroy_run(self);
    return status;
}
