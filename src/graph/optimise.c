/* The optimiser's public calls. */
#include "base/sized.h"
#include "graph/graph.h"
#include "graph/passes/optimisation.h"
#include "kernel/cache.h"

static const char *const pass_names[] = {[WS_PASS_FLATTEN] = "flatten",
                                         [WS_PASS_DEAD_WRITES] = "dead writes",
                                         [WS_PASS_MERGE] = "merge",
                                         [WS_PASS_PARALLELISE] = "parallelise",
                                         [WS_PASS_EMPTY_NODES] = "empty nodes",
                                         [WS_PASS_REDUNDANT_EDGES] = "redundant edges",
                                         [WS_PASS_FUSE] = "fuse",
                                         [WS_PASS_MEMORY] = "memory"};

const char *ws_pass_name(ws_pass pass)
{
    return (size_t)pass < WS_COUNT_OF(pass_names) ? pass_names[pass] : NULL;
}

static ws_status optimise(ws_graph *graph, const ws_optimiser_options *options,
                          ws_graph **optimised)
{
    ws_optimisation *optimisation;
    ws_graph_options naming = {.struct_size = sizeof naming, .name = options->name};
    WS_TRY(ws_optimisation_create(graph->device, graph->dag, options, &optimisation));
    ws_status status = ws_graph_from_optimisation(graph->device, &naming, optimisation, optimised);
    ws_object_release(optimisation);
    return status;
}

/* A bit of `skip` that is no pass is accepted, so that a program may name a later version's. */
ws_status ws_graph_optimise(ws_graph *graph, const ws_optimiser_options *options,
                            ws_graph **optimised)
{
    WS_REQUIRE(optimised);
    *optimised = NULL;
    WS_REQUIRE(graph);

    ws_optimiser_options chosen;
    WS_TRY(ws_sized_read(&chosen, options));
    if (chosen.cache && !chosen.cache->device)
        return ws_fail(WS_INVALID, "a cache that has no device cannot load fused kernels");
    if (chosen.cache)
        WS_TRY(ws_device_check_same(graph->device, chosen.cache->device, "the kernel cache"));
    return ws_graph_count(graph->counters, &graph->counters->optimisations,
                          optimise(graph, &chosen, optimised));
}

static ws_status check_optimised(const ws_graph *graph)
{
    return graph->optimisation
               ? WS_OK
               : ws_fail(WS_INVALID, "the graph is not a result of ws_graph_optimise");
}

ws_status ws_graph_get_report(const ws_graph *optimised, ws_optimiser_report *report)
{
    WS_REQUIRE(optimised);
    WS_REQUIRE(report);
    WS_TRY(check_optimised(optimised));
    return ws_sized_write(report, &optimised->optimisation->decisions->work.journal.report);
}

ws_status ws_graph_get_note(const ws_graph *optimised, size_t index, ws_optimiser_note *note)
{
    WS_REQUIRE(optimised);
    WS_REQUIRE(note);
    WS_TRY(check_optimised(optimised));
    const ws_journal *journal = &optimised->optimisation->decisions->work.journal;
    if (index >= journal->notes.count)
        return ws_fail(WS_INVALID, "there is no note %zu in a report of %zu", index,
                       journal->notes.count);

    const ws_note *found = &journal->notes.items[index];
    ws_optimiser_note ours = {.pass = found->pass,
                              .applied = found->applied,
                              .node = found->node,
                              .text = journal->texts.items + found->text};
    return ws_sized_write(note, &ours);
}

ws_status ws_graph_get_place(const ws_graph *optimised, ws_node original, ws_node *node)
{
    WS_REQUIRE(optimised);
    WS_REQUIRE(node);
    WS_TRY(check_optimised(optimised));
    const ws_optimisation *optimisation = optimised->optimisation;
    WS_TRY(ws_graph_check_node(optimisation->source, original));

    const ws_rewrite *work = &optimisation->decisions->work;
    uint32_t step = optimisation->steps.ends[original];
    bool is_gone = work->dead[step] || work->places[step] == WS_NO_NODE;
    *node = is_gone ? WS_NO_NODE : optimisation->ends[work->places[step]];
    return WS_OK;
}
