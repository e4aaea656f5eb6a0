/* Drops a node if every byte that it writes is overwritten, or lies in a temporary, before anything
 * can read it. The sweep runs from the last node to the first, so what only a dropped node reads is
 * dead too. */
#include "graph/passes/footprint.h"
#include "graph/passes/order.h"
#include "graph/passes/passes.h"

/* The next use of a segment. All zero means none. */
typedef struct next_use {
    uint32_t node;
    bool exists;
    bool overwrites;
} next_use;

typedef struct sweep {
    const ws_dag *dag;
    const ws_temporaries *temporaries;
    ws_order order;
    ws_footprints footprints;
    next_use *next;
    uint32_t next_opaque; /* It may read anything. */
} sweep;

typedef struct verdict {
    size_t dead_segments;
    size_t live_segments;
    uint32_t overwriter; /* One of them, or WS_NO_NODE. */
} verdict;

static bool is_dead(sweep *state, uint32_t node, const ws_access *access, size_t segment)
{
    const next_use *next = &state->next[segment];
    if (!next->exists)
        return state->next_opaque == WS_NO_NODE &&
               ws_temporaries_find(state->temporaries, access->span);
    return next->overwrites && next->node < state->next_opaque &&
           ws_order_precedes(&state->order, node, next->node);
}

static verdict judge(sweep *state, uint32_t node)
{
    const ws_footprints *footprints = &state->footprints;
    verdict found = {.overwriter = WS_NO_NODE};
    for (size_t at = footprints->starts[node]; at < footprints->starts[node + 1]; at++) {
        const ws_access *access = &footprints->accesses.items[at];
        for (size_t segment = access->first; access->kind != WS_ARG_READ && segment < access->end;
             segment++) {
            bool dead = is_dead(state, node, access, segment);
            found.dead_segments += dead;
            found.live_segments += !dead;
            if (dead && state->next[segment].exists)
                found.overwriter = state->next[segment].node;
        }
    }
    return found;
}

/* Where a node both overwrites and reads a segment, the read counts. */
static void keep(sweep *state, uint32_t node)
{
    const ws_footprints *footprints = &state->footprints;
    if (footprints->opaque[node])
        state->next_opaque = node;

    for (size_t at = footprints->starts[node]; at < footprints->starts[node + 1]; at++) {
        const ws_access *access = &footprints->accesses.items[at];
        for (size_t segment = access->first; segment < access->end; segment++) {
            next_use *next = &state->next[segment];
            bool was_read = next->exists && next->node == node && !next->overwrites;
            *next = (next_use){node, true, access->kind == WS_ARG_OVERWRITE && !was_read};
        }
    }
}

static ws_status begin(sweep *state, const ws_dag *dag, const ws_temporaries *temporaries)
{
    *state = (sweep){.dag = dag, .temporaries = temporaries, .next_opaque = WS_NO_NODE};
    WS_TRY(ws_order_create(dag, &state->order));
    WS_TRY(ws_footprints_create(dag, &state->footprints));
    state->next = ws_allocate(state->footprints.segment_count, sizeof *state->next);
    return state->next ? WS_OK : WS_NO_MEMORY;
}

static void end(sweep *state)
{
    ws_order_free(&state->order);
    ws_footprints_free(&state->footprints);
    ws_free(state->next);
}

static bool decide(sweep *state, ws_rewrite *work, uint32_t node)
{
    const ws_command *command = state->dag->nodes.items[node].command;
    bool is_launch = command->kind == WS_COMMAND_LAUNCH;
    ws_journal *journal = &work->journal;
    ws_node origin = work->origins[node];
    verdict found = judge(state, node);
    if (!found.dead_segments)
        return false;

    if (found.live_segments) {
        ws_journal_add(journal, WS_PASS_DEAD_WRITES, false, origin,
                       "only a part of what it writes is never read");
        return false;
    }
    if (is_launch && !(command->launch.flags & WS_LAUNCH_ELEMENTWISE)) {
        ws_journal_add(
            journal, WS_PASS_DEAD_WRITES, false, origin,
            "its writes are never read, but a kernel that is not marked element-wise may "
            "do more than write");
        return false;
    }

    journal->report.changes[WS_PASS_DEAD_WRITES]++;
    if (found.overwriter == WS_NO_NODE)
        ws_journal_add(journal, WS_PASS_DEAD_WRITES, true, origin,
                       "dropped: nothing reads the temporary that it writes");
    else
        ws_journal_add(journal, WS_PASS_DEAD_WRITES, true, origin,
                       "dropped: node %u overwrites its result unread",
                       work->origins[found.overwriter]);
    return true;
}

ws_status ws_drop_dead_writes(ws_rewrite *work, const ws_temporaries *temporaries)
{
    sweep state;
    ws_status status = begin(&state, work->dag, temporaries);
    for (uint32_t node = (uint32_t)work->step_count; status == WS_OK && node-- > 0;) {
        work->dead[node] = decide(&state, work, node);
        if (!work->dead[node])
            keep(&state, node);
    }
    end(&state);

    for (size_t node = 0; status == WS_OK && node < work->step_count; node++)
        if (work->dead[node])
            status = ws_dag_blank(&work->dag, node);
    return status;
}

ws_status ws_check_dead_writes(const ws_dag *steps, const ws_temporaries *temporaries,
                               const bool *dead, uint32_t *alive)
{
    sweep state;
    ws_status status = begin(&state, steps, temporaries);
    *alive = WS_NO_NODE;
    for (uint32_t node = (uint32_t)steps->nodes.count; status == WS_OK && node-- > 0;) {
        if (!dead[node])
            keep(&state, node);
        else if (state.footprints.opaque[node] || judge(&state, node).live_segments)
            *alive = node;
    }
    end(&state);
    return status;
}
