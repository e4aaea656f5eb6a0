/* The instructions for the values of the roots. */
#include <stdlib.h>

#include "circuit/lowering/draft.h"

enum { FEW_LITERALS = 24, KEY_BITS = 32 };

/* A literal's key orders it by its variable's rank, and then by sign. */
typedef struct keyed_literal {
    uint32_t key;
    uint32_t id;
} keyed_literal;

typedef struct lowerer {
    const ws_circuit *circuit;
    ws_draft *draft;
    /* Per gate. An AND is left as a term, which each OR above it takes in at no extra level. */
    ws_term *terms;
    /* Per gate: whether its only use is by a gate of its own kind, which takes over its children.
     */
    bool *absorbed;

    ws_u32_array pending;
    WS_ARRAY(keyed_literal) literals;
    ws_terms operands;
} lowerer;

static ws_status find_absorbed(lowerer *state)
{
    const ws_circuit *circuit = state->circuit;
    uint32_t first_gate = ws_first_gate_id(circuit);
    bool *used = ws_allocate(circuit->gates.count, sizeof *used);
    if (!used)
        return WS_NO_MEMORY;

    for (size_t at = 0; at < circuit->roots.count; at++)
        if (circuit->roots.items[at] >= first_gate)
            used[circuit->roots.items[at] - first_gate] = true;

    for (size_t index = 0; index < circuit->gates.count; index++) {
        ws_circuit_gate gate = circuit->gates.items[index];
        for (uint32_t at = 0; at < gate.child_count; at++) {
            uint32_t id = circuit->children.items[gate.first_child + at];
            if (id >= first_gate) {
                uint32_t child = id - first_gate;
                state->absorbed[child] =
                    !used[child] && circuit->gates.items[child].is_and == gate.is_and;
                used[child] = true;
            }
        }
    }
    ws_free(used);
    return WS_OK;
}

static ws_term term_of(const lowerer *state, uint32_t id)
{
    uint32_t first_gate = ws_first_gate_id(state->circuit);
    return id < first_gate ? ws_single(id) : state->terms[id - first_gate];
}

static ws_status take_child(lowerer *state, bool of_and, uint32_t id)
{
    const ws_circuit *circuit = state->circuit;
    uint32_t first_gate = ws_first_gate_id(circuit);
    if (id >= first_gate && state->absorbed[id - first_gate])
        return ws_array_push(&state->pending, id - first_gate);
    if (!of_and)
        return ws_array_push(&state->operands, term_of(state, id));

    if (id < first_gate) {
        uint32_t key = 2 * ws_rank_of(circuit, ws_id_variable(id)) + id % 2;
        return ws_array_push(&state->literals, (keyed_literal){key, id});
    }
    uint32_t value;
    WS_TRY(ws_draft_product(state->draft, term_of(state, id), &value));
    return ws_array_push(&state->operands, ws_single(value));
}

static ws_status gather_operands(lowerer *state, uint32_t index)
{
    state->operands.count = 0;
    state->literals.count = 0;
    WS_TRY(ws_array_push(&state->pending, index));

    while (state->pending.count) {
        ws_circuit_gate gate =
            state->circuit->gates.items[state->pending.items[--state->pending.count]];
        const uint32_t *children = state->circuit->children.items + gate.first_child;
        for (uint32_t at = 0; at < gate.child_count; at++)
            WS_TRY(take_child(state, gate.is_and, children[at]));
    }
    return WS_OK;
}

static int compare_keys(const void *first, const void *second)
{
    uint32_t a = ((const keyed_literal *)first)->key;
    uint32_t b = ((const keyed_literal *)second)->key;
    return (a > b) - (a < b);
}

static void sort_literals(keyed_literal *literals, size_t count)
{
    if (count > FEW_LITERALS) {
        qsort(literals, count, sizeof *literals, compare_keys);
        return;
    }
    for (size_t next = 1; next < count; next++) {
        keyed_literal literal = literals[next];
        size_t at = next;
        for (; at > 0 && literals[at - 1].key > literal.key; at--)
            literals[at] = literals[at - 1];
        literals[at] = literal;
    }
}

/* Multiplies the literals along the binary trie of their keys. Two ANDs that agree on an aligned
 * range of keys then share that part of the product, whatever else they hold. */
static ws_status multiply_literals(lowerer *state, ws_term *term)
{
    keyed_literal *literals = state->literals.items;
    size_t count = state->literals.count;
    sort_literals(literals, count);

    /* Finished subtries, each with the bits in which its last key differs from the next. */
    struct {
        uint32_t value, boundary;
    } open[KEY_BITS];
    size_t open_count = 0;

    for (size_t at = 0; at < count; at++) {
        uint32_t boundary = at + 1 < count ? literals[at].key ^ literals[at + 1].key : UINT32_MAX;
        *term = ws_single(literals[at].id);
        while (open_count && open[open_count - 1].boundary < boundary) {
            WS_TRY(ws_draft_product(state->draft, *term, &term->right));
            term->left = open[--open_count].value;
        }
        if (at + 1 < count) {
            open[open_count].boundary = boundary;
            WS_TRY(ws_draft_product(state->draft, *term, &open[open_count++].value));
        }
    }
    return WS_OK;
}

static ws_status lower_and(lowerer *state, ws_term *term)
{
    if (state->literals.count) {
        WS_TRY(multiply_literals(state, term));
        if (!state->operands.count)
            return WS_OK;

        uint32_t product;
        WS_TRY(ws_draft_product(state->draft, *term, &product));
        WS_TRY(ws_array_push(&state->operands, ws_single(product)));
    }
    return ws_draft_factors(state->draft, state->operands.items, state->operands.count, term);
}

static ws_status lower_gate(lowerer *state, uint32_t index)
{
    ws_term *term = &state->terms[index];
    WS_TRY(gather_operands(state, index));
    if (state->circuit->gates.items[index].is_and)
        return lower_and(state, term);

    term->right = WS_ID_TRUE;
    return ws_draft_sum(state->draft, state->operands.items, state->operands.count, &term->left);
}

static ws_status lower_gates(lowerer *state)
{
    const ws_circuit *circuit = state->circuit;
    ws_draft *draft = state->draft;
    state->terms = ws_allocate(circuit->gates.count, sizeof *state->terms);
    state->absorbed = ws_allocate(circuit->gates.count, sizeof *state->absorbed);
    draft->roots = ws_allocate(circuit->roots.count, sizeof *draft->roots);
    if (!state->terms || !state->absorbed || !draft->roots)
        return WS_NO_MEMORY;

    WS_TRY(find_absorbed(state));
    for (uint32_t index = 0; index < circuit->gates.count; index++)
        if (!state->absorbed[index])
            WS_TRY(lower_gate(state, index));
    for (size_t at = 0; at < circuit->roots.count; at++)
        WS_TRY(
            ws_draft_product(draft, term_of(state, circuit->roots.items[at]), &draft->roots[at]));

    draft->forward_levels = draft->deepest;
    return WS_OK;
}

ws_status ws_lower_forward(const ws_circuit *circuit, ws_draft *draft)
{
    lowerer state = {.circuit = circuit, .draft = draft};
    ws_status status = lower_gates(&state);

    ws_free(state.terms);
    ws_free(state.absorbed);
    ws_array_free(&state.pending);
    ws_array_free(&state.literals);
    ws_array_free(&state.operands);
    ws_map_free(&draft->products);
    return status;
}
