/* From a DAG to one of the driver's graphs. */
#include "backend/cuda/work.h"

/* The arguments that start every call which adds a node. */
#define AT(site) (site).graph, (site).after, (site).count

static ws_status add_launch(ws_cuda_device *device, ws_cuda_site site, const ws_command *command,
                            CUgraphNode *node)
{
    CUDA_KERNEL_NODE_PARAMS kernel;
    WS_TRY(ws_cuda_plan_launch(device, &command->launch, &kernel));
    WS_TRY(WS_CUDA(GraphAddKernelNode, node, AT(site), &kernel));

    CUlaunchAttribute attributes[WS_CUDA_MAX_ATTRIBUTES];
    unsigned count = ws_cuda_launch_attributes(&command->launch, attributes);
    if (command->priority)
        attributes[count++] = (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_PRIORITY,
                                                  .value.priority = -command->priority};
    for (unsigned index = 0; index < count; index++)
        WS_TRY(WS_CUDA(GraphKernelNodeSetAttribute, *node, attributes[index].id,
                       &attributes[index].value));
    return WS_OK;
}

static ws_status add_copy(ws_cuda_device *device, ws_cuda_site site, const ws_command *command,
                          CUgraphNode *node)
{
    const ws_span *target = &command->copy.target;
    const ws_span *source = &command->copy.source;
    CUDA_MEMCPY3D copy = {.WidthInBytes = target->size, .Height = 1, .Depth = 1};

    copy.srcMemoryType = source->owner ? CU_MEMORYTYPE_UNIFIED : CU_MEMORYTYPE_HOST;
    copy.srcDevice = source->owner ? ws_cuda_address(source->address) : 0;
    copy.srcHost = source->owner ? NULL : source->address;
    copy.dstMemoryType = target->owner ? CU_MEMORYTYPE_UNIFIED : CU_MEMORYTYPE_HOST;
    copy.dstDevice = target->owner ? ws_cuda_address(target->address) : 0;
    copy.dstHost = target->owner ? NULL : target->address;
    return WS_CUDA(GraphAddMemcpyNode, node, AT(site), &copy, device->context);
}

static ws_status add_fill(ws_cuda_device *device, ws_cuda_site site, const ws_command *command,
                          CUgraphNode *node)
{
    ws_cuda_fill fill;
    WS_TRY(ws_cuda_plan_fill(device, command, &fill));
    return fill.kernel.func
               ? WS_CUDA(GraphAddKernelNode, node, AT(site), &fill.kernel)
               : WS_CUDA(GraphAddMemsetNode, node, AT(site), &fill.memset, device->context);
}

static ws_status copy_node(ws_cuda_device *device, ws_cuda_site site, ws_command_kind like,
                           CUgraphNode original, CUgraphNode *node)
{
    CUDA_KERNEL_NODE_PARAMS kernel = {0};
    CUDA_MEMCPY3D copy = {0};
    CUDA_MEMSET_NODE_PARAMS fill = {0};
    CUDA_HOST_NODE_PARAMS call = {0};
    CUevent event = NULL;
    CUgraph child = NULL;

    switch (like) {
    case WS_COMMAND_LAUNCH:
        WS_TRY(WS_CUDA(GraphKernelNodeGetParams, original, &kernel));
        WS_TRY(WS_CUDA(GraphAddKernelNode, node, AT(site), &kernel));
        return WS_CUDA(GraphKernelNodeCopyAttributes, *node, original);
    case WS_COMMAND_COPY:
        WS_TRY(WS_CUDA(GraphMemcpyNodeGetParams, original, &copy));
        return WS_CUDA(GraphAddMemcpyNode, node, AT(site), &copy, device->context);
    case WS_COMMAND_FILL:
        WS_TRY(WS_CUDA(GraphMemsetNodeGetParams, original, &fill));
        return WS_CUDA(GraphAddMemsetNode, node, AT(site), &fill, device->context);
    case WS_COMMAND_CALL:
        WS_TRY(WS_CUDA(GraphHostNodeGetParams, original, &call));
        return WS_CUDA(GraphAddHostNode, node, AT(site), &call);
    case WS_COMMAND_RECORD:
        WS_TRY(WS_CUDA(GraphEventRecordNodeGetEvent, original, &event));
        return WS_CUDA(GraphAddEventRecordNode, node, AT(site), event);
    case WS_COMMAND_WAIT:
        WS_TRY(WS_CUDA(GraphEventWaitNodeGetEvent, original, &event));
        return WS_CUDA(GraphAddEventWaitNode, node, AT(site), event);
    default:
        WS_TRY(WS_CUDA(GraphChildGraphNodeGetGraph, original, &child));
        return WS_CUDA(GraphAddChildGraphNode, node, AT(site), child);
    }
}

static ws_status add_foreign(ws_cuda_device *device, ws_cuda_site site, const ws_command *command,
                             CUgraphNode *node)
{
    ws_cuda_original *original = (ws_cuda_original *)command->foreign.owner;
    pthread_mutex_lock(&original->lock);
    ws_status status = copy_node(device, site, command->foreign.like, command->foreign.node, node);
    pthread_mutex_unlock(&original->lock);
    return status;
}

ws_status ws_cuda_add_node(ws_cuda_device *device, ws_cuda_site site, const ws_command *command,
                           CUgraphNode *node)
{
    switch (command->kind) {
    case WS_COMMAND_LAUNCH:
        return add_launch(device, site, command, node);
    case WS_COMMAND_COPY:
        return add_copy(device, site, command, node);
    case WS_COMMAND_FILL:
        return add_fill(device, site, command, node);
    case WS_COMMAND_CALL:
        return WS_CUDA(GraphAddHostNode, node, AT(site),
                       &(CUDA_HOST_NODE_PARAMS){command->call.function, command->call.context});
    case WS_COMMAND_RECORD:
        return WS_CUDA(GraphAddEventRecordNode, node, AT(site), command->event.event);
    case WS_COMMAND_WAIT:
        return WS_CUDA(GraphAddEventWaitNode, node, AT(site), command->event.event);
    case WS_COMMAND_FOREIGN:
        return add_foreign(device, site, command, node);
    default:
        return WS_CUDA(GraphAddEmptyNode, node, AT(site));
    }
}

/* `after` has room for any node's edges. */
static ws_status lower_node(ws_cuda_device *device, const ws_dag *dag, size_t index, bool plain,
                            CUgraphNode *after, ws_cuda_graph *graph)
{
    const ws_dag_node *node = &dag->nodes.items[index];
    ws_cuda_site site = {graph->handle, NULL, 0};
    for (size_t at = 0; at < node->edge_count; at++) {
        const ws_dag_edge *edge = ws_dag_edge_at(dag, index, at);
        if (plain || edge->kind == WS_DAG_EDGE_FULL) {
            after[site.count++] = graph->nodes[edge->from];
            site.after = after;
        }
    }
    WS_TRY(ws_cuda_add_node(device, site, node->command, &graph->nodes[index]));

    for (size_t at = 0; !plain && at < node->edge_count; at++) {
        const ws_dag_edge *edge = ws_dag_edge_at(dag, index, at);
        ws_cuda_edge early = {.from_port = edge->kind == WS_DAG_EDGE_START ? WS_CUDA_PORT_START
                                                                           : WS_CUDA_PORT_SIGNAL,
                              .type = WS_CUDA_EDGE_PROGRAMMATIC};
        if (edge->kind != WS_DAG_EDGE_FULL)
            WS_TRY(WS_CUDA(GraphAddEdges, graph->handle, &graph->nodes[edge->from],
                           &graph->nodes[index], &early, 1));
    }
    return WS_OK;
}

ws_status ws_cuda_build_graph(ws_cuda_device *device, const ws_dag *dag, bool plain,
                              ws_cuda_graph *graph)
{
    size_t count = dag->nodes.count;
    *graph = (ws_cuda_graph){.nodes = ws_allocate(2 * count, sizeof(CUgraphNode))};
    if (!graph->nodes)
        return WS_NO_MEMORY;

    WS_TRY(WS_CUDA(GraphCreate, &graph->handle, 0));
    plain = plain || !(device->info.features & WS_FEATURE_OVERLAP);
    for (size_t index = 0; index < count; index++) {
        ws_status status = lower_node(device, dag, index, plain, graph->nodes + count, graph);
        if (status != WS_OK)
            return ws_fail(status, "node %zu: %s", index, ws_last_error());
    }
    return WS_OK;
}

void ws_cuda_free_graph(ws_cuda_graph *graph)
{
    if (graph->handle && !ws_cuda.forked)
        ws_cuda.GraphDestroy(graph->handle);
    ws_free(graph->nodes);
    *graph = (ws_cuda_graph){0};
}
