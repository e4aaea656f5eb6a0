#include "graph/shape.h"

#include <string.h>

#include "base/hash.h"
#include "graph/graph.h"

ws_refusal ws_shape_compare_commands(const ws_command *current, const ws_command *next)
{
    if (current == next)
        return WS_REFUSAL_NONE;

    ws_node_info old = ws_describe_command(current);
    ws_node_info fresh = ws_describe_command(next);
    if (old.kind != fresh.kind || old.foreign != fresh.foreign)
        return ws_fail(WS_REFUSAL_KIND, "its kind changed from %s%s to %s%s",
                       old.foreign ? "foreign " : "", ws_node_kind_name(old.kind),
                       fresh.foreign ? "foreign " : "", ws_node_kind_name(fresh.kind));
    if (old.flags != fresh.flags)
        return ws_fail(WS_REFUSAL_ATTRIBUTES, "its flags changed from 0x%x to 0x%x", old.flags,
                       fresh.flags);
    if (memcmp(&old.cluster, &fresh.cluster, sizeof old.cluster) != 0)
        return ws_fail(WS_REFUSAL_ATTRIBUTES, "its cluster changed");
    if (old.priority != fresh.priority)
        return ws_fail(WS_REFUSAL_ATTRIBUTES, "its priority changed from %d to %d", old.priority,
                       fresh.priority);
    return WS_REFUSAL_NONE;
}

static ws_refusal compare_edges(const ws_dag *current, const ws_dag *next, size_t node)
{
    uint32_t count = current->nodes.items[node].edge_count;
    if (count != next->nodes.items[node].edge_count)
        return ws_fail(WS_REFUSAL_EDGES,
                       "the number of nodes that it waits for changed from %u to %u", count,
                       next->nodes.items[node].edge_count);

    for (size_t index = 0; index < count; index++) {
        const ws_dag_edge *old = ws_dag_edge_at(current, node, index);
        const ws_dag_edge *fresh = ws_dag_edge_at(next, node, index);
        if (old->from != fresh->from)
            return ws_fail(WS_REFUSAL_EDGES, "it waited for node %u, and now waits for node %u",
                           old->from, fresh->from);
        if (old->kind != fresh->kind)
            return ws_fail(WS_REFUSAL_EDGES, "its edge from node %u changed its kind", old->from);
    }
    return WS_REFUSAL_NONE;
}

/* Does not look inside children. */
static ws_refusal compare_level(const ws_dag *current, const ws_dag *next, ws_node *node)
{
    size_t common = WS_MIN(current->nodes.count, next->nodes.count);
    for (*node = 0; *node < common; ++*node) {
        ws_refusal refusal = ws_shape_compare_commands(current->nodes.items[*node].command,
                                                       next->nodes.items[*node].command);
        if (!refusal)
            refusal = compare_edges(current, next, *node);
        if (refusal)
            return refusal;
    }

    if (current->nodes.count == next->nodes.count)
        return WS_REFUSAL_NONE;
    return ws_fail(WS_REFUSAL_NODE_COUNT, "the number of nodes changed from %zu to %zu",
                   current->nodes.count, next->nodes.count);
}

ws_refusal ws_shape_compare(const ws_dag *current, const ws_dag *next, ws_node *node)
{
    ws_refusal refusal = compare_level(current, next, node);
    if (refusal)
        return refusal;

    for (*node = 0; *node < next->nodes.count; ++*node) {
        const ws_command *old = current->nodes.items[*node].command;
        const ws_command *fresh = next->nodes.items[*node].command;
        ws_node inner = 0;
        if (old->kind == WS_COMMAND_CHILD && old->graph.dag != fresh->graph.dag)
            refusal = compare_level(old->graph.dag, fresh->graph.dag, &inner);
        if (refusal)
            return ws_fail(refusal, "node %u of this child: %s", inner, ws_last_error());
    }

    *node = WS_NO_NODE;
    if (current->fixed != next->fixed)
        return ws_fail(WS_REFUSAL_DEVICE,
                       "a graph with another library's allocations or conditions "
                       "takes part in no update");
    return WS_REFUSAL_NONE;
}

/* A child adds only its size. Shapes that differ deeper are told apart by comparing. */
uint64_t ws_shape_hash(const ws_dag *dag)
{
    uint64_t hash = (uintptr_t)dag->fixed;
    for (size_t node = 0; node < dag->nodes.count; node++) {
        const ws_command *command = dag->nodes.items[node].command;
        hash = ws_mix(hash + command->kind + 1);
        if (command->kind == WS_COMMAND_CHILD)
            hash = ws_mix(hash + command->graph.dag->nodes.count);
        for (size_t index = 0; index < dag->nodes.items[node].edge_count; index++)
            hash = ws_mix(hash ^ ws_dag_edge_at(dag, node, index)->from);
    }
    return hash;
}
