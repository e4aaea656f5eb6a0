/* Wide sums and products become trees. Always combining the shallowest operands, as in a Huffman
 * code, gives the shallowest tree. */
#include "circuit/lowering/draft.h"

#include <string.h>

enum { RADIX_BITS = 8, RADIX = 1 << RADIX_BITS, FEW_TERMS = 32, DIGITS_PER_TERM = 4 };

/* Leaves room for executors to index a little past the end. */
#define MAX_VALUES (UINT32_C(1) << 31)

ws_status ws_draft_init(ws_draft *draft, uint32_t input_count, size_t expected)
{
    *draft = (ws_draft){.input_count = input_count};
    WS_TRY(ws_array_reserve(&draft->instructions, expected));
    WS_TRY(ws_array_reserve(&draft->levels, input_count + expected));
    memset(draft->levels.items, 0, input_count * sizeof *draft->levels.items);
    draft->levels.count = input_count;
    return WS_OK;
}

void ws_draft_free(ws_draft *draft)
{
    ws_array_free(&draft->instructions);
    ws_array_free(&draft->levels);
    ws_array_free(&draft->scratch);
    ws_map_free(&draft->products);
    ws_free(draft->roots);
    ws_free(draft->adjoints);
}

static uint32_t level_of(const ws_draft *draft, ws_term term)
{
    uint32_t level = WS_MAX(draft->levels.items[term.left], draft->levels.items[term.right]);
    return WS_MAX(level, draft->earliest);
}

/* `ready` is the level of the deepest term. */
static ws_status emit(ws_draft *draft, const ws_instruction *instruction, uint32_t ready,
                      uint32_t *value)
{
    if (draft->levels.count == MAX_VALUES)
        return ws_fail(WS_OVER_LIMIT, "the circuit needs more than %u instructions", MAX_VALUES);

    *value = (uint32_t)draft->levels.count;
    draft->deepest = WS_MAX(draft->deepest, ready + 1);
    WS_TRY(ws_array_push(&draft->instructions, *instruction));
    return ws_array_push(&draft->levels, ready + 1);
}

static ws_status emit_terms(ws_draft *draft, const ws_term *terms, size_t count, uint32_t *value)
{
    ws_instruction instruction = {0};
    uint32_t ready = 0;
    for (size_t at = 0; at < count; at++) {
        instruction.terms[at] = terms[at];
        ready = WS_MAX(ready, level_of(draft, terms[at]));
    }
    return emit(draft, &instruction, ready, value);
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
    WS_TRY(emit_terms(draft, &term, 1, value));
    return ws_map_add(&draft->products, key, *value);
}

static void insertion_sort(ws_operand *operands, size_t count)
{
    for (size_t next = 1; next < count; next++) {
        ws_operand operand = operands[next];
        size_t at = next;
        for (; at > 0 && operands[at - 1].level > operand.level; at--)
            operands[at] = operands[at - 1];
        operands[at] = operand;
    }
}

/* The operands that are left: the given ones, sorted, and the partial results, which are made in
 * order of level. So the shallowest is always at the front of one of the two. Each queue ends with
 * a level that is deeper than any. */
typedef struct queues {
    ws_operand *given;
    ws_operand *merged, *merged_end;
} queues;

/* Stable, so that terms which are near each other in the circuit stay so. The levels are from
 * `least` to `least + range`. The queue of partial results is the spare room. */
static void sort_by_level(queues *left, size_t count, uint32_t least, uint32_t range)
{
    if (count <= FEW_TERMS && range > DIGITS_PER_TERM * count) {
        insertion_sort(left->given, count);
        return;
    }

    for (uint32_t shift = 0; (uint64_t)range >> shift; shift += RADIX_BITS) {
        ws_operand *from = left->given;
        ws_operand *to = left->merged;
        size_t digits = WS_MIN((size_t)(range >> shift) + 1, RADIX);
        size_t starts[RADIX + 1];
        memset(starts, 0, (digits + 1) * sizeof *starts);

        for (size_t at = 0; at < count; at++)
            starts[((from[at].level - least) >> shift) % RADIX + 1]++;
        for (size_t digit = 1; digit < digits; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t at = 0; at < count; at++)
            to[starts[((from[at].level - least) >> shift) % RADIX]++] = from[at];
        left->given = to;
        left->merged = from;
    }
}

static ws_status open_queues(ws_draft *draft, const ws_term *terms, size_t count, queues *left)
{
    WS_TRY(ws_array_reserve(&draft->scratch, 2 * (count + 1)));
    ws_operand *given = draft->scratch.items;
    uint32_t least = UINT32_MAX;
    uint32_t most = 0;
    bool sorted = true;
    for (size_t at = 0; at < count; at++) {
        uint32_t level = level_of(draft, terms[at]);
        given[at] = (ws_operand){terms[at], level};
        sorted &= level >= most;
        least = WS_MIN(least, level);
        most = WS_MAX(most, level);
    }

    *left = (queues){.given = given, .merged = given + count + 1};
    if (!sorted)
        sort_by_level(left, count, least, most - least);
    left->merged_end = left->merged;
    left->given[count].level = left->merged_end->level = UINT32_MAX;
    return WS_OK;
}

static inline const ws_operand *take_shallowest(queues *left)
{
    bool is_merged = left->merged->level < left->given->level;
    const ws_operand *taken = is_merged ? left->merged : left->given;
    left->merged += is_merged;
    left->given += !is_merged;
    return taken;
}

static inline void put_merged(const ws_draft *draft, queues *left, uint32_t value)
{
    *left->merged_end++ = (ws_operand){ws_single(value), level_of(draft, ws_single(value))};
    left->merged_end->level = UINT32_MAX;
}

ws_status ws_draft_sum(ws_draft *draft, const ws_term *terms, size_t count, uint32_t *value)
{
    *value = WS_ID_FALSE;
    if (count == 0 || (count == 1 && is_single(*terms, value)))
        return WS_OK;
    if (count <= WS_MAX_TERMS)
        return emit_terms(draft, terms, count, value);

    /* The first group takes the remainder, so that all the deeper ones are full. */
    queues left;
    WS_TRY(open_queues(draft, terms, count, &left));
    for (size_t size = 2 + (count - 2) % (WS_MAX_TERMS - 1); count > 1; size = WS_MAX_TERMS) {
        ws_instruction group = {0};
        uint32_t ready = 0;
        for (size_t at = 0; at < size; at++) {
            const ws_operand *taken = take_shallowest(&left);
            group.terms[at] = taken->term;
            ready = WS_MAX(ready, taken->level);
        }

        WS_TRY(emit(draft, &group, ready, value));
        put_merged(draft, &left, *value);
        count -= size - 1;
    }
    return WS_OK;
}

ws_status ws_draft_factors(ws_draft *draft, const ws_term *singles, size_t count, ws_term *term)
{
    if (count == 1) {
        *term = singles[0];
        return WS_OK;
    }
    if (count == 2) {
        bool swapped = level_of(draft, singles[1]) < level_of(draft, singles[0]);
        *term = (ws_term){singles[swapped].left, singles[!swapped].left};
        return WS_OK;
    }

    queues left;
    WS_TRY(open_queues(draft, singles, count, &left));
    for (;; count--) {
        term->left = take_shallowest(&left)->term.left;
        term->right = take_shallowest(&left)->term.left;
        if (count == 2)
            return WS_OK;

        uint32_t product;
        WS_TRY(ws_draft_product(draft, *term, &product));
        put_merged(draft, &left, product);
    }
}
