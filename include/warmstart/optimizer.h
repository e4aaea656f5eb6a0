/* The optimiser: from plain, one-stream code to a graph that replays faster with the same bytes.
 *
 *     ws_graph *fast;
 *     ws_graph_optimize(graph, NULL, &fast);
 *     ws_graph_instantiate(fast, &executable);
 *
 * It relies on the marks of launch.h. A node that may touch anything keeps its order with every
 * other: a call, a record, a wait, another library's node, a kernel with an unmarked pointer or
 * with no marked range, one whose module has variables, and both ends of a programmatic edge.
 * Only those nodes, and the end of a replay, show memory to anyone outside the graph. */
#ifndef WARMSTART_OPTIMIZER_H
#define WARMSTART_OPTIMIZER_H

#include <warmstart/executable.h>
#include <warmstart/kernel_cache.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ws_pass {
    WS_PASS_FLATTEN = 0,     /* Lets the other passes see into children. */
    WS_PASS_DEAD_WRITES = 1, /* Drops writes that nothing reads. */
    WS_PASS_MERGE = 2,       /* Joins copies, and fills, of adjacent ranges. */
    WS_PASS_PARALLELIZE = 3, /* Drops the orderings that no marked access needs. */
    WS_PASS_EMPTY_NODES = 4,
    WS_PASS_REDUNDANT_EDGES = 5,
    WS_PASS_FUSE = 6,   /* Joins launches that have WS_LAUNCH_ELEMENTWISE. */
    WS_PASS_MEMORY = 7, /* Lets temporary buffers share memory. */
    WS_PASS_ROOM = 32   /* No ws_pass will ever reach this. */
} ws_pass;

#define WS_PASS_BIT(pass) ((uint32_t)1 << (pass))

/* Such as "dead writes"; NULL if it is no pass. They count from 0 without a gap. */
WS_API const char *ws_pass_name(ws_pass pass);

typedef struct ws_optimizer_options {
    size_t struct_size;
    const char *name; /* Of the new graph, as in ws_graph_options. */
    /* Buffers that hold nothing of use before or after a replay, and that the graph reaches only
     * through marked ranges, copies and fills. Some may be moved into others' memory, and the new
     * graph does not keep those alive. */
    ws_buffer *const *temporaries;
    size_t temporary_count;
    /* The most bytes that the temporaries may need; work is put in order to meet this. Default:
     * no limit, and they share only where that holds nothing up. */
    size_t memory_budget;
    ws_kernel_cache *cache; /* For fused kernels. Default: the device's own. */
    uint32_t skip;          /* The WS_PASS_BIT of each pass to leave out; other bits are ignored. */
} ws_optimizer_options;

/* Makes a new graph that does the work of `graph`. Blocks while fused kernels compile.
 * WS_OVER_LIMIT, with the bytes needed, if the temporaries cannot meet the budget.
 *
 * The new graph can be inspected, cloned, nested and instantiated, but takes no more nodes. Updates
 * of its executables name the nodes of `graph`, or give a graph of that shape. One that would make
 * an optimisation wrong is refused with WS_REFUSAL_OPTIMIZED. */
WS_API ws_status ws_graph_optimize(ws_graph *graph, const ws_optimizer_options *options,
                                   ws_graph **optimized);

/* The calls below take a result of ws_graph_optimize, or a clone of one. */

typedef struct ws_optimizer_report {
    size_t struct_size;
    uint64_t nodes_before;
    uint64_t nodes_after;
    uint64_t edges_before;
    uint64_t edges_after;
    uint64_t depth_before; /* The nodes on the longest path, without the empty ones. */
    uint64_t depth_after;
    uint64_t temporary_bytes_before;
    uint64_t temporary_bytes_after;
    uint64_t changes[WS_PASS_ROOM]; /* By ws_pass: the nodes, edges or buffers that it removed. */
    uint64_t left[WS_PASS_ROOM];    /* By ws_pass: the candidates that it left. */
    size_t note_count;
    double seconds;
} ws_optimizer_report;

WS_API ws_status ws_graph_get_report(const ws_graph *optimized, ws_optimizer_report *report);

/* What a pass did, or why it left a candidate. */
typedef struct ws_optimizer_note {
    size_t struct_size;
    ws_pass pass;
    bool applied;
    ws_node node;     /* Of the original graph, or WS_NO_NODE. */
    const char *text; /* Borrowed from the graph. */
} ws_optimizer_note;

WS_API ws_status ws_graph_get_note(const ws_graph *optimized, size_t index,
                                   ws_optimizer_note *note);

/* The node that does the work of a node of the original graph; for a child, that of its last node.
 * WS_NO_NODE if that was dropped. */
WS_API ws_status ws_graph_get_place(const ws_graph *optimized, ws_node original, ws_node *node);

#ifdef __cplusplus
}
#endif

#endif
