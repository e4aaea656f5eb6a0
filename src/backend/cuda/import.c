/* From a graph that the driver captured to a DAG. Our own nodes become the commands that made them.
 * Other libraries' become references into the captured graph, from which lowering copies them. */
#include "backend/cuda/work.h"

typedef struct importer {
    const ws_captured *captured;
    ws_cuda_original *original;
    ws_dag *dag;
    ws_map placed; /* From the driver's node to its index in `dag`. */
    WS_ARRAY(CUgraphNode) pending;
    WS_ARRAY(CUgraphNode) sources; /* Of the node in hand, with their kinds. */
    WS_ARRAY(ws_cuda_edge) kinds;
    ws_dag_edges edges;
} importer;

static void destroy_original(ws_object *object)
{
    ws_cuda_original *self = (ws_cuda_original *)object;
    if (!ws_cuda.forked) {
        CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
        ws_cuda.ThreadExchangeStreamCaptureMode(&mode);
        ws_cuda.GraphDestroy(self->handle);
        ws_cuda.ThreadExchangeStreamCaptureMode(&mode);
    }

    for (size_t index = 0; index < self->names.count; index++)
        ws_free(self->names.items[index]);
    ws_array_free(&self->names);
    pthread_mutex_destroy(&self->lock);
    ws_free(self);
}

static ws_status describe_kernel(ws_cuda_original *original, CUgraphNode node, ws_command *command)
{
    CUDA_KERNEL_NODE_PARAMS kernel = {0};
    CUkernelNodeAttrValue value = {0};
    WS_TRY(WS_CUDA(GraphKernelNodeGetParams, node, &kernel));
    WS_TRY(WS_CUDA(GraphKernelNodeGetAttribute, node, CU_LAUNCH_ATTRIBUTE_PRIORITY, &value));
    command->priority = -value.priority;
    command->foreign.grid = (ws_dim3){kernel.gridDimX, kernel.gridDimY, kernel.gridDimZ};
    command->foreign.block = (ws_dim3){kernel.blockDimX, kernel.blockDimY, kernel.blockDimZ};

    const char *name = NULL;
    if (kernel.func && ws_cuda.FuncGetName)
        ws_cuda.FuncGetName(&name, kernel.func);
    if (!name && kernel.kern && ws_cuda.KernelGetName)
        ws_cuda.KernelGetName(&name, kernel.kern);

    /* The driver's text goes with a module that we do not own. */
    WS_TRY(ws_array_reserve(&original->names, 1));
    char *copy = ws_copy_string(name ? name : "kernel");
    if (!copy)
        return WS_NO_MEMORY;
    original->names.items[original->names.count++] = copy;
    command->foreign.name = copy;
    return WS_OK;
}

static ws_status describe_size(CUgraphNode node, ws_command *command)
{
    if (command->foreign.like == WS_COMMAND_COPY) {
        CUDA_MEMCPY3D copy = {0};
        WS_TRY(WS_CUDA(GraphMemcpyNodeGetParams, node, &copy));
        command->foreign.size = copy.WidthInBytes * copy.Height * copy.Depth;
    } else if (command->foreign.like == WS_COMMAND_FILL) {
        CUDA_MEMSET_NODE_PARAMS fill = {0};
        WS_TRY(WS_CUDA(GraphMemsetNodeGetParams, node, &fill));
        command->foreign.size = fill.elementSize * fill.width * fill.height;
    }
    return WS_OK;
}

static ws_command_kind kind_like(CUgraphNodeType type)
{
    static const ws_command_kind kinds[] = {[CU_GRAPH_NODE_TYPE_KERNEL] = WS_COMMAND_LAUNCH,
                                            [CU_GRAPH_NODE_TYPE_MEMCPY] = WS_COMMAND_COPY,
                                            [CU_GRAPH_NODE_TYPE_MEMSET] = WS_COMMAND_FILL,
                                            [CU_GRAPH_NODE_TYPE_HOST] = WS_COMMAND_CALL,
                                            [CU_GRAPH_NODE_TYPE_GRAPH] = WS_COMMAND_CHILD,
                                            [CU_GRAPH_NODE_TYPE_EMPTY] = WS_COMMAND_EMPTY,
                                            [CU_GRAPH_NODE_TYPE_WAIT_EVENT] = WS_COMMAND_WAIT,
                                            [CU_GRAPH_NODE_TYPE_EVENT_RECORD] = WS_COMMAND_RECORD};
    return (size_t)type < WS_COUNT_OF(kinds) ? kinds[type] : WS_COMMAND_FOREIGN;
}

static ws_status describe_foreign(importer *self, CUgraphNode node, ws_command *command)
{
    CUgraphNodeType type;
    WS_TRY(WS_CUDA(GraphNodeGetType, node, &type));
    ws_command_kind like = kind_like(type);
    const char *name = type == CU_GRAPH_NODE_TYPE_MEM_ALLOC  ? "allocation"
                       : type == CU_GRAPH_NODE_TYPE_MEM_FREE ? "free"
                                                             : "";
    *command = (ws_command){
        .kind = like == WS_COMMAND_EMPTY ? WS_COMMAND_EMPTY : WS_COMMAND_FOREIGN,
        .foreign = {.owner = &self->original->object, .node = node, .name = name, .like = like}};

    if (like == WS_COMMAND_FOREIGN && !self->dag->fixed)
        self->dag->fixed = ws_object_retain(self->original);
    return like == WS_COMMAND_LAUNCH ? describe_kernel(self->original, node, command)
                                     : describe_size(node, command);
}

static ws_status place(importer *self, CUgraphNode node)
{
    WS_TRY(ws_map_add(&self->placed, (uintptr_t)node, self->dag->nodes.count));
    uint64_t ours = ws_map_get(&self->captured->by_node, (uintptr_t)node);
    if (ours != WS_MAP_ABSENT)
        return ws_dag_add(self->dag, self->captured->commands->nodes.items[ours].command,
                          self->edges.items, self->edges.count);

    ws_command command;
    WS_TRY(describe_foreign(self, node, &command));
    ws_command *stored = ws_command_store(&command);
    if (!stored)
        return WS_NO_MEMORY;

    ws_status status = ws_dag_add(self->dag, stored, self->edges.items, self->edges.count);
    ws_object_release(stored);
    return status;
}

static ws_status read_sources(importer *self, CUgraphNode node)
{
    size_t count = 0;
    bool has_kinds = ws_cuda.GraphNodeGetEdges != NULL;
    WS_TRY(has_kinds ? WS_CUDA(GraphNodeGetEdges, node, NULL, NULL, &count)
                     : WS_CUDA(GraphNodeGetDependencies, node, NULL, &count));

    self->sources.count = 0;
    self->kinds.count = 0;
    for (size_t index = 0; index < count; index++) {
        WS_TRY(ws_array_push(&self->sources, NULL));
        WS_TRY(ws_array_push(&self->kinds, (ws_cuda_edge){0}));
    }
    if (count == 0)
        return WS_OK;
    return has_kinds
               ? WS_CUDA(GraphNodeGetEdges, node, self->sources.items, self->kinds.items, &count)
               : WS_CUDA(GraphNodeGetDependencies, node, self->sources.items, &count);
}

static ws_dag_edge_kind edge_kind(ws_cuda_edge edge)
{
    if (edge.type != WS_CUDA_EDGE_PROGRAMMATIC)
        return WS_DAG_EDGE_FULL;
    return edge.from_port == WS_CUDA_PORT_SIGNAL  ? WS_DAG_EDGE_SIGNAL
           : edge.from_port == WS_CUDA_PORT_START ? WS_DAG_EDGE_START
                                                  : WS_DAG_EDGE_FULL;
}

/* Places the top pending node, or else puts those that it waits for above it. */
static ws_status step(importer *self)
{
    size_t depth = self->pending.count;
    CUgraphNode node = self->pending.items[depth - 1];
    if (ws_map_get(&self->placed, (uintptr_t)node) != WS_MAP_ABSENT) {
        self->pending.count--;
        return WS_OK;
    }

    WS_TRY(read_sources(self, node));
    self->edges.count = 0;
    for (size_t index = 0; index < self->sources.count; index++) {
        CUgraphNode source = self->sources.items[index];
        uint64_t from = ws_map_get(&self->placed, (uintptr_t)source);
        ws_dag_edge edge = {(uint32_t)from, edge_kind(self->kinds.items[index])};
        WS_TRY(from == WS_MAP_ABSENT ? ws_array_push(&self->pending, source)
                                     : ws_array_push(&self->edges, edge));
    }
    return self->pending.count == depth ? place(self, node) : WS_OK;
}

/* The driver lists nodes in the order of their making, which is kept wherever the edges allow. */
static ws_status import_nodes(importer *self)
{
    size_t count = 0;
    WS_TRY(WS_CUDA(GraphGetNodes, self->original->handle, NULL, &count));
    if (count == 0)
        return WS_OK;

    WS_TRY(ws_array_reserve(&self->pending, count));
    CUgraphNode *nodes = self->pending.items;
    WS_TRY(WS_CUDA(GraphGetNodes, self->original->handle, nodes, &count));
    for (size_t index = 0; index < count / 2; index++) {
        CUgraphNode early = nodes[index];
        nodes[index] = nodes[count - 1 - index];
        nodes[count - 1 - index] = early;
    }

    self->pending.count = count;
    while (self->pending.count)
        WS_TRY(step(self));
    return WS_OK;
}

ws_status ws_cuda_import(CUgraph graph, const ws_captured *captured, ws_dag *dag)
{
    ws_cuda_original *original = ws_allocate(1, sizeof *original);
    if (!original) {
        ws_cuda.GraphDestroy(graph);
        return WS_NO_MEMORY;
    }
    ws_object_init(&original->object, destroy_original);
    pthread_mutex_init(&original->lock, NULL);
    original->handle = graph;

    importer self = {.captured = captured, .original = original, .dag = dag};
    ws_status status = import_nodes(&self);

    ws_map_free(&self.placed);
    ws_array_free(&self.pending);
    ws_array_free(&self.sources);
    ws_array_free(&self.kinds);
    ws_array_free(&self.edges);
    ws_object_release(original);
    return status;
}
