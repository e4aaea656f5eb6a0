/* Drops empty nodes: what waited for one waits for what it waited for. */
#include "graph/passes/passes.h"

/* A node stays if dropping it would multiply edges, or pass a long list of them down a chain. */
enum { EDGE_GROWTH = 2, MAX_INHERITED = 256 };

typedef struct bypass {
    size_t first; /* A dropped node's edges, as nodes of the new DAG, in `kept_edges`. */
    size_t count;
    size_t exits;
} bypass;

typedef struct pruning {
    ws_rewrite *work;
    ws_dag *next;
    uint32_t *moves;
    bypass *nodes;
    uint32_t *listed; /* By node of `next`: the latest node that listed it, plus one. */
    ws_dag_edges edges;
    ws_dag_edges kept_edges;
} pruning;

/* A repeat that is full must still be listed if the first was not, so that it wins. */
static ws_status list_edge(pruning *state, uint32_t node, ws_dag_edge edge)
{
    if (state->listed[edge.from] == node + 1)
        return WS_OK;
    if (edge.kind == WS_DAG_EDGE_FULL)
        state->listed[edge.from] = node + 1;
    return ws_array_push(&state->edges, edge);
}

static ws_status list_edges(pruning *state, uint32_t node)
{
    const ws_dag *dag = state->work->dag;
    state->edges.count = 0;
    for (size_t index = 0; index < dag->nodes.items[node].edge_count; index++) {
        ws_dag_edge edge = *ws_dag_edge_at(dag, node, index);
        const bypass *from = &state->nodes[edge.from];
        if (state->moves[edge.from] != WS_NO_NODE)
            WS_TRY(list_edge(state, node, (ws_dag_edge){state->moves[edge.from], edge.kind}));
        for (size_t at = from->first; at < from->first + from->count; at++)
            WS_TRY(list_edge(state, node, state->kept_edges.items[at]));
    }
    return WS_OK;
}

static bool is_worth_dropping(pruning *state, uint32_t node)
{
    ws_rewrite *work = state->work;
    size_t entries = state->edges.count;
    size_t exits = state->nodes[node].exits;
    if (!exits || (entries * exits <= EDGE_GROWTH * (entries + exits) &&
                   entries <= work->dag->nodes.items[node].edge_count + (size_t)MAX_INHERITED))
        return true;

    ws_journal_add(&work->journal, WS_PASS_EMPTY_NODES, false, work->origins[node],
                   "it joins %zu nodes for %zu others, which would take %zu edges without it",
                   entries, exits, entries * exits);
    return false;
}

static ws_status add_node(pruning *state, uint32_t node)
{
    ws_command *command = state->work->dag->nodes.items[node].command;
    WS_TRY(list_edges(state, node));
    if (command->kind != WS_COMMAND_EMPTY || !is_worth_dropping(state, node)) {
        state->moves[node] = (uint32_t)state->next->nodes.count;
        return ws_dag_add(state->next, command, state->edges.items, state->edges.count);
    }

    state->moves[node] = WS_NO_NODE;
    state->nodes[node].first = state->kept_edges.count;
    state->nodes[node].count = state->edges.count;
    for (size_t index = 0; index < state->edges.count; index++)
        WS_TRY(ws_array_push(&state->kept_edges, state->edges.items[index]));
    return WS_OK;
}

static ws_status prune(pruning *state)
{
    ws_rewrite *work = state->work;
    const ws_dag *dag = work->dag;
    WS_TRY(ws_dag_create(&state->next));
    for (size_t edge = 0; edge < dag->edges.count; edge++)
        state->nodes[dag->edges.items[edge].from].exits++;
    for (uint32_t node = 0; node < dag->nodes.count; node++)
        WS_TRY(add_node(state, node));

    size_t dropped = dag->nodes.count - state->next->nodes.count;
    work->journal.report.changes[WS_PASS_EMPTY_NODES] += dropped;
    if (dropped)
        ws_journal_add(&work->journal, WS_PASS_EMPTY_NODES, true, WS_NO_NODE,
                       "dropped the nodes that do nothing: %zu", dropped);
    return ws_rewrite_commit(work, state->next, state->moves);
}

ws_status ws_drop_empty_nodes(ws_rewrite *work)
{
    size_t count = work->dag->nodes.count;
    pruning state = {.work = work,
                     .moves = ws_allocate(count, sizeof *state.moves),
                     .nodes = ws_allocate(count, sizeof *state.nodes),
                     .listed = ws_allocate(count, sizeof *state.listed)};
    ws_status status = state.moves && state.nodes && state.listed ? prune(&state) : WS_NO_MEMORY;

    ws_object_release(state.next);
    ws_free(state.moves);
    ws_free(state.nodes);
    ws_free(state.listed);
    ws_array_free(&state.edges);
    ws_array_free(&state.kept_edges);
    return status;
}
