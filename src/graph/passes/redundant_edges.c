/* Drops each full edge that a path of other full edges implies. Programmatic edges all stay. */
#include "graph/passes/order.h"
#include "graph/passes/passes.h"

static ws_status add_nodes(const ws_order *order, ws_dag *reduced, ws_dag_edges *edges)
{
    const ws_dag *dag = order->dag;
    for (size_t index = 0; index < dag->nodes.count; index++) {
        const ws_dag_node *node = &dag->nodes.items[index];
        edges->count = 0;
        for (size_t at = node->first_edge; at < node->first_edge + node->edge_count; at++)
            if (!order->implied[at])
                WS_TRY(ws_array_push(edges, dag->edges.items[at]));
        WS_TRY(ws_dag_add(reduced, node->command, edges->items, edges->count));
    }
    return WS_OK;
}

ws_status ws_dag_reduce(const ws_dag *dag, ws_dag **reduced)
{
    ws_order order;
    ws_dag_edges edges = {0};
    ws_dag *made = NULL;
    ws_status status = ws_order_create(dag, &order);
    if (status == WS_OK)
        status = ws_dag_create(&made);
    if (status == WS_OK)
        status = add_nodes(&order, made, &edges);

    *reduced = status == WS_OK ? ws_object_retain(made) : NULL;
    ws_object_release(made);
    ws_array_free(&edges);
    ws_order_free(&order);
    return status;
}

ws_status ws_drop_redundant_edges(ws_rewrite *work)
{
    ws_dag *reduced;
    WS_TRY(ws_dag_reduce(work->dag, &reduced));

    size_t dropped = work->dag->edges.count - reduced->edges.count;
    work->journal.report.changes[WS_PASS_REDUNDANT_EDGES] += dropped;
    if (dropped)
        ws_journal_add(&work->journal, WS_PASS_REDUNDANT_EDGES, true, WS_NO_NODE,
                       "dropped the edges that longer paths imply: %zu", dropped);

    ws_status status = ws_rewrite_commit(work, reduced, NULL);
    ws_object_release(reduced);
    return status;
}
