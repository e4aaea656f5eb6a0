/* Lets temporaries whose lives do not meet share memory. A slot has one tenant at a time, and the
 * largest of its tenants lends it the memory, so nothing is allocated. */
#include <stdlib.h>

#include "device/buffer.h"
#include "graph/passes/order.h"
#include "graph/passes/passes.h"

/* How many of the slots that were vacated last are tried for a temporary. */
enum { MAX_TRIES = 64 };

typedef struct life {
    size_t temporary;
    ws_u32_array firsts; /* Steps, one of which is or precedes each use. */
    ws_u32_array lasts;  /* Likewise, one of which is or follows each use. */
    size_t slot;
} life;

typedef struct slot {
    const life *tenant;
    size_t host;
} slot;

typedef struct moment {
    uint32_t step;
    bool is_end;
    size_t life;
} moment;

typedef struct sharing {
    ws_temporaries *temporaries;
    const ws_rewrite *optimised;
    size_t comfort;
    size_t bytes; /* Of all the slots. */
    ws_order order;
    ws_order optimised_order;
    WS_ARRAY(life) lives;
    WS_ARRAY(moment) moments;
    WS_ARRAY(slot) slots;
    WS_ARRAY(size_t) vacant;
} sharing;

static size_t size_of(const sharing *state, size_t temporary)
{
    return state->temporaries->list.items[temporary].buffer->size;
}

/* Whether the optimised DAG orders two steps; with `or_meets`, also if it made one node of them. */
static bool stays_ordered(sharing *state, uint32_t earlier, uint32_t later, bool or_meets)
{
    uint32_t first = state->optimised->places[earlier];
    uint32_t second = state->optimised->places[later];
    return first == WS_NO_NODE || second == WS_NO_NODE || (or_meets && first == second) ||
           ws_order_precedes(&state->optimised_order, first, second);
}

static ws_status add_life(sharing *state, size_t temporary)
{
    const uint32_t *steps = state->temporaries->list.items[temporary].users.items;
    size_t count = state->temporaries->list.items[temporary].users.count;
    size_t number = state->lives.count;
    WS_TRY(ws_array_push(&state->lives, (life){.temporary = temporary}));
    WS_TRY(ws_array_push(&state->moments, (moment){steps[0], false, number}));
    WS_TRY(ws_array_push(&state->moments, (moment){steps[count - 1], true, number}));

    life *self = &state->lives.items[number];
    WS_TRY(ws_array_push(&self->firsts, steps[0]));
    for (size_t index = 1; index < count; index++) {
        if (ws_order_precedes(&state->order, steps[index - 1], steps[index]) &&
            stays_ordered(state, steps[index - 1], steps[index], true))
            continue;
        WS_TRY(ws_array_push(&self->lasts, steps[index - 1]));
        WS_TRY(ws_array_push(&self->firsts, steps[index]));
    }
    return ws_array_push(&self->lasts, steps[count - 1]);
}

/* At one step, lives begin before others end. */
static int by_time(const void *left, const void *right)
{
    const moment *a = left;
    const moment *b = right;
    if (a->step != b->step)
        return a->step < b->step ? -1 : 1;
    if (a->is_end != b->is_end)
        return a->is_end ? 1 : -1;
    return (a->life > b->life) - (a->life < b->life);
}

static bool ends_before(sharing *state, const life *old, const life *fresh, bool for_free)
{
    for (size_t last = 0; last < old->lasts.count; last++) {
        for (size_t first = 0; first < fresh->firsts.count; first++) {
            uint32_t earlier = old->lasts.items[last];
            uint32_t later = fresh->firsts.items[first];
            if (state->order.exhausted || !ws_order_precedes(&state->order, earlier, later) ||
                (for_free && !stays_ordered(state, earlier, later, false)))
                return false;
        }
    }
    return true;
}

/* The smallest slot that is large enough, and otherwise the largest. */
static bool fits_better(size_t room, size_t best, size_t wanted)
{
    return best < wanted ? room > best : room >= wanted && room < best;
}

/* A position among the vacant slots, or their count. Of equals, the one vacated first wins. */
static size_t choose(sharing *state, const life *fresh, bool for_free)
{
    size_t count = state->vacant.count;
    size_t best = count;
    size_t best_room = 0;
    for (size_t at = count - WS_MIN(count, MAX_TRIES); at < count; at++) {
        const slot *candidate = &state->slots.items[state->vacant.items[at]];
        size_t room = size_of(state, candidate->host);
        if (fits_better(room, best_room, size_of(state, fresh->temporary)) &&
            ends_before(state, candidate->tenant, fresh, for_free)) {
            best = at;
            best_room = room;
        }
    }
    return best;
}

static ws_status move_in(sharing *state, life *fresh)
{
    size_t wanted = size_of(state, fresh->temporary);
    size_t at = choose(state, fresh, true);
    if (at == state->vacant.count && state->bytes + wanted > state->comfort)
        at = choose(state, fresh, false);
    if (at == state->vacant.count) {
        state->bytes += wanted;
        fresh->slot = state->slots.count;
        return ws_array_push(&state->slots, (slot){fresh, fresh->temporary});
    }

    fresh->slot = state->vacant.items[at];
    for (state->vacant.count--; at < state->vacant.count; at++)
        state->vacant.items[at] = state->vacant.items[at + 1];

    slot *taken = &state->slots.items[fresh->slot];
    size_t room = size_of(state, taken->host);
    state->bytes += wanted - WS_MIN(room, wanted);
    *taken = (slot){fresh, wanted > room ? fresh->temporary : taken->host};
    return WS_OK;
}

static ws_status share(sharing *state, const ws_dag *steps)
{
    ws_temporary *list = state->temporaries->list.items;
    WS_TRY(ws_order_create(steps, &state->order));
    WS_TRY(ws_order_create(state->optimised->dag, &state->optimised_order));

    for (size_t index = 0; index < state->temporaries->list.count; index++) {
        list[index].host = index;
        list[index].is_shared = false;
        if (list[index].users.count && !list[index].obstacle)
            WS_TRY(add_life(state, index));
    }

    if (state->moments.count)
        qsort(state->moments.items, state->moments.count, sizeof(moment), by_time);
    for (size_t at = 0; at < state->moments.count; at++) {
        life *self = &state->lives.items[state->moments.items[at].life];
        WS_TRY(state->moments.items[at].is_end ? ws_array_push(&state->vacant, self->slot)
                                               : move_in(state, self));
    }

    for (size_t at = 0; at < state->lives.count; at++) {
        const life *self = &state->lives.items[at];
        size_t host = state->slots.items[self->slot].host;
        list[self->temporary].host = host;
        if (host != self->temporary)
            list[self->temporary].is_shared = list[host].is_shared = true;
    }
    return WS_OK;
}

ws_status ws_share_memory(ws_temporaries *temporaries, const ws_dag *steps,
                          const ws_rewrite *optimised, size_t comfort)
{
    sharing state = {.temporaries = temporaries, .optimised = optimised, .comfort = comfort};
    ws_status status = share(&state, steps);

    for (size_t at = 0; at < state.lives.count; at++) {
        ws_array_free(&state.lives.items[at].firsts);
        ws_array_free(&state.lives.items[at].lasts);
    }
    ws_order_free(&state.order);
    ws_array_free(&state.lives);
    ws_array_free(&state.moments);
    ws_array_free(&state.slots);
    ws_array_free(&state.vacant);
    ws_order_free(&state.optimised_order);
    return status;
}

void ws_note_sharing(const ws_temporaries *temporaries, const ws_node *origins, ws_journal *journal)
{
    for (size_t index = 0; index < temporaries->list.count; index++) {
        const ws_temporary *self = &temporaries->list.items[index];
        ws_node node = self->users.count ? origins[self->users.items[0]] : WS_NO_NODE;
        if (self->host != index) {
            journal->report.changes[WS_PASS_MEMORY]++;
            ws_journal_add(journal, WS_PASS_MEMORY, true, node,
                           "temporary %zu lives in the memory of temporary %zu", self->number,
                           temporaries->list.items[self->host].number);
        } else if (!self->is_shared) {
            ws_journal_add(journal, WS_PASS_MEMORY, false, node, "temporary %zu shares nothing: %s",
                           self->number,
                           self->obstacle      ? self->obstacle
                           : self->users.count ? "no other's memory is free for all of its life"
                                               : "no node uses it");
        }
    }
}
