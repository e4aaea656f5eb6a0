/* What the optimiser decided for a graph, and how it is fitted to an update of that graph. */
#ifndef WS_GRAPH_PASSES_OPTIMISATION_H
#define WS_GRAPH_PASSES_OPTIMISATION_H

#include "graph/passes/passes.h"

/* Immutable once made. */
typedef struct ws_decisions {
    ws_object object;
    ws_kernel_cache *cache; /* NULL for the device's own. */
    uint32_t skip;
    bool in_line; /* Whether the steps were put in line to meet the budget. */
    ws_temporaries temporaries;
    bool holds_hosts; /* Whether it has retained the temporaries that others live in. */
    ws_rewrite work;  /* Without its DAG, so that it keeps no old argument alive. */
} ws_decisions;

/* Decisions, applied to one set of commands. Immutable once made. */
typedef struct ws_optimisation {
    ws_object object;
    ws_decisions *decisions;
    ws_dag *source; /* The caller's graph, with the temporaries in their hosts. */
    ws_steps steps;
    ws_dag *shaped; /* The result of the passes; `work.places` leads here. */
    ws_dag *dag;    /* The same, but flat. */
    uint32_t *ends; /* By node of `shaped`: the one in `dag` that ends it. */
} ws_optimisation;

/* The options have been checked. */
ws_status ws_optimisation_create(ws_device *device, ws_dag *source,
                                 const ws_optimizer_options *options, ws_optimisation **made);

/* The same decisions for `source`, which has the shape of the present one; the result's `dag` keeps
 * its shape too. WS_UNSUPPORTED, with the node of the source, if that would be wrong. */
ws_status ws_optimisation_refit(const ws_optimisation *current, ws_dag *source, ws_node *node,
                                ws_optimisation **made);

/* The node of the source that a node of `dag` stands for, or the first of them. */
ws_node ws_optimisation_origin(const ws_optimisation *optimisation, uint32_t node);

/* For those two: an empty one that retains the decisions, and its last step once `shaped` is set.
 */
ws_status ws_optimisation_begin(ws_decisions *decisions, ws_optimisation **made);
ws_status ws_optimisation_finish(ws_optimisation *optimisation);

static inline bool ws_pass_runs(const ws_decisions *decisions, ws_pass pass)
{
    return !(decisions->skip & WS_PASS_BIT(pass));
}

#endif
