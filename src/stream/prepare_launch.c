#include "base/sized.h"
#include "device/buffer.h"
#include "kernel/kernel.h"
#include "stream/prepare.h"

static ws_dim3 without_zeros(ws_dim3 size)
{
    return (ws_dim3){WS_MAX(size.x, 1), WS_MAX(size.y, 1), WS_MAX(size.z, 1)};
}

static uint64_t volume(ws_dim3 size)
{
    return (uint64_t)size.x * size.y * size.z;
}

static inline ws_status check_extent(const char *what, ws_dim3 size, const uint32_t limit[3])
{
    if (size.x <= limit[0] && size.y <= limit[1] && size.z <= limit[2])
        return WS_OK;

    return ws_fail(WS_INVALID, "a %s of %u x %u x %u is past the device's limit of %u x %u x %u",
                   what, size.x, size.y, size.z, limit[0], limit[1], limit[2]);
}

static ws_status check_shape(const ws_kernel *kernel, const ws_launch_command *launch)
{
    const ws_device_info *info = &kernel->device->info;
    WS_TRY(check_extent("grid", launch->grid, info->max_grid));
    WS_TRY(check_extent("block", launch->block, info->max_block));
    if (volume(launch->block) > kernel->facts.max_block_threads)
        return ws_fail(WS_INVALID, "a block of %llu threads is more than the kernel's limit of %u",
                       (unsigned long long)volume(launch->block), kernel->facts.max_block_threads);

    size_t fixed = kernel->facts.static_shared_bytes;
    if (fixed > info->max_shared_bytes || launch->shared_bytes > info->max_shared_bytes - fixed)
        return ws_fail(WS_INVALID,
                       "%zu bytes of dynamic and %zu of static shared memory are more than the "
                       "device's %llu",
                       launch->shared_bytes, fixed, (unsigned long long)info->max_shared_bytes);
    return WS_OK;
}

__attribute__((noinline)) static ws_status check_cluster(const ws_device *device,
                                                         const ws_launch_command *launch)
{
    ws_dim3 grid = launch->grid;
    ws_dim3 cluster = launch->cluster;
    if (!(device->info.features & WS_FEATURE_CLUSTERS))
        return ws_fail(WS_UNSUPPORTED, "%s has no thread block clusters", device->info.name);
    if (grid.x % cluster.x || grid.y % cluster.y || grid.z % cluster.z)
        return ws_fail(WS_INVALID,
                       "a cluster of %u x %u x %u does not divide a grid of %u x %u x %u",
                       cluster.x, cluster.y, cluster.z, grid.x, grid.y, grid.z);
    return WS_OK;
}

__attribute__((noinline)) static ws_status check_cooperative(const ws_device *device,
                                                             const ws_launch_command *launch)
{
    if (!(device->info.features & WS_FEATURE_COOPERATIVE))
        return ws_fail(WS_UNSUPPORTED, "%s has no cooperative launches", device->info.name);

    uint32_t resident = 0;
    WS_TRY(device->backend->modules.resident_blocks(device->self, launch->function,
                                                    (uint32_t)volume(launch->block),
                                                    launch->shared_bytes, &resident));
    if (volume(launch->grid) > resident)
        return ws_fail(WS_INVALID, "%llu cooperative blocks are more than the %u that fit at once",
                       (unsigned long long)volume(launch->grid), resident);
    return WS_OK;
}

static ws_status read_shape(ws_kernel *kernel, const ws_launch *given, ws_launch_command *launch)
{
    if (given->grid.x == 0)
        return ws_fail(WS_INVALID, "the grid's x is 0");
    if (given->flags &
        ~(uint32_t)(WS_LAUNCH_COOPERATIVE | WS_LAUNCH_OVERLAP | WS_LAUNCH_ELEMENTWISE))
        return ws_fail(WS_INVALID, "0x%x has a bit that is not a launch flag", given->flags);

    launch->grid = without_zeros(given->grid);
    launch->block = without_zeros(given->block);
    launch->flags = given->flags;
    launch->shared_bytes = given->shared_bytes;
    if (kernel->facts.layout)
        WS_TRY(ws_prepare_block(kernel->facts.layout, given->block, &launch->block));
    WS_TRY(check_shape(kernel, launch));

    if (given->cluster.x || given->cluster.y || given->cluster.z) {
        launch->cluster = without_zeros(given->cluster);
        WS_TRY(check_cluster(kernel->device, launch));
    }
    return launch->flags & WS_LAUNCH_COOPERATIVE ? check_cooperative(kernel->device, launch)
                                                 : WS_OK;
}

static ws_status read_range(const ws_device *device, const ws_arg *arg, ws_span *span)
{
    ws_buffer *buffer = arg->value.buffer;
    if (!buffer)
        return WS_OK;

    WS_TRY(ws_device_check_same(device, buffer->device, "the buffer"));
    size_t rest = buffer->size - WS_MIN(arg->offset, buffer->size);
    return ws_buffer_span(buffer, arg->offset, arg->size == WS_TO_END ? rest : arg->size, span);
}

static ws_status read_argument(const ws_device *device, const ws_arg *arg, ws_argument *argument,
                               void **value)
{
    *argument = (ws_argument){.kind = arg->kind, .size = sizeof(void *)};
    *value = (void *)&arg->value;
    switch (arg->kind) {
    case WS_ARG_I32:
    case WS_ARG_U32:
    case WS_ARG_F32:
        argument->size = sizeof(uint32_t);
        return WS_OK;
    case WS_ARG_I64:
    case WS_ARG_U64:
    case WS_ARG_F64:
        argument->size = sizeof(uint64_t);
        return WS_OK;
    case WS_ARG_POINTER:
        return WS_OK;
    case WS_ARG_BYTES:
    case WS_ARG_OPAQUE:
        argument->size = arg->size;
        *value = (void *)arg->value.pointer;
        return arg->size && *value ? WS_OK : ws_fail(WS_INVALID, "its bytes are NULL or empty");
    case WS_ARG_READ:
    case WS_ARG_WRITE:
    case WS_ARG_OVERWRITE:
        *value = &argument->span.address;
        return read_range(device, arg, &argument->span);
    }
    return ws_fail(WS_INVALID, "%d is not a kind of argument", (int)arg->kind);
}

/* A layout has stricter limits, which are checked later and explained better. */
static size_t argument_room(const ws_kernel *kernel)
{
    return kernel->facts.layout ? UINT32_MAX : kernel->device->backend->max_argument_bytes;
}

static ws_status read_arguments(const ws_kernel *kernel, const ws_arg *args,
                                ws_launch_command *launch)
{
    const ws_function_facts *facts = &kernel->facts;
    size_t room = argument_room(kernel);
    for (size_t index = 0; index < launch->arg_count; index++) {
        ws_argument *argument = &launch->args[index];
        ws_status status =
            read_argument(kernel->device, &args[index], argument, &launch->values[index]);
        if (status != WS_OK)
            return ws_fail(status, "argument %zu: %s", index, ws_last_error());

        if (facts->arg_count != WS_ARGS_UNKNOWN && argument->size != facts->arg_sizes[index])
            return ws_fail(WS_INVALID, "argument %zu has %zu bytes, but the kernel takes %zu",
                           index, argument->size, facts->arg_sizes[index]);
        if (argument->size > room)
            return ws_fail(WS_OVER_LIMIT, "the arguments have more than %zu bytes",
                           argument_room(kernel));
        room -= argument->size;
    }
    return WS_OK;
}

static ws_status make_room(const ws_kernel *kernel, const ws_launch *given,
                           ws_launch_command *launch)
{
    size_t count = given->arg_count;
    size_t wanted = kernel->facts.arg_count;
    if (wanted != WS_ARGS_UNKNOWN && count != wanted)
        return ws_fail(WS_INVALID, "it takes %zu argument%s, not %zu", wanted,
                       wanted == 1 ? "" : "s", count);
    if (count && !given->args)
        return ws_fail(WS_INVALID, "`args` is NULL, but `arg_count` is %zu", count);
    if (count > argument_room(kernel))
        return ws_fail(WS_OVER_LIMIT, "%zu arguments are too many", count);

    launch->arg_count = count;
    if (count <= WS_INLINE_ARGS)
        return WS_OK;

    ws_argument *room = ws_allocate(count, sizeof(ws_argument) + sizeof(void *));
    if (!room)
        return WS_NO_MEMORY;
    launch->args = room;
    launch->values = (void **)(room + count);
    return WS_OK;
}

static ws_status read_launch(ws_device *device, ws_kernel *kernel, const ws_launch *launch,
                             ws_launch_command *command)
{
    ws_launch resized;
    if (launch->struct_size != sizeof resized) {
        WS_TRY(ws_sized_read(&resized, launch));
        launch = &resized;
    }

    WS_TRY(ws_device_check_same(device, kernel->device, "the kernel"));
    WS_TRY(read_shape(kernel, launch, command));
    WS_TRY(make_room(kernel, launch, command));
    WS_TRY(read_arguments(kernel, launch->args, command));
    return kernel->facts.layout ? ws_prepare_bindings(kernel, command) : WS_OK;
}

WS_HOT ws_status ws_prepare_launch(ws_device *device, ws_kernel *kernel, const ws_launch *launch,
                                   ws_prepared_launch *prepared)
{
    if (!kernel || !launch)
        return ws_fail(WS_INVALID, "the %s is NULL", kernel ? "launch" : "kernel");

    /* Field by field: clearing the whole command first is a good part of this function's time. */
    ws_launch_command *command = &prepared->command.launch;
    prepared->command.kind = WS_COMMAND_LAUNCH;
    prepared->command.priority = 0;
    command->kernel = &kernel->object;
    command->function = kernel->function;
    command->name = kernel->name;
    command->cluster = (ws_dim3){0};
    command->args = prepared->args;
    command->values = prepared->values;

    ws_status status = read_launch(device, kernel, launch, command);
    if (status == WS_OK)
        return WS_OK;

    ws_prepared_launch_free(prepared);
    return ws_fail(status, "cannot launch %s: %s", kernel->name, ws_last_error());
}
