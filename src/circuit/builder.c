/* Adding gates. Constants are folded as they come, so false branches never reach a circuit. */
#include "circuit/builder.h"

#include <stdio.h>

#include "circuit/builder_state.h"

ws_status ws_builder_create(ws_builder **builder)
{
    WS_REQUIRE(builder);
    *builder = ws_allocate(1, sizeof **builder);
    return *builder ? WS_OK : WS_NO_MEMORY;
}

void ws_builder_release(ws_builder *builder)
{
    if (!builder)
        return;

    ws_array_free(&builder->gates);
    ws_array_free(&builder->lines);
    ws_array_free(&builder->children);
    ws_array_free(&builder->records);
    ws_free(builder);
}

void ws_builder_set_line(ws_builder *builder, uint64_t line)
{
    builder->line = line;
}

void ws_builder_set_node(ws_builder *builder, uint32_t node)
{
    builder->line = (uint64_t)node + 1;
    builder->lines_are_nodes = true;
}

void ws_builder_declare_variables(ws_builder *builder, uint32_t variables)
{
    builder->declared = true;
    builder->declared_variables = variables;
}

ws_status ws_builder_status(const ws_builder *builder)
{
    return builder->status == WS_OK ? WS_OK : ws_fail(builder->status, "%s", builder->message);
}

static bool usable(const ws_builder *builder)
{
    return builder && builder->status == WS_OK;
}

ws_gate ws_builder_fail(ws_builder *builder, ws_status status)
{
    builder->status = status;
    snprintf(builder->message, sizeof builder->message, "%s", ws_last_error());
    return WS_NO_GATE;
}

ws_gate ws_builder_constant(ws_builder *builder, bool value)
{
    if (!usable(builder))
        return WS_NO_GATE;
    return value ? WS_ID_TRUE : WS_ID_FALSE;
}

static ws_status add_literal(ws_builder *builder, int32_t literal, ws_gate *gate)
{
    if (literal == 0)
        return ws_fail(WS_INVALID, "0 is not a literal: variables count from 1");
    if (literal < -WS_MAX_VARIABLES || literal > WS_MAX_VARIABLES)
        return ws_fail(WS_OVER_LIMIT, "literal %d is past the limit of %d variables", literal,
                       WS_MAX_VARIABLES);

    uint32_t variable = (uint32_t)(literal < 0 ? -literal : literal);
    if (variable > builder->largest_variable) {
        WS_TRY(ws_array_push(&builder->records, (ws_literal_record){literal, builder->line}));
        builder->largest_variable = variable;
    }
    *gate = ws_literal_id(literal);
    return WS_OK;
}

ws_gate ws_builder_literal(ws_builder *builder, int32_t literal)
{
    if (!usable(builder))
        return WS_NO_GATE;

    ws_gate gate = WS_NO_GATE;
    ws_status status = add_literal(builder, literal, &gate);
    return status == WS_OK ? gate : ws_builder_fail(builder, status);
}

bool ws_builder_has_gate(const ws_builder *builder, ws_gate gate)
{
    if (gate < WS_BUILDER_FIRST_GATE)
        return gate < WS_ID_FIRST_LITERAL + 2 * builder->largest_variable;
    return gate - WS_BUILDER_FIRST_GATE < builder->gates.count;
}

static ws_status make_room(ws_builder *builder, size_t child_count)
{
    if (builder->gates.count == WS_MAX_GATES)
        return ws_fail(WS_OVER_LIMIT, "the circuit is past the limit of %d gates", WS_MAX_GATES);
    if (child_count > WS_MAX_EDGES - builder->children.count)
        return ws_fail(WS_OVER_LIMIT, "the circuit is past the limit of %d edges", WS_MAX_EDGES);

    WS_TRY(ws_array_reserve(&builder->gates, 1));
    WS_TRY(ws_array_reserve(&builder->lines, 1));
    return ws_array_reserve(&builder->children, child_count + 1);
}

static ws_status add_gate(ws_builder *builder, bool is_and, const ws_gate *children, size_t count,
                          ws_gate *gate)
{
    if (count && !children)
        return ws_fail(WS_INVALID, "a gate has %zu children, but `children` is NULL", count);
    WS_TRY(make_room(builder, count));

    ws_gate neutral = is_and ? WS_ID_TRUE : WS_ID_FALSE;
    uint32_t *kept = builder->children.items + builder->children.count;
    uint32_t kept_count = 0;
    bool is_false = false;
    bool all_true = true;
    for (size_t at = 0; at < count; at++) {
        if (!ws_builder_has_gate(builder, children[at]))
            return ws_fail(WS_INVALID, "child %zu, %u, is not a gate of this builder", at,
                           children[at]);
        if (children[at] != neutral) {
            is_false |= children[at] == WS_ID_FALSE;
            all_true &= children[at] == WS_ID_TRUE;
            kept[kept_count++] = children[at];
        }
    }

    if (is_false) {
        *gate = WS_ID_FALSE;
    } else if (kept_count < 2 || all_true) {
        *gate = kept_count ? kept[0] : neutral;
    } else {
        *gate = WS_BUILDER_FIRST_GATE + (uint32_t)builder->gates.count;
        builder->gates.items[builder->gates.count++] =
            (ws_circuit_gate){(uint32_t)builder->children.count, kept_count, is_and};
        builder->lines.items[builder->lines.count++] = builder->line;
        builder->children.count += kept_count;
    }
    return WS_OK;
}

static ws_gate combine(ws_builder *builder, bool is_and, const ws_gate *children, size_t count)
{
    if (!usable(builder))
        return WS_NO_GATE;

    ws_gate gate = WS_NO_GATE;
    ws_status status = add_gate(builder, is_and, children, count, &gate);
    return status == WS_OK ? gate : ws_builder_fail(builder, status);
}

ws_gate ws_builder_and(ws_builder *builder, const ws_gate *children, size_t count)
{
    return combine(builder, true, children, count);
}

ws_gate ws_builder_or(ws_builder *builder, const ws_gate *children, size_t count)
{
    return combine(builder, false, children, count);
}
