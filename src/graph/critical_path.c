#include "graph/critical_path.h"

#include "graph/graph.h"

static const double bytes_per_unit = 2 << 20;

/* Gives an entry for each node, whose `finish` is its own cost. A child's is left at 0. */
static ws_path_node *own_costs(const ws_dag *dag)
{
    ws_path_node *path = ws_allocate(dag->nodes.count, sizeof *path);
    for (size_t node = 0; path && node < dag->nodes.count; node++) {
        const ws_command *command = dag->nodes.items[node].command;
        if (command->kind != WS_COMMAND_EMPTY && command->kind != WS_COMMAND_CHILD)
            path[node].finish = 1 + (double)ws_describe_command(command).bytes / bytes_per_unit;
    }
    return path;
}

/* Turns own costs into those of chains, marks the dearest chain, and returns its cost. */
static double accumulate(const ws_dag *dag, ws_path_node *path)
{
    if (dag->nodes.count == 0)
        return 0;

    uint32_t last = 0;
    for (uint32_t node = 0; node < dag->nodes.count; node++) {
        uint32_t previous = node;
        for (size_t index = 0; index < dag->nodes.items[node].edge_count; index++) {
            uint32_t from = ws_dag_edge_at(dag, node, index)->from;
            if (previous == node || path[from].finish > path[previous].finish)
                previous = from;
        }

        path[node].previous = previous;
        path[node].finish += previous == node ? 0 : path[previous].finish;
        if (path[node].finish >= path[last].finish)
            last = node;
    }

    for (uint32_t node = last; !path[node].critical; node = path[node].previous)
        path[node].critical = true;
    return path[last].finish;
}

ws_status ws_critical_path(const ws_dag *dag, ws_path_node **path)
{
    ws_path_node *nodes = own_costs(dag);
    if (!nodes)
        return WS_NO_MEMORY;

    for (size_t node = 0; node < dag->nodes.count; node++) {
        const ws_command *command = dag->nodes.items[node].command;
        if (command->kind != WS_COMMAND_CHILD)
            continue;

        ws_path_node *inner = own_costs(command->graph.dag);
        if (!inner) {
            ws_free(nodes);
            return WS_NO_MEMORY;
        }
        nodes[node].finish = accumulate(command->graph.dag, inner);
        ws_free(inner);
    }

    accumulate(dag, nodes);
    *path = nodes;
    return WS_OK;
}
