/* What each node of a DAG touches. Memory is cut into segments at every end of a range, so that two
 * ranges overlap exactly if they share a segment. */
#ifndef WS_GRAPH_PASSES_FOOTPRINT_H
#define WS_GRAPH_PASSES_FOOTPRINT_H

#include "command/dag.h"

/* A command's ranges are those at each index below the count. Some may have no bytes. */
size_t ws_command_range_count(const ws_command *command);

/* `access` may be NULL, or gets WS_ARG_READ, WS_ARG_WRITE or WS_ARG_OVERWRITE if it has bytes. */
const ws_span *ws_command_range(const ws_command *command, size_t index, ws_arg_kind *access);

/* Why the command may touch more than its ranges, or NULL. */
const char *ws_command_opacity(const ws_command *command);

/* Sets `reasons[node]` for each node that must keep its order with every other. */
void ws_dag_find_opaque(const ws_dag *dag, const char **reasons);

typedef struct ws_access {
    const ws_span *span;
    ws_arg_kind kind;
    size_t first; /* Segments. */
    size_t end;
} ws_access;

typedef struct ws_footprints {
    const char **opaque; /* By node: why it must keep its order. It then has no accesses. */
    size_t *starts;      /* By node, and one more: where its accesses begin. */
    WS_ARRAY(ws_access) accesses;
    size_t segment_count;
} ws_footprints;

/* Borrows the DAG. Free the result after a failure too. */
ws_status ws_footprints_create(const ws_dag *dag, ws_footprints *footprints);
void ws_footprints_free(ws_footprints *footprints);

#endif
