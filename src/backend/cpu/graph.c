/* Replays on the CPU: each node is posted as soon as the last node that it waits for has ended. */
#include "backend/cpu/schedule.h"

typedef struct node {
    ws_cpu_job job;
    ws_cpu_replay *replay;
    uint32_t waiting; /* Edges that this replay has yet to pass. */
    uint32_t first_successor;
    uint32_t successor_count;
    uint32_t mark; /* For a record or a wait, its index in a replay's marks. */
} node;

/* Replays run in turn, so they share the nodes' state. */
typedef struct cpu_executable {
    node *nodes;
    uint32_t *successors;
    ws_u32_array event_nodes;
    ws_cpu_mark *last_end;
} cpu_executable;

struct ws_cpu_replay {
    cpu_executable *executable;
    const ws_dag *dag;
    ws_cpu_stream *stream;
    ws_cpu_job *whole;
    size_t unfinished;
    size_t mark_count;
    ws_cpu_mark *marks[]; /* What each event node meant when the replay was queued. */
};

static bool uses_event(const ws_command *command)
{
    return command->kind == WS_COMMAND_RECORD || command->kind == WS_COMMAND_WAIT;
}

static void link_successors(cpu_executable *self, const ws_dag *dag)
{
    for (size_t edge = 0; edge < dag->edges.count; edge++)
        self->nodes[dag->edges.items[edge].from].successor_count++;

    uint32_t total = 0;
    for (size_t index = 0; index < dag->nodes.count; index++) {
        self->nodes[index].first_successor = total;
        total += self->nodes[index].successor_count;
        self->nodes[index].successor_count = 0;
    }

    for (uint32_t index = 0; index < dag->nodes.count; index++) {
        for (size_t edge = 0; edge < dag->nodes.items[index].edge_count; edge++) {
            node *from = &self->nodes[ws_dag_edge_at(dag, index, edge)->from];
            self->successors[from->first_successor + from->successor_count++] = index;
        }
    }
}

static ws_status build(cpu_executable *self, const ws_dag *dag)
{
    self->nodes = ws_allocate(dag->nodes.count, sizeof *self->nodes);
    self->successors = ws_allocate(dag->edges.count, sizeof *self->successors);
    if (!self->nodes || !self->successors)
        return WS_NO_MEMORY;

    link_successors(self, dag);
    for (uint32_t index = 0; index < dag->nodes.count; index++) {
        self->nodes[index].mark = (uint32_t)self->event_nodes.count;
        if (uses_event(dag->nodes.items[index].command))
            WS_TRY(ws_array_push(&self->event_nodes, index));
    }
    return WS_OK;
}

ws_status ws_cpu_instantiate(void *device, const ws_dag *dag, ws_backend_object *executable)
{
    cpu_executable *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    ws_status status = build(self, dag);
    if (status == WS_OK)
        *executable = (ws_backend_object){.self = self};
    else
        ws_cpu_executable_destroy(device, self);
    return status;
}

void ws_cpu_executable_destroy(void *device, void *executable)
{
    (void)device;
    cpu_executable *self = executable;
    ws_cpu_pool_lock();
    ws_cpu_mark_release(self->last_end);
    ws_cpu_pool_unlock();

    ws_array_free(&self->event_nodes);
    ws_free(self->successors);
    ws_free(self->nodes);
    ws_free(self);
}

static const ws_command *event_command(const ws_cpu_replay *replay, size_t mark)
{
    return replay->dag->nodes.items[replay->executable->event_nodes.items[mark]].command;
}

/* No event changes until every allocation has succeeded. */
static ws_status bind_events(ws_cpu_replay *replay)
{
    for (size_t mark = 0; mark < replay->mark_count; mark++) {
        if (event_command(replay, mark)->kind != WS_COMMAND_RECORD)
            continue;
        replay->marks[mark] = ws_allocate(1, sizeof(ws_cpu_mark));
        if (!replay->marks[mark])
            return WS_NO_MEMORY;
        ws_cpu_mark_init(replay->marks[mark]);
    }

    for (size_t mark = 0; mark < replay->mark_count; mark++) {
        ws_cpu_event *event = event_command(replay, mark)->event.event;
        if (replay->marks[mark])
            ws_cpu_event_record(event, replay->marks[mark]);
        else
            replay->marks[mark] = ws_cpu_event_latest(event);
    }
    return WS_OK;
}

ws_status ws_cpu_replay_create(const ws_command *command, ws_cpu_mark *end, ws_cpu_mark **turn,
                               ws_cpu_replay **replay)
{
    cpu_executable *executable = command->graph.executable;
    size_t mark_count = executable->event_nodes.count;
    ws_cpu_replay *self = ws_allocate(1, sizeof *self + mark_count * sizeof(ws_cpu_mark *));
    if (!self)
        return WS_NO_MEMORY;

    self->executable = executable;
    self->dag = command->graph.dag;
    self->mark_count = mark_count;
    if (bind_events(self) != WS_OK) {
        ws_cpu_replay_destroy(self);
        return WS_NO_MEMORY;
    }

    *turn = executable->last_end;
    executable->last_end = ws_cpu_mark_retain(end);
    *replay = self;
    return WS_OK;
}

static void begin_node(ws_cpu_replay *replay, node *self)
{
    bool waits = self->job.command->kind == WS_COMMAND_WAIT;
    ws_cpu_stream_begin(replay->stream, &self->job, waits ? replay->marks[self->mark] : NULL);
}

static void end_node(ws_cpu_job *job, ws_failure *failure)
{
    node *self = WS_CONTAINER(job, node, job);
    ws_cpu_replay *replay = self->replay;
    ws_cpu_stream_fail(replay->stream, failure);

    ws_cpu_mark *mark = uses_event(job->command) ? replay->marks[self->mark] : NULL;
    if (mark && job->command->kind == WS_COMMAND_RECORD)
        ws_cpu_mark_reach(mark, replay->stream->failure);
    else if (mark)
        ws_cpu_stream_fail(replay->stream, ws_object_retain(mark->failure));

    const cpu_executable *executable = replay->executable;
    for (size_t index = 0; index < self->successor_count; index++) {
        node *next = &executable->nodes[executable->successors[self->first_successor + index]];
        if (--next->waiting == 0)
            begin_node(replay, next);
    }
    if (--replay->unfinished == 0)
        ws_cpu_pool_skip(replay->whole);
}

void ws_cpu_replay_begin(ws_cpu_replay *replay, ws_cpu_stream *stream, ws_cpu_job *whole)
{
    const ws_dag *dag = replay->dag;
    replay->stream = stream;
    replay->whole = whole;
    replay->unfinished = dag->nodes.count;
    if (dag->nodes.count == 0)
        ws_cpu_pool_skip(whole);

    for (size_t index = 0; index < dag->nodes.count; index++) {
        node *self = &replay->executable->nodes[index];
        self->job.command = dag->nodes.items[index].command;
        self->job.on_end = end_node;
        self->replay = replay;
        self->waiting = dag->nodes.items[index].edge_count;
        if (self->waiting == 0)
            begin_node(replay, self);
    }
}

void ws_cpu_replay_abandon(ws_cpu_replay *replay, ws_failure *failure)
{
    for (size_t index = 0; replay && index < replay->mark_count; index++) {
        ws_cpu_mark *mark = replay->marks[index];
        if (event_command(replay, index)->kind == WS_COMMAND_RECORD && !mark->reached) {
            ws_list_init(&mark->waiters);
            ws_cpu_mark_reach(mark, failure);
        }
    }
}

void ws_cpu_replay_destroy(ws_cpu_replay *replay)
{
    for (size_t index = 0; replay && index < replay->mark_count; index++)
        ws_cpu_mark_release(replay->marks[index]);
    ws_free(replay);
}
