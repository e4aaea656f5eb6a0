/* Running the passes. */
#include "graph/passes/optimisation.h"

#include "base/clock.h"

static void destroy_decisions(ws_object *object)
{
    ws_decisions *decisions = (ws_decisions *)object;
    for (size_t index = 0; decisions->holds_hosts && index < decisions->temporaries.list.count;
         index++)
        ws_object_release(decisions->temporaries.list.items[index].buffer);
    ws_temporaries_free(&decisions->temporaries);
    ws_rewrite_free(&decisions->work);
    ws_kernel_cache_release(decisions->cache);
    ws_free(decisions);
}

static void destroy_optimisation(ws_object *object)
{
    ws_optimisation *optimisation = (ws_optimisation *)object;
    ws_object_release(optimisation->source);
    ws_steps_free(&optimisation->steps);
    ws_object_release(optimisation->shaped);
    ws_object_release(optimisation->dag);
    ws_free(optimisation->ends);
    ws_object_release(optimisation->decisions);
    ws_free(optimisation);
}

ws_status ws_optimisation_begin(ws_decisions *decisions, ws_optimisation **made)
{
    *made = ws_allocate(1, sizeof **made);
    if (!*made)
        return WS_NO_MEMORY;

    ws_object_init(&(*made)->object, destroy_optimisation);
    (*made)->decisions = ws_object_retain(decisions);
    return WS_OK;
}

ws_status ws_optimisation_finish(ws_optimisation *optimisation)
{
    optimisation->ends = ws_allocate(optimisation->shaped->nodes.count, sizeof *optimisation->ends);
    return optimisation->ends
               ? ws_dag_flatten(optimisation->shaped, optimisation->ends, &optimisation->dag)
               : WS_NO_MEMORY;
}

ws_node ws_optimisation_origin(const ws_optimisation *optimisation, uint32_t node)
{
    for (size_t shaped = 0; shaped < optimisation->shaped->nodes.count; shaped++)
        if (optimisation->ends[shaped] >= node)
            return optimisation->decisions->work.origins[shaped];
    return WS_NO_NODE;
}

static ws_status tidy(ws_decisions *decisions)
{
    if (ws_pass_runs(decisions, WS_PASS_EMPTY_NODES))
        WS_TRY(ws_drop_empty_nodes(&decisions->work));
    return ws_pass_runs(decisions, WS_PASS_REDUNDANT_EDGES)
               ? ws_drop_redundant_edges(&decisions->work)
               : WS_OK;
}

/* Merging is tried both where transfers follow each other and where they have become siblings. */
static ws_status run_passes(ws_decisions *decisions)
{
    ws_rewrite *work = &decisions->work;
    bool merges = ws_pass_runs(decisions, WS_PASS_MERGE);
    if (ws_pass_runs(decisions, WS_PASS_DEAD_WRITES))
        WS_TRY(ws_drop_dead_writes(work, &decisions->temporaries));
    if (ws_pass_runs(decisions, WS_PASS_PARALLELIZE)) {
        if (merges)
            WS_TRY(ws_merge_transfers(work, false));
        WS_TRY(ws_parallelise(work));
    }
    WS_TRY(tidy(decisions));

    if (merges)
        WS_TRY(ws_merge_transfers(work, true));
    if (ws_pass_runs(decisions, WS_PASS_FUSE))
        WS_TRY(ws_fuse_kernels(work, decisions->cache));
    return ws_pass_runs(decisions, WS_PASS_REDUNDANT_EDGES) ? ws_drop_redundant_edges(work) : WS_OK;
}

static ws_status make_steps(ws_optimisation *self)
{
    const ws_decisions *decisions = self->decisions;
    ws_steps_free(&self->steps);
    bool flattens = ws_pass_runs(decisions, WS_PASS_FLATTEN) && !self->source->fixed;
    return ws_steps_create(self->source, flattens, decisions->in_line, &self->steps);
}

/* Starts again from the steps. */
static ws_status rewrite(ws_optimisation *self)
{
    ws_decisions *decisions = self->decisions;
    ws_rewrite *work = &decisions->work;
    ws_rewrite_free(work);
    WS_TRY(ws_rewrite_begin(work, self->steps.dag, self->steps.origins));
    if (!self->source->fixed) {
        ws_note_children(self->source, ws_pass_runs(decisions, WS_PASS_FLATTEN), &work->journal);
        return run_passes(decisions);
    }

    ws_journal_add(
        &work->journal, WS_PASS_FLATTEN, false, WS_NO_NODE,
        "no pass ran: the graph holds another library's nodes that the driver cannot copy");
    return WS_OK;
}

/* Gives up more and more parallelism until the temporaries fit, or all are tried. */
static ws_status squeeze(ws_optimisation *self, size_t budget)
{
    ws_temporaries *temporaries = &self->decisions->temporaries;
    const size_t comforts[] = {budget, budget - budget / 4, budget / 2, 0};
    for (size_t attempt = 0; attempt < WS_COUNT_OF(comforts); attempt++) {
        WS_TRY(ws_share_memory(temporaries, self->steps.dag, &self->decisions->work,
                               comforts[attempt]));
        if (ws_temporaries_bytes(temporaries) <= budget)
            break;
    }
    return WS_OK;
}

static ws_status share_within(ws_optimisation *self, size_t budget)
{
    WS_TRY(squeeze(self, budget));
    if (ws_temporaries_bytes(&self->decisions->temporaries) <= budget)
        return WS_OK;

    self->decisions->in_line = true;
    WS_TRY(make_steps(self));
    return squeeze(self, budget);
}

/* The other passes then run again, and see the sharing as ranges that overlap. */
static ws_status move_temporaries(ws_optimisation *self)
{
    ws_dag *unmoved = self->source;
    ws_status status = ws_temporaries_rebind(&self->decisions->temporaries, unmoved, &self->source);
    bool has_moved = self->source != unmoved;
    ws_object_release(unmoved);
    if (status != WS_OK || !has_moved)
        return status;

    WS_TRY(make_steps(self));
    return rewrite(self);
}

static ws_status plan_memory(ws_optimisation *self, size_t budget)
{
    ws_decisions *decisions = self->decisions;
    ws_temporaries *temporaries = &decisions->temporaries;
    bool shares =
        ws_pass_runs(decisions, WS_PASS_MEMORY) && temporaries->list.count && !self->source->fixed;
    size_t before = ws_temporaries_bytes(temporaries);
    if (shares)
        WS_TRY(share_within(self, budget));
    size_t after = ws_temporaries_bytes(temporaries);
    if (after > budget)
        return ws_fail(WS_OVER_LIMIT, "the temporaries need %zu bytes, and the budget is %zu",
                       after, budget);

    ws_journal *journal = &decisions->work.journal;
    if (shares) {
        WS_TRY(move_temporaries(self));
        ws_note_sharing(temporaries, self->steps.origins, journal);
    }
    if (decisions->in_line)
        ws_journal_add(journal, WS_PASS_MEMORY, true, WS_NO_NODE,
                       "put parallel branches in order to meet the budget");
    journal->report.temporary_bytes_before = before;
    journal->report.temporary_bytes_after = after;
    return WS_OK;
}

static void keep_hosts(ws_decisions *decisions)
{
    for (size_t index = 0; index < decisions->temporaries.list.count; index++) {
        ws_temporary *temporary = &decisions->temporaries.list.items[index];
        bool is_host = temporary->is_shared && temporary->host == index;
        temporary->buffer = is_host ? ws_object_retain(temporary->buffer) : NULL;
    }
    decisions->holds_hosts = true;
}

static ws_status measure_depth(const ws_dag *dag, uint64_t *depth)
{
    uint32_t *depths = ws_allocate(dag->nodes.count, sizeof *depths);
    if (!depths)
        return WS_NO_MEMORY;

    for (size_t node = 0; node < dag->nodes.count; node++) {
        for (size_t index = 0; index < dag->nodes.items[node].edge_count; index++)
            depths[node] = WS_MAX(depths[node], depths[ws_dag_edge_at(dag, node, index)->from]);
        depths[node] += dag->nodes.items[node].command->kind != WS_COMMAND_EMPTY;
        *depth = WS_MAX(*depth, depths[node]);
    }
    ws_free(depths);
    return WS_OK;
}

/* Children count as their nodes on both sides. */
static ws_status measure(ws_dag *source, const ws_dag *result, ws_optimizer_report *report)
{
    ws_dag *flat;
    WS_TRY(ws_dag_flatten(source, NULL, &flat));
    report->nodes_before = flat->nodes.count;
    report->edges_before = flat->edges.count;
    report->nodes_after = result->nodes.count;
    report->edges_after = result->edges.count;
    ws_status status = measure_depth(flat, &report->depth_before);
    ws_object_release(flat);
    return status == WS_OK ? measure_depth(result, &report->depth_after) : status;
}

static ws_status optimise(ws_optimisation *self, ws_device *device,
                          const ws_optimizer_options *options)
{
    uint64_t start = ws_now();
    ws_decisions *decisions = self->decisions;
    WS_TRY(make_steps(self));
    WS_TRY(ws_temporaries_create(device, options, self->steps.dag, &decisions->temporaries));
    WS_TRY(rewrite(self));
    WS_TRY(plan_memory(self, options->memory_budget ? options->memory_budget : SIZE_MAX));
    keep_hosts(decisions);

    ws_journal *journal = &decisions->work.journal;
    self->shaped = decisions->work.dag;
    decisions->work.dag = NULL;
    WS_TRY(ws_optimisation_finish(self));
    WS_TRY(measure(self->source, self->dag, &journal->report));
    journal->report.note_count = journal->notes.count;
    journal->report.seconds = ws_seconds(ws_now() - start);
    return journal->texts.status;
}

ws_status ws_optimisation_create(ws_device *device, ws_dag *source,
                                 const ws_optimizer_options *options, ws_optimisation **made)
{
    *made = NULL;
    ws_decisions *decisions = ws_allocate(1, sizeof *decisions);
    if (!decisions)
        return WS_NO_MEMORY;
    ws_object_init(&decisions->object, destroy_decisions);
    decisions->cache = ws_kernel_cache_retain(options->cache);
    decisions->skip = options->skip;

    ws_optimisation *self;
    ws_status status = ws_optimisation_begin(decisions, &self);
    ws_object_release(decisions);
    WS_TRY(status);

    self->source = ws_object_retain(source);
    status = optimise(self, device, options);
    if (status == WS_OK)
        *made = self;
    else
        ws_object_release(self);
    return status;
}
