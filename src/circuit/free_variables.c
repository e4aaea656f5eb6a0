/* Making a circuit that is evaluated as written sum over variables that it leaves out. */
#include "circuit/builder.h"
#include "circuit/circuit.h"

typedef struct copier {
    const ws_circuit *circuit;
    ws_builder *builder;
    ws_u32_array gates; /* The builder's gate for each of the circuit's. */
    ws_u32_array operands;
} copier;

static ws_status check_mask(const ws_circuit *circuit, const uint8_t *mask)
{
    bool *reached = ws_circuit_reach(circuit, circuit->roots.items[0]);
    if (!reached)
        return WS_NO_MEMORY;

    ws_status status = WS_OK;
    for (uint32_t id = WS_ID_FIRST_LITERAL; ws_id_is_literal(circuit, id) && status == WS_OK; id++)
        if (reached[id] && mask[ws_id_variable(id)])
            status = ws_fail(WS_INVALID,
                             "variable %u is marked free, but the circuit mentions it, so it "
                             "would count twice",
                             ws_id_variable(id) + 1);
    ws_free(reached);
    return status;
}

static ws_gate gate_of(const copier *state, uint32_t id)
{
    if (id < WS_ID_FIRST_LITERAL)
        return ws_builder_constant(state->builder, id == WS_ID_TRUE);
    if (ws_id_is_literal(state->circuit, id))
        return ws_builder_literal(state->builder, ws_id_literal(id));
    return state->gates.items[id - ws_first_gate_id(state->circuit)];
}

static ws_status set_operands(copier *state, const uint32_t *ids, size_t count)
{
    state->operands.count = 0;
    for (size_t at = 0; at < count; at++)
        WS_TRY(ws_array_push(&state->operands, gate_of(state, ids[at])));
    return WS_OK;
}

static ws_status copy_gates(copier *state)
{
    const ws_circuit *circuit = state->circuit;
    for (size_t index = 0; index < circuit->gates.count; index++) {
        ws_circuit_gate gate = circuit->gates.items[index];
        WS_TRY(set_operands(state, circuit->children.items + gate.first_child, gate.child_count));
        ws_gate copy = (gate.is_and ? ws_builder_and : ws_builder_or)(
            state->builder, state->operands.items, state->operands.count);
        WS_TRY(ws_array_push(&state->gates, copy));
    }
    return WS_OK;
}

static ws_status widen_first_root(copier *state, const uint8_t *mask, ws_gate *root)
{
    ws_builder *builder = state->builder;
    WS_TRY(set_operands(state, state->circuit->roots.items, 1));
    for (int32_t variable = 1; variable <= (int32_t)state->circuit->variables; variable++) {
        if (mask[variable - 1]) {
            ws_gate either[] = {ws_builder_literal(builder, variable),
                                ws_builder_literal(builder, -variable)};
            WS_TRY(ws_array_push(&state->operands, ws_builder_or(builder, either, 2)));
        }
    }
    *root = ws_builder_and(builder, state->operands.items, state->operands.count);
    return WS_OK;
}

static ws_status build_copy(copier *state, const uint8_t *mask, ws_circuit **copy)
{
    const ws_circuit *circuit = state->circuit;
    ws_gate first_root = WS_NO_GATE;
    WS_TRY(ws_builder_create(&state->builder));
    ws_builder_declare_variables(state->builder, circuit->variables);
    WS_TRY(copy_gates(state));
    WS_TRY(widen_first_root(state, mask, &first_root));

    WS_TRY(set_operands(state, circuit->roots.items, circuit->roots.count));
    state->operands.items[0] = first_root;
    WS_TRY(ws_builder_finish(state->builder, state->operands.items, state->operands.count, NULL,
                             copy));

    (*copy)->variables_guessed = circuit->variables_guessed;
    (*copy)->source_nodes = circuit->source_nodes;
    (*copy)->source_edges = circuit->source_edges;
    (*copy)->source_levels = circuit->source_levels;
    (*copy)->source_root = circuit->source_root;
    return WS_OK;
}

ws_status ws_circuit_with_free_variables(const ws_circuit *circuit, const uint8_t *mask,
                                         ws_circuit **copy)
{
    *copy = NULL;
    WS_TRY(check_mask(circuit, mask));

    copier state = {.circuit = circuit};
    ws_status status = build_copy(&state, mask, copy);
    ws_builder_release(state.builder);
    ws_array_free(&state.gates);
    ws_array_free(&state.operands);
    return status;
}
