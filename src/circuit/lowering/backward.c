/* The instructions for the gradient. A value's adjoint is a sum over its uses, of the user's
 * adjoint times the other factor: the same kind of instruction again, with one writer for each
 * result. */
#include <string.h>

#include "circuit/lowering/draft.h"

typedef struct uses {
    uint32_t value_count;
    size_t *ends;   /* Per value, where its uses end. They start where the last value's do. */
    ws_term *terms; /* Per use: the user, or a root's seed; and the other factor. */
    uint32_t *adjoints;
} uses;

/* Without `terms`, only counts. */
static void note_use(uses *all, uint32_t value, uint32_t user, uint32_t other)
{
    if (value < WS_ID_FIRST_LITERAL)
        return;
    if (all->terms)
        all->terms[all->ends[value]] = (ws_term){user, other};
    all->ends[value]++;
}

static void note_uses(const ws_circuit *circuit, const ws_draft *draft, uses *all)
{
    for (uint32_t root = 0; root < circuit->roots.count; root++) {
        uint32_t seed = circuit->roots.count > 1 ? ws_first_gate_id(circuit) + root : WS_ID_TRUE;
        note_use(all, draft->roots[root], seed, WS_ID_TRUE);
    }

    for (uint32_t user = draft->input_count; user < all->value_count; user++) {
        const ws_term *terms = draft->instructions.items[user - draft->input_count].terms;
        for (int at = 0; at < WS_MAX_TERMS; at++) {
            note_use(all, terms[at].left, user, terms[at].right);
            note_use(all, terms[at].right, user, terms[at].left);
        }
    }
}

static ws_status collect_uses(const ws_circuit *circuit, const ws_draft *draft, uses *all)
{
    all->ends = ws_allocate(all->value_count, sizeof *all->ends);
    if (!all->ends)
        return WS_NO_MEMORY;
    note_uses(circuit, draft, all);

    size_t total = 0;
    for (uint32_t value = 0; value < all->value_count; value++) {
        size_t count = all->ends[value];
        all->ends[value] = total;
        total += count;
    }

    all->terms = ws_allocate(total, sizeof *all->terms);
    if (!all->terms)
        return WS_NO_MEMORY;
    note_uses(circuit, draft, all);
    return WS_OK;
}

static ws_status sum_uses(const ws_circuit *circuit, ws_draft *draft, uses *all)
{
    size_t literal_count = 2 * (size_t)circuit->variables;
    all->adjoints = ws_allocate(all->value_count, sizeof *all->adjoints);
    draft->adjoints = ws_allocate(literal_count, sizeof *draft->adjoints);
    if (!all->adjoints || !draft->adjoints)
        return WS_NO_MEMORY;

    for (uint32_t value = all->value_count - 1; value >= WS_ID_FIRST_LITERAL; value--) {
        ws_term *terms = all->terms + all->ends[value - 1];
        size_t count = all->ends[value] - all->ends[value - 1];
        for (size_t at = 0; at < count; at++)
            if (terms[at].left >= draft->input_count)
                terms[at].left = all->adjoints[terms[at].left];
        WS_TRY(ws_draft_sum(draft, terms, count, &all->adjoints[value]));
    }

    memcpy(draft->adjoints, all->adjoints + WS_ID_FIRST_LITERAL,
           literal_count * sizeof *draft->adjoints);
    return WS_OK;
}

ws_status ws_lower_backward(const ws_circuit *circuit, ws_draft *draft)
{
    uses all = {.value_count = (uint32_t)draft->levels.count};
    ws_status status = collect_uses(circuit, draft, &all);
    if (status == WS_OK)
        status = sum_uses(circuit, draft, &all);

    ws_free(all.ends);
    ws_free(all.terms);
    ws_free(all.adjoints);
    return status;
}
