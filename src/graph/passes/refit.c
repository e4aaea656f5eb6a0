/* Fitting earlier decisions to new commands. Nothing is decided again: each decision is checked,
 * so an update that only allows more than was done is accepted. */
#include "graph/passes/footprint.h"
#include "graph/passes/optimisation.h"
#include "graph/passes/order.h"

typedef struct refitting {
    const ws_optimisation *current;
    const ws_decisions *decisions;
    ws_optimisation *next;
    ws_node *culprit;
    uint32_t *members; /* The steps, sorted by their places. */
    size_t *starts;    /* By place, and two more: where its steps begin in `members`. */
    ws_command **commands;
} refitting;

static ws_command *new_command(const refitting *state, size_t step)
{
    return state->next->steps.dag->nodes.items[step].command;
}

static const ws_command *old_command(const refitting *state, size_t step)
{
    return state->current->steps.dag->nodes.items[step].command;
}

static ws_status blame(refitting *state, size_t step, ws_status status)
{
    if (status == WS_UNSUPPORTED)
        *state->culprit = state->current->steps.origins[step];
    return status;
}

static ws_status make_steps(refitting *state, ws_dag *source)
{
    ws_steps_free(&state->next->steps);
    return ws_steps_create(source, ws_pass_runs(state->decisions, WS_PASS_FLATTEN),
                           state->decisions->in_line, &state->next->steps);
}

static ws_status move_temporaries(refitting *state, ws_dag *source)
{
    const ws_temporaries *temporaries = &state->decisions->temporaries;
    WS_TRY(make_steps(state, source));
    for (uint32_t step = 0; step < state->decisions->work.step_count; step++)
        if (new_command(state, step) != old_command(state, step))
            WS_TRY(blame(state, step,
                         ws_temporaries_check(temporaries, step, new_command(state, step))));

    WS_TRY(ws_temporaries_rebind(temporaries, source, &state->next->source));
    if (state->next->source != source)
        WS_TRY(make_steps(state, state->next->source));

    uint32_t step = 0;
    ws_status status = ws_temporaries_check_aliases(temporaries, state->next->steps.dag, &step);
    return blame(state, step, status);
}

static bool touches_the_same(const ws_command *a, const ws_command *b)
{
    size_t count = ws_command_range_count(a);
    if (a == b)
        return true;
    if (!ws_command_opacity(a) != !ws_command_opacity(b) || count != ws_command_range_count(b))
        return false;

    for (size_t index = 0; index < count; index++) {
        ws_arg_kind access_a, access_b;
        const ws_span *x = ws_command_range(a, index, &access_a);
        const ws_span *y = ws_command_range(b, index, &access_b);
        if (access_a != access_b || x->owner != y->owner || x->address != y->address ||
            x->size != y->size)
            return false;
    }
    return true;
}

/* The first step that touches other memory than before, or WS_NO_NODE. */
static uint32_t first_moved(const refitting *state)
{
    for (uint32_t step = 0; step < state->decisions->work.step_count; step++)
        if (!touches_the_same(old_command(state, step), new_command(state, step)))
            return step;
    return WS_NO_NODE;
}

static bool has_moved(const refitting *state, uint32_t step)
{
    return !touches_the_same(old_command(state, step), new_command(state, step));
}

static ws_status check_dead_writes(refitting *state, uint32_t moved)
{
    const ws_decisions *decisions = state->decisions;
    uint32_t alive = WS_NO_NODE;
    if (decisions->work.journal.report.changes[WS_PASS_DEAD_WRITES])
        WS_TRY(ws_check_dead_writes(state->next->steps.dag, &decisions->temporaries,
                                    decisions->work.dead, &alive));
    if (alive == WS_NO_NODE)
        return WS_OK;

    return blame(state, has_moved(state, alive) ? alive : moved,
                 ws_fail(WS_UNSUPPORTED,
                         "node %u was dropped as a dead write, and would now be needed",
                         state->current->steps.origins[alive]));
}

static ws_status check_edges(refitting *state, const ws_dag *needed, ws_order *order)
{
    const uint32_t *places = state->decisions->work.places;
    const ws_node *origins = state->current->steps.origins;
    for (uint32_t step = 0; step < needed->nodes.count; step++) {
        for (size_t index = 0; index < needed->nodes.items[step].edge_count; index++) {
            ws_dag_edge edge = *ws_dag_edge_at(needed, step, index);
            if (edge.kind != WS_DAG_EDGE_FULL || places[edge.from] == places[step] ||
                ws_order_precedes(order, places[edge.from], places[step]))
                continue;

            return blame(
                state, has_moved(state, step) ? step : edge.from,
                ws_fail(WS_UNSUPPORTED,
                        "node %u would have to wait for node %u, and they were made parallel",
                        origins[step], origins[edge.from]));
        }
    }
    return WS_OK;
}

static ws_status check_order(refitting *state)
{
    const ws_rewrite *work = &state->decisions->work;
    ws_dag *living = ws_object_retain(state->next->steps.dag);
    ws_dag *needed = NULL;
    ws_order order;
    ws_status status = ws_order_create(state->current->shaped, &order);
    for (size_t step = 0; status == WS_OK && step < work->step_count; step++)
        if (work->dead[step])
            status = ws_dag_blank(&living, step);

    if (status == WS_OK)
        status = ws_needed_order(living, &needed);
    if (status == WS_OK)
        status = check_edges(state, needed, &order);
    ws_order_free(&order);
    ws_object_release(needed);
    ws_object_release(living);
    return status;
}

static ws_status sort_members(refitting *state)
{
    const ws_rewrite *work = &state->decisions->work;
    size_t place_count = state->current->shaped->nodes.count;
    state->members = ws_allocate(work->step_count, sizeof *state->members);
    state->commands = ws_allocate(work->step_count, sizeof(ws_command *));
    state->starts = ws_allocate(place_count + 2, sizeof *state->starts);
    if (!state->members || !state->commands || !state->starts)
        return WS_NO_MEMORY;

    for (size_t step = 0; step < work->step_count; step++)
        if (work->places[step] != WS_NO_NODE)
            state->starts[work->places[step] + 2]++;
    for (size_t place = 0; place < place_count; place++)
        state->starts[place + 2] += state->starts[place + 1];
    for (uint32_t step = 0; step < work->step_count; step++)
        if (work->places[step] != WS_NO_NODE)
            state->members[state->starts[work->places[step] + 1]++] = step;
    return WS_OK;
}

static ws_status rebuild(refitting *state, const ws_command *old, size_t count, ws_command **stored)
{
    if (count == 1) {
        *stored = ws_object_retain(state->commands[0]);
        return WS_OK;
    }

    bool is_fused = old->kind == WS_COMMAND_LAUNCH;
    ws_status status =
        is_fused ? ws_fuse_commands(state->decisions->cache, state->commands, count, old, stored)
                 : ws_merge_commands(state->commands, count, stored);
    return status != WS_UNSUPPORTED
               ? status
               : ws_fail(status, "it is one of %zu nodes that were %s, and now %s", count,
                         is_fused ? "fused" : "merged", ws_last_error());
}

static ws_status refit_place(refitting *state, size_t place)
{
    const uint32_t *steps = state->members + state->starts[place];
    size_t count = state->starts[place + 1] - state->starts[place];
    uint32_t culprit = WS_NO_NODE;
    for (size_t index = 0; index < count; index++) {
        state->commands[index] = new_command(state, steps[index]);
        if (state->commands[index] != old_command(state, steps[index]) &&
            (culprit == WS_NO_NODE || has_moved(state, steps[index])))
            culprit = steps[index];
    }

    const ws_command *old = state->current->shaped->nodes.items[place].command;
    if (culprit == WS_NO_NODE || old->kind == WS_COMMAND_EMPTY)
        return WS_OK;

    ws_command *stored = NULL;
    WS_TRY(blame(state, culprit, rebuild(state, old, count, &stored)));
    ws_status status = ws_dag_replace(&state->next->shaped, place, stored);
    ws_object_release(stored);
    return status;
}

static ws_status refit(refitting *state, ws_dag *source)
{
    WS_TRY(move_temporaries(state, source));
    uint32_t moved = first_moved(state);
    if (moved != WS_NO_NODE)
        WS_TRY(check_dead_writes(state, moved));
    if (moved != WS_NO_NODE && state->decisions->work.is_parallelised)
        WS_TRY(check_order(state));

    WS_TRY(sort_members(state));
    state->next->shaped = ws_object_retain(state->current->shaped);
    for (size_t place = 0; place < state->current->shaped->nodes.count; place++)
        WS_TRY(refit_place(state, place));
    return ws_optimisation_finish(state->next);
}

ws_status ws_optimisation_refit(const ws_optimisation *current, ws_dag *source, ws_node *node,
                                ws_optimisation **made)
{
    refitting state = {.current = current, .decisions = current->decisions, .culprit = node};
    *node = WS_NO_NODE;
    ws_status status = ws_optimisation_begin(current->decisions, &state.next);
    if (status == WS_OK)
        status = refit(&state, source);

    *made = status == WS_OK ? ws_object_retain(state.next) : NULL;
    ws_object_release(state.next);
    ws_free(state.members);
    ws_free(state.starts);
    ws_free((void *)state.commands);
    return status;
}
