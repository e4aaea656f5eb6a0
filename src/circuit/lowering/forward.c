/* The instructions for the values of the roots. */
#include <stdlib.h>

#include "circuit/lowering/draft.h"

enum { FEW_LITERALS = 24, KEY_BITS = 32 };

/* A literal's key orders it by its variable's rank, and then by sign. */
typedef struct keyed_literal {
    uint32_t key;
    uint32_t id;
} keyed_literal;

/* All zero for a gate that is absorbed. */
typedef struct lowered {
    ws_term term;   /* An AND is left as a term, which each OR above takes in at no extra level. */
    uint32_t value; /* Of the term, once an AND above has needed it. */
} lowered;

typedef enum users { NO_USER, ONE_OR, ONE_AND, OTHER_USERS } users;

typedef struct lowerer {
    const ws_circuit *circuit;
    ws_draft *draft;
    lowered *results; /* Per id. */
    uint8_t *users;   /* Per id. */

    ws_u32_array pending;
    WS_ARRAY(keyed_literal) literals;
    ws_terms operands;
} lowerer;

static void find_users(const ws_circuit *circuit, uint8_t *found)
{
    for (size_t at = 0; at < circuit->roots.count; at++)
        found[circuit->roots.items[at]] = OTHER_USERS;

    for (size_t index = 0; index < circuit->gates.count; index++) {
        ws_circuit_gate gate = circuit->gates.items[index];
        const uint32_t *children = circuit->children.items + gate.first_child;
        uint8_t user = gate.is_and ? ONE_AND : ONE_OR;
        for (uint32_t at = 0; at < gate.child_count; at++)
            found[children[at]] = user | (found[children[at]] != NO_USER) * OTHER_USERS;
    }
}

/* Whether a gate's only use is by a gate of its own kind, which takes over its children. */
static bool is_absorbed(const lowerer *state, uint32_t id, ws_circuit_gate gate)
{
    return state->users[id] == (gate.is_and ? ONE_AND : ONE_OR);
}

static ws_status gather_terms(lowerer *state, const uint32_t *children, size_t count)
{
    ws_term *next = state->operands.items + state->operands.count;
    for (size_t at = 0; at < count; at++) {
        ws_term term = state->results[children[at]].term;
        if (term.left == WS_ID_FALSE)
            WS_TRY(ws_array_push(&state->pending, children[at]));
        else
            *next++ = term;
    }
    state->operands.count = (size_t)(next - state->operands.items);
    return WS_OK;
}

static ws_status gather_factors(lowerer *state, const uint32_t *children, size_t count)
{
    const ws_circuit *circuit = state->circuit;
    uint32_t first_gate = ws_first_gate_id(circuit);
    for (size_t at = 0; at < count; at++) {
        uint32_t id = children[at];
        lowered *child = &state->results[id];
        if (id < first_gate) {
            uint32_t key = 2 * ws_rank_of(circuit, ws_id_variable(id)) + id % 2;
            WS_TRY(ws_array_push(&state->literals, (keyed_literal){key, id}));
        } else if (child->term.left == WS_ID_FALSE) {
            WS_TRY(ws_array_push(&state->pending, id));
        } else {
            if (child->value == WS_ID_FALSE)
                WS_TRY(ws_draft_product(state->draft, child->term, &child->value));
            state->operands.items[state->operands.count++] = ws_single(child->value);
        }
    }
    return WS_OK;
}

static ws_status gather_operands(lowerer *state, ws_circuit_gate gate)
{
    const ws_circuit *circuit = state->circuit;
    state->operands.count = 0;
    state->literals.count = 0;

    for (;;) {
        const uint32_t *children = circuit->children.items + gate.first_child;
        WS_TRY(ws_array_reserve(&state->operands, (size_t)gate.child_count));
        WS_TRY(gate.is_and ? gather_factors(state, children, gate.child_count)
                           : gather_terms(state, children, gate.child_count));
        if (!state->pending.count)
            return WS_OK;

        uint32_t next = state->pending.items[--state->pending.count];
        gate = circuit->gates.items[next - ws_first_gate_id(circuit)];
    }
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
    if (state->literals.count == 1) {
        WS_TRY(ws_array_push(&state->operands, ws_single(state->literals.items[0].id)));
    } else if (state->literals.count) {
        WS_TRY(multiply_literals(state, term));
        if (!state->operands.count)
            return WS_OK;

        uint32_t product;
        WS_TRY(ws_draft_product(state->draft, *term, &product));
        WS_TRY(ws_array_push(&state->operands, ws_single(product)));
    }
    return ws_draft_factors(state->draft, state->operands.items, state->operands.count, term);
}

static ws_status lower_gate(lowerer *state, ws_circuit_gate gate, lowered *result)
{
    WS_TRY(gather_operands(state, gate));
    if (gate.is_and)
        return lower_and(state, &result->term);

    WS_TRY(
        ws_draft_sum(state->draft, state->operands.items, state->operands.count, &result->value));
    result->term = ws_single(result->value);
    return WS_OK;
}

static ws_status lower_gates(lowerer *state)
{
    const ws_circuit *circuit = state->circuit;
    ws_draft *draft = state->draft;
    uint32_t first_gate = ws_first_gate_id(circuit);
    state->results = ws_allocate(first_gate + circuit->gates.count, sizeof *state->results);
    state->users = ws_allocate(first_gate + circuit->gates.count, sizeof *state->users);
    draft->roots = ws_allocate(circuit->roots.count, sizeof *draft->roots);
    if (!state->results || !state->users || !draft->roots)
        return WS_NO_MEMORY;

    find_users(circuit, state->users);
    for (uint32_t id = 0; id < WS_ID_FIRST_LITERAL + 2 * circuit->rank_count; id++)
        state->results[id].term = ws_single(id);
    for (uint32_t index = 0; index < circuit->gates.count; index++) {
        ws_circuit_gate gate = circuit->gates.items[index];
        if (!is_absorbed(state, first_gate + index, gate))
            WS_TRY(lower_gate(state, gate, &state->results[first_gate + index]));
    }

    for (size_t at = 0; at < circuit->roots.count; at++) {
        uint32_t id = draft->roots[at] = circuit->roots.items[at];
        if (id >= first_gate)
            WS_TRY(ws_draft_product(draft, state->results[id].term, &draft->roots[at]));
    }
    draft->forward_levels = draft->deepest;
    return WS_OK;
}

ws_status ws_lower_forward(const ws_circuit *circuit, ws_draft *draft)
{
    lowerer state = {.circuit = circuit, .draft = draft};
    ws_status status = lower_gates(&state);

    ws_free(state.results);
    ws_free(state.users);
    ws_array_free(&state.pending);
    ws_array_free(&state.literals);
    ws_array_free(&state.operands);
    ws_map_free(&draft->products);
    return status;
}
