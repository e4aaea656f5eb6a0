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
    uint32_t next_child;
} visit;

typedef struct extraction {
    const ws_builder *builder;
    ws_circuit *circuit;
    uint32_t *ids; /* For each of the builder's gates, its id in the circuit, or 0 before that. */
    WS_ARRAY(visit) path;
} extraction;

/* Puts the place in front of this thread's message. */
static ws_status fail_at(const ws_builder *builder, ws_status status, const char *name,
                         uint64_t line)
{
    if (line && builder->lines_are_nodes)
        return ws_fail(status, "%s: node %" PRIu64 ": %s", name ? name : "circuit", line - 1,
                       ws_last_error());
    if (line)
        return ws_fail(status, "%s:%" PRIu64 ": %s", name ? name : "circuit", line,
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

static bool is_pending(const extraction *state, ws_gate gate)
{
    return gate >= WS_BUILDER_FIRST_GATE && !state->ids[gate - WS_BUILDER_FIRST_GATE];
}

static uint32_t id_of(const extraction *state, ws_gate gate)
{
    return gate < WS_BUILDER_FIRST_GATE ? gate : state->ids[gate - WS_BUILDER_FIRST_GATE];
}

static void copy_gate(extraction *state, uint32_t index)
{
    ws_circuit *circuit = state->circuit;
    ws_circuit_gate gate = state->builder->gates.items[index];
    const uint32_t *children = state->builder->children.items + gate.first_child;

    gate.first_child = (uint32_t)circuit->children.count;
    for (uint32_t at = 0; at < gate.child_count; at++)
        circuit->children.items[circuit->children.count++] = id_of(state, children[at]);

    state->ids[index] = ws_first_gate_id(circuit) + (uint32_t)circuit->gates.count;
    circuit->gates.items[circuit->gates.count++] = gate;
}

static ws_status copy_root(extraction *state, ws_gate root)
{
    if (is_pending(state, root))
        WS_TRY(ws_array_push(&state->path, (visit){root - WS_BUILDER_FIRST_GATE, 0}));

    while (state->path.count) {
        visit *top = &state->path.items[state->path.count - 1];
        ws_circuit_gate gate = state->builder->gates.items[top->index];
        if (top->next_child == gate.child_count) {
            copy_gate(state, top->index);
            state->path.count--;
            continue;
        }

        ws_gate child = state->builder->children.items[gate.first_child + top->next_child++];
        if (is_pending(state, child))
            WS_TRY(ws_array_push(&state->path, (visit){child - WS_BUILDER_FIRST_GATE, 0}));
    }
    return ws_array_push(&state->circuit->roots, id_of(state, root));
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

    uint64_t line = state->builder->lines.items[index];
    ws_set_error("not decomposable: two children of this AND share variable %u", overlap.variable);
    if (!line)
        ws_set_error("gate %u: %s", WS_BUILDER_FIRST_GATE + index, ws_last_error());
    return fail_at(state->builder, WS_BAD_INPUT, name, line);
}

static ws_status extract(extraction *state, const ws_gate *roots, size_t root_count,
                         const char *name)
{
    const ws_builder *builder = state->builder;
    state->ids = ws_allocate(builder->gates.count, sizeof *state->ids);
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
