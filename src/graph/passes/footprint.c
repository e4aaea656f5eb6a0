#include "graph/passes/footprint.h"

#include <stdlib.h>

#include "kernel/kernel.h"

/* A node may span this many segments freely. Wider ones draw on an allowance, which keeps the
 * passes' time and the number of edges that they can make linear. */
enum { FREE_SEGMENTS = 32, BASE_SEGMENTS = 4096, SEGMENTS_PER_CUT = 8 };

typedef WS_ARRAY(uintptr_t) cut_array;

size_t ws_command_range_count(const ws_command *command)
{
    return command->kind == WS_COMMAND_LAUNCH ? command->launch.arg_count
           : command->kind == WS_COMMAND_COPY ? 2
                                              : command->kind == WS_COMMAND_FILL;
}

const ws_span *ws_command_range(const ws_command *command, size_t index, ws_arg_kind *access)
{
    bool is_launch = command->kind == WS_COMMAND_LAUNCH;
    if (access)
        *access = is_launch ? command->launch.args[index].kind
                  : index   ? WS_ARG_READ
                            : WS_ARG_OVERWRITE;
    if (is_launch)
        return &command->launch.args[index].span;
    if (command->kind == WS_COMMAND_FILL)
        return &command->fill.target;
    return index ? &command->copy.source : &command->copy.target;
}

static const char *launch_opacity(const ws_launch_command *launch)
{
    bool has_range = false;
    for (size_t index = 0; index < launch->arg_count; index++) {
        const ws_argument *argument = &launch->args[index];
        if (argument->kind == WS_ARG_POINTER || argument->kind == WS_ARG_OPAQUE)
            return "it has an unmarked pointer";
        has_range |= argument->span.size != 0;
    }

    if (!((const ws_kernel *)launch->kernel)->facts.is_self_contained)
        return "its module has variables, or cannot be looked into";
    return has_range ? NULL : "it has no marked range";
}

const char *ws_command_opacity(const ws_command *command)
{
    switch (command->kind) {
    case WS_COMMAND_EMPTY:
    case WS_COMMAND_COPY:
    case WS_COMMAND_FILL:
        return NULL;
    case WS_COMMAND_LAUNCH:
        return launch_opacity(&command->launch);
    case WS_COMMAND_CALL:
        return "it calls a host function";
    case WS_COMMAND_RECORD:
        return "it records an event";
    case WS_COMMAND_WAIT:
        return "it waits for an event";
    case WS_COMMAND_CHILD:
        return "it is a child that was not flattened";
    default:
        return "it is another library's";
    }
}

void ws_dag_find_opaque(const ws_dag *dag, const char **reasons)
{
    for (size_t node = 0; node < dag->nodes.count; node++) {
        reasons[node] = ws_command_opacity(dag->nodes.items[node].command);
        for (size_t index = 0; index < dag->nodes.items[node].edge_count; index++) {
            const ws_dag_edge *edge = ws_dag_edge_at(dag, node, index);
            if (edge->kind != WS_DAG_EDGE_FULL)
                reasons[node] = reasons[edge->from] = "it has a programmatic edge";
        }
    }
}

static int compare_cuts(const void *left, const void *right)
{
    uintptr_t a = *(const uintptr_t *)left;
    uintptr_t b = *(const uintptr_t *)right;
    return (a > b) - (a < b);
}

static ws_status find_cuts(const ws_dag *dag, const char **opaque, cut_array *cuts)
{
    for (size_t node = 0; node < dag->nodes.count; node++) {
        const ws_command *command = dag->nodes.items[node].command;
        for (size_t index = 0; !opaque[node] && index < ws_command_range_count(command); index++) {
            const ws_span *span = ws_command_range(command, index, NULL);
            if (span->size) {
                WS_TRY(ws_array_push(cuts, (uintptr_t)span->address));
                WS_TRY(ws_array_push(cuts, (uintptr_t)span->address + span->size));
            }
        }
    }
    if (cuts->count)
        qsort(cuts->items, cuts->count, sizeof *cuts->items, compare_cuts);

    size_t kept = 0;
    for (size_t at = 0; at < cuts->count; at++)
        if (!kept || cuts->items[at] != cuts->items[kept - 1])
            cuts->items[kept++] = cuts->items[at];
    cuts->count = kept;
    return WS_OK;
}

static size_t segment_at(const cut_array *cuts, uintptr_t address)
{
    size_t low = 0;
    for (size_t high = cuts->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (cuts->items[middle] < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Adds to `width` the segments that the command spans past the free ones. */
static ws_status add_accesses(ws_footprints *footprints, const cut_array *cuts,
                              const ws_command *command, size_t *width)
{
    for (size_t index = 0; index < ws_command_range_count(command); index++) {
        ws_access access;
        access.span = ws_command_range(command, index, &access.kind);
        if (!access.span->size)
            continue;

        access.first = segment_at(cuts, (uintptr_t)access.span->address);
        access.end = segment_at(cuts, (uintptr_t)access.span->address + access.span->size);
        *width += WS_MAX(access.end - access.first, FREE_SEGMENTS) - FREE_SEGMENTS;
        WS_TRY(ws_array_push(&footprints->accesses, access));
    }
    return WS_OK;
}

static ws_status add_nodes(ws_footprints *footprints, const ws_dag *dag, const cut_array *cuts)
{
    size_t allowance = BASE_SEGMENTS + SEGMENTS_PER_CUT * (cuts->count + dag->nodes.count);
    for (size_t node = 0; node < dag->nodes.count; node++) {
        size_t width = 0;
        if (!footprints->opaque[node])
            WS_TRY(add_accesses(footprints, cuts, dag->nodes.items[node].command, &width));
        if (width > allowance) {
            footprints->opaque[node] = "its ranges overlap too many different ones to follow";
            footprints->accesses.count = footprints->starts[node];
        } else {
            allowance -= width;
        }
        footprints->starts[node + 1] = footprints->accesses.count;
    }
    return WS_OK;
}

ws_status ws_footprints_create(const ws_dag *dag, ws_footprints *footprints)
{
    *footprints = (ws_footprints){.opaque = ws_allocate(dag->nodes.count, sizeof(const char *)),
                                  .starts = ws_allocate(dag->nodes.count + 1, sizeof(size_t))};
    if (!footprints->opaque || !footprints->starts)
        return WS_NO_MEMORY;

    cut_array cuts = {0};
    ws_dag_find_opaque(dag, footprints->opaque);
    ws_status status = find_cuts(dag, footprints->opaque, &cuts);
    if (status == WS_OK)
        status = add_nodes(footprints, dag, &cuts);
    footprints->segment_count = cuts.count;
    ws_array_free(&cuts);
    return status;
}

void ws_footprints_free(ws_footprints *footprints)
{
    ws_free((void *)footprints->opaque);
    ws_free(footprints->starts);
    ws_array_free(&footprints->accesses);
}
