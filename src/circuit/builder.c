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

void ws_builder_set_line(ws_builder *builder, uint32_t line)
{
    builder->line = line;
}

void ws_builder_set_node(ws_builder *builder, uint32_t node)
{
    builder->line = node + 1;
    builder->lines_are_nodes = true;
}

void ws_builder_declare_variables(ws_builder *builder, uint32_t variables)
{
    builder->declared = true;
    builder->declared_variables = variables;
}

static inline ws_status reserve(ws_builder *builder, size_t gates, size_t edges)
{
    WS_TRY(ws_array_reserve(&builder->gates, gates));
    WS_TRY(ws_array_reserve(&builder->lines, gates));
    return ws_array_reserve(&builder->children, edges);
}

ws_status ws_builder_reserve(ws_builder *builder, size_t gates, size_t edges)
{
    return reserve(builder, gates, edges);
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

static inline ws_status make_room(ws_builder *builder, size_t child_count)
{
    if (builder->gates.count == WS_MAX_GATES)
        return ws_fail(WS_OVER_LIMIT, "the circuit is past the limit of %d gates", WS_MAX_GATES);
    if (child_count > WS_MAX_EDGES - builder->children.count)
        return ws_fail(WS_OVER_LIMIT, "the circuit is past the limit of %d edges", WS_MAX_EDGES);

    return reserve(builder, 1, child_count + 1);
}

static ws_gate keep_gate(ws_builder *builder, bool is_and, uint32_t child_count)
{
    size_t index = builder->gates.count++;
    builder->gates.items[index] =
        (ws_circuit_gate){(uint32_t)builder->children.count, child_count, is_and};
    builder->lines.items[builder->lines.count++] = builder->line;
    builder->children.count += child_count;
    return WS_BUILDER_FIRST_GATE + (uint32_t)index;
}

static inline ws_status add_gate(ws_builder *builder, bool is_and, const ws_gate *children,
                                 size_t count, ws_gate *gate)
{
    if (count && !children)
        return ws_fail(WS_INVALID, "a gate has %zu children, but `children` is NULL", count);
    WS_TRY(make_room(builder, count));

    ws_gate neutral = is_and ? WS_ID_TRUE : WS_ID_FALSE;
    uint32_t *kept = builder->children.items + builder->children.count;
    uint32_t kept_count = 0;
    ws_gate least = UINT32_MAX;
    ws_gate most = 0;
    for (size_t at = 0; at < count; at++) {
        ws_gate child = children[at];
        if (!ws_builder_has_gate(builder, child))
            return ws_fail(WS_INVALID, "child %zu, %u, is not a gate of this builder", at, child);
        kept[kept_count] = child;
        kept_count += child != neutral;
        least = WS_MIN(least, child);
        most = WS_MAX(most, child);
    }

    if (is_and && least == WS_ID_FALSE)
        *gate = WS_ID_FALSE;
    else if (kept_count < 2 || most == WS_ID_TRUE)
        *gate = kept_count ? most : neutral;
    else
        *gate = keep_gate(builder, is_and, kept_count);
    return WS_OK;
}

static inline ws_gate combine(ws_builder *builder, bool is_and, const ws_gate *children,
                              size_t count)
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
