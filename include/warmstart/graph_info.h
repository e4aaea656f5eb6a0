/* Looking into a graph, built or captured: its nodes and edges, its statistics and its picture.
 * None of these calls a driver, so they are safe during any capture. */
#ifndef WARMSTART_GRAPH_INFO_H
#define WARMSTART_GRAPH_INFO_H

#include <warmstart/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ws_node_kind {
    WS_NODE_EMPTY = 1, /* Also a copy or a fill of no bytes. */
    WS_NODE_LAUNCH = 2,
    WS_NODE_COPY = 3, /* Also an upload or a download. */
    WS_NODE_FILL = 4,
    WS_NODE_CALL = 5,
    WS_NODE_RECORD = 6,
    WS_NODE_WAIT = 7,
    WS_NODE_CHILD = 8,
    WS_NODE_OTHER = 9 /* Another library's, with no counterpart here, such as an allocation. */
} ws_node_kind;

/* Pointers are borrowed from the graph. A field that does not apply is zero. */
typedef struct ws_node_info {
    size_t struct_size;
    ws_node_kind kind;
    bool foreign;      /* Captured from another library, so what it touches is unknown. */
    int32_t priority;  /* Of the stream that it was captured from; above 0 is more urgent. */
    size_t edge_count; /* How many nodes it waits for. */
    const char *name;  /* The kernel's; never NULL. */
    ws_kernel *kernel; /* NULL for a foreign launch. */
    ws_dim3 grid;
    ws_dim3 block;
    ws_dim3 cluster;
    uint32_t flags;
    size_t shared_bytes;
    size_t bytes; /* Copied, filled, or in a launch's marked ranges. */
} ws_node_info;

WS_API ws_status ws_graph_get_node(const ws_graph *graph, ws_node node, ws_node_info *info);

/* What a node waits for. All but the first join two kernels, and come from WS_LAUNCH_OVERLAP or
 * from another library's programmatic launch. */
typedef enum ws_edge_kind {
    WS_EDGE_END = 0,    /* The earlier node has ended. */
    WS_EDGE_SIGNAL = 1, /* Each of its blocks has signalled, or ended. */
    WS_EDGE_START = 2   /* Each of its blocks has started. */
} ws_edge_kind;

/* A node's edges are in the order of `from`, which is below `node`. `kind` may be NULL. */
WS_API ws_status ws_graph_get_edge(const ws_graph *graph, ws_node node, size_t index, ws_node *from,
                                   ws_edge_kind *kind);

/* A new graph with the nodes of a child node, whose own children are in line. WS_INVALID for any
 * other node, and for a foreign one. */
WS_API ws_status ws_graph_get_child(const ws_graph *graph, ws_node node, ws_graph **child);

/* An executable counts towards the graph that it was last instantiated or updated from. */
typedef struct ws_graph_stats {
    size_t struct_size;
    uint64_t nodes;
    uint64_t edges;
    uint64_t instantiations;
    uint64_t updates;
    uint64_t optimizations;
    uint64_t replays;
    uint64_t errors; /* Instantiations, updates and replays that were refused or seen to fail. */
    uint64_t timed_replays; /* Those whose time has been read. The next two cover only these. */
    double total_seconds;
    double last_seconds;
    /* The name of the graph that it is a clone of: "" if that had none, NULL if it is no clone.
     * Borrowed from the graph. */
    const char *cloned_from;
} ws_graph_stats;

WS_API ws_status ws_graph_get_stats(const ws_graph *graph, ws_graph_stats *stats);

/* Writes the graph in Graphviz's DOT language, and a NUL, and gives the length without that. With
 * `text` NULL it gives only the length. WS_INVALID if the two need more than `capacity`. */
WS_API ws_status ws_graph_to_dot(const ws_graph *graph, char *text, size_t capacity,
                                 size_t *length);

#ifdef __cplusplus
}
#endif

#endif
