/* A DAG on its way through the passes, and the journal of what they did. */
#ifndef WS_GRAPH_PASSES_REWRITE_H
#define WS_GRAPH_PASSES_REWRITE_H

#include <warmstart/optimizer.h>

#include "base/text.h"
#include "command/dag.h"

typedef struct ws_note {
    ws_pass pass;
    bool applied;
    ws_node node;
    size_t text; /* Where it starts in the journal's `texts`. */
} ws_note;

/* All zero is an empty one. A failure to add a note sticks in `texts.status`. */
typedef struct ws_journal {
    ws_optimizer_report report;
    WS_ARRAY(ws_note) notes;
    ws_text texts;
} ws_journal;

/* A note that is not `applied` counts as a candidate that was left. */
void ws_journal_add(ws_journal *journal, ws_pass pass, bool applied, ws_node node,
                    const char *format, ...) WS_PRINTF(5, 6);

/* The nodes of the first DAG are its steps. */
typedef struct ws_rewrite {
    ws_dag *dag;
    size_t step_count;
    uint32_t *places; /* By step: its node in `dag`, or WS_NO_NODE. */
    bool *dead;       /* By step: whether it was dropped as a dead write. */
    ws_node *origins; /* By node of `dag`: the node of the caller's graph that notes name. */
    bool is_parallelised;
    ws_journal journal;
} ws_rewrite;

/* `origins` has an entry for each step. Free the rewrite after a failure too. */
ws_status ws_rewrite_begin(ws_rewrite *work, ws_dag *steps, const ws_node *origins);
void ws_rewrite_free(ws_rewrite *work);

/* Makes `next` the DAG in hand, and retains it. `moves` gives each present node's index in it, or
 * WS_NO_NODE; NULL if they keep their indices. */
ws_status ws_rewrite_commit(ws_rewrite *work, ws_dag *next, const uint32_t *moves);

/* Replaces a node's command by a stored one, which it retains. A shared DAG is copied first. */
ws_status ws_dag_replace(ws_dag **dag, size_t node, ws_command *stored);

/* Likewise by an empty one. */
ws_status ws_dag_blank(ws_dag **dag, size_t node);

/* For qsort, of uint32_t in rising order. */
int ws_compare_nodes(const void *left, const void *right);

#endif
