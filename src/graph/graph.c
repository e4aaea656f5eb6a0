/* A graph's life, and its name. */
#include "graph/graph.h"

#include <string.h>

#include "base/revive.h"
#include "base/sized.h"
#include "graph/passes/optimisation.h"
#include "stream/capture.h"

static void destroy_graph(ws_object *object)
{
    ws_graph *graph = (ws_graph *)object;
    ws_device *device = graph->device;
    if (graph->name) {
        pthread_mutex_lock(&device->lock);
        ws_list_remove(&graph->link);
        pthread_mutex_unlock(&device->lock);
    }

    ws_object_release(graph->dag);
    ws_object_release(graph->optimisation);
    ws_object_release(graph->counters);
    ws_free(graph->cloned_from);
    ws_free(graph->name);
    ws_free(graph);
    ws_object_release(device);
}

/* Call it with the device's lock. A graph stays in the list for a moment after its last release. */
static ws_graph *find_named(ws_device *device, const char *name)
{
    for (ws_link *at = device->named_graphs.next; at != &device->named_graphs; at = at->next) {
        ws_graph *graph = WS_CONTAINER(at, ws_graph, link);
        if (strcmp(graph->name, name) == 0 && atomic_load(&graph->object.references))
            return graph;
    }
    return NULL;
}

static ws_status take_name(ws_graph *graph, const char *name)
{
    graph->name = ws_copy_string(name);
    if (!graph->name)
        return WS_NO_MEMORY;

    ws_device *device = graph->device;
    pthread_mutex_lock(&device->lock);
    bool taken = find_named(device, name) != NULL;
    if (!taken)
        ws_list_append(&device->named_graphs, &graph->link);
    pthread_mutex_unlock(&device->lock);

    return taken
               ? ws_fail(WS_INVALID, "%s already has a graph named \"%s\"", device->info.name, name)
               : WS_OK;
}

static void destroy_counters(ws_object *object)
{
    ws_free(object);
}

/* Gives a graph that has no DAG yet, even after a failure. */
static ws_status new_graph(ws_device *device, const ws_graph_options *options, ws_graph **made)
{
    ws_graph_options chosen;
    WS_TRY(ws_sized_read(&chosen, options));
    ws_graph *graph = ws_allocate(1, sizeof *graph);
    if (!graph)
        return WS_NO_MEMORY;

    ws_object_init(&graph->object, destroy_graph);
    ws_list_init(&graph->link);
    graph->device = ws_object_retain(device);
    *made = graph;

    graph->counters = ws_allocate(1, sizeof *graph->counters);
    if (!graph->counters)
        return WS_NO_MEMORY;
    ws_object_init(&graph->counters->object, destroy_counters);
    return chosen.name && *chosen.name ? take_name(graph, chosen.name) : WS_OK;
}

static ws_status hand_over(ws_status status, ws_graph *made, ws_graph **graph)
{
    if (status != WS_OK) {
        ws_object_release(made);
        return status;
    }

    atomic_store(&made->findable, true);
    *graph = made;
    return WS_OK;
}

ws_status ws_graph_from_dag(ws_device *device, const ws_graph_options *options, ws_dag *dag,
                            ws_graph **graph)
{
    ws_graph *made = NULL;
    ws_status status = new_graph(device, options, &made);
    if (status == WS_OK)
        made->dag = ws_object_retain(dag);
    return hand_over(status, made, graph);
}

ws_status ws_graph_from_optimisation(ws_device *device, const ws_graph_options *options,
                                     ws_optimisation *optimisation, ws_graph **graph)
{
    ws_graph *made = NULL;
    ws_status status = new_graph(device, options, &made);
    if (status == WS_OK) {
        made->dag = ws_object_retain(optimisation->dag);
        made->optimisation = ws_object_retain(optimisation);
    }
    return hand_over(status, made, graph);
}

ws_status ws_graph_create(ws_device *device, const ws_graph_options *options, ws_graph **graph)
{
    WS_REQUIRE(graph);
    *graph = NULL;
    WS_REQUIRE(device);

    ws_dag *dag;
    WS_TRY(ws_dag_create(&dag));
    ws_status status = ws_graph_from_dag(device, options, dag, graph);
    ws_object_release(dag);
    return status;
}

/* The graph comes first, so that wrong options leave the capture to be ended again. */
ws_status ws_stream_end_capture(ws_stream *stream, const ws_graph_options *options,
                                ws_graph **graph)
{
    WS_REQUIRE(graph);
    *graph = NULL;
    WS_REQUIRE(stream);

    ws_graph *made = NULL;
    ws_status status = new_graph(stream->queue.device, options, &made);
    if (status == WS_OK)
        return hand_over(ws_capture_end(stream, &made->dag), made, graph);

    /* Wrong options can be put right, but no failure may leave the stream capturing for good. */
    ws_dag *dropped = NULL;
    if (status == WS_NO_MEMORY) {
        ws_status ended = ws_capture_end(stream, &dropped);
        status = ended == WS_OK ? status : ended;
    }
    ws_object_release(dropped);
    return hand_over(status, made, graph);
}

ws_status ws_graph_clone(const ws_graph *source, const ws_graph_options *options, ws_graph **graph)
{
    WS_REQUIRE(graph);
    *graph = NULL;
    WS_REQUIRE(source);

    ws_graph *made = NULL;
    ws_status status = new_graph(source->device, options, &made);
    if (status == WS_OK) {
        made->dag = ws_object_retain(source->dag);
        made->optimisation = ws_object_retain(source->optimisation);
        made->cloned_from = ws_copy_string(ws_graph_name(source));
        status = made->cloned_from ? WS_OK : WS_NO_MEMORY;
    }
    return hand_over(status, made, graph);
}

ws_status ws_graph_find(ws_device *device, const char *name, ws_graph **graph)
{
    WS_REQUIRE(graph);
    *graph = NULL;
    WS_REQUIRE(device);
    WS_REQUIRE(name);

    pthread_mutex_lock(&device->lock);
    ws_graph *found = find_named(device, name);
    if (found && atomic_load(&found->findable) && ws_object_retain_if_alive(&found->object))
        *graph = found;
    pthread_mutex_unlock(&device->lock);

    return *graph ? WS_OK
                  : ws_fail(WS_NOT_FOUND, "%s has no graph named \"%s\"", device->info.name, name);
}

ws_graph *ws_graph_retain(ws_graph *graph)
{
    return ws_object_retain(graph);
}

void ws_graph_release(ws_graph *graph)
{
    ws_object_release(graph);
}

ws_device *ws_graph_device(const ws_graph *graph)
{
    return graph ? graph->device : NULL;
}

const char *ws_graph_name(const ws_graph *graph)
{
    return graph && graph->name ? graph->name : "";
}

size_t ws_graph_node_count(const ws_graph *graph)
{
    return graph ? graph->dag->nodes.count : 0;
}

ws_status ws_graph_check_node(const ws_dag *dag, ws_node node)
{
    return node < dag->nodes.count ? WS_OK
                                   : ws_fail(WS_INVALID, "there is no node %u in a graph of %zu",
                                             node, dag->nodes.count);
}

ws_status ws_graph_check_movable(const ws_dag *dag, const char *action)
{
    if (!dag->fixed)
        return WS_OK;

    return ws_fail(WS_UNSUPPORTED,
                   "the graph holds another library's nodes that the driver cannot copy, such as "
                   "allocations, so it cannot be %s",
                   action);
}
