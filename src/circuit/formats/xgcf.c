/* Translating XGCF arrays into the builder, a level at a time. */
#include <string.h>
#include <warmstart/xgcf.h>

#include "base/sized.h"
#include "circuit/builder.h"
#include "circuit/circuit.h"

/* One of the caller's arrays, where the host can read it. */
typedef struct column {
    const char *name;
    const uint8_t *bytes; /* NULL if it is absent. It need not be aligned. */
    void *copy;
} column;

enum {
    TYPES,
    OFFSETS,
    CHILDREN,
    LITERALS,
    VARIABLES,
    IF_FALSE,
    IF_TRUE,
    LEVEL_OFFSETS,
    LEVEL_NODES,
    COLUMN_COUNT
};

typedef struct made_node {
    ws_gate gate;
    uint32_t rank; /* Its level plus one, or 0 before it is made. */
} made_node;

typedef struct importer {
    ws_xgcf xgcf;
    column columns[COLUMN_COUNT];
    ws_builder *builder;
    made_node *nodes;
    uint32_t rank; /* Of the node being made. */
    ws_u32_array operands;
} importer;

static ws_status fetch(column *target, const char *name, ws_xgcf_array array, size_t size)
{
    *target = (column){.name = name, .bytes = array.host};
    if (array.host && (array.buffer || array.offset))
        return ws_fail(WS_INVALID, "`%s` has a host address, so it takes no buffer or offset",
                       name);
    if (!array.buffer)
        return WS_OK;

    size_t capacity = ws_buffer_size(array.buffer);
    if (array.offset > capacity || size > capacity - array.offset)
        return ws_fail(WS_INVALID, "`%s` needs %zu bytes at offset %zu, but its buffer has %zu",
                       name, size, array.offset, capacity);

    target->bytes = target->copy = ws_allocate(size, 1);
    return target->copy ? ws_buffer_read(array.buffer, array.offset, target->copy, size)
                        : WS_NO_MEMORY;
}

#define FETCH(state, which, field, size)                                                           \
    fetch(&(state)->columns[which], #field, (state)->xgcf.field, size)

static ws_status fetch_nodes(importer *state)
{
    size_t per_node = state->xgcf.node_count * sizeof(uint32_t);
    WS_TRY(FETCH(state, TYPES, node_types, state->xgcf.node_count));
    WS_TRY(FETCH(state, OFFSETS, child_offsets, per_node + sizeof(uint32_t)));
    WS_TRY(FETCH(state, CHILDREN, child_indices, state->xgcf.edge_count * sizeof(uint32_t)));
    WS_TRY(FETCH(state, LITERALS, literals, per_node));
    WS_TRY(FETCH(state, VARIABLES, decision_variables, per_node));
    WS_TRY(FETCH(state, IF_FALSE, decision_false_children, per_node));
    WS_TRY(FETCH(state, IF_TRUE, decision_true_children, per_node));
    return state->columns[TYPES].bytes ? WS_OK : ws_fail(WS_INVALID, "`node_types` is absent");
}

static ws_status get(const importer *state, int which, uint32_t index, uint32_t *value)
{
    const column *source = &state->columns[which];
    if (!source->bytes)
        return ws_fail(WS_INVALID, "`%s` is absent", source->name);
    memcpy(value, source->bytes + index * sizeof *value, sizeof *value);
    return WS_OK;
}

static ws_status get_child(const importer *state, int which, uint32_t index, ws_gate *gate)
{
    uint32_t child = 0;
    WS_TRY(get(state, which, index, &child));
    if (child >= state->xgcf.node_count)
        return ws_fail(WS_BAD_INPUT, "its child %u is outside the %u nodes", child,
                       state->xgcf.node_count);

    made_node made = state->nodes[child];
    if (made.rank == 0 || made.rank == state->rank)
        return ws_fail(WS_BAD_INPUT, "its child %u %s", child,
                       state->xgcf.level_count
                           ? "is not in a lower level"
                           : "does not come before it, and there are no levels");
    *gate = made.gate;
    return WS_OK;
}

static ws_status make_gate(importer *state, uint32_t node, bool is_and, ws_gate *gate)
{
    uint32_t first = 0;
    uint32_t end = 0;
    WS_TRY(get(state, OFFSETS, node, &first));
    WS_TRY(get(state, OFFSETS, node + 1, &end));
    if (first > end || end > state->xgcf.edge_count)
        return ws_fail(WS_BAD_INPUT, "its child offsets, %u and %u, are no range of the %u edges",
                       first, end, state->xgcf.edge_count);

    state->operands.count = 0;
    for (uint32_t edge = first; edge < end; edge++) {
        ws_gate child = WS_NO_GATE;
        WS_TRY(get_child(state, CHILDREN, edge, &child));
        WS_TRY(ws_array_push(&state->operands, child));
    }
    *gate = (is_and ? ws_builder_and : ws_builder_or)(state->builder, state->operands.items,
                                                      state->operands.count);
    return WS_OK;
}

static ws_status make_literal(importer *state, uint32_t node, ws_gate *gate)
{
    uint32_t literal = 0;
    WS_TRY(get(state, LITERALS, node, &literal));
    if (literal == 0)
        return ws_fail(WS_BAD_INPUT, "its literal is 0, but variables count from 1");
    *gate = ws_builder_literal(state->builder, (int32_t)literal);
    return WS_OK;
}

static ws_status make_decision(importer *state, uint32_t node, ws_gate *gate)
{
    uint32_t variable = 0;
    WS_TRY(get(state, VARIABLES, node, &variable));
    if (variable == 0 || variable > WS_MAX_VARIABLES)
        return ws_fail(variable ? WS_OVER_LIMIT : WS_BAD_INPUT,
                       "it decides variable %u, but variables run from 1 to %d", variable,
                       WS_MAX_VARIABLES);

    ws_builder *builder = state->builder;
    ws_gate if_false[2] = {ws_builder_literal(builder, -(int32_t)variable)};
    ws_gate if_true[2] = {ws_builder_literal(builder, (int32_t)variable)};
    WS_TRY(get_child(state, IF_FALSE, node, &if_false[1]));
    WS_TRY(get_child(state, IF_TRUE, node, &if_true[1]));

    ws_gate branches[] = {ws_builder_and(builder, if_false, 2),
                          ws_builder_and(builder, if_true, 2)};
    *gate = ws_builder_or(builder, branches, 2);
    return WS_OK;
}

static ws_status make_by_type(importer *state, uint32_t node, ws_gate *gate)
{
    uint8_t type = state->columns[TYPES].bytes[node];
    switch (type) {
    case WS_XGCF_FALSE:
    case WS_XGCF_TRUE:
        *gate = ws_builder_constant(state->builder, type == WS_XGCF_TRUE);
        return WS_OK;
    case WS_XGCF_LITERAL:
        return make_literal(state, node, gate);
    case WS_XGCF_AND:
    case WS_XGCF_OR:
        return make_gate(state, node, type == WS_XGCF_AND, gate);
    case WS_XGCF_DECISION:
        return make_decision(state, node, gate);
    default:
        return ws_fail(WS_BAD_INPUT, "its type is %u, but types run from 0 to %d", type,
                       WS_XGCF_DECISION);
    }
}

static ws_status make_node(importer *state, uint32_t node, uint32_t level)
{
    if (node >= state->xgcf.node_count)
        return ws_fail(WS_BAD_INPUT, "level %u lists node %u, outside the %u nodes", level, node,
                       state->xgcf.node_count);
    if (state->nodes[node].rank)
        return ws_fail(WS_BAD_INPUT, "node %u is listed in level %u and again in level %u", node,
                       state->nodes[node].rank - 1, level);

    ws_gate gate = WS_NO_GATE;
    state->rank = level + 1;
    ws_builder_set_node(state->builder, node);
    ws_status status = make_by_type(state, node, &gate);
    if (status == WS_OK)
        status = ws_builder_status(state->builder);
    if (status != WS_OK)
        return ws_fail(status, "node %u: %s", node, ws_last_error());

    state->nodes[node] = (made_node){gate, state->rank};
    return WS_OK;
}

/* Gives how many nodes the levels list. */
static ws_status check_levels(const importer *state, uint32_t *listed)
{
    *listed = 0;
    for (uint32_t level = 0; level <= state->xgcf.level_count; level++) {
        uint32_t offset = 0;
        uint32_t most = level ? state->xgcf.node_count : 0;
        WS_TRY(get(state, LEVEL_OFFSETS, level, &offset));
        if (offset < *listed || offset > most)
            return ws_fail(WS_BAD_INPUT, "level_offsets[%u] is %u, but must be from %u to %u",
                           level, offset, *listed, most);
        *listed = offset;
    }
    return WS_OK;
}

static ws_status make_levels(importer *state)
{
    uint32_t listed = 0;
    WS_TRY(FETCH(state, LEVEL_OFFSETS, level_offsets,
                 (state->xgcf.level_count + 1) * sizeof(uint32_t)));
    WS_TRY(check_levels(state, &listed));
    WS_TRY(FETCH(state, LEVEL_NODES, level_nodes, listed * sizeof(uint32_t)));

    for (uint32_t level = 0, at = 0; level < state->xgcf.level_count; level++) {
        uint32_t end = 0;
        WS_TRY(get(state, LEVEL_OFFSETS, level + 1, &end));
        for (; at < end; at++) {
            uint32_t node = 0;
            WS_TRY(get(state, LEVEL_NODES, at, &node));
            WS_TRY(make_node(state, node, level));
        }
    }
    return WS_OK;
}

static ws_status make_in_order(importer *state)
{
    ws_xgcf_array offsets = state->xgcf.level_offsets;
    if (offsets.host || offsets.buffer)
        return ws_fail(WS_INVALID, "`level_offsets` is given, but `level_count` is 0");

    for (uint32_t node = 0; node < state->xgcf.node_count; node++)
        WS_TRY(make_node(state, node, node));
    return WS_OK;
}

static ws_status list_roots(importer *state)
{
    const ws_xgcf *xgcf = &state->xgcf;
    state->operands.count = 0;
    for (size_t at = 0; at <= xgcf->named_count; at++) {
        uint32_t node = at ? xgcf->named_nodes[at - 1] : xgcf->root;
        const char *what = at ? "the named node" : "the root";
        if (node >= xgcf->node_count)
            return ws_fail(WS_BAD_INPUT, "%s %u is outside the %u nodes", what, node,
                           xgcf->node_count);
        if (!state->nodes[node].rank)
            return ws_fail(WS_BAD_INPUT, "%s %u is in no level", what, node);
        WS_TRY(ws_array_push(&state->operands, state->nodes[node].gate));
    }
    return WS_OK;
}

static ws_status check_counts(const ws_xgcf *xgcf)
{
    if (xgcf->node_count > WS_MAX_GATES || xgcf->level_count > WS_MAX_GATES)
        return ws_fail(WS_OVER_LIMIT, "%u nodes in %u levels are past the limit of %d",
                       xgcf->node_count, xgcf->level_count, WS_MAX_GATES);
    if (xgcf->edge_count > WS_MAX_EDGES)
        return ws_fail(WS_OVER_LIMIT, "%u edges are past the limit of %d", xgcf->edge_count,
                       WS_MAX_EDGES);
    if (xgcf->named_count >= WS_MAX_ROOTS)
        return ws_fail(WS_OVER_LIMIT, "%zu named nodes are past the limit of %d", xgcf->named_count,
                       WS_MAX_ROOTS - 1);
    if (xgcf->named_count && !xgcf->named_nodes)
        return ws_fail(WS_INVALID, "`named_count` is %zu, but `named_nodes` is NULL",
                       xgcf->named_count);
    return WS_OK;
}

/* Leaves the gates in the builder and the roots in `operands`. */
static ws_status translate(importer *state)
{
    WS_TRY(check_counts(&state->xgcf));
    WS_TRY(fetch_nodes(state));
    WS_TRY(ws_builder_create(&state->builder));
    state->nodes = ws_allocate(state->xgcf.node_count, sizeof *state->nodes);
    if (!state->nodes)
        return WS_NO_MEMORY;

    WS_TRY(state->xgcf.level_count ? make_levels(state) : make_in_order(state));
    return list_roots(state);
}

static ws_status import(importer *state, const ws_circuit_options *options, ws_circuit **circuit)
{
    ws_status status = translate(state);
    if (status != WS_OK)
        return ws_fail(status, "%s: %s", options->name, ws_last_error());
    WS_TRY(ws_builder_finish(state->builder, state->operands.items, state->operands.count, options,
                             circuit));

    (*circuit)->source_nodes = state->xgcf.node_count;
    (*circuit)->source_edges = state->xgcf.edge_count;
    (*circuit)->source_root = state->xgcf.root;
    if (state->xgcf.level_count)
        (*circuit)->source_levels = state->xgcf.level_count;
    return WS_OK;
}

ws_status ws_circuit_from_xgcf(const ws_xgcf *xgcf, const ws_circuit_options *options,
                               ws_circuit **circuit)
{
    WS_REQUIRE(circuit);
    *circuit = NULL;
    WS_REQUIRE(xgcf);

    importer state = {0};
    ws_circuit_options settings;
    WS_TRY(ws_sized_read(&state.xgcf, xgcf));
    WS_TRY(ws_sized_read(&settings, options));
    if (!settings.name)
        settings.name = "XGCF";

    ws_status status = import(&state, &settings, circuit);
    for (int which = 0; which < COLUMN_COUNT; which++)
        ws_free(state.columns[which].copy);
    ws_builder_release(state.builder);
    ws_free(state.nodes);
    ws_array_free(&state.operands);
    return status;
}
