#include "circuit/circuit.h"

#include "base/sized.h"
#include "circuit/key.h"

static void destroy(ws_object *object)
{
    ws_circuit *circuit = (ws_circuit *)object;
    ws_array_free(&circuit->gates);
    ws_array_free(&circuit->children);
    ws_array_free(&circuit->roots);
    ws_free(circuit->ranks);
    ws_free(circuit);
}

ws_circuit *ws_circuit_allocate(uint32_t variables)
{
    ws_circuit *circuit = ws_allocate(1, sizeof *circuit);
    if (circuit) {
        ws_object_init(&circuit->object, destroy);
        circuit->variables = variables;
    }
    return circuit;
}

static ws_status rank_variables(ws_circuit *circuit)
{
    uint32_t first_gate = ws_first_gate_id(circuit);
    uint32_t last_input = 0;
    for (size_t at = 0; at < circuit->children.count; at++) {
        uint32_t id = circuit->children.items[at];
        uint32_t input = id & (0U - (id < first_gate));
        last_input = WS_MAX(last_input, input);
    }

    uint32_t count = circuit->rank_count =
        last_input < WS_ID_FIRST_LITERAL ? 0 : ws_id_variable(last_input) + 1;
    uint32_t *ranks = circuit->ranks = ws_allocate(count, sizeof *ranks);
    if (!ranks)
        return WS_NO_MEMORY;

    for (size_t at = 0; at < circuit->children.count && circuit->used_variables < count; at++) {
        uint32_t id = circuit->children.items[at];
        if (ws_id_is_literal(circuit, id) && !ranks[ws_id_variable(id)])
            ranks[ws_id_variable(id)] = ++circuit->used_variables;
    }
    return WS_OK;
}

static ws_status find_depth(ws_circuit *circuit)
{
    /* The first stands for every input. */
    uint32_t *depths = ws_allocate(circuit->gates.count + 1, sizeof *depths);
    if (!depths)
        return WS_NO_MEMORY;

    uint32_t last_input = ws_first_gate_id(circuit) - 1;
    for (size_t index = 0; index < circuit->gates.count; index++) {
        ws_circuit_gate gate = circuit->gates.items[index];
        const uint32_t *children = circuit->children.items + gate.first_child;
        uint32_t deepest = 0;
        for (uint32_t at = 0; at < gate.child_count; at++) {
            uint32_t depth = depths[WS_MAX(children[at], last_input) - last_input];
            deepest = WS_MAX(deepest, depth);
        }

        depths[index + 1] = deepest + 1;
        circuit->depth = WS_MAX(circuit->depth, deepest + 1);
    }
    ws_free(depths);
    return WS_OK;
}

ws_status ws_circuit_measure(ws_circuit *circuit)
{
    WS_TRY(rank_variables(circuit));
    WS_TRY(find_depth(circuit));
    circuit->digest = ws_digest_gates(circuit);
    circuit->source_nodes = ws_first_gate_id(circuit) + (uint32_t)circuit->gates.count;
    circuit->source_edges = (uint32_t)circuit->children.count;
    circuit->source_levels = circuit->depth + 1;
    circuit->source_root = circuit->roots.items[0];
    return WS_OK;
}

bool *ws_circuit_reach(const ws_circuit *circuit, uint32_t root)
{
    uint32_t first_gate = ws_first_gate_id(circuit);
    bool *reached = ws_allocate(first_gate + circuit->gates.count, sizeof *reached);
    if (!reached)
        return NULL;

    reached[root] = true;
    for (uint32_t id = root; id >= first_gate; id--) {
        ws_circuit_gate gate = circuit->gates.items[id - first_gate];
        for (uint32_t at = 0; reached[id] && at < gate.child_count; at++)
            reached[circuit->children.items[gate.first_child + at]] = true;
    }
    return reached;
}

ws_circuit *ws_circuit_retain(ws_circuit *circuit)
{
    return ws_object_retain(circuit);
}

void ws_circuit_release(ws_circuit *circuit)
{
    ws_object_release(circuit);
}

ws_status ws_circuit_get_info(const ws_circuit *circuit, ws_circuit_info *info)
{
    WS_REQUIRE(circuit);
    WS_REQUIRE(info);
    ws_circuit_info ours = {
        .variables = circuit->variables,
        .variables_guessed = circuit->variables_guessed,
        .roots = (uint32_t)circuit->roots.count,
        .depth = circuit->depth,
        .gates = circuit->gates.count,
        .edges = circuit->children.count,
        .source_nodes = circuit->source_nodes,
        .source_edges = circuit->source_edges,
        .source_levels = circuit->source_levels,
        .source_root = circuit->source_root,
    };
    return ws_sized_write(info, &ours);
}
