/* The chain of nodes that bounds a replay's time, by a model that needs no run: a node costs one
 * unit for being started, and one for each 2 MiB that it touches. A GPU takes about a microsecond
 * for either. */
#ifndef WS_GRAPH_CRITICAL_PATH_H
#define WS_GRAPH_CRITICAL_PATH_H

#include "command/dag.h"

typedef struct ws_path_node {
    double finish;     /* The cost of the dearest chain that ends with this node. */
    uint32_t previous; /* The node before it on that chain, or itself. */
    bool critical;
} ws_path_node;

/* Gives one entry for each node, to be freed with ws_free. */
ws_status ws_critical_path(const ws_dag *dag, ws_path_node **path);

#endif
