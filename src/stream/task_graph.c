/* Building a task graph. */
#include "stream/task_graph.h"

#include <string.h>

#include "base/hash.h"
#include "base/sized.h"

enum { DEFAULT_MAX_STREAMS = 16 };

static void drop_edges_from(ws_task_graph *graph, size_t first)
{
    while (graph->edges.count > first)
        ws_free(graph->edges.items[--graph->edges.count]);
}

static void destroy_graph(ws_object *object)
{
    ws_task_graph *graph = (ws_task_graph *)object;
    for (size_t index = 0; index < graph->tasks.count; index++)
        ws_free(graph->tasks.items[index].name);
    drop_edges_from(graph, 0);
    ws_array_free(&graph->tasks);
    ws_array_free(&graph->edges);
    ws_map_free(&graph->by_name);
    ws_stream_pool_release(graph->options.pool);
    ws_free(graph);
}

ws_status ws_task_graph_create(const ws_task_graph_options *options, ws_task_graph **graph)
{
    WS_REQUIRE(graph);
    *graph = NULL;

    ws_task_graph_options chosen;
    WS_TRY(ws_sized_read(&chosen, options));
    if (chosen.max_streams > WS_MAX_TASK_LANES)
        return ws_fail(WS_OVER_LIMIT, "a task graph can use %d streams, not %u", WS_MAX_TASK_LANES,
                       chosen.max_streams);
    if (!chosen.max_streams)
        chosen.max_streams = DEFAULT_MAX_STREAMS;

    ws_task_graph *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;
    ws_object_init(&self->object, destroy_graph);
    self->options = chosen;
    ws_stream_pool_retain(chosen.pool);
    *graph = self;
    return WS_OK;
}

ws_task_graph *ws_task_graph_retain(ws_task_graph *graph)
{
    return ws_object_retain(graph);
}

void ws_task_graph_release(ws_task_graph *graph)
{
    ws_object_release(graph);
}

typedef struct search {
    const ws_task_graph *graph;
    const char *name;
} search;

static bool has_name(const void *context, uint64_t index)
{
    const search *wanted = context;
    return strcmp(wanted->graph->tasks.items[index].name, wanted->name) == 0;
}

uint32_t ws_task_find(const ws_task_graph *graph, const char *name)
{
    uint64_t index =
        ws_map_find(&graph->by_name, ws_hash(name, strlen(name)), has_name, &(search){graph, name});
    return index == WS_MAP_ABSENT ? WS_NO_TASK : (uint32_t)index;
}

static ws_status check_task(const ws_task_graph *graph, const ws_task *task)
{
    if (!task->name || !*task->name)
        return ws_fail(WS_INVALID, "a task has no name");
    if (!task->function)
        return ws_fail(WS_INVALID, "the task \"%s\" has no function", task->name);
    if (ws_task_find(graph, task->name) != WS_NO_TASK)
        return ws_fail(WS_INVALID, "the graph already has a task \"%s\"", task->name);
    if (graph->tasks.count == WS_NO_TASK)
        return ws_fail(WS_OVER_LIMIT, "a task graph holds at most %u tasks", WS_NO_TASK);

    for (size_t index = 0; index < task->after_count; index++)
        if (!task->after || !task->after[index])
            return ws_fail(WS_INVALID, "dependency %zu of the task \"%s\" is NULL", index,
                           task->name);
    return WS_OK;
}

static ws_status append(ws_task_graph *graph, const ws_task *task)
{
    WS_TRY(ws_array_reserve(&graph->tasks, 1));
    WS_TRY(ws_array_reserve(&graph->edges, task->after_count));
    WS_TRY(ws_map_reserve(&graph->by_name, 1));

    ws_task_entry entry = {.function = task->function,
                           .context = task->context,
                           .first_edge = graph->edges.count,
                           .edge_count = task->after_count};
    for (size_t index = 0; index < task->after_count; index++) {
        char *name = ws_copy_string(task->after[index]);
        if (!name)
            return WS_NO_MEMORY;
        graph->edges.items[graph->edges.count++] = name;
    }

    entry.name = ws_copy_string(task->name);
    if (!entry.name)
        return WS_NO_MEMORY;
    (void)ws_map_add(&graph->by_name, ws_hash(entry.name, strlen(entry.name)), graph->tasks.count);
    graph->tasks.items[graph->tasks.count++] = entry;
    return WS_OK;
}

ws_status ws_task_graph_add(ws_task_graph *graph, const ws_task *task)
{
    WS_REQUIRE(graph);
    WS_REQUIRE(task);

    ws_task ours;
    WS_TRY(ws_sized_read(&ours, task));
    WS_TRY(check_task(graph, &ours));

    size_t edge_count = graph->edges.count;
    ws_status status = append(graph, &ours);
    if (status != WS_OK)
        drop_edges_from(graph, edge_count);
    return status;
}
