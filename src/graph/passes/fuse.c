/* Joins each element-wise launch with those that it waits for. */
#include "base/hash.h"
#include "graph/passes/footprint.h"
#include "graph/passes/fusion/source.h"
#include "graph/passes/groups.h"
#include "graph/passes/passes.h"

/* Of a node's edges, how many of the latest are tried. */
enum { MAX_TRIES = 16 };

/* What came of compiling a layout, so that a graph which repeats a chain pays for it once. */
typedef struct outcome {
    ws_key key;
    ws_kernel *kernel;
    char *failure;
} outcome;

typedef struct fusing {
    ws_groups groups;
    ws_kernel_cache *cache;
    const char **obstacles; /* By node. */
    WS_ARRAY(outcome) outcomes;
    ws_map by_key;
} fusing;

static bool is_marked(const ws_command *command)
{
    return command->kind == WS_COMMAND_LAUNCH && (command->launch.flags & WS_LAUNCH_ELEMENTWISE);
}

static ws_status check(ws_command *const *commands, size_t count)
{
    const char *obstacle = NULL;
    for (size_t stage = 0; !obstacle && stage < count; stage++) {
        obstacle = ws_fusion_obstacle(commands[stage]);
        if (!obstacle && stage)
            obstacle = ws_fusion_conflict(commands, stage, stage + 1);
    }
    return obstacle ? ws_fail(WS_UNSUPPORTED, "%s", obstacle) : WS_OK;
}

ws_status ws_fuse_commands(ws_kernel_cache *cache, ws_command *const *commands, size_t count,
                           const ws_command *earlier, ws_command **fused)
{
    WS_TRY(check(commands, count));
    ws_fusion_layout layout;
    ws_kernel *kernel = NULL;
    ws_status status = ws_fusion_layout_create(commands, count, &layout);
    if (status == WS_OK &&
        ws_fusion_kernel_suits(&layout, (const ws_kernel *)earlier->launch.kernel))
        kernel = ws_object_retain(earlier->launch.kernel);
    else if (status == WS_OK)
        status = ws_fusion_load(&layout, cache, &kernel);

    if (status == WS_OK)
        status = ws_fusion_launch(&layout, kernel, fused);
    ws_object_release(kernel);
    ws_fusion_layout_free(&layout);
    return status;
}

/* The kernel is borrowed from the pass. */
static ws_status find_kernel(fusing *state, const ws_fusion_layout *layout, ws_kernel **kernel)
{
    uint64_t hash = ws_hash(&layout->key, sizeof layout->key);
    uint64_t index = ws_map_get(&state->by_key, hash);
    if (index == WS_MAP_ABSENT || !ws_key_equal(state->outcomes.items[index].key, layout->key)) {
        index = state->outcomes.count;
        WS_TRY(ws_array_push(&state->outcomes, (outcome){.key = layout->key}));
        WS_TRY(ws_map_add(&state->by_key, hash, index));

        outcome *fresh = &state->outcomes.items[index];
        ws_status status = ws_fusion_load(layout, state->cache, &fresh->kernel);
        if (status == WS_UNSUPPORTED) {
            fresh->failure = ws_copy_string(ws_last_error());
            status = fresh->failure ? WS_OK : WS_NO_MEMORY;
        }
        WS_TRY(status);
    }

    const outcome *found = &state->outcomes.items[index];
    *kernel = found->kernel;
    return *kernel ? WS_OK : ws_fail(WS_UNSUPPORTED, "%s", found->failure);
}

static ws_status build(void *context, const uint32_t *nodes, size_t count, ws_command **stored)
{
    fusing *state = context;
    ws_rewrite *work = state->groups.work;
    ws_command *commands[WS_FUSION_MAX_STAGES];
    for (size_t stage = 0; stage < count; stage++)
        commands[stage] = work->dag->nodes.items[nodes[stage]].command;

    ws_fusion_layout layout;
    ws_kernel *kernel = NULL;
    ws_status status = ws_fusion_layout_create(commands, count, &layout);
    if (status == WS_OK)
        status = find_kernel(state, &layout, &kernel);
    if (status == WS_OK)
        status = ws_fusion_launch(&layout, kernel, stored);
    ws_fusion_layout_free(&layout);

    ws_node first = work->origins[nodes[0]];
    ws_node last = work->origins[nodes[count - 1]];
    if (status == WS_OK)
        ws_journal_add(&work->journal, WS_PASS_FUSE, true, first,
                       "fused %zu kernels, up to node %u, into %s", count, last, kernel->name);
    else if (status == WS_UNSUPPORTED)
        ws_journal_add(&work->journal, WS_PASS_FUSE, false, first,
                       "%zu kernels, up to node %u, were split in two: %s", count, last,
                       ws_last_error());
    return status;
}

static size_t list_members(const fusing *state, uint32_t node, ws_command **commands)
{
    size_t count = 0;
    uint32_t member = node;
    do {
        commands[count++] = state->groups.work->dag->nodes.items[member].command;
        member = state->groups.members[member].next;
    } while (member != node);
    return count;
}

/* Gives why the two stay apart, or NULL. */
static const char *join(fusing *state, uint32_t earlier, uint32_t node)
{
    ws_groups *groups = &state->groups;
    if (ws_groups_head(groups, earlier) == ws_groups_head(groups, node))
        return NULL;

    ws_command *commands[2 * WS_FUSION_MAX_STAGES];
    size_t split = list_members(state, earlier, commands);
    size_t count = split + list_members(state, node, commands + split);
    if (count > WS_FUSION_MAX_STAGES)
        return "a fused kernel has at most 32 stages";

    const char *conflict = ws_fusion_conflict(commands, split, count);
    if (conflict || ws_groups_join(groups, earlier, node))
        return conflict;
    return "other work waits for one of them, or stands between them";
}

static void offer(fusing *state, uint32_t node)
{
    ws_rewrite *work = state->groups.work;
    size_t edges = work->dag->nodes.items[node].edge_count;
    for (size_t index = edges; index-- > edges - WS_MIN(edges, MAX_TRIES);) {
        uint32_t earlier = ws_dag_edge_at(work->dag, node, index)->from;
        const ws_command *command = work->dag->nodes.items[earlier].command;
        if (!ws_command_is_kernel(command))
            continue;

        const char *reason = !is_marked(command)         ? "that one is not marked element-wise"
                             : state->obstacles[earlier] ? "that one can be fused with nothing"
                                                         : join(state, earlier, node);
        if (reason)
            ws_journal_add(&work->journal, WS_PASS_FUSE, false, work->origins[node],
                           "not fused with node %u: %s", work->origins[earlier], reason);
    }
}

static ws_status fuse(fusing *state, ws_rewrite *work)
{
    WS_TRY(ws_groups_create(work, &state->groups));
    ws_dag_find_opaque(work->dag, state->obstacles);
    for (uint32_t node = 0; node < work->dag->nodes.count; node++) {
        const ws_command *command = work->dag->nodes.items[node].command;
        if (!is_marked(command))
            continue;

        if (!state->obstacles[node])
            state->obstacles[node] = ws_fusion_obstacle(command);
        if (state->obstacles[node])
            ws_journal_add(&work->journal, WS_PASS_FUSE, false, work->origins[node],
                           "not fused: %s", state->obstacles[node]);
        else
            offer(state, node);
    }
    return ws_groups_commit(&state->groups, WS_PASS_FUSE, build, state);
}

ws_status ws_fuse_kernels(ws_rewrite *work, ws_kernel_cache *cache)
{
    fusing state = {.cache = cache,
                    .obstacles = ws_allocate(work->dag->nodes.count, sizeof(const char *))};
    ws_status status = state.obstacles ? fuse(&state, work) : WS_NO_MEMORY;

    for (size_t index = 0; index < state.outcomes.count; index++) {
        ws_object_release(state.outcomes.items[index].kernel);
        ws_free(state.outcomes.items[index].failure);
    }
    ws_array_free(&state.outcomes);
    ws_map_free(&state.by_key);
    ws_groups_free(&state.groups);
    ws_free((void *)state.obstacles);
    return status;
}
