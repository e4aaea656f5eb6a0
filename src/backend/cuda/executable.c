/* Instantiating and updating the driver's executable graphs. */
#include "backend/cuda/work.h"
#include "base/log.h"

static ws_status instantiate_graph(const ws_dag *dag, CUgraph graph, CUgraphExec *handle)
{
    /* Without the flag, nodes take the priority of the stream that replays them. */
    unsigned long long flags = 0;
    for (size_t node = 0; node < dag->nodes.count; node++)
        if (dag->nodes.items[node].command->priority)
            flags = CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;
    return WS_CUDA(GraphInstantiateWithFlags, handle, graph, flags);
}

static ws_status instantiate_fixed(const ws_dag *dag, ws_cuda_executable *self)
{
    ws_cuda_original *original = (ws_cuda_original *)dag->fixed;
    pthread_mutex_lock(&original->lock);
    ws_status status = instantiate_graph(dag, original->handle, &self->handle);
    pthread_mutex_unlock(&original->lock);
    return status == WS_OK ? WS_OK
                           : ws_fail(status,
                                     "%s; a graph with another library's allocations or "
                                     "conditions can have only one executable at a time",
                                     ws_last_error());
}

static ws_status instantiate_built(ws_cuda_device *device, const ws_dag *dag,
                                   ws_cuda_executable *self)
{
    ws_cuda_free_graph(&self->source);
    WS_TRY(ws_cuda_build_graph(device, dag, self->plain, &self->source));
    return instantiate_graph(dag, self->source.handle, &self->handle);
}

static bool has_early_edge(const ws_dag *dag)
{
    for (size_t edge = 0; edge < dag->edges.count; edge++)
        if (dag->edges.items[edge].kind != WS_DAG_EDGE_FULL)
            return true;
    return false;
}

static ws_status instantiate(ws_cuda_device *device, const ws_dag *dag, ws_cuda_executable *self)
{
    if (dag->fixed)
        return instantiate_fixed(dag, self);

    ws_status status = instantiate_built(device, dag, self);
    if ((status != WS_INVALID && status != WS_UNSUPPORTED) || !has_early_edge(dag))
        return status;

    /* Overlap is only a permission, and the driver does not take it between all kernels. */
    ws_log(WS_LOG_WARNING, "a graph's kernels will not overlap: %s", ws_last_error());
    self->plain = true;
    return instantiate_built(device, dag, self);
}

ws_status ws_cuda_instantiate(void *device, const ws_dag *dag, ws_backend_object *executable)
{
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(device, &scope));
    ws_cuda_range_begin("warmstart: instantiate");
    ws_cuda_executable *self = ws_allocate(1, sizeof *self);
    ws_status status = self ? instantiate(device, dag, self) : WS_NO_MEMORY;
    ws_cuda_range_end();

    if (status == WS_OK)
        *executable = (ws_backend_object){self, self->handle};
    else if (self)
        ws_cuda_destroy_executable(device, self);
    return ws_cuda_leave(&scope, status);
}

void ws_cuda_destroy_executable(void *device, void *executable)
{
    ws_cuda_executable *self = executable;
    ws_cuda_scope scope;
    bool entered = ws_cuda_enter(device, &scope) == WS_OK;
    if (entered && self->handle)
        ws_cuda.GraphExecDestroy(self->handle);
    ws_cuda_free_graph(&self->source);
    if (entered)
        ws_cuda_leave(&scope, WS_OK);
    ws_free(self);
}

typedef struct changes {
    size_t count;
    size_t last;
    bool drops_function; /* Some module that the source graph refers to may now be unloaded. */
} changes;

static changes find_changes(const ws_dag *current, const ws_dag *next)
{
    changes found = {0};
    for (size_t node = 0; node < next->nodes.count; node++) {
        const ws_command *old = current->nodes.items[node].command;
        const ws_command *fresh = next->nodes.items[node].command;
        if (old == fresh)
            continue;

        found.count++;
        found.last = node;
        if (old->kind == WS_COMMAND_FOREIGN ||
            (old->kind == WS_COMMAND_LAUNCH && old->launch.function != fresh->launch.function))
            found.drops_function = true;
    }
    return found;
}

static ws_status update_launch(ws_cuda_device *device, ws_cuda_executable *self, size_t node,
                               const ws_launch_command *launch)
{
    CUDA_KERNEL_NODE_PARAMS kernel;
    WS_TRY(ws_cuda_plan_launch(device, launch, &kernel));
    return WS_CUDA(GraphExecKernelNodeSetParams, self->handle, self->source.nodes[node], &kernel);
}

static const char *refusal_text(CUgraphExecUpdateResult result)
{
    switch (result) {
    case CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED:
        return "its edges changed";
    case CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED:
        return "it became another type of node";
    case CU_GRAPH_EXEC_UPDATE_ERROR_FUNCTION_CHANGED:
    case CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE:
        return "its new kernel needs other resources";
    case CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED:
        return "the driver cannot change its size or its kind of memory";
    case CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED:
        return "its launch attributes changed";
    default:
        return "the driver cannot update it";
    }
}

static ws_status update_from(ws_cuda_executable *self, const ws_cuda_graph *graph, size_t count,
                             uint32_t *node)
{
    CUgraphExecUpdateResultInfo info = {0};
    CUresult result = ws_cuda.GraphExecUpdate(self->handle, graph->handle, &info);
    if (result != CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE)
        return ws_cuda_check(result, "cuGraphExecUpdate");

    for (uint32_t index = 0; index < count; index++)
        if (graph->nodes[index] == info.errorNode)
            *node = index;
    return ws_fail(WS_UNSUPPORTED, "%s", refusal_text(info.result));
}

static ws_status update(ws_cuda_device *device, ws_cuda_executable *self, const ws_dag *current,
                        const ws_dag *next, uint32_t *node)
{
    changes found = find_changes(current, next);
    if (found.count == 0)
        return WS_OK;

    const ws_command *only = next->nodes.items[found.last].command;
    if (found.count == 1 && !found.drops_function && self->source.handle &&
        only->kind == WS_COMMAND_LAUNCH && !only->launch.cluster.x &&
        !(only->launch.flags & WS_LAUNCH_COOPERATIVE))
        return update_launch(device, self, found.last, &only->launch);

    ws_cuda_graph graph;
    ws_status status = ws_cuda_build_graph(device, next, self->plain, &graph);
    if (status == WS_OK)
        status = update_from(self, &graph, next->nodes.count, node);
    ws_cuda_free_graph(&graph);
    if (status == WS_OK && found.drops_function)
        ws_cuda_free_graph(&self->source);
    return status;
}

ws_status ws_cuda_update(void *device, void *executable, const ws_dag *current, const ws_dag *next,
                         uint32_t *node)
{
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(device, &scope));
    ws_cuda_range_begin("warmstart: update");
    ws_status status = update(device, executable, current, next, node);
    ws_cuda_range_end();
    return ws_cuda_leave(&scope, status);
}
