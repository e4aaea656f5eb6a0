/* What a ws_graph and a ws_executable are. */
#ifndef WS_GRAPH_GRAPH_H
#define WS_GRAPH_GRAPH_H

#include <warmstart/graph_info.h>

#include "stream/stream.h"

/* Shared by a graph and its executables, which may outlive it. */
typedef struct ws_graph_counters {
    ws_object object;
    atomic_uint_fast64_t instantiations;
    atomic_uint_fast64_t updates;
    atomic_uint_fast64_t optimizations;
    atomic_uint_fast64_t replays;
    atomic_uint_fast64_t errors;
    atomic_uint_fast64_t timed_replays;
    atomic_uint_fast64_t total_nanoseconds;
    atomic_uint_fast64_t last_nanoseconds;
} ws_graph_counters;

typedef struct ws_optimisation ws_optimisation;

struct ws_graph {
    ws_object object;
    ws_device *device;
    ws_dag *dag;  /* Shared with clones, parents and executables until the graph next changes. */
    char *name;   /* NULL if it has none. */
    ws_link link; /* Among the device's named graphs. */
    atomic_bool findable; /* Its name is reserved while it is being made, and found only after. */
    char *cloned_from;
    ws_graph_counters *counters;
    ws_optimisation *optimisation; /* What `dag` is the result of, or NULL. */
};

/* A graph as it was at one moment, and what runs for it. */
typedef struct ws_compiled_graph {
    ws_dag *source;
    ws_dag *dag;      /* Flat. It is `source` itself if there was nothing to change. */
    uint32_t *places; /* For each node of `source`, the one in `dag` that ends it. */
    ws_graph_counters *counters;
    ws_optimisation *optimisation; /* If not NULL, it relates the two, and there are no places. */
} ws_compiled_graph;

struct ws_executable {
    ws_object object;
    ws_device *device;
    void *self; /* The back end's; NULL if it has no graphs. */
    void *native;
    ws_event *turn; /* Only without the back end's: the end of the latest replay. */

    pthread_mutex_t lock; /* Guards the rest, and every use of `self`. */
    ws_compiled_graph compiled;
};

/* Makes a graph of `dag`, which it retains. */
ws_status ws_graph_from_dag(ws_device *device, const ws_graph_options *options, ws_dag *dag,
                            ws_graph **graph);

/* Likewise of what the optimiser made. */
ws_status ws_graph_from_optimisation(ws_device *device, const ws_graph_options *options,
                                     ws_optimisation *optimisation, ws_graph **graph);

/* WS_UNSUPPORTED if the DAG is fixed. `action` completes "it cannot be ...". */
ws_status ws_graph_check_movable(const ws_dag *dag, const char *action);

/* WS_INVALID if the DAG has no such node. */
ws_status ws_graph_check_node(const ws_dag *dag, ws_node node);

/* Free the result after a failure too. */
ws_status ws_graph_compile(const ws_graph *graph, ws_compiled_graph *compiled);
ws_compiled_graph ws_compiled_from(ws_optimisation *optimisation, ws_graph_counters *counters);
void ws_compiled_graph_free(ws_compiled_graph *compiled);

/* Adds one to `successes` or to the errors, and passes `status` on. */
static inline ws_status ws_graph_count(ws_graph_counters *counters, atomic_uint_fast64_t *successes,
                                       ws_status status)
{
    atomic_fetch_add_explicit(status == WS_OK ? successes : &counters->errors, 1,
                              memory_order_relaxed);
    return status;
}

/* All that ws_graph_get_node tells of a command, which is all but its edges. */
ws_node_info ws_describe_command(const ws_command *command);

/* Such as "launch". */
const char *ws_node_kind_name(ws_node_kind kind);

#endif
