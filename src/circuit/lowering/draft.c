/* Wide sums and products become trees. Always combining the shallowest operands, as in a Huffman
 * code, gives the shallowest tree. */
#include "circuit/lowering/draft.h"

#include <string.h>

enum { RADIX_BITS = 8, RADIX = 1 << RADIX_BITS, FEW_TERMS = 32 };

/* Leaves room for executors to index a little past the end. */
#define MAX_VALUES (UINT32_C(1) << 31)

ws_status ws_draft_init(ws_draft *draft, uint32_t input_count)
{
    *draft = (ws_draft){.input_count = input_count};
    draft->levels.items = ws_allocate(input_count, sizeof *draft->levels.items);
    if (!draft->levels.items)
        return WS_NO_MEMORY;

    draft->levels.count = draft->levels.capacity = input_count;
    return WS_OK;
}

void ws_draft_free(ws_draft *draft)
{
    ws_array_free(&draft->instructions);
    ws_array_free(&draft->levels);
    ws_array_free(&draft->sorted);
    ws_array_free(&draft->merged);
    ws_map_free(&draft->products);
    ws_free(draft->roots);
    ws_free(draft->adjoints);
}

static uint32_t level_of(const ws_draft *draft, ws_term term)
{
    uint32_t level = WS_MAX(draft->levels.items[term.left], draft->levels.items[term.right]);
    return WS_MAX(level, draft->earliest);
}

static ws_status emit(ws_draft *draft, const ws_term *terms, size_t count, uint32_t *value)
{
    if (draft->levels.count == MAX_VALUES)
        return ws_fail(WS_OVER_LIMIT, "the circuit needs more than %u instructions", MAX_VALUES);

    ws_instruction instruction = {0};
    uint32_t level = 0;
    for (size_t at = 0; at < count; at++) {
        instruction.terms[at] = terms[at];
        level = WS_MAX(level, level_of(draft, terms[at]) + 1);
    }

    *value = (uint32_t)draft->levels.count;
    draft->deepest = WS_MAX(draft->deepest, level);
    WS_TRY(ws_array_push(&draft->instructions, instruction));
    return ws_array_push(&draft->levels, level);
}

/* Whether the term is one value times 1, which needs no instruction. */
static bool is_single(ws_term term, uint32_t *value)
{
    *value = term.left == WS_ID_TRUE ? term.right : term.left;
    return term.left == WS_ID_TRUE || term.right == WS_ID_TRUE;
}

ws_status ws_draft_product(ws_draft *draft, ws_term term, uint32_t *value)
{
    if (is_single(term, value))
        return WS_OK;

    uint64_t key = (uint64_t)WS_MIN(term.left, term.right) << 32 | WS_MAX(term.left, term.right);
    uint64_t known = ws_map_get(&draft->products, key);
    if (known != WS_MAP_ABSENT) {
        *value = (uint32_t)known;
        return WS_OK;
    }
    WS_TRY(emit(draft, &term, 1, value));
    return ws_map_add(&draft->products, key, *value);
}

static void insertion_sort(const ws_draft *draft, ws_term *terms, size_t count)
{
    for (size_t next = 1; next < count; next++) {
        ws_term term = terms[next];
        uint32_t level = level_of(draft, term);
        size_t at = next;
        for (; at > 0 && level_of(draft, terms[at - 1]) > level; at--)
            terms[at] = terms[at - 1];
        terms[at] = term;
    }
}

/* Stable, so that terms which are near each other in the circuit stay so. */
static ws_status sort_by_level(ws_draft *draft, ws_term *terms, size_t count)
{
    if (count <= FEW_TERMS) {
        insertion_sort(draft, terms, count);
        return WS_OK;
    }

    WS_TRY(ws_array_reserve(&draft->sorted, count));
    for (uint32_t shift = 0; (uint64_t)draft->deepest >> shift; shift += RADIX_BITS) {
        size_t starts[RADIX + 1] = {0};
        for (size_t at = 0; at < count; at++)
            starts[(level_of(draft, terms[at]) >> shift) % RADIX + 1]++;
        for (size_t digit = 1; digit < RADIX; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t at = 0; at < count; at++)
            draft->sorted.items[starts[(level_of(draft, terms[at]) >> shift) % RADIX]++] =
                terms[at];
        memcpy(terms, draft->sorted.items, count * sizeof *terms);
    }
    return WS_OK;
}

/* The operands that are left: the given ones, sorted, and the partial results, which are made in
 * order of level. So the shallowest is always at the front of one of the two. */
typedef struct queues {
    const ws_term *given;
    size_t given_count;
    size_t first_merged;
} queues;

static ws_status open_queues(ws_draft *draft, ws_term *terms, size_t count, queues *left)
{
    *left = (queues){terms, count, 0};
    draft->merged.count = 0;
    return sort_by_level(draft, terms, count);
}

static ws_term take_shallowest(const ws_draft *draft, queues *left)
{
    if (left->first_merged < draft->merged.count) {
        ws_term merged = draft->merged.items[left->first_merged];
        if (!left->given_count || level_of(draft, merged) < level_of(draft, *left->given)) {
            left->first_merged++;
            return merged;
        }
    }
    left->given_count--;
    return *left->given++;
}

ws_status ws_draft_sum(ws_draft *draft, ws_term *terms, size_t count, uint32_t *value)
{
    *value = WS_ID_FALSE;
    if (count == 0 || (count == 1 && is_single(*terms, value)))
        return WS_OK;
    if (count <= WS_MAX_TERMS)
        return emit(draft, terms, count, value);

    /* The first group takes the remainder, so that all the deeper ones are full. */
    queues left;
    WS_TRY(open_queues(draft, terms, count, &left));
    for (size_t size = 2 + (count - 2) % (WS_MAX_TERMS - 1); count > 1; size = WS_MAX_TERMS) {
        ws_term group[WS_MAX_TERMS];
        for (size_t at = 0; at < size; at++)
            group[at] = take_shallowest(draft, &left);

        WS_TRY(emit(draft, group, size, value));
        WS_TRY(ws_array_push(&draft->merged, ws_single(*value)));
        count -= size - 1;
    }
    return WS_OK;
}

ws_status ws_draft_factors(ws_draft *draft, ws_term *singles, size_t count, ws_term *term)
{
    queues left;
    WS_TRY(open_queues(draft, singles, count, &left));
    for (;; count--) {
        term->left = take_shallowest(draft, &left).left;
        term->right = count > 1 ? take_shallowest(draft, &left).left : WS_ID_TRUE;
        if (count <= 2)
            return WS_OK;

        uint32_t product;
        WS_TRY(ws_draft_product(draft, *term, &product));
        WS_TRY(ws_array_push(&draft->merged, ws_single(product)));
    }
}
