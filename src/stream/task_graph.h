/* What a ws_task_graph is, and the plan of one run of it. */
#ifndef WS_STREAM_TASK_GRAPH_H
#define WS_STREAM_TASK_GRAPH_H

#include <warmstart/task_graph.h>

#include "base/array.h"
#include "base/map.h"
#include "base/object.h"

enum { WS_MAX_TASK_LANES = 64 };

#define WS_NO_TASK UINT32_MAX

typedef struct ws_task_entry {
    char *name;
    ws_task_function function;
    void *context;
    size_t first_edge; /* In the graph's `edges`. */
    size_t edge_count;
} ws_task_entry;

struct ws_task_graph {
    ws_object object;
    ws_task_graph_options options;
    WS_ARRAY(ws_task_entry) tasks;
    WS_ARRAY(char *) edges; /* The names that tasks depend on. */
    ws_map by_name;
};

/* The task's index, or WS_NO_TASK. */
uint32_t ws_task_find(const ws_task_graph *graph, const char *name);

/* A lane is one of a run's streams, and lane 0 is the caller's. */
typedef struct ws_task_plan {
    const ws_task_graph *graph;
    uint32_t *sources; /* For each edge, the task that it names. */
    uint32_t *order;   /* Every task, after those that it depends on. */

    uint32_t lane_count;
    uint8_t *lanes; /* For each task. */
    bool *awaited;  /* For each task: whether another lane waits for it. */
    bool *waits;    /* For each edge: whether it takes an event, not being implied by others. */
} ws_task_plan;

/* Orders the tasks. WS_INVALID for a cycle or a missing one. Free the plan even after a failure. */
ws_status ws_task_plan_create(const ws_task_graph *graph, ws_task_plan *plan);

/* Spreads the tasks over at most `width` lanes. May be repeated with another width. */
ws_status ws_task_plan_spread(ws_task_plan *plan, uint32_t width);

void ws_task_plan_free(ws_task_plan *plan);

#endif
