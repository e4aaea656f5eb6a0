#include "graph/passes/fusion/layout.h"

#include <string.h>

#include "base/hash.h"
#include "graph/passes/footprint.h"
#include "graph/passes/fusion/options.h"

/* Every CUDA device takes 4 KiB of parameters. A range may become two of them. */
enum { MAX_PARAMETER_BYTES = 4000, PARAMETER_ROOM = 16, FIXED_PARAMETERS = 3 };

static bool writes(const ws_argument *argument)
{
    return argument->span.size && argument->kind != WS_ARG_READ;
}

static bool are_same(const ws_span *a, const ws_span *b)
{
    return a->address == b->address && a->size == b->size;
}

static bool overlap_partly(const ws_launch_command *a, const ws_launch_command *b)
{
    for (const ws_argument *x = a->args; x < a->args + a->arg_count; x++)
        for (const ws_argument *y = b->args; x->span.size && y < b->args + b->arg_count; y++)
            if ((writes(x) || writes(y)) && ws_spans_overlap(&x->span, &y->span) &&
                !are_same(&x->span, &y->span))
                return true;
    return false;
}

const char *ws_fusion_obstacle(const ws_command *command)
{
    const ws_launch_command *launch = &command->launch;
    const ws_kernel *kernel = (const ws_kernel *)launch->kernel;
    if (ws_command_opacity(command))
        return ws_command_opacity(command);
    if (launch->flags != WS_LAUNCH_ELEMENTWISE || launch->cluster.x)
        return "it is cooperative, overlaps another kernel or has clusters";
    if (launch->shared_bytes || kernel->facts.static_shared_bytes)
        return "it uses shared memory";
    if (!kernel->recipe || kernel->recipe->request.source.language != WS_LANGUAGE_CUDA)
        return "it was not loaded from CUDA C source";
    if (overlap_partly(launch, launch))
        return "two of its ranges overlap without being the same";
    return ws_fusion_options_obstacle(&kernel->recipe->request.source);
}

static const char *pair_conflict(const ws_command *a, const ws_command *b)
{
    if (memcmp(&a->launch.grid, &b->launch.grid, sizeof(ws_dim3)) != 0 ||
        memcmp(&a->launch.block, &b->launch.block, sizeof(ws_dim3)) != 0)
        return "their launch shapes differ";
    if (a->priority != b->priority)
        return "their priorities differ";
    if (!ws_fusion_options_agree(&ws_recipe_of(a)->request.source,
                                 &ws_recipe_of(b)->request.source))
        return "they were compiled with different options";
    return NULL;
}

const char *ws_fusion_conflict(ws_command *const *stages, size_t split, size_t count)
{
    const char *conflict = pair_conflict(stages[0], stages[split]);
    if (conflict)
        return conflict;

    size_t bytes = 0;
    for (size_t stage = 0; stage < count; stage++) {
        const ws_launch_command *launch = &stages[stage]->launch;
        for (size_t index = 0; index < launch->arg_count; index++)
            bytes += ws_round_up(launch->args[index].size, PARAMETER_ROOM);
        if (bytes > MAX_PARAMETER_BYTES)
            return "together they have too many arguments";
    }

    for (size_t first = 0; first < split; first++)
        for (size_t second = split; second < count; second++)
            if (overlap_partly(&stages[first]->launch, &stages[second]->launch))
                return "their ranges overlap without being the same";
    return NULL;
}

/* The threads of a launch in one dimension whose indices fit an int; otherwise 0. */
static uint64_t threads_in_line(const ws_launch_command *launch)
{
    uint64_t threads = (uint64_t)launch->grid.x * launch->block.x;
    bool is_flat = (launch->grid.y | launch->grid.z | launch->block.y | launch->block.z) == 1;
    return is_flat && threads <= INT32_MAX ? threads : 0;
}

/* An integer for which the grid has just enough blocks. */
static bool is_count(const ws_launch_command *launch, size_t index)
{
    const ws_argument *argument = &launch->args[index];
    if (argument->kind < WS_ARG_I32 || argument->kind > WS_ARG_U64)
        return false;

    uint64_t value = argument->size == sizeof(uint32_t) ? *(const uint32_t *)launch->values[index]
                                                        : *(const uint64_t *)launch->values[index];
    uint64_t threads = threads_in_line(launch);
    return value <= threads && threads - value < launch->block.x;
}

static uint32_t find_range(const ws_fusion_layout *layout, const ws_span *span)
{
    uint32_t index = 0;
    while (index < layout->ranges.count && !are_same(layout->ranges.items[index].span, span))
        index++;
    return index;
}

static ws_status list_ranges(ws_fusion_layout *layout)
{
    for (size_t stage = 0; stage < layout->stage_count; stage++) {
        const ws_launch_command *launch = &layout->stages[stage]->launch;
        for (const ws_argument *at = launch->args; at < launch->args + launch->arg_count; at++)
            if (writes(at) && find_range(layout, &at->span) == layout->ranges.count)
                WS_TRY(ws_array_push(&layout->ranges,
                                     (ws_fused_range){.span = &at->span, .stage = UINT32_MAX}));
    }
    return WS_OK;
}

static ws_status route_count(ws_fusion_layout *layout, ws_fused_count count)
{
    uint32_t index = 0;
    while (index < layout->counts.count &&
           (layout->counts.items[index].size != count.size ||
            memcmp(layout->counts.items[index].value, count.value, count.size) != 0))
        index++;

    if (index == layout->counts.count)
        WS_TRY(ws_array_push(&layout->counts, count));
    ws_key_add(&layout->key, &count.size, sizeof count.size);
    return ws_array_push(&layout->routes, (ws_route){WS_ROUTE_COUNT, index});
}

static ws_status route(ws_fusion_layout *layout, uint32_t stage, uint32_t index)
{
    const ws_launch_command *launch = &layout->stages[stage]->launch;
    const ws_argument *argument = &launch->args[index];
    if (is_count(launch, index))
        return route_count(layout, (ws_fused_count){argument->size, launch->values[index]});

    uint32_t found = find_range(layout, &argument->span);
    if (found == layout->ranges.count)
        return ws_array_push(&layout->routes, (ws_route){WS_ROUTE_OWN, 0});

    ws_fused_range *range = &layout->ranges.items[found];
    if (range->stage == UINT32_MAX) {
        range->stage = stage;
        range->argument = index;
    }
    range->is_read |= range->stage == stage && argument->kind != WS_ARG_OVERWRITE;
    ws_key_add(&layout->key, &range->is_read, sizeof range->is_read);
    return ws_array_push(&layout->routes, (ws_route){WS_ROUTE_RANGE, found});
}

ws_status ws_fusion_layout_create(ws_command *const *stages, size_t count, ws_fusion_layout *layout)
{
    *layout = (ws_fusion_layout){.stages = stages, .stage_count = count};
    WS_TRY(list_ranges(layout));
    for (uint32_t stage = 0; stage < count; stage++) {
        const ws_recipe *recipe = ws_recipe_of(stages[stage]);
        ws_key_add(&layout->key, &recipe->request.key, sizeof recipe->request.key);
        ws_key_add(&layout->key, recipe->dependencies, recipe->dependencies_size);
        layout->first_routes[stage] = layout->routes.count;
        for (uint32_t index = 0; index < stages[stage]->launch.arg_count; index++)
            WS_TRY(route(layout, stage, index));
    }
    ws_key_add(&layout->key, layout->routes.items, layout->routes.count * sizeof(ws_route));
    return WS_OK;
}

void ws_fusion_layout_free(ws_fusion_layout *layout)
{
    ws_array_free(&layout->routes);
    ws_array_free(&layout->ranges);
    ws_array_free(&layout->counts);
}

static void pass(ws_launch_command *launch, ws_argument argument, const void *value)
{
    launch->args[launch->arg_count] = argument;
    launch->values[launch->arg_count++] = (void *)value;
}

static void pass_integer(ws_launch_command *launch, size_t size, const void *value)
{
    ws_arg_kind kind = size == sizeof(uint32_t) ? WS_ARG_U32 : WS_ARG_U64;
    pass(launch, (ws_argument){.kind = kind, .size = size}, value);
}

static void pass_arguments(const ws_fusion_layout *layout, const uint64_t *threads,
                           ws_launch_command *launch)
{
    static const uint32_t zero = 0, every_stage = UINT32_MAX;
    pass_integer(launch, sizeof *threads, threads);
    pass_integer(launch, sizeof zero, &zero);
    pass_integer(launch, sizeof every_stage, &every_stage);
    for (size_t index = 0; index < layout->ranges.count; index++) {
        const ws_fused_range *range = &layout->ranges.items[index];
        ws_arg_kind access = range->is_read ? WS_ARG_WRITE : WS_ARG_OVERWRITE;
        pass(launch, (ws_argument){access, sizeof(void *), *range->span}, &range->span->address);
        pass_integer(launch, sizeof range->span->size, &range->span->size);
    }
    for (size_t index = 0; index < layout->counts.count; index++)
        pass_integer(launch, layout->counts.items[index].size, layout->counts.items[index].value);

    for (size_t stage = 0; stage < layout->stage_count; stage++) {
        const ws_launch_command *own = &layout->stages[stage]->launch;
        for (size_t index = 0; index < own->arg_count; index++)
            if (ws_route_of(layout, stage, index).kind == WS_ROUTE_OWN)
                pass(launch, own->args[index], own->values[index]);
    }
}

/* A range of no bytes serves only as an address, such as the end of another range. */
static bool compares_addresses(const ws_fusion_layout *layout)
{
    for (size_t stage = 0; stage < layout->stage_count; stage++) {
        const ws_launch_command *launch = &layout->stages[stage]->launch;
        for (const ws_argument *at = launch->args; at < launch->args + launch->arg_count; at++)
            if (at->span.address && !at->span.size)
                return true;
    }
    return false;
}

ws_status ws_fusion_launch(const ws_fusion_layout *layout, ws_kernel *kernel, ws_command **stored)
{
    const ws_command *first = layout->stages[0];
    ws_dim3 block = first->launch.block;
    if ((uint64_t)block.x * block.y * block.z > kernel->facts.max_block_threads)
        return ws_fail(WS_UNSUPPORTED,
                       "the fused kernel has registers for blocks of only %u threads",
                       kernel->facts.max_block_threads);

    size_t room = FIXED_PARAMETERS + 2 * layout->routes.count;
    ws_argument *args = ws_allocate(room, sizeof *args + sizeof(void *));
    if (!args)
        return WS_NO_MEMORY;

    uint64_t threads = compares_addresses(layout) ? 0 : threads_in_line(&first->launch);
    ws_command command = {.kind = WS_COMMAND_LAUNCH,
                          .priority = first->priority,
                          .launch = {.kernel = &kernel->object,
                                     .function = kernel->function,
                                     .name = kernel->name,
                                     .grid = first->launch.grid,
                                     .block = block,
                                     .args = args,
                                     .values = (void **)(args + room)}};
    pass_arguments(layout, &threads, &command.launch);
    *stored = ws_command_store(&command);
    ws_free(args);
    return *stored ? WS_OK : WS_NO_MEMORY;
}
