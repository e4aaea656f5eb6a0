/* A graph's shape: all that an update cannot change. The rule is the same on every device. */
#ifndef WS_GRAPH_SHAPE_H
#define WS_GRAPH_SHAPE_H

#include <warmstart/executable.h>

#include "command/dag.h"

/* Each says why `next` cannot replace `current`, and then sets the message too. */
ws_refusal ws_shape_compare(const ws_dag *current, const ws_dag *next, ws_node *node);
ws_refusal ws_shape_compare_commands(const ws_command *current, const ws_command *next);

/* Equal for DAGs of one shape. */
uint64_t ws_shape_hash(const ws_dag *dag);

#endif
