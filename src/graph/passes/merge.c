/* Joins copies, and fills, whose ranges are adjacent. */
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "graph/passes/footprint.h"
#include "graph/passes/groups.h"
#include "graph/passes/passes.h"

/* Past this size, a transfer that others wait for is better left to overlap with their work. */
enum { SMALL_BYTES = 1 << 20 };

typedef struct merging {
    ws_groups groups;
    ws_command *sums; /* By head: its group as one command, which is not stored. */
    ws_map starts;    /* From an address to the latest node whose target starts there. */
    ws_map ends;
    bool notes_refusals;
} merging;

static const ws_span *target_of(const ws_command *command)
{
    return ws_command_range(command, 0, NULL);
}

static bool continues(const ws_span *low, const ws_span *high)
{
    return low->owner == high->owner &&
           (uintptr_t)low->address + low->size == (uintptr_t)high->address;
}

/* A fill's address is a multiple of its pattern's size, so equal bytes here are in step. */
static bool fill_alike(const ws_command *a, const ws_command *b)
{
    for (size_t at = 0; at < sizeof a->fill.pattern; at++)
        if (a->fill.pattern[at % a->fill.pattern_size] !=
            b->fill.pattern[at % b->fill.pattern_size])
            return false;
    return true;
}

/* Extends `sum` by `high`, or says why it cannot, and then leaves `sum` of no use. */
static const char *extend(ws_command *sum, const ws_command *high)
{
    if (sum->kind != high->kind || !continues(target_of(sum), target_of(high)))
        return "their targets are not adjacent in one buffer";
    if (sum->priority != high->priority)
        return "their priorities differ";

    if (sum->kind == WS_COMMAND_FILL) {
        if (!fill_alike(sum, high))
            return "their patterns differ";
        sum->fill.pattern_size = WS_MIN(sum->fill.pattern_size, high->fill.pattern_size);
        sum->fill.target.size += high->fill.target.size;
        return NULL;
    }

    if (!continues(&sum->copy.source, &high->copy.source))
        return "their sources are not adjacent in one buffer";
    if (!sum->copy.source.owner || !sum->copy.target.owner)
        return "host memory that is not a buffer may be two allocations";
    sum->copy.source.size = sum->copy.target.size += high->copy.target.size;
    return ws_spans_overlap(&sum->copy.source, &sum->copy.target)
               ? "one reads what the other writes"
               : NULL;
}

static int by_target(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)target_of(*(ws_command *const *)left)->address;
    uintptr_t b = (uintptr_t)target_of(*(ws_command *const *)right)->address;
    return (a > b) - (a < b);
}

ws_status ws_merge_commands(ws_command **commands, size_t count, ws_command **merged)
{
    ws_command sum;
    qsort((void *)commands, count, sizeof(ws_command *), by_target);
    ws_command_copy(&sum, commands[0], NULL);
    for (size_t index = 1; index < count; index++) {
        const char *obstacle = extend(&sum, commands[index]);
        if (obstacle)
            return ws_fail(WS_UNSUPPORTED, "%s", obstacle);
    }

    *merged = ws_command_store(&sum);
    return *merged ? WS_OK : WS_NO_MEMORY;
}

static bool holds_work_up(merging *state, uint32_t head, uint32_t node, const ws_command *sum)
{
    const ws_dag *dag = state->groups.work->dag;
    uint32_t links = 0;
    for (size_t index = 0; index < dag->nodes.items[node].edge_count; index++)
        links += ws_groups_head(&state->groups, ws_dag_edge_at(dag, node, index)->from) == head;
    return target_of(sum)->size > SMALL_BYTES && state->groups.members[head].exits > links;
}

static void offer(merging *state, uint64_t neighbour, uint32_t node)
{
    if (neighbour == WS_MAP_ABSENT)
        return;

    ws_rewrite *work = state->groups.work;
    uint32_t head = ws_groups_head(&state->groups, (uint32_t)neighbour);
    const ws_command *theirs = &state->sums[head];
    const ws_command *ours = &state->sums[ws_groups_head(&state->groups, node)];
    if (theirs == ours || theirs->kind != ours->kind ||
        target_of(theirs)->owner != target_of(ours)->owner)
        return;

    bool is_above = (uintptr_t)target_of(ours)->address > (uintptr_t)target_of(theirs)->address;
    ws_command sum = is_above ? *theirs : *ours;
    const char *obstacle = extend(&sum, is_above ? ours : theirs);
    if (!obstacle && holds_work_up(state, head, node, &sum))
        obstacle = "together they are large, and would hold up work that waits for only one";
    if (!obstacle && !ws_groups_join(&state->groups, (uint32_t)neighbour, node))
        obstacle = "they wait for different nodes";

    if (!obstacle)
        state->sums[head] = sum;
    else if (state->notes_refusals)
        ws_journal_add(&work->journal, WS_PASS_MERGE, false, work->origins[node],
                       "not merged with node %u: %s", work->origins[neighbour], obstacle);
}

static ws_status remember(ws_map *map, uintptr_t address, uint32_t node)
{
    uint64_t old = ws_map_get(map, address);
    if (old != WS_MAP_ABSENT)
        ws_map_remove(map, address, old);
    return ws_map_add(map, address, node);
}

static ws_status build(void *context, const uint32_t *nodes, size_t count, ws_command **stored)
{
    merging *state = context;
    ws_rewrite *work = state->groups.work;
    const ws_command *sum = &state->sums[ws_groups_head(&state->groups, *nodes)];
    ws_journal_add(&work->journal, WS_PASS_MERGE, true, work->origins[*nodes],
                   "merged %zu %s, up to node %u, into one of %zu bytes", count,
                   sum->kind == WS_COMMAND_COPY ? "copies" : "fills",
                   work->origins[nodes[count - 1]], target_of(sum)->size);
    *stored = ws_command_store(sum);
    return *stored ? WS_OK : WS_NO_MEMORY;
}

static ws_status merge(merging *state, ws_rewrite *work)
{
    WS_TRY(ws_groups_create(work, &state->groups));
    for (uint32_t node = 0; node < work->dag->nodes.count; node++) {
        const ws_command *command = work->dag->nodes.items[node].command;
        if (command->kind != WS_COMMAND_COPY && command->kind != WS_COMMAND_FILL)
            continue;

        uintptr_t start = (uintptr_t)target_of(command)->address;
        uintptr_t end = start + target_of(command)->size;
        ws_command_copy(&state->sums[node], command, NULL);
        offer(state, ws_map_get(&state->ends, start), node);
        offer(state, ws_map_get(&state->starts, end), node);
        WS_TRY(remember(&state->starts, start, node));
        WS_TRY(remember(&state->ends, end, node));
    }
    return ws_groups_commit(&state->groups, WS_PASS_MERGE, build, state);
}

ws_status ws_merge_transfers(ws_rewrite *work, bool is_last_try)
{
    merging state = {.sums = ws_allocate(work->dag->nodes.count, sizeof *state.sums),
                     .notes_refusals = is_last_try};
    ws_status status = state.sums ? merge(&state, work) : WS_NO_MEMORY;
    ws_groups_free(&state.groups);
    ws_free(state.sums);
    ws_map_free(&state.starts);
    ws_map_free(&state.ends);
    return status;
}
