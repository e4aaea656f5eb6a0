/* Gathering nodes into groups that each become one node.
 *
 * A node joins a group only if the group then waits for nothing new, or if nothing else waits for
 * the group. So no cycle arises, and no outside node comes to wait for another. */
#ifndef WS_GRAPH_PASSES_GROUPS_H
#define WS_GRAPH_PASSES_GROUPS_H

#include "graph/passes/order.h"
#include "graph/passes/rewrite.h"

typedef struct ws_member {
    uint32_t parent; /* Leads to the group's head, which is its own parent. */
    uint32_t next;   /* In a ring of the group's members. */
    /* The rest is kept for heads. */
    uint32_t size;
    uint32_t exits;    /* The edges that leave the group. */
    uint32_t position; /* Groups in the order of this are in an order to run in. */
} ws_member;

typedef struct ws_groups {
    ws_rewrite *work;
    ws_order order;
    ws_member *members;
} ws_groups;

/* Each node starts alone. Free the groups after a failure too. */
ws_status ws_groups_create(ws_rewrite *work, ws_groups *groups);
void ws_groups_free(ws_groups *groups);

uint32_t ws_groups_head(ws_groups *groups, uint32_t node);

/* Joins the groups of the two, if the edges allow it. The head stays that of `earlier`. Nodes must
 * be offered in order, and neither group may hold an opaque one. */
bool ws_groups_join(ws_groups *groups, uint32_t earlier, uint32_t node);

/* Gives one stored command for two or more nodes, which are in order. After WS_UNSUPPORTED, it is
 * asked for each half of them. */
typedef ws_status (*ws_group_builder)(void *context, const uint32_t *nodes, size_t count,
                                      ws_command **stored);

/* Replaces the DAG in hand, and counts the nodes saved as changes by the pass. */
ws_status ws_groups_commit(ws_groups *groups, ws_pass pass, ws_group_builder build, void *context);

#endif
