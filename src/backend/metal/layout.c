/* What a pipeline takes, from Metal's reflection. Metal itself checks a launch only in its
 * validation layer, and then aborts. */
#include "backend/metal/pipeline.h"

static ws_status add_field(ws_metal_function *function, size_t offset, size_t type, bool *is_plain)
{
    const ws_metal_number *number = ws_metal_number_of(type);
    *is_plain &= number != NULL;
    if (!number)
        return WS_OK;

    ws_scalar_field field = {(uint32_t)offset, number->size, number->kind == WS_CONSTANT_FLOAT};
    return ws_array_push(&function->fields, field);
}

/* Scalars for a struct of plain numbers can be checked one by one, and need not fill its padding.
 */
static ws_status reflect_scalars(ws_id binding, ws_metal_function *function)
{
    size_t type = ws_mtl_binding_data_type(binding);
    ws_id structure = type == MTLDataTypeStruct ? ws_mtl_binding_struct(binding) : NULL;
    bool is_plain = true;
    if (!structure)
        WS_TRY(add_field(function, 0, type, &is_plain));

    ws_id members = structure ? ws_mtl_struct_members(structure) : NULL;
    for (size_t index = 0; members && index < ws_mtl_array_count(members); index++) {
        ws_id member = ws_mtl_array_at(members, index);
        WS_TRY(add_field(function, ws_mtl_member_offset(member), ws_mtl_member_type(member),
                         &is_plain));
    }

    ws_signature *layout = &function->layout;
    layout->last_may_be_scalars = true;
    if (is_plain && function->fields.count) {
        layout->fields = function->fields.items;
        layout->field_count = (uint32_t)function->fields.count;
        const ws_scalar_field *last = &layout->fields[layout->field_count - 1];
        function->bindings[layout->binding_count - 1].least_size = last->offset + last->size;
    }
    return WS_OK;
}

static ws_status reflect_buffer(ws_id binding, size_t index, ws_metal_function *function)
{
    ws_metal_slot *slot = &function->slots[index];
    *slot = (ws_metal_slot){ws_mtl_binding_size(binding), ws_mtl_binding_alignment(binding)};

    /* Reflection tells what a kernel may write, and not what it does. */
    ws_binding *ours = &function->bindings[index];
    ours->least_size = slot->size;
    ours->is_read_only = ws_mtl_binding_access(binding) == MTLBindingAccessReadOnly;
    ours->name = ws_copy_string(ws_metal_text(ws_mtl_binding_name(binding)));
    return ours->name ? WS_OK : WS_NO_MEMORY;
}

ws_status ws_metal_reflect(ws_id reflection, const char *name, ws_metal_function *function)
{
    ws_signature *layout = &function->layout;
    layout->bindings = function->bindings;
    ws_id bindings = ws_mtl_bindings(reflection);
    ws_id last = NULL;

    for (size_t at = 0; bindings && at < ws_mtl_array_count(bindings); at++) {
        ws_id binding = ws_mtl_array_at(bindings, at);
        long type = ws_mtl_binding_type(binding);
        size_t index = ws_mtl_binding_index(binding);
        bool is_shared = type == MTLBindingTypeThreadgroupMemory;
        if (is_shared && !ws_mtl_binding_is_argument(binding))
            continue;

        if (type == MTLBindingTypeBuffer && index < WS_METAL_BUFFER_SLOTS &&
            !function->bindings[index].name) {
            WS_TRY(reflect_buffer(binding, index, function));
            last = index >= layout->binding_count ? binding : last;
            layout->binding_count = WS_MAX(layout->binding_count, (uint32_t)index + 1);
        } else if (is_shared && index == 0) {
            function->takes_shared = true;
            function->needs_shared = ws_mtl_binding_is_used(binding);
        } else if (ws_mtl_binding_is_used(binding)) {
            return ws_fail(WS_UNSUPPORTED,
                           "a launch passes only buffers and [[threadgroup(0)]], so it cannot pass "
                           "the argument `%s` of `%s`",
                           ws_metal_text(ws_mtl_binding_name(binding)), name);
        }
    }

    bool may_be_scalars = last && function->bindings[layout->binding_count - 1].is_read_only;
    return may_be_scalars ? reflect_scalars(last, function) : WS_OK;
}

static ws_status check_buffer(const ws_launch_command *launch, uint32_t index, const ws_span *span)
{
    const ws_metal_function *function = launch->function;
    const ws_metal_slot *slot = &function->slots[index];
    if (slot->alignment && span->offset % slot->alignment)
        return ws_fail(WS_INVALID, "the offset for `%s` of %s must be a multiple of %zu, not %zu",
                       function->bindings[index].name, launch->name, slot->alignment, span->offset);
    if (span->size < slot->size)
        return ws_fail(WS_INVALID, "`%s` of %s needs at least %zu bytes, not %zu",
                       function->bindings[index].name, launch->name, slot->size, span->size);
    return WS_OK;
}

/* A thread's position in the grid is a uint. */
static ws_status check_grid(const ws_launch_command *launch)
{
    uint64_t extents[] = {(uint64_t)launch->grid.x * launch->block.x,
                          (uint64_t)launch->grid.y * launch->block.y,
                          (uint64_t)launch->grid.z * launch->block.z};
    for (size_t axis = 0; axis < WS_COUNT_OF(extents); axis++)
        if (extents[axis] > UINT32_MAX)
            return ws_fail(WS_INVALID, "a grid of %s is %llu threads along %c; Metal counts to %u",
                           launch->name, (unsigned long long)extents[axis], "xyz"[axis],
                           UINT32_MAX);
    return WS_OK;
}

ws_status ws_metal_check_launch(void *device, const ws_launch_command *launch)
{
    (void)device;
    const ws_metal_function *function = launch->function;
    ws_bound_launch bound;
    ws_bind_launch(launch, &bound);
    for (uint32_t index = 0; index < bound.buffer_count; index++)
        WS_TRY(check_buffer(launch, index, bound.buffers[index]));

    if (bound.scalar_bytes && bound.scalar_bytes > function->slots[bound.buffer_count].size)
        return ws_fail(WS_INVALID, "`%s` of %s takes %zu bytes of scalars, not %u",
                       function->bindings[bound.buffer_count].name, launch->name,
                       function->slots[bound.buffer_count].size, bound.scalar_bytes);
    if (function->needs_shared && !launch->shared_bytes)
        return ws_fail(WS_INVALID, "%s has a [[threadgroup(0)]] argument, so it needs shared_bytes",
                       launch->name);
    return check_grid(launch);
}
