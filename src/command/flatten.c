#include "command/dag.h"

typedef struct flattening {
    ws_dag *flat;
    ws_dag_edges outer; /* What the node in hand waits for, as nodes of `flat`. */
    ws_dag_edges inner;
    ws_u32_array leaves;
} flattening;

static const ws_command empty = {.kind = WS_COMMAND_EMPTY};

/* Puts an empty node between `outer` and what follows, so that edges add up and do not multiply. */
static ws_status gather_outer(flattening *work)
{
    ws_command *stored = ws_command_store(&empty);
    if (!stored)
        return WS_NO_MEMORY;

    ws_status status = ws_dag_add(work->flat, stored, work->outer.items, work->outer.count);
    ws_object_release(stored);
    WS_TRY(status);

    work->outer.count = 0;
    return ws_array_push(&work->outer,
                         (ws_dag_edge){.from = (uint32_t)work->flat->nodes.count - 1});
}

/* The last node that this adds ends the child. */
static ws_status add_child(flattening *work, const ws_dag *child)
{
    if (work->outer.count > 1 || child->nodes.count == 0)
        WS_TRY(gather_outer(work));

    uint32_t base = (uint32_t)work->flat->nodes.count;
    for (size_t node = 0; node < child->nodes.count; node++) {
        work->inner.count = 0;
        for (size_t index = 0; index < child->nodes.items[node].edge_count; index++) {
            ws_dag_edge edge = *ws_dag_edge_at(child, node, index);
            edge.from += base;
            WS_TRY(ws_array_push(&work->inner, edge));
        }

        const ws_dag_edges *edges = work->inner.count ? &work->inner : &work->outer;
        WS_TRY(
            ws_dag_add(work->flat, child->nodes.items[node].command, edges->items, edges->count));
    }

    work->leaves.count = 0;
    WS_TRY(ws_dag_leaves(child, &work->leaves));
    if (work->leaves.count <= 1)
        return WS_OK;

    for (size_t index = 0; index < work->leaves.count; index++)
        work->leaves.items[index] += base;
    return ws_dag_add_after(work->flat, &empty, work->leaves.items, work->leaves.count);
}

static ws_status add_nodes(flattening *work, const ws_dag *dag, uint32_t *places)
{
    for (size_t node = 0; node < dag->nodes.count; node++) {
        work->outer.count = 0;
        for (size_t index = 0; index < dag->nodes.items[node].edge_count; index++) {
            ws_dag_edge edge = *ws_dag_edge_at(dag, node, index);
            edge.from = places[edge.from];
            WS_TRY(ws_array_push(&work->outer, edge));
        }

        ws_command *command = dag->nodes.items[node].command;
        if (command->kind == WS_COMMAND_CHILD)
            WS_TRY(add_child(work, command->graph.dag));
        else
            WS_TRY(ws_dag_add(work->flat, command, work->outer.items, work->outer.count));
        places[node] = (uint32_t)work->flat->nodes.count - 1;
    }
    return WS_OK;
}

static bool has_child(const ws_dag *dag)
{
    for (size_t node = 0; node < dag->nodes.count; node++)
        if (dag->nodes.items[node].command->kind == WS_COMMAND_CHILD)
            return true;
    return false;
}

ws_status ws_dag_flatten(ws_dag *dag, uint32_t *places, ws_dag **flat)
{
    if (dag->fixed || !has_child(dag)) {
        for (uint32_t node = 0; places && node < dag->nodes.count; node++)
            places[node] = node;
        *flat = ws_object_retain(dag);
        return WS_OK;
    }

    flattening work = {0};
    uint32_t *own = places ? NULL : ws_allocate(dag->nodes.count, sizeof *own);
    ws_status status = places || own ? ws_dag_create(&work.flat) : WS_NO_MEMORY;
    if (status == WS_OK)
        status = add_nodes(&work, dag, places ? places : own);
    if (status != WS_OK)
        ws_object_release(work.flat);
    *flat = status == WS_OK ? work.flat : NULL;

    ws_free(own);
    ws_array_free(&work.outer);
    ws_array_free(&work.inner);
    ws_array_free(&work.leaves);
    return status;
}
