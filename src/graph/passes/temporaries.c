#include "graph/passes/temporaries.h"

#include <stdlib.h>
#include <string.h>

#include "device/buffer.h"
#include "graph/passes/footprint.h"
#include "graph/passes/rewrite.h"

enum { BUFFER_ALIGNMENT = 256 };

ws_temporary *ws_temporaries_find(const ws_temporaries *temporaries, const ws_span *span)
{
    const ws_buffer *buffer = (const ws_buffer *)span->owner;
    uint64_t index = buffer ? ws_map_get(&temporaries->by_serial, buffer->serial) : WS_MAP_ABSENT;
    return index == WS_MAP_ABSENT ? NULL : &temporaries->list.items[index];
}

static ws_status read_list(ws_device *device, const ws_optimizer_options *options,
                           ws_temporaries *temporaries)
{
    for (size_t number = 0; number < options->temporary_count; number++) {
        ws_buffer *buffer = options->temporaries ? options->temporaries[number] : NULL;
        if (!buffer)
            return ws_fail(WS_INVALID, "temporary %zu of %zu is NULL", number,
                           options->temporary_count);
        WS_TRY(ws_device_check_same(device, buffer->device, "a temporary"));
        if (ws_map_get(&temporaries->by_serial, buffer->serial) != WS_MAP_ABSENT)
            continue;

        ws_temporary fresh = {.buffer = buffer,
                              .number = number,
                              .host = temporaries->list.count,
                              .is_owned = buffer->owned,
                              .memory = ws_host_span(buffer->allocation.address, buffer->size)};
        if (buffer->memory != WS_MEMORY_DEVICE)
            fresh.obstacle = "it is pinned host memory";
        else if ((uintptr_t)buffer->allocation.address % BUFFER_ALIGNMENT && !buffer->owned)
            fresh.obstacle = "its address is not a multiple of 256";
        WS_TRY(ws_map_add(&temporaries->by_serial, buffer->serial, fresh.host));
        WS_TRY(ws_array_push(&temporaries->list, fresh));
    }
    return WS_OK;
}

/* The temporaries by address, to find those that the graph reaches by another way. */
typedef struct extent {
    uintptr_t start;
    uintptr_t end;
    uintptr_t reach; /* The highest end up to here. */
    ws_temporary *temporary;
} extent;

typedef struct survey {
    ws_temporaries *temporaries;
    extent *extents;
} survey;

static int by_start(const void *left, const void *right)
{
    const extent *a = left;
    const extent *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static void sort_extents(survey *state)
{
    size_t count = state->temporaries->list.count;
    for (size_t index = 0; index < count; index++) {
        ws_temporary *temporary = &state->temporaries->list.items[index];
        uintptr_t start = (uintptr_t)temporary->buffer->allocation.address;
        state->extents[index] = (extent){start, start + temporary->buffer->size, 0, temporary};
    }
    qsort(state->extents, count, sizeof *state->extents, by_start);

    uintptr_t reach = 0;
    for (size_t index = 0; index < count; index++) {
        reach = WS_MAX(reach, state->extents[index].end);
        state->extents[index].reach = reach;
    }
}

/* Keeps in place each temporary, but `own`, that overlaps these bytes. Gives whether any does. */
static bool pin(survey *state, uintptr_t start, uintptr_t end, const ws_temporary *own,
                const char *obstacle)
{
    size_t low = 0;
    for (size_t high = state->temporaries->list.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (state->extents[middle].start < end)
            low = middle + 1;
        else
            high = middle;
    }

    bool found = false;
    while (low-- > 0 && state->extents[low].reach > start) {
        if (state->extents[low].end > start && state->extents[low].temporary != own) {
            state->extents[low].temporary->obstacle = obstacle;
            found = true;
        }
    }
    return found;
}

static void pin_unmarked(survey *state, const ws_launch_command *launch)
{
    for (size_t index = 0; index < launch->arg_count; index++) {
        const ws_argument *argument = &launch->args[index];
        if (argument->kind != WS_ARG_POINTER && argument->kind != WS_ARG_OPAQUE)
            continue;

        uintptr_t address;
        for (size_t at = 0; at + sizeof address <= argument->size; at++) {
            memcpy(&address, (const char *)launch->values[index] + at, sizeof address);
            pin(state, address, address + 1, NULL, "an unmarked pointer leads into it");
        }
    }
}

static ws_status visit(survey *state, uint32_t step, const ws_command *command, bool is_in_child)
{
    static const char aliased[] = "the graph reaches its memory through another buffer too";
    if (command->kind == WS_COMMAND_LAUNCH)
        pin_unmarked(state, &command->launch);

    for (size_t index = 0; index < ws_command_range_count(command); index++) {
        const ws_span *span = ws_command_range(command, index, NULL);
        ws_temporary *own = ws_temporaries_find(state->temporaries, span);
        uintptr_t start = (uintptr_t)span->address;
        bool overlaps = span->size && pin(state, start, start + span->size, own, aliased);
        if (!own)
            continue;

        if (overlaps || is_in_child)
            own->obstacle = overlaps ? aliased : "a child that was not flattened uses it";
        if (!own->users.count || own->users.items[own->users.count - 1] != step)
            WS_TRY(ws_array_push(&own->users, step));
    }
    return WS_OK;
}

static ws_status visit_steps(survey *state, const ws_dag *steps)
{
    sort_extents(state);
    for (uint32_t step = 0; step < steps->nodes.count; step++) {
        const ws_command *command = steps->nodes.items[step].command;
        const ws_dag *child = command->kind == WS_COMMAND_CHILD ? command->graph.dag : NULL;
        WS_TRY(visit(state, step, command, false));
        for (size_t node = 0; child && node < child->nodes.count; node++)
            WS_TRY(visit(state, step, child->nodes.items[node].command, true));
    }
    return WS_OK;
}

ws_status ws_temporaries_create(ws_device *device, const ws_optimizer_options *options,
                                const ws_dag *steps, ws_temporaries *temporaries)
{
    *temporaries = (ws_temporaries){0};
    WS_TRY(read_list(device, options, temporaries));
    if (!temporaries->list.count)
        return WS_OK;

    survey state = {temporaries, ws_allocate(temporaries->list.count, sizeof *state.extents)};
    ws_status status = state.extents ? visit_steps(&state, steps) : WS_NO_MEMORY;
    ws_free(state.extents);
    return status;
}

void ws_temporaries_free(ws_temporaries *temporaries)
{
    for (size_t index = 0; index < temporaries->list.count; index++)
        ws_array_free(&temporaries->list.items[index].users);
    ws_array_free(&temporaries->list);
    ws_map_free(&temporaries->by_serial);
}

size_t ws_temporaries_bytes(const ws_temporaries *temporaries)
{
    size_t bytes = 0;
    for (size_t index = 0; index < temporaries->list.count; index++) {
        const ws_temporary *temporary = &temporaries->list.items[index];
        if (temporary->users.count && temporary->host == index)
            bytes += temporary->buffer->size;
    }
    return bytes;
}

/* The buffer that a range moves to, or NULL. */
static ws_buffer *new_home(const ws_temporaries *temporaries, const ws_span *span)
{
    const ws_temporary *temporary = ws_temporaries_find(temporaries, span);
    if (!temporary)
        return NULL;

    const ws_temporary *host = &temporaries->list.items[temporary->host];
    return host && host != temporary ? host->buffer : NULL;
}

/* `room` is as for ws_command_copy. */
static ws_status store_moved(const ws_temporaries *temporaries, const ws_command *command,
                             void *room, ws_command **stored)
{
    ws_command copy;
    ws_command_copy(&copy, command, room);
    for (size_t index = 0; index < ws_command_range_count(&copy); index++) {
        ws_span *span = (ws_span *)ws_command_range(&copy, index, NULL);
        ws_buffer *home = new_home(temporaries, span);
        if (home)
            WS_TRY(ws_buffer_span(home, span->offset, span->size, span));
        if (home && copy.kind == WS_COMMAND_LAUNCH)
            copy.launch.values[index] = (void *)&span->address;
    }

    *stored = ws_command_store(&copy);
    return *stored ? WS_OK : WS_NO_MEMORY;
}

static ws_status rebind_node(const ws_temporaries *temporaries, ws_dag **dag, size_t node)
{
    const ws_command *command = (*dag)->nodes.items[node].command;
    bool moves = false;
    for (size_t index = 0; index < ws_command_range_count(command); index++)
        moves = moves || new_home(temporaries, ws_command_range(command, index, NULL));
    if (!moves)
        return WS_OK;

    ws_command *stored = NULL;
    void *room = ws_allocate(ws_command_extra_bytes(command), 1);
    ws_status status = room ? store_moved(temporaries, command, room, &stored) : WS_NO_MEMORY;
    if (status == WS_OK)
        status = ws_dag_replace(dag, node, stored);
    ws_object_release(stored);
    ws_free(room);
    return status;
}

static ws_status rebind_child(const ws_temporaries *temporaries, ws_dag **dag, size_t node)
{
    const ws_command *command = (*dag)->nodes.items[node].command;
    ws_command child;
    ws_command_copy(&child, command, NULL);
    ws_object_retain(child.graph.dag);

    ws_status status = WS_OK;
    for (size_t inner = 0; status == WS_OK && inner < child.graph.dag->nodes.count; inner++)
        status = rebind_node(temporaries, &child.graph.dag, inner);
    if (status == WS_OK && child.graph.dag != command->graph.dag) {
        ws_command *stored = ws_command_store(&child);
        status = stored ? ws_dag_replace(dag, node, stored) : WS_NO_MEMORY;
        ws_object_release(stored);
    }
    ws_object_release(child.graph.dag);
    return status;
}

ws_status ws_temporaries_rebind(const ws_temporaries *temporaries, ws_dag *dag, ws_dag **rebound)
{
    *rebound = ws_object_retain(dag);
    for (size_t node = 0; temporaries->list.count && node < dag->nodes.count; node++)
        WS_TRY(dag->nodes.items[node].command->kind == WS_COMMAND_CHILD
                   ? rebind_child(temporaries, rebound, node)
                   : rebind_node(temporaries, rebound, node));
    return WS_OK;
}

static bool is_used_by(const ws_temporary *temporary, uint32_t step)
{
    return temporary->users.count && bsearch(&step, temporary->users.items, temporary->users.count,
                                             sizeof step, ws_compare_nodes);
}

static ws_status check_ranges(const ws_temporaries *temporaries, uint32_t step,
                              const ws_command *command)
{
    for (size_t index = 0; index < ws_command_range_count(command); index++) {
        const ws_temporary *temporary =
            ws_temporaries_find(temporaries, ws_command_range(command, index, NULL));
        if (temporary && temporary->is_shared && !is_used_by(temporary, step))
            return ws_fail(WS_UNSUPPORTED,
                           "it would use temporary %zu, whose memory others have at that time",
                           temporary->number);
    }
    return WS_OK;
}

ws_status ws_temporaries_check(const ws_temporaries *temporaries, uint32_t step,
                               const ws_command *command)
{
    const ws_dag *child = command->kind == WS_COMMAND_CHILD ? command->graph.dag : NULL;
    for (size_t node = 0; child && node < child->nodes.count; node++)
        WS_TRY(check_ranges(temporaries, step, child->nodes.items[node].command));
    return check_ranges(temporaries, step, command);
}

/* The commands of a step are those at each index below the count. */
static size_t command_count(const ws_dag *steps, size_t step)
{
    const ws_command *command = steps->nodes.items[step].command;
    return command->kind == WS_COMMAND_CHILD ? command->graph.dag->nodes.count : 1;
}

static const ws_command *command_at(const ws_dag *steps, size_t step, size_t index)
{
    const ws_command *command = steps->nodes.items[step].command;
    return command->kind == WS_COMMAND_CHILD ? command->graph.dag->nodes.items[index].command
                                             : command;
}

static void mark_named(const ws_temporaries *temporaries, const ws_command *command, bool *named)
{
    for (size_t index = 0; index < ws_command_range_count(command); index++) {
        const ws_temporary *temporary =
            ws_temporaries_find(temporaries, ws_command_range(command, index, NULL));
        if (temporary)
            named[temporary->host] = true;
    }
}

/* Two allocations of ours meet only if one has been freed. */
static ws_status check_alias(const ws_temporaries *temporaries, const bool *named,
                             const ws_span *span)
{
    bool is_owned = span->owner && ((const ws_buffer *)span->owner)->owned;
    const ws_temporary *own = ws_temporaries_find(temporaries, span);
    for (size_t index = 0; span->size && index < temporaries->list.count; index++) {
        const ws_temporary *other = &temporaries->list.items[index];
        if (other != own && other->is_shared && named[other->host] &&
            !(is_owned && other->is_owned) && ws_spans_overlap(span, &other->memory))
            return ws_fail(WS_UNSUPPORTED,
                           "it would have another way into temporary %zu, which shares memory",
                           other->number);
    }
    return WS_OK;
}

static ws_status check_aliases(const ws_temporaries *temporaries, const bool *named,
                               const ws_command *command)
{
    for (size_t index = 0; index < ws_command_range_count(command); index++) {
        ws_arg_kind kind;
        WS_TRY(check_alias(temporaries, named, ws_command_range(command, index, &kind)));
        if (kind != WS_ARG_POINTER && kind != WS_ARG_OPAQUE)
            continue;

        ws_span byte = {.size = 1};
        const char *value = command->launch.values[index];
        for (size_t at = 0; at + sizeof byte.address <= command->launch.args[index].size; at++) {
            memcpy((void *)&byte.address, value + at, sizeof byte.address);
            WS_TRY(check_alias(temporaries, named, &byte));
        }
    }
    return WS_OK;
}

/* Where no step names a host any more, its sharing has ended. */
ws_status ws_temporaries_check_aliases(const ws_temporaries *temporaries, const ws_dag *steps,
                                       uint32_t *step)
{
    if (!temporaries->list.count)
        return WS_OK;

    bool *named = ws_allocate(temporaries->list.count, sizeof *named);
    if (!named)
        return WS_NO_MEMORY;
    for (size_t node = 0; node < steps->nodes.count; node++)
        for (size_t index = 0; index < command_count(steps, node); index++)
            mark_named(temporaries, command_at(steps, node, index), named);

    ws_status status = WS_OK;
    for (uint32_t node = 0; status == WS_OK && node < steps->nodes.count; node++) {
        *step = node;
        for (size_t index = 0; status == WS_OK && index < command_count(steps, node); index++)
            status = check_aliases(temporaries, named, command_at(steps, node, index));
    }
    ws_free(named);
    return status;
}
