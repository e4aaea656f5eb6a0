/* A node's density is the share of all assignments that satisfy it: 1/2 for a literal, a product at
 * an AND, a sum at an OR. A variable that a branch leaves out does not change a share, so nothing
 * needs smoothing, and the count is the root's density shifted left by the count of variables.
 *
 * A node's flow is the part of the root's density that passes through it. The models that pass
 * through neither literal of a variable have each of them equally often. */
#include <warmstart/count.h>

#include "base/sized.h"
#include "circuit/analysis/dyadic.h"
#include "circuit/circuit.h"

#define DEFAULT_MAX_BYTES ((size_t)1 << 30)

struct ws_counts {
    uint32_t variables;
    uint32_t open_variables; /* Those that are not assumed. */
    bool *excluded;          /* By a literal's id: its opposite is assumed. */
    ws_arithmetic arithmetic;
    ws_dyadic density;
    ws_dyadic *flows; /* By id, up to the gates. NULL without `per_variable`. */
};

typedef struct counter {
    const ws_circuit *circuit;
    ws_counts *counts;
    ws_arithmetic *arithmetic;
    uint32_t first_gate;
    uint32_t root;
    size_t gate_count; /* Those up to the root. The next three have an entry for each. */
    uint32_t *uses;    /* Edges still to be followed, from gates that the root reaches. */
    ws_dyadic *densities;
    ws_dyadic *flows;
    ws_dyadic term;
} counter;

static void free_numbers(ws_arithmetic *arithmetic, ws_dyadic *numbers, size_t count)
{
    for (size_t at = 0; numbers && at < count; at++)
        if (numbers[at].capacity)
            ws_dyadic_free(arithmetic, &numbers[at]);
    ws_free(numbers);
}

void ws_counts_release(ws_counts *counts)
{
    if (!counts)
        return;

    free_numbers(&counts->arithmetic, counts->flows, WS_ID_FIRST_LITERAL + 2 * counts->variables);
    ws_dyadic_free(&counts->arithmetic, &counts->density);
    ws_free(counts->excluded);
    ws_free(counts);
}

static ws_status check_literal(const ws_counts *counts, int32_t literal)
{
    if (literal == 0 || literal > (int32_t)counts->variables ||
        literal < -(int32_t)counts->variables)
        return ws_fail(WS_INVALID, "%d is not a literal of the circuit's %u variables", literal,
                       counts->variables);
    return WS_OK;
}

/* Makes the root false if the assumptions contradict each other. */
static ws_status assume(counter *state, const ws_count_options *options)
{
    ws_counts *counts = state->counts;
    for (size_t at = 0; at < options->assumption_count; at++) {
        WS_TRY(check_literal(counts, options->assumptions[at]));
        uint32_t id = ws_literal_id(options->assumptions[at]);
        if (counts->excluded[id]) {
            state->root = WS_ID_FALSE;
        } else if (!counts->excluded[id ^ 1]) {
            counts->excluded[id ^ 1] = true;
            counts->open_variables--;
        }
    }
    return WS_OK;
}

/* The result borrows its limbs. */
static ws_dyadic density_of(const counter *state, uint32_t id)
{
    if (id >= state->first_gate)
        return state->densities[id - state->first_gate];

    const bool *excluded = state->counts->excluded;
    if (id == WS_ID_FALSE || excluded[id])
        return (ws_dyadic){0};
    return ws_power_of_two(id == WS_ID_TRUE || excluded[id ^ 1] ? 0 : -1);
}

static const uint32_t *children_of(const counter *state, ws_circuit_gate gate)
{
    return state->circuit->children.items + gate.first_child;
}

static void count_uses(counter *state)
{
    for (size_t index = state->gate_count; index-- > 0;) {
        ws_circuit_gate gate = state->circuit->gates.items[index];
        state->uses[index] += index + 1 == state->gate_count;
        for (uint32_t at = 0; state->uses[index] && at < gate.child_count; at++)
            if (children_of(state, gate)[at] >= state->first_gate)
                state->uses[children_of(state, gate)[at] - state->first_gate]++;
    }
}

static ws_status find_density(counter *state, size_t index)
{
    ws_circuit_gate gate = state->circuit->gates.items[index];
    ws_dyadic *density = &state->densities[index];
    if (gate.is_and)
        *density = ws_power_of_two(0);

    for (uint32_t at = 0; at < gate.child_count; at++) {
        uint32_t id = children_of(state, gate)[at];
        ws_dyadic operand = density_of(state, id);
        WS_TRY(gate.is_and ? ws_dyadic_multiply(state->arithmetic, density, &operand)
                           : ws_dyadic_add(state->arithmetic, density, &operand));
        if (id >= state->first_gate && --state->uses[id - state->first_gate] == 0 && !state->flows)
            ws_dyadic_free(state->arithmetic, &state->densities[id - state->first_gate]);
    }

    /* This also keeps every number within a bit per variable. */
    if (!gate.is_and && ws_dyadic_exceeds_one(density))
        return ws_fail(WS_BAD_INPUT, "the circuit is not deterministic: the children of an OR have "
                                     "more models in all than there are assignments");
    return WS_OK;
}

static ws_dyadic *flow_of(const counter *state, uint32_t id)
{
    return id < state->first_gate ? &state->counts->flows[id]
                                  : &state->flows[id - state->first_gate];
}

/* Each child of an AND gets all of its flow. Those of an OR share it by their densities. */
static ws_status pass_flow(counter *state, size_t index)
{
    ws_arithmetic *arithmetic = state->arithmetic;
    ws_circuit_gate gate = state->circuit->gates.items[index];
    ws_dyadic *flow = &state->flows[index];
    if (!gate.is_and)
        WS_TRY(ws_dyadic_divide(arithmetic, flow, &state->densities[index]));

    for (uint32_t at = 0; at < gate.child_count; at++) {
        uint32_t id = children_of(state, gate)[at];
        if (!gate.is_and) {
            ws_dyadic density = density_of(state, id);
            WS_TRY(ws_dyadic_set(arithmetic, &state->term, flow));
            WS_TRY(ws_dyadic_multiply(arithmetic, &state->term, &density));
        }
        WS_TRY(ws_dyadic_add(arithmetic, flow_of(state, id), gate.is_and ? flow : &state->term));
    }
    return WS_OK;
}

static ws_status find_flows(counter *state)
{
    WS_TRY(ws_dyadic_set(state->arithmetic, flow_of(state, state->root), &state->counts->density));
    for (size_t index = state->gate_count; index-- > 0;) {
        if (state->flows[index].size)
            WS_TRY(pass_flow(state, index));
        ws_dyadic_free(state->arithmetic, &state->flows[index]);
        ws_dyadic_free(state->arithmetic, &state->densities[index]);
    }
    return WS_OK;
}

static ws_status allocate_tables(counter *state, bool per_variable)
{
    if (state->root >= state->first_gate)
        state->gate_count = state->root - state->first_gate + 1;
    state->uses = ws_allocate(state->gate_count, sizeof *state->uses);
    state->densities = ws_allocate(state->gate_count, sizeof *state->densities);
    if (!state->uses || !state->densities)
        return WS_NO_MEMORY;
    if (!per_variable)
        return WS_OK;

    state->flows = ws_allocate(state->gate_count, sizeof *state->flows);
    state->counts->flows = ws_allocate(state->first_gate, sizeof *state->flows);
    return state->flows && state->counts->flows ? WS_OK : WS_NO_MEMORY;
}

static ws_status count(counter *state, const ws_count_options *options)
{
    ws_counts *counts = state->counts;
    counts->variables = counts->open_variables = state->circuit->variables;
    counts->arithmetic.max_bytes = options->max_bytes ? options->max_bytes : DEFAULT_MAX_BYTES;
    counts->excluded = ws_allocate(state->first_gate, sizeof *counts->excluded);
    if (!counts->excluded)
        return WS_NO_MEMORY;
    WS_TRY(assume(state, options));
    WS_TRY(allocate_tables(state, options->per_variable));

    count_uses(state);
    for (size_t index = 0; index < state->gate_count; index++)
        if (state->uses[index])
            WS_TRY(find_density(state, index));

    ws_dyadic density = density_of(state, state->root);
    WS_TRY(ws_dyadic_set(state->arithmetic, &counts->density, &density));
    return state->flows ? find_flows(state) : WS_OK;
}

ws_status ws_circuit_count(const ws_circuit *circuit, const ws_count_options *options,
                           ws_counts **counts)
{
    WS_REQUIRE(counts);
    *counts = NULL;
    WS_REQUIRE(circuit);
    ws_count_options settings;
    WS_TRY(ws_sized_read(&settings, options));
    if (settings.assumption_count)
        WS_REQUIRE(options->assumptions);
    if (settings.root >= circuit->roots.count)
        return ws_fail(WS_INVALID, "there is no root %u: the circuit's roots are 0 to %zu",
                       settings.root, circuit->roots.count - 1);

    ws_counts *result = ws_allocate(1, sizeof *result);
    if (!result)
        return WS_NO_MEMORY;
    counter state = {.circuit = circuit,
                     .counts = result,
                     .arithmetic = &result->arithmetic,
                     .first_gate = ws_first_gate_id(circuit),
                     .root = circuit->roots.items[settings.root]};
    ws_status status = count(&state, &settings);

    ws_free(state.uses);
    free_numbers(state.arithmetic, state.densities, state.gate_count);
    free_numbers(state.arithmetic, state.flows, state.gate_count);
    ws_dyadic_free(state.arithmetic, &state.term);
    ws_array_free(&result->arithmetic.scratch);
    if (status == WS_OK)
        *counts = result;
    else
        ws_counts_release(result);
    return status;
}

size_t ws_counts_capacity(const ws_counts *counts)
{
    /* A digit holds over three bits. One more byte rounds up, and one is the NUL. */
    enum { DIGIT_BITS = 3 };
    if (!counts)
        return 0;
    return (size_t)(ws_dyadic_bits(&counts->density) + counts->open_variables) / DIGIT_BITS + 2;
}

static ws_status count_literal(const ws_counts *counts, int32_t literal, ws_arithmetic *arithmetic,
                               ws_dyadic *number)
{
    uint32_t id = literal ? ws_literal_id(literal) : WS_ID_TRUE;
    if (counts->excluded[id])
        return WS_OK;

    WS_TRY(ws_dyadic_set(arithmetic, number, &counts->density));
    if (literal && !counts->excluded[id ^ 1]) {
        WS_TRY(ws_dyadic_add(arithmetic, number, &counts->flows[id]));
        WS_TRY(ws_dyadic_subtract(arithmetic, number, &counts->flows[id ^ 1]));
        number->exponent--;
    }
    number->exponent += counts->open_variables;
    return WS_OK;
}

ws_status ws_counts_get(const ws_counts *counts, int32_t literal, int base, char *text,
                        size_t capacity)
{
    WS_REQUIRE(counts);
    WS_REQUIRE(text);
    if (base != 10 && base != 16)
        return ws_fail(WS_INVALID, "the base is 10 or 16, not %d", base);
    if (literal != WS_ALL_MODELS) {
        WS_TRY(check_literal(counts, literal));
        if (!counts->flows)
            return ws_fail(WS_INVALID, "the count for literal %d needs `per_variable`", literal);
    }

    ws_arithmetic arithmetic = {.max_bytes = SIZE_MAX};
    ws_dyadic number = {0};
    ws_status status = count_literal(counts, literal, &arithmetic, &number);
    if (status == WS_OK)
        status = ws_dyadic_print(&arithmetic, &number, base, text, capacity);
    ws_dyadic_free(&arithmetic, &number);
    ws_array_free(&arithmetic.scratch);
    return status;
}
