/* What a ws_graph and a ws_executable are. */
#ifndef WS_GRAPH_GRAPH_H
#define WS_GRAPH_GRAPH_H

#include "stream/stream.h"

struct ws_graph {
    ws_object object;
    ws_device *device;
    ws_dag *dag;  /* Shared with clones, parents and executables until the graph next changes. */
    char *name;   /* NULL if it has none. */
    ws_link link; /* Among the device's named graphs. */
};

struct ws_executable {
    ws_object object;
    ws_device *device;
    void *self; /* The back end's; NULL if it has no graphs. */
    void *native;
    ws_event *turn; /* Only without the back end's: the end of the latest replay. */

    pthread_mutex_t lock; /* Guards the rest, and every use of `self`. */
    ws_dag *dag;          /* Flat. */
};

/* Makes a graph of `dag`, which it retains. */
ws_status ws_graph_from_dag(ws_device *device, const ws_graph_options *options, ws_dag *dag,
                            ws_graph **graph);

/* WS_UNSUPPORTED if the DAG is fixed. `action` completes "it cannot be ...". */
ws_status ws_graph_check_movable(const ws_dag *dag, const char *action);

#endif
