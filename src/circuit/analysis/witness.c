/* A try picks a random branch of one node, which fixes some variables. In a decomposable circuit,
 * one pass then tells exactly whether the other node has a model that agrees. Picking only among
 * the branches that survive, it never has to go back. */
#include "circuit/analysis/witness.h"

#include <string.h>

#include "base/hash.h"

enum { MAX_ROUNDS = 1024 };

typedef struct searcher {
    const ws_circuit *circuit;
    uint32_t first_gate;
    bool *blocked; /* By id: it has no model that agrees with the literals picked. */
    ws_u32_array pending;
    uint64_t draws;
} searcher;

static uint32_t pick_child(searcher *state, const uint32_t *children, uint32_t count)
{
    uint32_t at = (uint32_t)(ws_mix(++state->draws) % count);
    while (state->blocked[children[at]])
        at = (at + 1) % count;
    return children[at];
}

/* Blocks the opposite of each literal in a branch of a node that is not blocked. Every gate
 * mentions a variable, so a branch is a tree and no gate is met twice. */
static ws_status pick_branch(searcher *state, uint32_t node)
{
    const ws_circuit *circuit = state->circuit;
    WS_TRY(ws_array_push(&state->pending, node));
    while (state->pending.count) {
        uint32_t id = state->pending.items[--state->pending.count];
        if (id < state->first_gate) {
            state->blocked[id ^ 1] = true;
            continue;
        }

        ws_circuit_gate gate = circuit->gates.items[id - state->first_gate];
        const uint32_t *children = circuit->children.items + gate.first_child;
        if (!gate.is_and)
            WS_TRY(ws_array_push(&state->pending, pick_child(state, children, gate.child_count)));
        for (uint32_t at = 0; gate.is_and && at < gate.child_count; at++)
            WS_TRY(ws_array_push(&state->pending, children[at]));
    }
    return WS_OK;
}

/* Gives the count of edges that it passed. */
static uint64_t block_gates(searcher *state, uint32_t last)
{
    uint64_t edges = 0;
    for (uint32_t id = state->first_gate; id <= last; id++) {
        ws_circuit_gate gate = state->circuit->gates.items[id - state->first_gate];
        uint32_t blocked = 0;
        for (uint32_t at = 0; at < gate.child_count; at++)
            blocked += state->blocked[state->circuit->children.items[gate.first_child + at]];
        state->blocked[id] = gate.is_and ? blocked > 0 : blocked == gate.child_count;
        edges += gate.child_count;
    }
    return edges;
}

static ws_status try_pair(searcher *state, uint32_t first, uint32_t second, uint64_t *spent,
                          bool *found)
{
    size_t ids = WS_MAX(state->first_gate, WS_MAX(first, second) + 1);
    memset(state->blocked, 0, ids * sizeof *state->blocked);
    WS_TRY(pick_branch(state, first));
    *spent += ids + block_gates(state, second);
    *found = !state->blocked[second];
    return *found ? pick_branch(state, second) : WS_OK;
}

static ws_status try_pairs(searcher *state, const ws_node_pair *pairs, size_t pair_count,
                           uint64_t steps, bool *found)
{
    uint64_t spent = 0;
    for (size_t try = 0; try < MAX_ROUNDS * pair_count && spent < steps && !*found; try++) {
        const uint32_t *ids = pairs[try % pair_count].ids;
        size_t side = try / pair_count % 2;
        WS_TRY(try_pair(state, ids[side], ids[1 - side], &spent, found));
    }
    return WS_OK;
}

ws_status ws_find_witness(const ws_circuit *circuit, const ws_node_pair *pairs, size_t pair_count,
                          uint64_t steps, int8_t *assignment, bool *found)
{
    *found = false;
    searcher state = {.circuit = circuit, .first_gate = ws_first_gate_id(circuit)};
    state.blocked = ws_allocate(state.first_gate + circuit->gates.count, sizeof *state.blocked);
    ws_status status =
        state.blocked ? try_pairs(&state, pairs, pair_count, steps, found) : WS_NO_MEMORY;

    for (int32_t variable = 1;
         status == WS_OK && *found && assignment && variable <= (int32_t)circuit->variables;
         variable++)
        assignment[variable - 1] = (int8_t)(state.blocked[ws_literal_id(-variable)] -
                                            state.blocked[ws_literal_id(variable)]);
    ws_free(state.blocked);
    ws_array_free(&state.pending);
    return status;
}
