/* Greedy: each place in a group goes to whichever of the next few steps clashes least with the
 * group so far, with its terms and factors in the order that clashes least. */
#include "circuit/gpu/banks.h"

#include <string.h>

enum { MOST_BANKS = 16, CANDIDATES_PER_BANK = 4, STORE = 2 * WS_MAX_TERMS };

/* Over a whole program. The gain is a few percent, and not worth more than milliseconds. */
enum { MOST_TRIALS = 200000 };

/* One load or store of a group. */
typedef struct column {
    uint8_t users[MOST_BANKS];
    uint32_t latest[MOST_BANKS]; /* Threads that read the same slot do not clash. */
} column;

typedef struct group_state {
    uint32_t mask;
    column columns[STORE + 1];
} group_state;

static uint32_t clashes(const group_state *group, uint32_t access, uint32_t slot)
{
    const column *used = &group->columns[access];
    uint32_t bank = slot & group->mask;
    return used->latest[bank] == slot ? 0 : used->users[bank];
}

static void note(group_state *group, uint32_t access, uint32_t slot)
{
    column *used = &group->columns[access];
    uint32_t bank = slot & group->mask;
    used->users[bank] += !used->users[bank] || used->latest[bank] != slot;
    used->latest[bank] = slot;
}

static uint32_t term_clashes(const group_state *group, uint32_t place, ws_term term)
{
    return clashes(group, 2 * place, term.left) + clashes(group, 2 * place + 1, term.right);
}

/* Reorders the step, and gives its clashes. */
static uint32_t arrange(const group_state *group, ws_step *step)
{
    ws_term *terms = step->instruction.terms;
    uint32_t count = ws_terms_run(&step->instruction);
    uint32_t total = clashes(group, STORE, step->target);
    for (uint32_t place = 0; place < count; place++) {
        uint32_t fewest = UINT32_MAX;
        uint32_t chosen = place;
        ws_term best = terms[place];
        for (uint32_t at = 2 * place; at < 2 * count && fewest; at++) {
            ws_term term = terms[at / 2];
            term = at % 2 ? (ws_term){term.right, term.left} : term;
            uint32_t found = term_clashes(group, place, term);
            if (found < fewest) {
                fewest = found;
                chosen = at / 2;
                best = term;
            }
        }
        terms[chosen] = terms[place];
        terms[place] = best;
        total += fewest;
    }
    return total;
}

static void take_best(group_state *group, ws_step *steps, size_t count)
{
    uint32_t length = ws_terms_run(&steps->instruction);
    uint32_t fewest = UINT32_MAX;
    size_t chosen = 0;
    ws_step best = *steps;
    for (size_t at = 0; at < count && fewest && ws_terms_run(&steps[at].instruction) == length;
         at++) {
        ws_step step = steps[at];
        uint32_t found = arrange(group, &step);
        if (found < fewest) {
            fewest = found;
            chosen = at;
            best = step;
        }
    }
    steps[chosen] = *steps;
    *steps = best;

    note(group, STORE, best.target);
    for (uint32_t place = 0; place < WS_MAX_TERMS; place++) {
        note(group, 2 * place, best.instruction.terms[place].left);
        note(group, 2 * place + 1, best.instruction.terms[place].right);
    }
}

void ws_spread_over_banks(ws_step *steps, size_t count, uint32_t group, size_t total)
{
    size_t candidates = WS_MIN(MOST_TRIALS / total + 1, (size_t)CANDIDATES_PER_BANK * group);
    group_state state = {.mask = group - 1};
    for (size_t at = 0; at < count && group > 1; at++) {
        if (at % group == 0)
            memset(state.columns, 0, sizeof state.columns);
        take_best(&state, steps + at, WS_MIN(count - at, candidates));
    }
}
