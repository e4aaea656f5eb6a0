#include "graph/passes/groups.h"

#include <stdlib.h>

ws_status ws_groups_create(ws_rewrite *work, ws_groups *groups)
{
    size_t count = work->dag->nodes.count;
    *groups = (ws_groups){.work = work, .members = ws_allocate(count, sizeof *groups->members)};
    if (!groups->members)
        return WS_NO_MEMORY;

    WS_TRY(ws_order_create(work->dag, &groups->order));
    for (uint32_t node = 0; node < count; node++)
        groups->members[node] = (ws_member){node, node, 1, groups->order.nodes[node].exits, node};
    return WS_OK;
}

void ws_groups_free(ws_groups *groups)
{
    ws_order_free(&groups->order);
    ws_free(groups->members);
}

uint32_t ws_groups_head(ws_groups *groups, uint32_t node)
{
    ws_member *members = groups->members;
    while (members[node].parent != node)
        node = members[node].parent = members[members[node].parent].parent;
    return node;
}

/* Counts the node's edges from the group, and gives whether all the others precede `other` too. */
static bool waits_for_no_more(ws_groups *groups, uint32_t node, uint32_t head, uint32_t other,
                              uint32_t *links)
{
    const ws_dag *dag = groups->work->dag;
    bool holds = true;
    for (size_t index = 0; index < dag->nodes.items[node].edge_count; index++) {
        uint32_t from = ws_dag_edge_at(dag, node, index)->from;
        if (ws_groups_head(groups, from) == head)
            ++*links;
        else
            holds = holds && ws_order_precedes(&groups->order, from, other);
    }
    return holds;
}

bool ws_groups_join(ws_groups *groups, uint32_t earlier, uint32_t node)
{
    uint32_t head = ws_groups_head(groups, earlier);
    ws_member *first = &groups->members[head];
    ws_member *second = &groups->members[ws_groups_head(groups, node)];

    uint32_t links = 0;
    uint32_t inner_links = 0;
    bool can_move_up = waits_for_no_more(groups, node, head, earlier, &links) &&
                       second->size == 1 &&
                       (ws_order_precedes(&groups->order, earlier, node) ||
                        waits_for_no_more(groups, earlier, head, node, &inner_links));
    bool can_move_down = links && links == first->exits;
    if (first == second || (!can_move_up && !can_move_down))
        return false;

    uint32_t next = first->next;
    first->next = second->next;
    second->next = next;
    second->parent = head;
    first->size += second->size;
    first->exits += second->exits - links;
    first->position = can_move_up ? first->position : second->position;
    return true;
}

typedef struct contraction {
    ws_groups *groups;
    ws_group_builder build;
    void *context;
    ws_dag *next;
    uint32_t *moves;
    ws_u32_array nodes;  /* Of the group in hand. */
    ws_u32_array pieces; /* The sizes of its parts that are still to be added, the next one last. */
    ws_dag_edges edges;
} contraction;

static ws_status add_piece(contraction *state, const uint32_t *nodes, size_t count,
                           ws_command *command)
{
    const ws_dag *dag = state->groups->work->dag;
    uint32_t place = (uint32_t)state->next->nodes.count;
    state->edges.count = 0;
    for (size_t at = 0; at < count; at++) {
        state->moves[nodes[at]] = place;
        for (size_t index = 0; index < dag->nodes.items[nodes[at]].edge_count; index++) {
            ws_dag_edge edge = *ws_dag_edge_at(dag, nodes[at], index);
            edge.from = state->moves[edge.from];
            if (edge.from != place)
                WS_TRY(ws_array_push(&state->edges, edge));
        }
    }
    return ws_dag_add(state->next, command, state->edges.items, state->edges.count);
}

static ws_status add_pieces(contraction *state)
{
    const ws_dag *dag = state->groups->work->dag;
    const uint32_t *nodes = state->nodes.items;
    WS_TRY(ws_array_push(&state->pieces, (uint32_t)state->nodes.count));
    while (state->pieces.count) {
        uint32_t count = state->pieces.items[--state->pieces.count];
        ws_command *command =
            count == 1 ? ws_object_retain(dag->nodes.items[*nodes].command) : NULL;
        ws_status status = command ? WS_OK : state->build(state->context, nodes, count, &command);
        if (status == WS_UNSUPPORTED) {
            WS_TRY(ws_array_push(&state->pieces, count / 2));
            WS_TRY(ws_array_push(&state->pieces, count - count / 2));
            continue;
        }

        if (status == WS_OK)
            status = add_piece(state, nodes, count, command);
        ws_object_release(command);
        WS_TRY(status);
        nodes += count;
    }
    return WS_OK;
}

static ws_status contract(contraction *state, ws_pass pass)
{
    ws_groups *groups = state->groups;
    size_t count = groups->work->dag->nodes.count;
    WS_TRY(ws_dag_create(&state->next));
    for (uint32_t node = 0; node < count; node++) {
        const ws_member *head = &groups->members[ws_groups_head(groups, node)];
        if (head->position != node)
            continue;

        state->nodes.count = 0;
        uint32_t member = node;
        do {
            WS_TRY(ws_array_push(&state->nodes, member));
            member = groups->members[member].next;
        } while (member != node);
        qsort(state->nodes.items, state->nodes.count, sizeof member, ws_compare_nodes);
        WS_TRY(add_pieces(state));
    }

    groups->work->journal.report.changes[pass] += count - state->next->nodes.count;
    return ws_rewrite_commit(groups->work, state->next, state->moves);
}

ws_status ws_groups_commit(ws_groups *groups, ws_pass pass, ws_group_builder build, void *context)
{
    contraction state = {.groups = groups,
                         .build = build,
                         .context = context,
                         .moves = ws_allocate(groups->work->dag->nodes.count, sizeof *state.moves)};
    ws_status status = state.moves ? contract(&state, pass) : WS_NO_MEMORY;
    ws_object_release(state.next);
    ws_free(state.moves);
    ws_array_free(&state.nodes);
    ws_array_free(&state.pieces);
    ws_array_free(&state.edges);
    return status;
}
