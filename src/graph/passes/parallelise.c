/* Keeps only the orderings between nodes that conflict, and adds none.
 *
 * Each segment of memory has a history of its uses. One more segment stands for everything: all
 * nodes read it, and opaque ones write it. */
#include "graph/passes/footprint.h"
#include "graph/passes/order.h"
#include "graph/passes/passes.h"

/* Links are indices plus one. */
typedef struct use {
    uint32_t node;
    bool writes;
    bool follows_all; /* A write that every earlier use precedes, so a look back can end here. */
    size_t previous;
    size_t previous_write;
} use;

typedef struct analysis {
    ws_order order;
    ws_footprints footprints;
    WS_ARRAY(use) uses;
    size_t *latest; /* By segment. */
    ws_dag_edges edges;
    ws_dag *needed;
} analysis;

static size_t latest_write(const analysis *state, size_t link)
{
    return !link || state->uses.items[link - 1].writes ? link
                                                       : state->uses.items[link - 1].previous_write;
}

/* Lists the uses that `fresh` must wait for. One that precedes a listed write needs no edge, since
 * that write waits for it in turn. */
static ws_status look_back(analysis *state, use *fresh)
{
    uint32_t write = WS_NO_NODE;
    size_t link = fresh->writes ? fresh->previous : fresh->previous_write;
    while (link && !state->order.exhausted) {
        const use *old = &state->uses.items[link - 1];
        link = fresh->writes ? old->previous : old->previous_write;
        if (old->node == fresh->node ||
            (write != WS_NO_NODE && ws_order_precedes(&state->order, old->node, write))) {
            link = old->follows_all ? 0 : link;
        } else if (ws_order_precedes(&state->order, old->node, fresh->node)) {
            WS_TRY(ws_array_push(&state->edges, (ws_dag_edge){.from = old->node}));
            write = old->writes ? old->node : write;
            link = old->follows_all ? 0 : link;
        } else {
            fresh->follows_all = false;
        }
    }
    return WS_OK;
}

static ws_status add_use(analysis *state, uint32_t node, size_t segment, bool writes)
{
    size_t previous = state->latest[segment];
    use fresh = {node, writes, writes, previous, latest_write(state, previous)};
    WS_TRY(look_back(state, &fresh));
    if (!state->order.nodes[node].exits)
        return WS_OK;

    WS_TRY(ws_array_push(&state->uses, fresh));
    state->latest[segment] = state->uses.count;
    return WS_OK;
}

static ws_status list_edges(analysis *state, uint32_t node)
{
    const ws_dag *dag = state->order.dag;
    const ws_footprints *footprints = &state->footprints;
    for (size_t index = 0; index < dag->nodes.items[node].edge_count; index++)
        if (ws_dag_edge_at(dag, node, index)->kind != WS_DAG_EDGE_FULL)
            WS_TRY(ws_array_push(&state->edges, *ws_dag_edge_at(dag, node, index)));

    for (size_t at = footprints->starts[node]; at < footprints->starts[node + 1]; at++) {
        const ws_access *access = &footprints->accesses.items[at];
        for (size_t segment = access->first; segment < access->end; segment++)
            WS_TRY(add_use(state, node, segment, access->kind != WS_ARG_READ));
    }
    return add_use(state, node, footprints->segment_count, footprints->opaque[node] != NULL);
}

static ws_status analyse(analysis *state, const ws_dag *dag)
{
    WS_TRY(ws_order_create(dag, &state->order));
    WS_TRY(ws_footprints_create(dag, &state->footprints));
    WS_TRY(ws_dag_create(&state->needed));
    state->latest = ws_allocate(state->footprints.segment_count + 1, sizeof *state->latest);
    if (!state->latest)
        return WS_NO_MEMORY;

    for (uint32_t node = 0; node < dag->nodes.count; node++) {
        ws_command *command = dag->nodes.items[node].command;
        state->edges.count = 0;
        if (command->kind != WS_COMMAND_EMPTY)
            WS_TRY(list_edges(state, node));
        if (state->order.exhausted)
            return ws_fail(
                WS_UNSUPPORTED,
                "the graph has too many conflicting nodes on parallel branches to follow");
        WS_TRY(ws_dag_add(state->needed, command, state->edges.items, state->edges.count));
    }
    return WS_OK;
}

static void free_analysis(analysis *state)
{
    ws_order_free(&state->order);
    ws_footprints_free(&state->footprints);
    ws_array_free(&state->uses);
    ws_free(state->latest);
    ws_array_free(&state->edges);
    ws_object_release(state->needed);
}

ws_status ws_needed_order(const ws_dag *dag, ws_dag **needed)
{
    analysis state = {0};
    ws_status status = analyse(&state, dag);
    *needed = status == WS_OK ? ws_object_retain(state.needed) : NULL;
    free_analysis(&state);
    return status;
}

/* The edges of the present DAG that `next` no longer implies. */
static ws_status count_freed(const ws_dag *dag, const ws_dag *next, size_t *freed)
{
    ws_order order;
    ws_status status = ws_order_create(next, &order);
    for (uint32_t node = 0; status == WS_OK && node < dag->nodes.count; node++) {
        for (size_t index = 0; index < dag->nodes.items[node].edge_count; index++) {
            const ws_dag_edge *edge = ws_dag_edge_at(dag, node, index);
            *freed +=
                edge->kind == WS_DAG_EDGE_FULL && !ws_order_precedes(&order, edge->from, node);
        }
    }
    ws_order_free(&order);
    return status;
}

static ws_status adopt(ws_rewrite *work, const analysis *state, ws_dag *next)
{
    size_t freed = 0;
    WS_TRY(count_freed(work->dag, next, &freed));
    work->journal.report.changes[WS_PASS_PARALLELIZE] += freed;
    if (freed)
        ws_journal_add(&work->journal, WS_PASS_PARALLELIZE, true, WS_NO_NODE,
                       "dropped the orderings that no access needs: %zu", freed);

    for (size_t node = 0; node < next->nodes.count; node++)
        if (state->footprints.opaque[node])
            ws_journal_add(&work->journal, WS_PASS_PARALLELIZE, false, work->origins[node],
                           "it keeps its order: %s", state->footprints.opaque[node]);
    work->is_parallelised = true;
    return ws_rewrite_commit(work, next, NULL);
}

ws_status ws_parallelise(ws_rewrite *work)
{
    analysis state = {0};
    ws_dag *next = NULL;
    ws_status status = analyse(&state, work->dag);
    if (status == WS_OK)
        status = ws_dag_reduce(state.needed, &next);
    if (status == WS_OK)
        status = adopt(work, &state, next);
    ws_object_release(next);
    free_analysis(&state);

    if (status != WS_UNSUPPORTED && status != WS_OVER_LIMIT)
        return status;
    ws_journal_add(&work->journal, WS_PASS_PARALLELIZE, false, WS_NO_NODE, "%s", ws_last_error());
    return WS_OK;
}
