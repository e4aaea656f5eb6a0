/* From the caller's graph to the steps that the other passes work on. */
#include "graph/passes/passes.h"

static ws_status add_in_line(const ws_dag *dag, ws_dag *line, ws_dag_edges *edges)
{
    for (uint32_t node = 0; node < dag->nodes.count; node++) {
        edges->count = 0;
        for (size_t index = 0; index < dag->nodes.items[node].edge_count; index++)
            WS_TRY(ws_array_push(edges, *ws_dag_edge_at(dag, node, index)));
        if (node && (!edges->count || edges->items[edges->count - 1].from != node - 1))
            WS_TRY(ws_array_push(edges, (ws_dag_edge){.from = node - 1}));
        WS_TRY(ws_dag_add(line, dag->nodes.items[node].command, edges->items, edges->count));
    }
    return WS_OK;
}

static ws_status put_in_line(ws_steps *steps)
{
    ws_dag *loose = steps->dag;
    ws_dag_edges edges = {0};
    ws_status status = ws_dag_create(&steps->dag);
    if (status == WS_OK)
        status = add_in_line(loose, steps->dag, &edges);
    ws_array_free(&edges);
    ws_object_release(loose);
    return status;
}

ws_status ws_steps_create(ws_dag *source, bool flatten, bool in_line, ws_steps *steps)
{
    *steps = (ws_steps){.ends = ws_allocate(source->nodes.count, sizeof *steps->ends)};
    if (!steps->ends)
        return WS_NO_MEMORY;

    if (flatten) {
        WS_TRY(ws_dag_flatten(source, steps->ends, &steps->dag));
    } else {
        steps->dag = ws_object_retain(source);
        for (uint32_t node = 0; node < source->nodes.count; node++)
            steps->ends[node] = node;
    }

    steps->origins = ws_allocate(steps->dag->nodes.count, sizeof *steps->origins);
    if (!steps->origins)
        return WS_NO_MEMORY;
    for (uint32_t node = 0, step = 0; node < source->nodes.count; node++)
        while (step <= steps->ends[node])
            steps->origins[step++] = node;
    return in_line ? put_in_line(steps) : WS_OK;
}

void ws_steps_free(ws_steps *steps)
{
    ws_object_release(steps->dag);
    ws_free(steps->ends);
    ws_free(steps->origins);
    *steps = (ws_steps){0};
}

void ws_note_children(const ws_dag *source, bool flatten, ws_journal *journal)
{
    for (ws_node node = 0; flatten && node < source->nodes.count; node++) {
        const ws_command *command = source->nodes.items[node].command;
        if (command->kind == WS_COMMAND_CHILD) {
            journal->report.changes[WS_PASS_FLATTEN]++;
            ws_journal_add(journal, WS_PASS_FLATTEN, true, node,
                           "put the child's %zu nodes in line", command->graph.dag->nodes.count);
        } else if (command->kind == WS_COMMAND_FOREIGN &&
                   command->foreign.like == WS_COMMAND_CHILD) {
            ws_journal_add(journal, WS_PASS_FLATTEN, false, node, "the child is another library's");
        }
    }
}
