/* Turning a builder's gates into a checked circuit. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/sized.h"
#include "circuit/builder.h"
#include "circuit/builder_state.h"
#include "circuit/decomposable.h"

/* A gate whose children are being visited. */
typedef struct visit {
    uint32_t index;
    uint32_t next_child, end; /* Among the builder's children. */
} visit;

typedef struct extraction {
    const ws_builder *builder;
    ws_circuit *circuit;
    /* For each of the builder's gates, its id in the circuit, or 0 before that. */
    uint32_t *ids;
    WS_ARRAY(visit) path;
} extraction;

/* Puts the place in front of this thread's message. */
static ws_status fail_at(const ws_builder *builder, ws_status status, const char *name,
                         uint32_t line)
{
    if (line && builder->lines_are_nodes)
        return ws_fail(status, "%s: node %" PRIu32 ": %s", name ? name : "circuit", line - 1,
                       ws_last_error());
    if (line)
        return ws_fail(status, "%s:%" PRIu32 ": %s", name ? name : "circuit", line,
                       ws_last_error());
    return name ? ws_fail(status, "%s: %s", name, ws_last_error()) : status;
}

static ws_status count_variables(const ws_builder *builder, const ws_circuit_options *options,
                                 uint32_t *variables)
{
    if (options->variables)
        *variables = options->variables;
    else if (builder->declared)
        *variables = builder->declared_variables;
    else
        *variables = WS_MAX(builder->largest_variable, options->min_variables);

    if (*variables > WS_MAX_VARIABLES) {
        ws_set_error("%u variables are past the limit of %d", *variables, WS_MAX_VARIABLES);
        return fail_at(builder, WS_OVER_LIMIT, options->name, 0);
    }
    for (size_t at = 0; at < builder->records.count; at++) {
        ws_literal_record record = builder->records.items[at];
        if ((uint32_t)abs(record.literal) > *variables) {
            ws_set_error("literal %d is outside the %u declared variables", record.literal,
                         *variables);
            return fail_at(builder, WS_BAD_INPUT, options->name, record.line);
        }
    }
    return WS_OK;
}

/* 0 if it is a gate that is not copied yet. */
static inline uint32_t id_of(const uint32_t *ids, ws_gate gate)
{
    uint32_t of_gate = 0U - (gate >= WS_BUILDER_FIRST_GATE);
    return (ids[(gate - WS_BUILDER_FIRST_GATE) & of_gate] & of_gate) | (gate & ~of_gate);
}

static inline visit visit_of(const ws_builder *builder, ws_gate gate)
{
    uint32_t index = gate - WS_BUILDER_FIRST_GATE;
    ws_circuit_gate found = builder->gates.items[index];
    return (visit){index, found.first_child, found.first_child + found.child_count};
}

static void copy_gate(extraction *state, uint32_t index)
{
    ws_circuit *circuit = state->circuit;
    ws_circuit_gate gate = state->builder->gates.items[index];
    const uint32_t *children = state->builder->children.items + gate.first_child;
    uint32_t *copies = circuit->children.items + circuit->children.count;
    for (uint32_t at = 0; at < gate.child_count; at++)
        copies[at] = id_of(state->ids, children[at]);

    gate.first_child = (uint32_t)circuit->children.count;
    circuit->children.count += gate.child_count;
    state->ids[index] = ws_first_gate_id(circuit) + (uint32_t)circuit->gates.count;
    circuit->gates.items[circuit->gates.count++] = gate;
}

static ws_status copy_below(extraction *state, ws_gate root)
{
    const uint32_t *children = state->builder->children.items;
    const uint32_t *ids = state->ids;
    for (visit top = visit_of(state->builder, root);;) {
        while (top.next_child < top.end && id_of(ids, children[top.next_child]))
            top.next_child++;

        if (top.next_child < top.end) {
            ws_gate child = children[top.next_child++];
            WS_TRY(ws_array_push(&state->path, top));
            top = visit_of(state->builder, child);
            continue;
        }
        copy_gate(state, top.index);
        if (!state->path.count)
            return WS_OK;
        top = state->path.items[--state->path.count];
    }
}

static ws_status copy_root(extraction *state, ws_gate root)
{
    if (root >= WS_BUILDER_FIRST_GATE && !id_of(state->ids, root))
        WS_TRY(copy_below(state, root));
    return ws_array_push(&state->circuit->roots, id_of(state->ids, root));
}

static ws_status check_decomposable(const extraction *state, const char *name)
{
    ws_overlap overlap;
    WS_TRY(ws_find_overlap(state->circuit, &overlap));
    if (!overlap.variable)
        return WS_OK;

    uint32_t index = 0;
    while (state->ids[index] != overlap.gate)
        index++;

    uint32_t line = state->builder->lines.items[index];
    ws_set_error("not decomposable: two children of this AND share variable %u", overlap.variable);
    if (!line)
        ws_set_error("gate %u: %s", WS_BUILDER_FIRST_GATE + index, ws_last_error());
    return fail_at(state->builder, WS_BAD_INPUT, name, line);
}

static ws_status extract(extraction *state, const ws_gate *roots, size_t root_count,
                         const char *name)
{
    const ws_builder *builder = state->builder;
    state->ids = ws_allocate(builder->gates.count + 1, sizeof *state->ids);
    if (!state->ids)
        return WS_NO_MEMORY;
    WS_TRY(ws_array_reserve(&state->circuit->gates, builder->gates.count));
    WS_TRY(ws_array_reserve(&state->circuit->children, builder->children.count));

    for (size_t at = 0; at < root_count; at++) {
        if (!ws_builder_has_gate(builder, roots[at]))
            return ws_fail(WS_INVALID, "root %zu, %u, is not a gate of this builder", at,
                           roots[at]);
        WS_TRY(copy_root(state, roots[at]));
    }
    WS_TRY(ws_circuit_measure(state->circuit));
    return check_decomposable(state, name);
}

ws_status ws_builder_finish(ws_builder *builder, const ws_gate *roots, size_t root_count,
                            const ws_circuit_options *options, ws_circuit **circuit)
{
    WS_REQUIRE(circuit);
    *circuit = NULL;
    WS_REQUIRE(builder);
    WS_TRY(ws_builder_status(builder));
    WS_REQUIRE(roots);
    if (root_count == 0 || root_count > WS_MAX_ROOTS)
        return ws_fail(WS_INVALID, "a circuit has 1 to %d roots, not %zu", WS_MAX_ROOTS,
                       root_count);

    ws_circuit_options settings;
    uint32_t variables;
    WS_TRY(ws_sized_read(&settings, options));
    WS_TRY(count_variables(builder, &settings, &variables));

    extraction state = {.builder = builder, .circuit = ws_circuit_allocate(variables)};
    if (!state.circuit)
        return WS_NO_MEMORY;
    state.circuit->variables_guessed = !settings.variables && !builder->declared;

    ws_status status = extract(&state, roots, root_count, settings.name);
    ws_free(state.ids);
    ws_array_free(&state.path);
    if (status == WS_OK)
        *circuit = state.circuit;
    else
        ws_circuit_release(state.circuit);
    return status;
}
