#include "command/dag.h"

#include <stdlib.h>
#include <string.h>

static void destroy_dag(ws_object *object)
{
    ws_dag *dag = (ws_dag *)object;
    for (size_t node = 0; node < dag->nodes.count; node++)
        ws_object_release(dag->nodes.items[node].command);
    ws_object_release(dag->fixed);
    ws_array_free(&dag->nodes);
    ws_array_free(&dag->edges);
    ws_free(dag);
}

ws_status ws_dag_create(ws_dag **dag)
{
    *dag = ws_allocate(1, sizeof **dag);
    if (!*dag)
        return WS_NO_MEMORY;

    ws_object_init(&(*dag)->object, destroy_dag);
    return WS_OK;
}

static ws_status reserve(ws_dag *dag, size_t nodes, size_t edges)
{
    if (nodes > WS_DAG_MAX_NODES - dag->nodes.count || edges > WS_DAG_MAX_EDGES - dag->edges.count)
        return ws_fail(WS_OVER_LIMIT, "a graph holds at most %d nodes and %d edges",
                       WS_DAG_MAX_NODES, WS_DAG_MAX_EDGES);

    WS_TRY(ws_array_reserve(&dag->nodes, nodes));
    return ws_array_reserve(&dag->edges, edges);
}

ws_status ws_dag_unshare(ws_dag **dag)
{
    ws_dag *shared = *dag;
    if (atomic_load_explicit(&shared->object.references, memory_order_acquire) == 1)
        return WS_OK;

    ws_dag *copy;
    WS_TRY(ws_dag_create(&copy));
    ws_status status = reserve(copy, shared->nodes.count, shared->edges.count);
    if (status != WS_OK) {
        ws_object_release(copy);
        return status;
    }

    for (; copy->nodes.count < shared->nodes.count; copy->nodes.count++) {
        copy->nodes.items[copy->nodes.count] = shared->nodes.items[copy->nodes.count];
        ws_object_retain(copy->nodes.items[copy->nodes.count].command);
    }
    for (; copy->edges.count < shared->edges.count; copy->edges.count++)
        copy->edges.items[copy->edges.count] = shared->edges.items[copy->edges.count];
    copy->fixed = ws_object_retain(shared->fixed);

    ws_object_release(shared);
    *dag = copy;
    return WS_OK;
}

/* Of two edges from one node, the one that waits longer comes first and is kept. */
static int compare_edges(const void *left, const void *right)
{
    const ws_dag_edge *a = left;
    const ws_dag_edge *b = right;
    if (a->from != b->from)
        return a->from < b->from ? -1 : 1;
    return (int)a->kind - (int)b->kind;
}

/* Adds a node whose `count` edges have been written past the end of the edge array. */
static void commit(ws_dag *dag, ws_command *stored, size_t count)
{
    size_t first = dag->edges.count;
    ws_dag_edge *edges = dag->edges.items;
    if (count > 1)
        qsort(edges + first, count, sizeof *edges, compare_edges);

    size_t end = first;
    for (size_t at = first; at < first + count; at++)
        if (end == first || edges[at].from != edges[end - 1].from)
            edges[end++] = edges[at];

    dag->edges.count = end;
    dag->nodes.items[dag->nodes.count++] =
        (ws_dag_node){stored, (uint32_t)first, (uint32_t)(end - first)};
}

ws_status ws_dag_add(ws_dag *dag, ws_command *stored, const ws_dag_edge *edges, size_t edge_count)
{
    WS_TRY(reserve(dag, 1, edge_count));
    for (size_t index = 0; index < edge_count; index++)
        dag->edges.items[dag->edges.count + index] = edges[index];
    commit(dag, ws_object_retain(stored), edge_count);
    return WS_OK;
}

ws_status ws_dag_add_after(ws_dag *dag, const ws_command *command, const uint32_t *after,
                           size_t count)
{
    WS_TRY(reserve(dag, 1, count));
    ws_command *stored = ws_command_store(command);
    if (!stored)
        return WS_NO_MEMORY;

    bool overlaps =
        command->kind == WS_COMMAND_LAUNCH && (command->launch.flags & WS_LAUNCH_OVERLAP);
    for (size_t index = 0; index < count; index++) {
        bool early = overlaps && ws_command_is_kernel(dag->nodes.items[after[index]].command);
        dag->edges.items[dag->edges.count + index] =
            (ws_dag_edge){after[index], early ? WS_DAG_EDGE_SIGNAL : WS_DAG_EDGE_FULL};
    }
    commit(dag, stored, count);
    return WS_OK;
}

ws_status ws_dag_leaves(const ws_dag *dag, ws_u32_array *leaves)
{
    bool *followed = ws_allocate(dag->nodes.count, sizeof *followed);
    if (!followed)
        return WS_NO_MEMORY;

    for (size_t edge = 0; edge < dag->edges.count; edge++)
        followed[dag->edges.items[edge].from] = true;

    ws_status status = WS_OK;
    for (uint32_t node = 0; node < dag->nodes.count && status == WS_OK; node++)
        if (!followed[node])
            status = ws_array_push(leaves, node);
    ws_free(followed);
    return status;
}
