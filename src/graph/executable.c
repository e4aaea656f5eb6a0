/* Instantiating and replaying. */
#include "graph/graph.h"
#include "graph/passes/optimisation.h"
#include "stream/capture.h"

ws_compiled_graph ws_compiled_from(ws_optimisation *optimisation, ws_graph_counters *counters)
{
    return (ws_compiled_graph){.source = ws_object_retain(optimisation->source),
                               .dag = ws_object_retain(optimisation->dag),
                               .counters = ws_object_retain(counters),
                               .optimisation = ws_object_retain(optimisation)};
}

ws_status ws_graph_compile(const ws_graph *graph, ws_compiled_graph *compiled)
{
    if (graph->optimisation) {
        *compiled = ws_compiled_from(graph->optimisation, graph->counters);
        return WS_OK;
    }

    *compiled =
        (ws_compiled_graph){.source = ws_object_retain(graph->dag),
                            .places = ws_allocate(graph->dag->nodes.count, sizeof(uint32_t)),
                            .counters = ws_object_retain(graph->counters)};
    return compiled->places ? ws_dag_flatten(graph->dag, compiled->places, &compiled->dag)
                            : WS_NO_MEMORY;
}

void ws_compiled_graph_free(ws_compiled_graph *compiled)
{
    ws_object_release(compiled->source);
    ws_object_release(compiled->dag);
    ws_object_release(compiled->counters);
    ws_object_release(compiled->optimisation);
    ws_free(compiled->places);
}

static void destroy_executable(ws_object *object)
{
    ws_executable *executable = (ws_executable *)object;
    ws_device *device = executable->device;
    if (executable->self)
        device->backend->graphs.destroy(device->self, executable->self);
    ws_object_release(executable->turn);
    ws_compiled_graph_free(&executable->compiled);
    pthread_mutex_destroy(&executable->lock);
    ws_free(executable);
    ws_object_release(device);
}

static ws_status lower(ws_executable *executable, ws_graph *graph)
{
    ws_device *device = graph->device;
    WS_TRY(ws_graph_compile(graph, &executable->compiled));
    if (!device->backend->graphs.instantiate)
        return ws_event_create(device, NULL, &executable->turn);

    const ws_dag *dag = executable->compiled.dag;
    ws_backend_object made = {0};
    ws_status status = device->backend->graphs.instantiate(device->self, dag, &made);
    if (status == WS_NO_MEMORY) {
        ws_device_relieve(device);
        status = device->backend->graphs.instantiate(device->self, dag, &made);
    }
    executable->self = made.self;
    executable->native = made.native;
    return status;
}

ws_status ws_graph_instantiate(ws_graph *graph, ws_executable **executable)
{
    WS_REQUIRE(executable);
    *executable = NULL;
    WS_REQUIRE(graph);

    ws_executable *made = ws_allocate(1, sizeof *made);
    if (!made)
        return WS_NO_MEMORY;
    ws_object_init(&made->object, destroy_executable);
    made->device = ws_object_retain(graph->device);
    pthread_mutex_init(&made->lock, NULL);

    ws_status status =
        ws_graph_count(graph->counters, &graph->counters->instantiations, lower(made, graph));
    if (status == WS_OK)
        *executable = made;
    else
        ws_object_release(made);
    return status;
}

ws_executable *ws_executable_retain(ws_executable *executable)
{
    return ws_object_retain(executable);
}

void ws_executable_release(ws_executable *executable)
{
    ws_object_release(executable);
}

void *ws_executable_native(const ws_executable *executable)
{
    return executable ? executable->native : NULL;
}

/* For a back end that has no graphs of its own. */
__attribute__((noinline)) static ws_status replay_node_by_node(ws_stream *stream,
                                                               ws_executable *executable)
{
    const ws_dag *dag = executable->compiled.dag;
    WS_TRY(ws_stream_wait(stream, executable->turn));
    for (size_t node = 0; node < dag->nodes.count; node++)
        WS_TRY(ws_stream_submit(stream, dag->nodes.items[node].command));
    return ws_stream_record(stream, executable->turn);
}

__attribute__((noinline)) static ws_status replay_in_capture(ws_stream *stream, uint64_t capture,
                                                             ws_dag *dag)
{
    ws_command child = {.kind = WS_COMMAND_CHILD, .graph = {.dag = dag}};
    WS_TRY(ws_graph_check_movable(dag, "replayed in a capture"));
    return dag->nodes.count ? ws_capture_add(stream, capture, &child) : WS_OK;
}

static ws_status replay_locked(ws_stream *stream, ws_executable *executable)
{
    uint64_t capture;
    WS_TRY(ws_capture_identify(stream, &capture));

    ws_dag *dag = executable->compiled.dag;
    if (capture)
        return replay_in_capture(stream, capture, dag);
    if (!executable->self)
        return replay_node_by_node(stream, executable);

    /* Field by field, since clearing the whole command would be the slowest step here. */
    ws_command command;
    command.kind = WS_COMMAND_REPLAY;
    command.priority = 0;
    command.graph.dag = dag;
    command.graph.owner = &executable->object;
    command.graph.executable = executable->self;
    return ws_queue_submit(&stream->queue, &command);
}

WS_HOT ws_status ws_stream_replay(ws_stream *stream, ws_executable *executable)
{
    WS_REQUIRE(stream);
    WS_REQUIRE(executable);
    WS_TRY(ws_device_check_same(stream->queue.device, executable->device, "the executable"));

    pthread_mutex_lock(&executable->lock);
    ws_graph_counters *counters = executable->compiled.counters;
    ws_status status =
        ws_graph_count(counters, &counters->replays, replay_locked(stream, executable));
    pthread_mutex_unlock(&executable->lock);
    return status;
}
