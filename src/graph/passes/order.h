/* Which nodes of a DAG have ended when another starts. Only full edges count.
 *
 * The nodes are split into chains, and each node has a clock: its latest ancestor on each chain.
 * A clock keeps only its latest entries, and a search answers the rest, so the cost is bounded by
 * an allowance of steps that is linear in the DAG's size. */
#ifndef WS_GRAPH_PASSES_ORDER_H
#define WS_GRAPH_PASSES_ORDER_H

#include "command/dag.h"

typedef struct ws_order_node {
    uint32_t chain;
    uint32_t horizon; /* The clock knows of every ancestor from this node on. */
    uint32_t clock_size;
    uint32_t exits; /* The full edges that leave it. */
    uint32_t visit; /* The latest search that reached it. */
    size_t clock_start;
} ws_order_node;

typedef struct ws_order {
    const ws_dag *dag;
    ws_order_node *nodes;
    ws_u32_array clocks;
    bool *implied; /* For each edge, whether a path of full edges makes it needless. */
    uint32_t *stack;
    uint32_t searches;
    uint64_t allowance;
    bool exhausted; /* Once set, an answer of "no" may be wrong. */
} ws_order;

/* Borrows the DAG. Free the order after a failure too. */
ws_status ws_order_create(const ws_dag *dag, ws_order *order);
void ws_order_free(ws_order *order);

/* Whether a path leads from `earlier` to `later`. A node does not precede itself. */
bool ws_order_precedes(ws_order *order, uint32_t earlier, uint32_t later);

#endif
