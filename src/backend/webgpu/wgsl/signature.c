/* The buffers and the scalars that an entry takes. */
#include <stdio.h>

#include "backend/webgpu/wgsl/compiler.h"

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the type. */
static ws_status add_fields(wgsl_compiler *compiler, const wgsl_type *type, uint64_t offset)
{
    for (size_t index = 0; index < type->members.count; index++) {
        const wgsl_member *member = &type->members.items[index];
        WS_TRY(add_fields(compiler, member->type, offset + member->offset));
    }

    for (uint64_t index = 0; index < type->count; index++, offset += type->stride) {
        if (type->element)
            WS_TRY(add_fields(compiler, type->element, offset));
        for (uint32_t row = 0; row < type->rows; row++) {
            ws_scalar_field field = {.offset = (uint32_t)offset + row * type->scalar_size,
                                     .size = type->scalar_size,
                                     .is_float = *type->scalar == 'f'};
            WS_TRY(ws_array_push(&compiler->fields, field));
        }
    }
    return WS_OK;
}

typedef struct resource {
    const wgsl_declaration *variable;
    const wgsl_type *type;
    uint32_t binding;
} resource;

static ws_status read_resource(wgsl_compiler *compiler, const wgsl_declaration *variable,
                               resource *read)
{
    const wgsl_module *module = &compiler->module;
    const wgsl_token *name = variable->name;
    if (!wgsl_is_variable(variable, "storage") && !wgsl_is_variable(variable, "uniform"))
        return wgsl_fail(module, name, WS_UNSUPPORTED,
                         "%.*s is not a buffer, and a launch can bind only buffers",
                         WGSL_TEXT(name));

    uint32_t group = 0;
    *read = (resource){.variable = variable};
    WS_TRY(wgsl_evaluate_attribute(compiler, variable->first, "group", &group));
    WS_TRY(wgsl_evaluate_attribute(compiler, variable->first, "binding", &read->binding));
    if (group)
        return wgsl_fail(module, name, WS_UNSUPPORTED,
                         "%.*s is in group %u, and a launch binds only group 0", WGSL_TEXT(name),
                         group);
    if (read->binding >= WS_MAX_BINDINGS)
        return wgsl_fail(module, name, WS_OVER_LIMIT, "%.*s has binding %u, and the last is %d",
                         WGSL_TEXT(name), read->binding, WS_MAX_BINDINGS - 1);
    return wgsl_type_at(compiler, variable->type, &read->type);
}

static ws_status add_binding(wgsl_compiler *compiler, const resource *added)
{
    const wgsl_declaration *variable = added->variable;
    const WGPULimits *limits = &compiler->gpu.adapter->limits;
    ws_wgsl_binding *binding = &compiler->image.bindings[added->binding];
    if (binding->least_size)
        return wgsl_fail(&compiler->module, variable->name, WS_COMPILE_ERROR,
                         "%.*s and %s both have binding %u", WGSL_TEXT(variable->name),
                         binding->name, added->binding);

    binding->least_size = ws_round_up(added->type->size, sizeof(uint32_t));
    binding->is_uniform = wgsl_is_variable(variable, "uniform");
    binding->is_read_only = !wgsl_is_any(variable->keyword + 4, "read_write write") ||
                            !wgsl_is(variable->keyword + 3, ",");
    binding->is_written = variable->is_written && !binding->is_read_only;
    snprintf(binding->name, sizeof binding->name, "%.*s", WGSL_TEXT(variable->name));

    uint64_t most = binding->is_uniform ? limits->maxUniformBufferBindingSize
                                        : limits->maxStorageBufferBindingSize;
    if (binding->least_size > most)
        return wgsl_fail(&compiler->module, variable->name, WS_OVER_LIMIT,
                         "%s has %llu bytes, and this device binds at most %llu", binding->name,
                         (unsigned long long)binding->least_size, (unsigned long long)most);
    return WS_OK;
}

ws_status wgsl_read_signature(wgsl_compiler *compiler)
{
    ws_wgsl_image *image = &compiler->image;
    const wgsl_type *last_type = NULL;
    WGSL_FOR_EACH (variable, &compiler->module) {
        if (!variable->is_used || !wgsl_is(variable->keyword, "var") ||
            wgsl_is_variable(variable, "private") || wgsl_is_variable(variable, "workgroup"))
            continue;

        resource read;
        WS_TRY(read_resource(compiler, variable, &read));
        WS_TRY(add_binding(compiler, &read));
        if (read.binding >= image->binding_count) {
            image->binding_count = read.binding + 1;
            last_type = read.type;
        }
    }

    if (!last_type || !image->bindings[image->binding_count - 1].is_uniform ||
        last_type->size > WS_MAX_SCALAR_BYTES)
        return WS_OK;

    image->scalar_bytes = (uint32_t)image->bindings[--image->binding_count].least_size;
    WS_TRY(add_fields(compiler, last_type, 0));
    image->field_count = (uint32_t)compiler->fields.count;
    return WS_OK;
}
