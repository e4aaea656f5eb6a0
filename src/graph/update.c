/* Updating an executable. Its DAGs are replaced and never changed, since queued replays use them.
 */
#include "base/sized.h"
#include "graph/graph.h"
#include "graph/passes/optimisation.h"
#include "graph/shape.h"
#include "stream/prepare.h"

static ws_status refuse(const ws_update_report *report)
{
    if (report->node == WS_NO_NODE)
        return ws_fail(WS_UNSUPPORTED, "cannot update the executable: %s", ws_last_error());
    return ws_fail(WS_UNSUPPORTED, "cannot update node %u: %s", report->node, ws_last_error());
}

/* The node of the source that a running node belongs to: the first to end at or after it. */
static ws_node source_node(const ws_compiled_graph *compiled, uint32_t running)
{
    if (compiled->optimisation)
        return ws_optimisation_origin(compiled->optimisation, running);

    for (ws_node node = 0; node < compiled->source->nodes.count; node++)
        if (compiled->places[node] >= running)
            return node;
    return WS_NO_NODE;
}

static ws_status update_back_end(ws_executable *executable, const ws_dag *next,
                                 ws_update_report *report)
{
    const ws_device *device = executable->device;
    const ws_compiled_graph *current = &executable->compiled;
    if (!executable->self || !device->backend->graphs.update)
        return WS_OK;

    uint32_t running = WS_NO_NODE;
    ws_status status = device->backend->graphs.update(device->self, executable->self, current->dag,
                                                      next, &running);
    if (status != WS_UNSUPPORTED)
        return status;

    report->refusal = WS_REFUSAL_DEVICE;
    report->node = source_node(current, running);
    return refuse(report);
}

/* Replaces `next`, which has the shape of the executable's source, by its optimised form. */
static ws_status refit(const ws_compiled_graph *current, ws_compiled_graph *next,
                       ws_update_report *report)
{
    ws_optimisation *fitted;
    ws_status status =
        ws_optimisation_refit(current->optimisation, next->source, &report->node, &fitted);
    if (status == WS_UNSUPPORTED) {
        report->refusal = WS_REFUSAL_OPTIMIZED;
        return refuse(report);
    }
    WS_TRY(status);

    ws_compiled_graph plain = *next;
    *next = ws_compiled_from(fitted, plain.counters);
    ws_compiled_graph_free(&plain);
    ws_object_release(fitted);
    return WS_OK;
}

/* After success, `next` holds what was replaced. */
static ws_status adopt(ws_executable *executable, ws_compiled_graph *next, ws_update_report *report)
{
    if (executable->compiled.optimisation && !next->optimisation)
        WS_TRY(refit(&executable->compiled, next, report));

    WS_TRY(update_back_end(executable, next->dag, report));
    ws_compiled_graph replaced = executable->compiled;
    executable->compiled = *next;
    *next = replaced;
    return WS_OK;
}

/* An optimised graph brings its own decisions, so only what runs must match. */
static ws_status update_locked(ws_executable *executable, ws_compiled_graph *next,
                               ws_update_report *report)
{
    const ws_compiled_graph *current = &executable->compiled;
    report->refusal = next->optimisation
                          ? ws_shape_compare(current->dag, next->dag, &report->node)
                          : ws_shape_compare(current->source, next->source, &report->node);
    return report->refusal ? refuse(report) : adopt(executable, next, report);
}

static ws_status write_report(ws_update_report *report, const ws_update_report *ours)
{
    return report ? ws_sized_write(report, ours) : WS_OK;
}

ws_status ws_executable_update(ws_executable *executable, ws_graph *graph, ws_update_report *report)
{
    ws_update_report ours = {.node = WS_NO_NODE};
    WS_TRY(write_report(report, &ours));
    WS_REQUIRE(executable);
    WS_REQUIRE(graph);
    WS_TRY(ws_device_check_same(executable->device, graph->device, "the graph"));

    ws_compiled_graph next;
    ws_status status = ws_graph_compile(graph, &next);
    if (status == WS_OK) {
        pthread_mutex_lock(&executable->lock);
        status = update_locked(executable, &next, &ours);
        pthread_mutex_unlock(&executable->lock);
    }
    ws_compiled_graph_free(&next);

    (void)write_report(report, &ours);
    return ws_graph_count(graph->counters, &graph->counters->updates, status);
}

/* Gives a copy of `dag` in which one node has another command. Release it after a failure too. */
static ws_status substitute(ws_dag *dag, size_t node, ws_command *stored, ws_dag **copy)
{
    *copy = ws_object_retain(dag);
    return ws_dag_replace(copy, node, stored);
}

static void swap(ws_dag **a, ws_dag **b)
{
    ws_dag *first = *a;
    *a = *b;
    *b = first;
}

/* `spare` gets DAGs for the caller to free: the new ones after a failure, or else the old. */
static ws_status set_locked(ws_executable *executable, ws_node node, ws_command *stored,
                            ws_compiled_graph *spare, ws_update_report *report)
{
    ws_compiled_graph *current = &executable->compiled;
    WS_TRY(ws_graph_check_node(current->source, node));
    const ws_command *old = current->source->nodes.items[node].command;
    stored->priority = old->priority;

    report->refusal = ws_shape_compare_commands(old, stored);
    if (!report->refusal && ws_graph_check_movable(current->source, "updated") != WS_OK)
        report->refusal = WS_REFUSAL_DEVICE;
    if (report->refusal) {
        report->node = node;
        return refuse(report);
    }

    if (current->optimisation) {
        spare->counters = ws_object_retain(current->counters);
        WS_TRY(substitute(current->source, node, stored, &spare->source));
        return adopt(executable, spare, report);
    }

    WS_TRY(substitute(current->dag, current->places[node], stored, &spare->dag));
    if (current->source == current->dag)
        spare->source = ws_object_retain(spare->dag);
    else
        WS_TRY(substitute(current->source, node, stored, &spare->source));

    WS_TRY(update_back_end(executable, spare->dag, report));
    swap(&current->dag, &spare->dag);
    swap(&current->source, &spare->source);
    return WS_OK;
}

ws_status ws_executable_set_launch(ws_executable *executable, ws_node node, ws_kernel *kernel,
                                   const ws_launch *launch, ws_update_report *report)
{
    ws_update_report ours = {.node = WS_NO_NODE};
    WS_TRY(write_report(report, &ours));
    WS_REQUIRE(executable);

    ws_prepared_launch prepared;
    WS_TRY(ws_prepare_launch(executable->device, kernel, launch, &prepared));
    ws_command *stored = ws_command_store(&prepared.command);
    ws_prepared_launch_free(&prepared);
    if (!stored)
        return WS_NO_MEMORY;

    ws_compiled_graph spare = {0};
    pthread_mutex_lock(&executable->lock);
    ws_graph_counters *counters = executable->compiled.counters;
    ws_status status = ws_graph_count(counters, &counters->updates,
                                      set_locked(executable, node, stored, &spare, &ours));
    pthread_mutex_unlock(&executable->lock);

    ws_compiled_graph_free(&spare);
    ws_object_release(stored);
    (void)write_report(report, &ours);
    return status;
}
