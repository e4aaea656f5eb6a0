/* Commands and their order. An edge always leaves an earlier node, so index order is a valid order
 * to run in. A DAG that has more than one owner is immutable. */
#ifndef WS_COMMAND_DAG_H
#define WS_COMMAND_DAG_H

#include "base/array.h"
#include "command/command.h"

enum { WS_DAG_MAX_NODES = 1 << 24, WS_DAG_MAX_EDGES = 1 << 28 };

/* Any kind may be run as WS_DAG_EDGE_FULL. The others join two kernels, and do not imply that the
 * earlier one has ended. */
typedef enum ws_dag_edge_kind {
    WS_DAG_EDGE_FULL,
    WS_DAG_EDGE_SIGNAL, /* Passed when every block has signalled or ended. */
    WS_DAG_EDGE_START   /* Passed when every block has started. */
} ws_dag_edge_kind;

typedef struct ws_dag_edge {
    uint32_t from;
    ws_dag_edge_kind kind;
} ws_dag_edge;

typedef WS_ARRAY(ws_dag_edge) ws_dag_edges;

typedef struct ws_dag_node {
    ws_command *command; /* Stored, and shared between copies of the DAG. */
    uint32_t first_edge; /* Its incoming edges, in the order of `from` and without repeats. */
    uint32_t edge_count;
} ws_dag_node;

struct ws_dag {
    ws_object object;
    WS_ARRAY(ws_dag_node) nodes;
    ws_dag_edges edges;
    /* The back end's captured graph, if that has nodes that it cannot copy. The DAG then only
     * describes it, and cannot be changed or nested. */
    ws_object *fixed;
};

/* Release with ws_object_release. */
ws_status ws_dag_create(ws_dag **dag);

/* Replaces a DAG that has other owners by a copy that has none, so that it may be changed. */
ws_status ws_dag_unshare(ws_dag **dag);

/* Adds a stored command, which it retains, as the last node. The edges may repeat and be in any
 * order. A failure leaves the DAG as it was. */
ws_status ws_dag_add(ws_dag *dag, ws_command *stored, const ws_dag_edge *edges, size_t edge_count);

/* Likewise for any command, which it stores. The edges' kinds follow from WS_LAUNCH_OVERLAP. */
ws_status ws_dag_add_after(ws_dag *dag, const ws_command *command, const uint32_t *after,
                           size_t count);

/* The same work with each child's nodes in its place; `dag` itself, retained, if it has no child.
 * `places` is NULL, or gets each node's new index; for a child, that of the node that ends it. */
ws_status ws_dag_flatten(ws_dag *dag, uint32_t *places, ws_dag **flat);

/* Appends the nodes that no edge leaves. */
ws_status ws_dag_leaves(const ws_dag *dag, ws_u32_array *leaves);

/* Ask only for a node that has edges. */
static inline const ws_dag_edge *ws_dag_edge_at(const ws_dag *dag, size_t node, size_t index)
{
    return &dag->edges.items[dag->nodes.items[node].first_edge + index];
}

#endif
