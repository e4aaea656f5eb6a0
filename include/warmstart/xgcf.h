/* XGCF: a levelled circuit in parallel arrays, as xlog's compilers make it. */
#ifndef WARMSTART_XGCF_H
#define WARMSTART_XGCF_H

#include <warmstart/buffer.h>
#include <warmstart/circuit.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ws_xgcf_type {
    WS_XGCF_FALSE = 0,
    WS_XGCF_TRUE = 1,
    WS_XGCF_LITERAL = 2,
    WS_XGCF_AND = 3,
    WS_XGCF_OR = 4,
    WS_XGCF_DECISION = 5 /* (not v and its false child) or (v and its true child) */
} ws_xgcf_type;

/* An array in host memory or in a buffer, never both. All zero means it is absent. */
typedef struct ws_xgcf_array {
    const void *host;
    ws_buffer *buffer;
    size_t offset; /* In bytes, into the buffer. */
} ws_xgcf_array;

/* Nodes count from 0. An entry is read only for the types of node that it describes, and an array
 * that no node needs may be absent. Elements are uint32_t unless noted. */
typedef struct ws_xgcf {
    size_t struct_size;
    uint32_t node_count;
    uint32_t edge_count;
    uint32_t level_count;
    uint32_t root;

    ws_xgcf_array node_types; /* Per node, a ws_xgcf_type as uint8_t. */
    /* node_count + 1 of them. The children of an AND or an OR, node n, are the child_indices from
     * child_offsets[n] up to child_offsets[n + 1]. */
    ws_xgcf_array child_offsets;
    ws_xgcf_array child_indices;           /* Per edge, a node. */
    ws_xgcf_array literals;                /* Per node, v or -v as int32_t. */
    ws_xgcf_array decision_variables;      /* Per node, from 1. */
    ws_xgcf_array decision_false_children; /* Per node. */
    ws_xgcf_array decision_true_children;  /* Per node. */

    /* level_count + 1 offsets, rising from 0, into a list of nodes. A node's children are in lower
     * levels, and a node in no level is ignored. With a level_count of 0 both arrays are absent,
     * and children have lower numbers than their parents. */
    ws_xgcf_array level_offsets;
    ws_xgcf_array level_nodes;

    /* In host memory: nodes whose values are wanted too. The i-th becomes root i + 1. */
    const uint32_t *named_nodes;
    size_t named_count;
} ws_xgcf;

/* Copies and checks the arrays, and makes a circuit whose root 0 is `root`. It blocks, and waits
 * for no stream: first synchronise those that write the buffers. The default count of variables is
 * the largest one mentioned. XGCF is meant to be evaluated as written; see ws_plan_options.
 *
 * WS_INVALID if an array is missing or does not fit its buffer. WS_BAD_INPUT names the node and the
 * cause, as for a file. */
WS_API ws_status ws_circuit_from_xgcf(const ws_xgcf *xgcf, const ws_circuit_options *options,
                                      ws_circuit **circuit);

#ifdef __cplusplus
}
#endif

#endif
