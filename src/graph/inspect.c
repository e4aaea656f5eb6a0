/* A graph's nodes, edges and statistics, in the public API's terms. */
#include "base/clock.h"
#include "base/sized.h"
#include "graph/graph.h"

const char *ws_node_kind_name(ws_node_kind kind)
{
    static const char *const names[] = {
        [WS_NODE_EMPTY] = "empty node", [WS_NODE_LAUNCH] = "launch",
        [WS_NODE_COPY] = "copy",        [WS_NODE_FILL] = "fill",
        [WS_NODE_CALL] = "host call",   [WS_NODE_RECORD] = "record",
        [WS_NODE_WAIT] = "wait",        [WS_NODE_CHILD] = "child graph",
        [WS_NODE_OTHER] = "driver node"};
    return names[kind];
}

static ws_node_kind public_kind(ws_command_kind kind)
{
    static const ws_node_kind kinds[] = {
        [WS_COMMAND_EMPTY] = WS_NODE_EMPTY,  [WS_COMMAND_LAUNCH] = WS_NODE_LAUNCH,
        [WS_COMMAND_COPY] = WS_NODE_COPY,    [WS_COMMAND_FILL] = WS_NODE_FILL,
        [WS_COMMAND_CALL] = WS_NODE_CALL,    [WS_COMMAND_RECORD] = WS_NODE_RECORD,
        [WS_COMMAND_WAIT] = WS_NODE_WAIT,    [WS_COMMAND_CHILD] = WS_NODE_CHILD,
        [WS_COMMAND_REPLAY] = WS_NODE_CHILD, [WS_COMMAND_FOREIGN] = WS_NODE_OTHER};
    return kinds[kind];
}

static void describe_launch(const ws_launch_command *launch, ws_node_info *info)
{
    info->name = launch->name;
    info->kernel = (ws_kernel *)launch->kernel;
    info->grid = launch->grid;
    info->block = launch->block;
    info->cluster = launch->cluster;
    info->flags = launch->flags;
    info->shared_bytes = launch->shared_bytes;
    for (size_t index = 0; index < launch->arg_count; index++)
        info->bytes += WS_MIN(launch->args[index].span.size, SIZE_MAX - info->bytes);
}

ws_node_info ws_describe_command(const ws_command *command)
{
    ws_node_info info = {.struct_size = sizeof info,
                         .kind = public_kind(command->kind),
                         .priority = command->priority,
                         .name = ""};
    if (command->kind == WS_COMMAND_LAUNCH) {
        describe_launch(&command->launch, &info);
    } else if (command->kind == WS_COMMAND_COPY) {
        info.bytes = command->copy.target.size;
    } else if (command->kind == WS_COMMAND_FILL) {
        info.bytes = command->fill.target.size;
    } else if (command->kind == WS_COMMAND_FOREIGN) {
        info.kind = public_kind(command->foreign.like);
        info.foreign = true;
        info.name = command->foreign.name;
        info.grid = command->foreign.grid;
        info.block = command->foreign.block;
        info.bytes = command->foreign.size;
    }
    return info;
}

ws_status ws_graph_get_node(const ws_graph *graph, ws_node node, ws_node_info *info)
{
    WS_REQUIRE(graph);
    WS_REQUIRE(info);
    WS_TRY(ws_graph_check_node(graph->dag, node));

    ws_node_info ours = ws_describe_command(graph->dag->nodes.items[node].command);
    ours.edge_count = graph->dag->nodes.items[node].edge_count;
    return ws_sized_write(info, &ours);
}

ws_status ws_graph_get_edge(const ws_graph *graph, ws_node node, size_t index, ws_node *from,
                            ws_edge_kind *kind)
{
    static const ws_edge_kind kinds[] = {[WS_DAG_EDGE_FULL] = WS_EDGE_END,
                                         [WS_DAG_EDGE_SIGNAL] = WS_EDGE_SIGNAL,
                                         [WS_DAG_EDGE_START] = WS_EDGE_START};
    WS_REQUIRE(graph);
    WS_REQUIRE(from);
    WS_TRY(ws_graph_check_node(graph->dag, node));

    uint32_t count = graph->dag->nodes.items[node].edge_count;
    if (index >= count)
        return ws_fail(WS_INVALID, "there is no edge %zu among the %u of node %u", index, count,
                       node);

    const ws_dag_edge *edge = ws_dag_edge_at(graph->dag, node, index);
    *from = edge->from;
    if (kind)
        *kind = kinds[edge->kind];
    return WS_OK;
}

ws_status ws_graph_get_child(const ws_graph *graph, ws_node node, ws_graph **child)
{
    WS_REQUIRE(child);
    *child = NULL;
    WS_REQUIRE(graph);
    WS_TRY(ws_graph_check_node(graph->dag, node));

    const ws_command *command = graph->dag->nodes.items[node].command;
    if (command->kind != WS_COMMAND_CHILD)
        return ws_fail(WS_INVALID, "node %u is not a child graph of this library's", node);
    return ws_graph_from_dag(graph->device, NULL, command->graph.dag, child);
}

ws_status ws_graph_get_stats(const ws_graph *graph, ws_graph_stats *stats)
{
    WS_REQUIRE(graph);
    WS_REQUIRE(stats);

    const ws_graph_counters *counters = graph->counters;
    ws_graph_stats ours = {.nodes = graph->dag->nodes.count,
                           .edges = graph->dag->edges.count,
                           .instantiations = counters->instantiations,
                           .updates = counters->updates,
                           .optimizations = counters->optimizations,
                           .replays = counters->replays,
                           .errors = counters->errors,
                           .timed_replays = counters->timed_replays,
                           .total_seconds = ws_seconds(counters->total_nanoseconds),
                           .last_seconds = ws_seconds(counters->last_nanoseconds),
                           .cloned_from = graph->cloned_from};
    return ws_sized_write(stats, &ours);
}
