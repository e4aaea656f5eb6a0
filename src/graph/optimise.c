/* The optimiser's public calls. */
#include "base/sized.h"
#include "graph/graph.h"
#include "graph/passes/optimisation.h"
#include "kernel/cache.h"

static const char *const pass_names[] = {[WS_PASS_FLATTEN] = "flatten",
                                         [WS_PASS_DEAD_WRITES] = "dead writes",
                                         [WS_PASS_MERGE] = "merge",
                                         [WS_PASS_PARALLELIZE] = "parallelize",
                                         [WS_PASS_EMPTY_NODES] = "empty nodes",
                                         [WS_PASS_REDUNDANT_EDGES] = "redundant edges",
                                         [WS_PASS_FUSE] = "fuse",
                                         [WS_PASS_MEMORY] = "memory"};

const char *ws_pass_name(ws_pass pass)
{
    return (size_t)pass < WS_COUNT_OF(pass_names) ? pass_names[pass] : NULL;
}

static ws_status optimise(ws_graph *graph, const ws_optimizer_options *options,
                          ws_graph **optimized)
{
    ws_optimisation *optimisation;
    ws_graph_options naming = {.struct_size = sizeof naming, .name = options->name};
    WS_TRY(ws_optimisation_create(graph->device, graph->dag, options, &optimisation));
    ws_status status = ws_graph_from_optimisation(graph->device, &naming, optimisation, optimized);
    ws_object_release(optimisation);
    return status;
}

/* A bit of `skip` that is no pass is accepted, so that a program may name a later version's. */
ws_status ws_graph_optimize(ws_graph *graph, const ws_optimizer_options *options,
                            ws_graph **optimized)
{
    WS_REQUIRE(optimized);
    *optimized = NULL;
    WS_REQUIRE(graph);

    ws_optimizer_options chosen;
    WS_TRY(ws_sized_read(&chosen, options));
    if (chosen.cache && !chosen.cache->device)
        return ws_fail(WS_INVALID, "a cache that has no device cannot load fused kernels");
    if (chosen.cache)
        WS_TRY(ws_device_check_same(graph->device, chosen.cache->device, "the kernel cache"));
    return ws_graph_count(graph->counters, &graph->counters->optimizations,
                          optimise(graph, &chosen, optimized));
}

static ws_status check_optimised(const ws_graph *graph)
{
    return graph->optimisation
               ? WS_OK
               : ws_fail(WS_INVALID, "the graph is not a result of ws_graph_optimize");
}

ws_status ws_graph_get_report(const ws_graph *optimized, ws_optimizer_report *report)
{
    WS_REQUIRE(optimized);
    WS_REQUIRE(report);
    WS_TRY(check_optimised(optimized));
    return ws_sized_write(report, &optimized->optimisation->decisions->work.journal.report);
}

ws_status ws_graph_get_note(const ws_graph *optimized, size_t index, ws_optimizer_note *note)
{
    WS_REQUIRE(optimized);
    WS_REQUIRE(note);
    WS_TRY(check_optimised(optimized));
    const ws_journal *journal = &optimized->optimisation->decisions->work.journal;
    if (index >= journal->notes.count)
        return ws_fail(WS_INVALID, "there is no note %zu in a report of %zu", index,
                       journal->notes.count);

    const ws_note *found = &journal->notes.items[index];
    ws_optimizer_note ours = {.pass = found->pass,
                              .applied = found->applied,
                              .node = found->node,
                              .text = journal->texts.items + found->text};
    return ws_sized_write(note, &ours);
}

ws_status ws_graph_get_place(const ws_graph *optimized, ws_node original, ws_node *node)
{
    WS_REQUIRE(optimized);
    WS_REQUIRE(node);
    WS_TRY(check_optimised(optimized));
    const ws_optimisation *optimisation = optimized->optimisation;
    WS_TRY(ws_graph_check_node(optimisation->source, original));

    const ws_rewrite *work = &optimisation->decisions->work;
    uint32_t step = optimisation->steps.ends[original];
    bool is_gone = work->dead[step] || work->places[step] == WS_NO_NODE;
    *node = is_gone ? WS_NO_NODE : optimisation->ends[work->places[step]];
    return WS_OK;
}
