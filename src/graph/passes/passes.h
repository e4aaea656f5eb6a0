/* The passes, and the parts of them that check an update against what they decided. A function that
 * gives WS_UNSUPPORTED leaves the reason as the message. */
#ifndef WS_GRAPH_PASSES_PASSES_H
#define WS_GRAPH_PASSES_PASSES_H

#include "graph/passes/rewrite.h"
#include "graph/passes/temporaries.h"

/* flatten.c */

/* What the passes start from. */
typedef struct ws_steps {
    ws_dag *dag;
    uint32_t *ends;   /* By node of the caller's graph: the step that ends it. */
    ws_node *origins; /* By step: the node of the caller's graph that it is part of. */
} ws_steps;

/* With `in_line`, every step also waits for the one before it. Free them after a failure too. */
ws_status ws_steps_create(ws_dag *source, bool flatten, bool in_line, ws_steps *steps);
void ws_steps_free(ws_steps *steps);

/* Notes what became of the children of `source`. */
void ws_note_children(const ws_dag *source, bool flatten, ws_journal *journal);

/* dead_writes.c. It comes first, while nodes are still steps. */

ws_status ws_drop_dead_writes(ws_rewrite *work, const ws_temporaries *temporaries);

/* Gives the first step of those marked dead that is not, or WS_NO_NODE. */
ws_status ws_check_dead_writes(const ws_dag *steps, const ws_temporaries *temporaries,
                               const bool *dead, uint32_t *alive);

/* merge.c */

/* Only the last try notes what it leaves. */
ws_status ws_merge_transfers(ws_rewrite *work, bool is_last_try);

/* One stored command for these copies, or fills, whose order in the array it changes. */
ws_status ws_merge_commands(ws_command **commands, size_t count, ws_command **merged);

/* parallelise.c */

ws_status ws_parallelise(ws_rewrite *work);

/* The same nodes, with enough edges to order each two that conflict and that `dag` orders. */
ws_status ws_needed_order(const ws_dag *dag, ws_dag **needed);

/* empty_nodes.c */

ws_status ws_drop_empty_nodes(ws_rewrite *work);

/* redundant_edges.c */

ws_status ws_drop_redundant_edges(ws_rewrite *work);
ws_status ws_dag_reduce(const ws_dag *dag, ws_dag **reduced);

/* fuse.c. `cache` may be NULL. */

ws_status ws_fuse_kernels(ws_rewrite *work, ws_kernel_cache *cache);

/* One stored launch for these, in this order. The kernel of `earlier`, the launch that they
 * were fused into before, is used again if it suits. */
ws_status ws_fuse_commands(ws_kernel_cache *cache, ws_command *const *commands, size_t count,
                           const ws_command *earlier, ws_command **fused);

/* memory.c */

/* Gives each temporary a host. Two share only if `steps` orders all uses of one before all uses of
 * the other. If `optimised` does not too, sharing would hold work up, and is avoided until the
 * temporaries have `comfort` bytes. */
ws_status ws_share_memory(ws_temporaries *temporaries, const ws_dag *steps,
                          const ws_rewrite *optimised, size_t comfort);

void ws_note_sharing(const ws_temporaries *temporaries, const ws_node *origins,
                     ws_journal *journal);

#endif
