/* Ordering a task graph's tasks, and spreading them over lanes. */
#include "base/text.h"
#include "stream/task_graph.h"

enum { MAX_NAMED_IN_CYCLE = 32 };

/* A task on the path of the depth-first walk, and how many of its edges have been followed. */
typedef struct step {
    uint32_t task;
    size_t followed;
} step;

typedef enum mark { UNSEEN, ON_PATH, ORDERED } mark;

typedef struct walk {
    ws_task_plan *plan;
    uint8_t *marks;
    step *path;
    size_t ordered;
} walk;

static ws_status resolve_edges(ws_task_plan *plan)
{
    const ws_task_graph *graph = plan->graph;
    for (size_t index = 0; index < graph->tasks.count; index++) {
        const ws_task_entry *task = &graph->tasks.items[index];
        for (size_t edge = task->first_edge; edge < task->first_edge + task->edge_count; edge++) {
            plan->sources[edge] = ws_task_find(graph, graph->edges.items[edge]);
            if (plan->sources[edge] == WS_NO_TASK)
                return ws_fail(WS_INVALID, "the task \"%s\" depends on \"%s\", which is missing",
                               task->name, graph->edges.items[edge]);
        }
    }
    return WS_OK;
}

/* The last of the path's `depth` tasks depends on `again`, which is on the path. */
static ws_status fail_cycle(const walk *self, size_t depth, uint32_t again)
{
    const ws_task_entry *tasks = self->plan->graph->tasks.items;
    size_t first = 0;
    while (self->path[first].task != again)
        first++;

    ws_text names = {0};
    size_t named = WS_MIN(depth - first, MAX_NAMED_IN_CYCLE);
    for (size_t at = first; at < first + named; at++)
        ws_text_print(&names, "\"%s\" after ", tasks[self->path[at].task].name);
    if (first + named < depth)
        ws_text_print(&names, "%zu more after ", depth - first - named);

    ws_set_error("tasks depend on each other in a cycle: %s\"%s\"",
                 names.status == WS_OK ? names.items : "", tasks[again].name);
    ws_text_free(&names);
    return WS_INVALID;
}

/* Orders `root`, after whatever it depends on. */
static ws_status order_from(walk *self, uint32_t root)
{
    size_t depth = 0;
    self->path[depth++] = (step){root, 0};
    self->marks[root] = ON_PATH;
    while (depth) {
        step *top = &self->path[depth - 1];
        const ws_task_entry *task = &self->plan->graph->tasks.items[top->task];
        if (top->followed == task->edge_count) {
            self->marks[top->task] = ORDERED;
            self->plan->order[self->ordered++] = top->task;
            depth--;
            continue;
        }

        uint32_t source = self->plan->sources[task->first_edge + top->followed++];
        if (self->marks[source] == ON_PATH)
            return fail_cycle(self, depth, source);
        if (self->marks[source] == UNSEEN) {
            self->marks[source] = ON_PATH;
            self->path[depth++] = (step){source, 0};
        }
    }
    return WS_OK;
}

static ws_status order_tasks(ws_task_plan *plan)
{
    size_t count = plan->graph->tasks.count;
    walk self = {plan, ws_allocate(count, sizeof(uint8_t)), ws_allocate(count, sizeof(step)), 0};
    ws_status status = self.marks && self.path ? WS_OK : WS_NO_MEMORY;
    for (uint32_t task = 0; task < count && status == WS_OK; task++)
        if (self.marks[task] == UNSEEN)
            status = order_from(&self, task);

    ws_free(self.marks);
    ws_free(self.path);
    return status;
}

ws_status ws_task_plan_create(const ws_task_graph *graph, ws_task_plan *plan)
{
    size_t tasks = graph->tasks.count;
    size_t edges = graph->edges.count;
    *plan = (ws_task_plan){.graph = graph,
                           .sources = ws_allocate(edges, sizeof(uint32_t)),
                           .order = ws_allocate(tasks, sizeof(uint32_t)),
                           .lanes = ws_allocate(tasks, sizeof(uint8_t)),
                           .awaited = ws_allocate(tasks, sizeof(bool)),
                           .waits = ws_allocate(edges, sizeof(bool))};
    if (!plan->sources || !plan->order || !plan->lanes || !plan->awaited || !plan->waits)
        return WS_NO_MEMORY;

    WS_TRY(resolve_edges(plan));
    return order_tasks(plan);
}

/* A task's turn is its place in the order, from 1. Its clock has, for each lane, the latest turn
 * there that is sure to have ended when the task's own work has. */
typedef struct spread {
    ws_task_plan *plan;
    uint32_t width;
    uint32_t *clocks;
    uint32_t tails[WS_MAX_TASK_LANES]; /* The latest turn on each lane. */
} spread;

static uint32_t *clock_of(const spread *self, uint32_t task)
{
    return &self->clocks[(size_t)task * self->width];
}

static void merge(const spread *self, uint32_t *clock, uint32_t task)
{
    const uint32_t *other = clock_of(self, task);
    for (uint32_t lane = 0; lane < self->plan->lane_count; lane++)
        clock[lane] = WS_MAX(clock[lane], other[lane]);
}

/* Best is a lane whose work the task must follow anyway, and the latest such saves an event. Next
 * is a new lane. Only then does it queue behind unrelated work: that which was queued first. */
static uint32_t choose_lane(spread *self, const ws_task_entry *task)
{
    ws_task_plan *plan = self->plan;
    uint32_t needed[WS_MAX_TASK_LANES] = {0};
    for (size_t edge = task->first_edge; edge < task->first_edge + task->edge_count; edge++)
        merge(self, needed, plan->sources[edge]);

    uint32_t followed = WS_MAX_TASK_LANES;
    uint32_t oldest = 0;
    for (uint32_t lane = 0; lane < plan->lane_count; lane++) {
        if (needed[lane] == self->tails[lane] &&
            (followed == WS_MAX_TASK_LANES || self->tails[lane] > self->tails[followed]))
            followed = lane;
        if (self->tails[lane] < self->tails[oldest])
            oldest = lane;
    }

    if (followed != WS_MAX_TASK_LANES)
        return followed;
    return plan->lane_count < self->width ? plan->lane_count++ : oldest;
}

static void place(spread *self, uint32_t turn)
{
    ws_task_plan *plan = self->plan;
    uint32_t index = plan->order[turn - 1];
    const ws_task_entry *task = &plan->graph->tasks.items[index];
    uint32_t lane = choose_lane(self, task);
    uint32_t *clock = clock_of(self, index);
    if (self->tails[lane])
        merge(self, clock, plan->order[self->tails[lane] - 1]);

    /* Dependencies tend to be listed oldest first, and a later one may imply an earlier. */
    for (size_t edge = task->first_edge + task->edge_count; edge-- > task->first_edge;) {
        uint32_t source = plan->sources[edge];
        uint32_t source_lane = plan->lanes[source];
        plan->waits[edge] = clock[source_lane] < clock_of(self, source)[source_lane];
        if (plan->waits[edge]) {
            plan->awaited[source] = true;
            merge(self, clock, source);
        }
    }

    plan->lanes[index] = (uint8_t)lane;
    plan->awaited[index] = false;
    clock[lane] = self->tails[lane] = turn;
}

ws_status ws_task_plan_spread(ws_task_plan *plan, uint32_t width)
{
    size_t count = plan->graph->tasks.count;
    spread self = {.plan = plan, .width = width};
    self.clocks = ws_allocate(count, width * sizeof(uint32_t));
    if (!self.clocks)
        return WS_NO_MEMORY;

    plan->lane_count = 1;
    for (size_t turn = 1; turn <= count; turn++)
        place(&self, (uint32_t)turn);
    ws_free(self.clocks);
    return WS_OK;
}

void ws_task_plan_free(ws_task_plan *plan)
{
    ws_free(plan->sources);
    ws_free(plan->order);
    ws_free(plan->lanes);
    ws_free(plan->awaited);
    ws_free(plan->waits);
}
