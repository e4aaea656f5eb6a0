/* Checking a launch against the layout of a kernel that binds buffers. */
#include "kernel/kernel.h"
#include "stream/prepare.h"

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

ws_status ws_prepare_block(const ws_signature *layout, ws_dim3 given, ws_dim3 *block)
{
    ws_dim3 fixed = layout->block;
    if (!fixed.x)
        return WS_OK;

    bool is_given = given.x || given.y || given.z;
    if (is_given && (block->x != fixed.x || block->y != fixed.y || block->z != fixed.z))
        return ws_fail(WS_INVALID,
                       "its code fixes a block of %u x %u x %u, not %u x %u x %u; leave the block "
                       "out, or change it with a define if a constant sets it",
                       fixed.x, fixed.y, fixed.z, block->x, block->y, block->z);
    *block = fixed;
    return WS_OK;
}

static ws_status check_range(const ws_device_info *info, const ws_binding *binding,
                             const ws_argument *argument)
{
    const ws_span *span = &argument->span;
    if (!span->owner || !span->size)
        return ws_fail(WS_INVALID, "%s cannot bind %s", info->name,
                       span->owner ? "an empty range" : "a NULL buffer");
    if (!span->handle)
        return ws_fail(WS_UNSUPPORTED, "kernels on %s cannot use a pinned buffer; copy from it",
                       info->name);
    if (info->binding_alignment > 1 && span->offset % info->binding_alignment)
        return ws_fail(WS_INVALID, "offset %zu is not a multiple of %u, as %s needs", span->offset,
                       info->binding_alignment, info->name);
    if (span->size > info->max_binding_bytes)
        return ws_fail(WS_OVER_LIMIT, "a range of %zu bytes is more than the %llu that %s can bind",
                       span->size, (unsigned long long)info->max_binding_bytes, info->name);
    if (ws_round_up(span->size, binding->rounds_up ? sizeof(uint32_t) : 1) < binding->least_size)
        return ws_fail(WS_INVALID, "the range has %zu bytes, but the kernel needs at least %zu",
                       span->size, binding->least_size);
    if (binding->is_written && argument->kind == WS_ARG_READ)
        return ws_fail(WS_INVALID, "it is marked as read, but the kernel writes it");
    if (binding->is_read_only && argument->kind == WS_ARG_OVERWRITE)
        return ws_fail(WS_INVALID, "it is marked as overwritten, but the kernel can only read it");
    return WS_OK;
}

static ws_status check_ranges(const ws_kernel *kernel, const ws_launch_command *launch)
{
    const ws_binding *binding = kernel->facts.layout->bindings;
    for (size_t index = 0, bound = 0; index < launch->arg_count; index++) {
        if (!ws_argument_is_buffer(&launch->args[index]))
            continue;

        const char *name = binding[bound].name ? binding[bound].name : "";
        ws_status status =
            check_range(&kernel->device->info, &binding[bound], &launch->args[index]);
        if (status != WS_OK)
            return ws_fail(status, "argument %zu (binding %zu%s%s): %s", index, bound,
                           *name ? ", " : "", name, ws_last_error());
        bound++;
    }
    return WS_OK;
}

/* A number must fill one field of its own sort, unless it is in padding or covers smaller fields.
 * `next` is the first field that may lie at or after `offset`. */
static ws_status check_field(const ws_signature *layout, const ws_argument *argument, size_t offset,
                             uint32_t *next)
{
    while (*next < layout->field_count &&
           layout->fields[*next].offset + layout->fields[*next].size <= offset)
        ++*next;
    if (argument->kind == WS_ARG_BYTES || *next == layout->field_count)
        return WS_OK;

    const ws_scalar_field *field = &layout->fields[*next];
    bool is_float = argument->kind == WS_ARG_F32 || argument->kind == WS_ARG_F64;
    if (field->offset >= offset + argument->size || (!is_float && field->size < sizeof(uint32_t)))
        return WS_OK;
    if (field->offset == offset && field->size == argument->size && field->is_float == is_float)
        return WS_OK;

    return ws_fail(
        WS_INVALID,
        "it is %s of %zu bytes at offset %zu, but the kernel takes %s of %u at offset %u",
        is_float ? "a float" : "an integer", argument->size, offset,
        field->is_float ? "a float" : "an integer", field->size, field->offset);
}

typedef struct tally {
    size_t buffers;
    size_t scalar_bytes;
} tally;

static ws_status add_scalar(const ws_kernel *kernel, const ws_argument *argument,
                            uint32_t *next_field, size_t *used)
{
    const ws_device_info *info = &kernel->device->info;
    if (argument->kind == WS_ARG_POINTER || argument->kind == WS_ARG_OPAQUE)
        return ws_fail(WS_UNSUPPORTED, "kernels on %s take no pointers; pass a buffer range",
                       info->name);

    size_t most = WS_MIN(info->max_scalar_bytes, WS_MAX_SCALAR_BYTES);
    size_t offset = ws_scalar_offset(*used, argument->size);
    if (offset > most || argument->size > most - offset)
        return ws_fail(WS_OVER_LIMIT, "the scalars have more than the %zu bytes that %s allows",
                       most, info->name);

    *used = offset + argument->size;
    return check_field(kernel->facts.layout, argument, offset, next_field);
}

static ws_status check_counts(const ws_signature *layout, tally given)
{
    size_t buffers = layout->binding_count;
    if (layout->last_may_be_scalars && given.scalar_bytes && buffers) {
        size_t least = layout->bindings[--buffers].least_size;
        if (given.buffers != buffers)
            return ws_fail(WS_INVALID, "it takes %zu buffer%s beside scalars, not %zu", buffers,
                           plural(buffers), given.buffers);
        if (given.scalar_bytes < least)
            return ws_fail(WS_INVALID, "it takes %zu bytes of scalars, not %zu", least,
                           given.scalar_bytes);
        return WS_OK;
    }

    if (given.buffers != buffers)
        return ws_fail(WS_INVALID, "it takes %zu buffer%s, not %zu", buffers, plural(buffers),
                       given.buffers);
    if (given.scalar_bytes < layout->scalar_bytes ||
        given.scalar_bytes > WS_MAX(layout->scalar_bytes, layout->padded_scalar_bytes))
        return ws_fail(WS_INVALID, "it takes %u bytes of scalars, not %zu", layout->scalar_bytes,
                       given.scalar_bytes);
    return WS_OK;
}

ws_status ws_prepare_bindings(const ws_kernel *kernel, const ws_launch_command *launch)
{
    const ws_device *device = kernel->device;
    if (launch->shared_bytes && !(device->info.features & WS_FEATURE_DYNAMIC_SHARED))
        return ws_fail(WS_UNSUPPORTED, "%s has no dynamic shared memory; declare it in the kernel",
                       device->info.name);

    tally given = {0};
    uint32_t next_field = 0;
    for (size_t index = 0; index < launch->arg_count; index++) {
        const ws_argument *argument = &launch->args[index];
        bool is_buffer = ws_argument_is_buffer(argument);
        given.buffers += is_buffer;
        ws_status status =
            is_buffer ? WS_OK : add_scalar(kernel, argument, &next_field, &given.scalar_bytes);
        if (status != WS_OK)
            return ws_fail(status, "argument %zu: %s", index, ws_last_error());
    }

    WS_TRY(check_counts(kernel->facts.layout, given));
    WS_TRY(check_ranges(kernel, launch));
    const ws_module_table *modules = &device->backend->modules;
    return modules->check_launch ? modules->check_launch(device->self, launch) : WS_OK;
}
