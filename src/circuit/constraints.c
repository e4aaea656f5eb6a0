/* Counting by halves: a group of literals has a gate for each count, and joining two groups
 * convolves their gates. */
#include <stdlib.h>
#include <string.h>
#include <warmstart/constraints.h>

#include "base/map.h"
#include "circuit/builder.h"
#include "circuit/builder_state.h"

/* Gate j of a group says that j of its literals are true. Every count from `cap` up shares one
 * gate, which is built only if the constraint accepts those counts. */
typedef struct counter {
    ws_builder *builder;
    size_t cap;
    bool accepts_cap;
    ws_u32_array gates; /* Of every group, in a row. */
    ws_u32_array terms;
} counter;

typedef struct group {
    size_t first_gate, gate_count;
} group;

static ws_status add_term(counter *state, ws_gate first, ws_gate second)
{
    ws_gate both[] = {first, second};
    WS_TRY(ws_array_push(&state->terms, ws_builder_and(state->builder, both, 2)));
    return ws_builder_status(state->builder);
}

static ws_gate either(counter *state, ws_gate first, ws_gate second)
{
    ws_gate both[] = {first, second};
    return ws_builder_or(state->builder, both, 2);
}

/* Appends a group whose gate j says "at least j", by doubling the range that each gate covers. */
static ws_status accumulate(counter *state, group exact, group *at_least)
{
    WS_TRY(ws_array_reserve(&state->gates, exact.gate_count));
    *at_least = (group){state->gates.count, exact.gate_count};
    uint32_t *gates = state->gates.items + at_least->first_gate;
    memcpy(gates, state->gates.items + exact.first_gate, exact.gate_count * sizeof *gates);
    state->gates.count += exact.gate_count;

    for (size_t range = 1; range < exact.gate_count; range *= 2)
        for (size_t at = 0; at + range < exact.gate_count; at++)
            gates[at] = either(state, gates[at], gates[at + range]);
    return WS_OK;
}

static ws_status add_total(counter *state, group left, group right, size_t total)
{
    const uint32_t *lefts = state->gates.items + left.first_gate;
    const uint32_t *rights = state->gates.items + right.first_gate;
    state->terms.count = 0;

    size_t first = total < right.gate_count ? 0 : total - right.gate_count + 1;
    for (size_t count = first; count <= total && count < left.gate_count; count++)
        WS_TRY(add_term(state, lefts[count], rights[total - count]));
    return ws_array_push(&state->gates,
                         ws_builder_or(state->builder, state->terms.items, state->terms.count));
}

static ws_status join(counter *state, group left, group right, group *joined)
{
    size_t most = left.gate_count + right.gate_count - 2;
    size_t gate_count = WS_MIN(most + 1, state->cap + state->accepts_cap);
    group at_least = right;
    if (gate_count > state->cap)
        WS_TRY(accumulate(state, right, &at_least));

    *joined = (group){state->gates.count, gate_count};
    for (size_t total = 0; total < gate_count; total++)
        WS_TRY(add_total(state, left, total == state->cap ? at_least : right, total));
    return WS_OK;
}

static ws_status count_literals(counter *state, const int32_t *literals, size_t count, int sign,
                                group *groups)
{
    for (size_t at = 0; at < count; at++) {
        groups[at] = (group){state->gates.count, WS_MIN(2, state->cap + state->accepts_cap)};
        WS_TRY(
            ws_array_push(&state->gates, ws_builder_literal(state->builder, -sign * literals[at])));
        WS_TRY(
            ws_array_push(&state->gates, ws_builder_literal(state->builder, sign * literals[at])));
    }
    for (size_t step = 1; step < count; step *= 2)
        for (size_t at = 0; at + step < count; at += 2 * step)
            WS_TRY(join(state, groups[at], groups[at + step], &groups[at]));
    return WS_OK;
}

static ws_status check_literals(ws_builder *builder, const int32_t *literals, size_t count,
                                ws_map *seen)
{
    if (count && !literals)
        return ws_fail(WS_INVALID, "a constraint has %zu literals, but `literals` is NULL", count);

    for (size_t at = 0; at < count; at++) {
        ws_builder_literal(builder, literals[at]);
        WS_TRY(ws_builder_status(builder));
        if (ws_map_get(seen, (uint64_t)abs(literals[at])) != WS_MAP_ABSENT)
            return ws_fail(WS_INVALID, "a constraint counts variable %d twice", abs(literals[at]));
        WS_TRY(ws_map_add(seen, (uint64_t)abs(literals[at]), at));
    }
    return WS_OK;
}

/* For a range within 0 to `count` that is not all of it. */
static ws_status build_range(counter *state, size_t least, size_t most, const int32_t *literals,
                             size_t count, ws_gate *gate)
{
    /* Count the true literals or the false ones, whichever needs the lower cap. */
    int sign = 1;
    if ((most < count ? most + 1 : least) > (least ? count - least + 1 : count - most)) {
        size_t fewest_false = count - most;
        most = count - least;
        least = fewest_false;
        sign = -1;
    }
    state->accepts_cap = most == count;
    state->cap = state->accepts_cap ? least : most + 1;
    if (state->cap > WS_MAX_EDGES / 4 / count)
        return ws_fail(WS_OVER_LIMIT, "counting to %zu among %zu literals takes too many edges",
                       state->cap, count);

    group *groups = ws_allocate(count, sizeof *groups);
    ws_status status = groups ? count_literals(state, literals, count, sign, groups) : WS_NO_MEMORY;
    if (status == WS_OK)
        *gate = ws_builder_or(state->builder, state->gates.items + groups[0].first_gate + least,
                              groups[0].gate_count - least);
    ws_free(groups);
    return status;
}

static ws_gate between(ws_builder *builder, size_t least, size_t most, const int32_t *literals,
                       size_t count)
{
    if (!builder || builder->status != WS_OK)
        return WS_NO_GATE;

    ws_map seen = {0};
    ws_status status = check_literals(builder, literals, count, &seen);
    ws_map_free(&seen);

    counter state = {.builder = builder};
    ws_gate gate = ws_builder_constant(builder, least <= count);
    if (status == WS_OK && least <= count && (least > 0 || most < count))
        status = build_range(&state, least, WS_MIN(most, count), literals, count, &gate);

    ws_array_free(&state.gates);
    ws_array_free(&state.terms);
    return status == WS_OK ? gate : ws_builder_fail(builder, status);
}

ws_gate ws_builder_exactly_one(ws_builder *builder, const int32_t *literals, size_t count)
{
    return between(builder, 1, 1, literals, count);
}

ws_gate ws_builder_exactly(ws_builder *builder, size_t k, const int32_t *literals, size_t count)
{
    return between(builder, k, k, literals, count);
}

ws_gate ws_builder_at_most(ws_builder *builder, size_t k, const int32_t *literals, size_t count)
{
    return between(builder, 0, k, literals, count);
}

ws_gate ws_builder_at_least(ws_builder *builder, size_t k, const int32_t *literals, size_t count)
{
    return between(builder, k, SIZE_MAX, literals, count);
}
