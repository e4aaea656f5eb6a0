#include "formula.h"

#include <stdlib.h>

enum { MOST_NODES = 96, TRIES = 8 };

typedef struct node {
    ws_gate gate;
    uint32_t scope; /* Both literals of every variable that it mentions. */
    models list;
} node;

typedef struct pool {
    ws_builder *builder;
    node nodes[MOST_NODES];
    uint32_t count;
} pool;

static uint32_t opposites(uint32_t literals)
{
    return (literals & 0x5555) << 1 | (literals & 0xaaaa) >> 1;
}

static node conjoin(pool *made, const node *a, const node *b)
{
    ws_gate children[] = {a->gate, b->gate};
    node both = {ws_builder_and(made->builder, children, 2), a->scope | b->scope, {0}};
    for (uint32_t first = 0; first < a->list.count; first++)
        for (uint32_t second = 0; second < b->list.count; second++)
            both.list.literals[both.list.count++] =
                a->list.literals[first] | b->list.literals[second];
    return both;
}

static bool exclude_each_other(const node *a, const node *b)
{
    for (uint32_t first = 0; first < a->list.count; first++)
        for (uint32_t second = 0; second < b->list.count; second++)
            if (!(opposites(a->list.literals[first]) & b->list.literals[second]))
                return false;
    return true;
}

static node disjoin(pool *made, const node *a, const node *b)
{
    ws_gate children[] = {a->gate, b->gate};
    node either = {ws_builder_or(made->builder, children, 2), a->scope | b->scope, a->list};
    for (uint32_t at = 0; at < b->list.count; at++)
        either.list.literals[either.list.count++] = b->list.literals[at];
    return either;
}

/* Prefers recent nodes, so that circuits get deep. The first node is true, and always qualifies. */
static const node *pick_outside(const pool *made, uint64_t *seed, uint32_t scope)
{
    for (int attempt = 0; attempt < TRIES; attempt++) {
        const node *found = &made->nodes[(uint32_t)(sqrt(test_uniform(seed)) * made->count)];
        if (!(found->scope & scope))
            return found;
    }
    return made->nodes;
}

/* A decision, a product, or a wide OR of any nodes that happen to exclude each other. */
static node random_node(pool *made, uint64_t *seed, uint32_t variables)
{
    uint64_t kind = test_random(seed) % 4;
    if (kind < 2) {
        const node *literals = &made->nodes[2 + 2 * (test_random(seed) % variables)];
        node yes = conjoin(made, &literals[0], pick_outside(made, seed, literals->scope));
        node no = conjoin(made, &literals[1], pick_outside(made, seed, literals->scope));
        return disjoin(made, &yes, &no);
    }

    node result = *pick_outside(made, seed, 0);
    if (kind == 2)
        return conjoin(made, &result, pick_outside(made, seed, result.scope));
    for (uint32_t at = made->count; at-- > 0;)
        if (exclude_each_other(&result, &made->nodes[at]))
            result = disjoin(made, &result, &made->nodes[at]);
    return result;
}

static void smooth(const models *partial, uint32_t variables, models *whole)
{
    whole->count = 0;
    for (uint32_t assignment = 0; assignment < 1U << variables; assignment++) {
        uint32_t literals = 0;
        for (uint32_t variable = 0; variable < variables; variable++)
            literals |= 1U << (2 * variable + (assignment >> variable & 1));
        for (uint32_t at = 0; at < partial->count; at++)
            if (!(partial->literals[at] & ~literals))
                whole->literals[whole->count++] = literals;
    }
}

void random_formula(uint64_t *seed, uint32_t variables, uint32_t root_count, formula *result)
{
    static pool made;
    assert_ok(ws_builder_create(&made.builder));
    made.nodes[0] = (node){ws_builder_constant(made.builder, true), 0, {1, {0}}};
    made.nodes[1] = (node){ws_builder_constant(made.builder, false), 0, {0}};
    for (made.count = 2; made.count < 2 + 2 * variables; made.count++) {
        uint32_t bit = made.count - 2;
        int32_t variable = (int32_t)bit / 2 + 1;
        made.nodes[made.count] =
            (node){ws_builder_literal(made.builder, bit % 2 ? -variable : variable),
                   3U << (bit & ~1U),
                   {1, {1U << bit}}};
    }
    for (; made.count < MOST_NODES; made.count++)
        made.nodes[made.count] = random_node(&made, seed, variables);

    ws_gate roots[MOST_ROOTS];
    for (uint32_t root = 0; root < root_count; root++) {
        const node *chosen = pick_outside(&made, seed, 0);
        for (int attempt = 0; attempt < TRIES && root == 0; attempt++) {
            const node *other = pick_outside(&made, seed, 0);
            chosen = other->list.count > chosen->list.count ? other : chosen;
        }
        roots[root] = chosen->gate;
        result->as_written[root] = chosen->list;
        smooth(&chosen->list, variables, &result->smoothed[root]);
    }

    ws_circuit_options options = {.struct_size = sizeof options, .variables = variables};
    result->variables = variables;
    result->root_count = root_count;
    assert_ok(ws_builder_finish(made.builder, roots, root_count, &options, &result->circuit));
    ws_builder_release(made.builder);
}
