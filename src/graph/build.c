/* Adding nodes to a graph. */
#include "graph/graph.h"
#include "stream/prepare.h"

static ws_status add(ws_graph *graph, ws_after after, const ws_command *command, ws_node *node)
{
    size_t count = graph->dag->nodes.count;
    WS_TRY(ws_graph_check_movable(graph->dag, "changed"));
    if (graph->optimisation)
        return ws_fail(WS_INVALID,
                       "an optimised graph takes no more nodes; add them to the original");
    if (after.count && !after.nodes)
        return ws_fail(WS_INVALID, "`after.nodes` is NULL, but `after.count` is %zu", after.count);
    for (size_t index = 0; index < after.count; index++)
        WS_TRY(ws_graph_check_node(graph->dag, after.nodes[index]));

    WS_TRY(ws_dag_unshare(&graph->dag));
    WS_TRY(ws_dag_add_after(graph->dag, command, after.nodes, after.count));
    if (node)
        *node = (ws_node)count;
    return WS_OK;
}

ws_status ws_graph_add_launch(ws_graph *graph, ws_after after, ws_kernel *kernel,
                              const ws_launch *launch, ws_node *node)
{
    WS_REQUIRE(graph);
    ws_prepared_launch prepared;
    WS_TRY(ws_prepare_launch(graph->device, kernel, launch, &prepared));
    ws_status status = add(graph, after, &prepared.command, node);
    ws_prepared_launch_free(&prepared);
    return status;
}

ws_status ws_graph_add_upload(ws_graph *graph, ws_after after, ws_buffer *target, size_t offset,
                              const void *source, size_t size, ws_node *node)
{
    WS_REQUIRE(graph);
    ws_command command;
    WS_TRY(ws_prepare_upload(graph->device, target, offset, source, size, &command));
    return add(graph, after, &command, node);
}

ws_status ws_graph_add_download(ws_graph *graph, ws_after after, ws_buffer *source, size_t offset,
                                void *target, size_t size, ws_node *node)
{
    WS_REQUIRE(graph);
    ws_command command;
    WS_TRY(ws_prepare_download(graph->device, source, offset, target, size, &command));
    return add(graph, after, &command, node);
}

ws_status ws_graph_add_copy(ws_graph *graph, ws_after after, ws_buffer *target,
                            size_t target_offset, ws_buffer *source, size_t source_offset,
                            size_t size, ws_node *node)
{
    WS_REQUIRE(graph);
    ws_command command;
    WS_TRY(ws_prepare_copy(graph->device, target, target_offset, source, source_offset, size,
                           &command));
    return add(graph, after, &command, node);
}

ws_status ws_graph_add_fill(ws_graph *graph, ws_after after, ws_buffer *target, size_t offset,
                            size_t size, const void *pattern, size_t pattern_size, ws_node *node)
{
    WS_REQUIRE(graph);
    ws_command command;
    WS_TRY(ws_prepare_fill(graph->device, target, offset, size, pattern, pattern_size, &command));
    return add(graph, after, &command, node);
}

ws_status ws_graph_add_call(ws_graph *graph, ws_after after, ws_host_function function,
                            void *context, ws_node *node)
{
    WS_REQUIRE(graph);
    ws_command command;
    WS_TRY(ws_prepare_call(function, context, &command));
    return add(graph, after, &command, node);
}

ws_status ws_graph_add_record(ws_graph *graph, ws_after after, ws_event *event, ws_node *node)
{
    WS_REQUIRE(graph);
    ws_command command;
    WS_TRY(ws_prepare_event(graph->device, WS_COMMAND_RECORD, event, &command));
    WS_TRY(add(graph, after, &command, node));

    /* Replays will record it, so a capture that it was once in no longer bars waiting for it. */
    atomic_store(&event->place.id, 0);
    return WS_OK;
}

ws_status ws_graph_add_wait(ws_graph *graph, ws_after after, ws_event *event, ws_node *node)
{
    WS_REQUIRE(graph);
    ws_command command;
    WS_TRY(ws_prepare_event(graph->device, WS_COMMAND_WAIT, event, &command));
    return add(graph, after, &command, node);
}

ws_status ws_graph_add_empty(ws_graph *graph, ws_after after, ws_node *node)
{
    WS_REQUIRE(graph);
    return add(graph, after, &(ws_command){.kind = WS_COMMAND_EMPTY}, node);
}

ws_status ws_graph_add_child(ws_graph *graph, ws_after after, const ws_graph *child, ws_node *node)
{
    WS_REQUIRE(graph);
    WS_REQUIRE(child);
    WS_TRY(ws_device_check_same(graph->device, child->device, "the child graph"));
    WS_TRY(ws_graph_check_movable(child->dag, "nested"));

    ws_command command = {.kind = WS_COMMAND_CHILD};
    WS_TRY(ws_dag_flatten(child->dag, NULL, &command.graph.dag));
    ws_status status = add(graph, after, &command, node);
    ws_object_release(command.graph.dag);
    return status;
}
