/* An entry's buffers and push constants, from SPIRV-Cross. */
#include <stdlib.h>

#include "backend/vulkan/spirv/module.h"

enum { MOST_PADDING = 16 };

typedef struct reflector {
    const ws_vulkan_adapter *adapter;
    const ws_spv_module *module;
    ws_spv_entry *entry;
    spvc_context context;
    spvc_compiler compiler;
    spvc_resources resources;
} reflector;

static ws_status check(const reflector *self, spvc_result result)
{
    if (result == SPVC_SUCCESS)
        return WS_OK;
    return ws_fail(result == SPVC_ERROR_OUT_OF_MEMORY ? WS_NO_MEMORY : WS_BAD_INPUT,
                   "its SPIR-V cannot be reflected: %s",
                   ws_spv.spvc_context_get_last_error_string(self->context));
}

#define CROSS(self, name, ...) check(self, ws_spv.spvc_##name(__VA_ARGS__))

/* A lone entry takes all that its module declares, so that its arguments do not depend on what the
 * code happens to use. One of several takes what it uses. */
static bool is_argument(const reflector *self, uint32_t variable)
{
    return self->module->entry_count == 1 || self->module->ids[variable].is_used;
}

static const char *name_of(const reflector *self, const spvc_reflected_resource *resource)
{
    const char *name = ws_spv.spvc_compiler_get_name(self->compiler, resource->id);
    return *name ? name : resource->name;
}

static ws_status is_read_only(const reflector *self, uint32_t variable, bool *answer)
{
    const SpvDecoration *decorations;
    size_t count;
    WS_TRY(CROSS(self, compiler_get_buffer_block_decorations, self->compiler, variable,
                 &decorations, &count));
    *answer = false;
    for (size_t index = 0; index < count; index++)
        *answer |= decorations[index] == SpvDecorationNonWritable;
    return WS_OK;
}

static ws_status find_binding(const reflector *self, const spvc_reflected_resource *resource,
                              uint32_t *index)
{
    const char *name = name_of(self, resource);
    uint32_t set = ws_spv.spvc_compiler_get_decoration(self->compiler, resource->id,
                                                       SpvDecorationDescriptorSet);
    *index =
        ws_spv.spvc_compiler_get_decoration(self->compiler, resource->id, SpvDecorationBinding);
    spvc_type type = ws_spv.spvc_compiler_get_type_handle(self->compiler, resource->type_id);

    if (set != 0)
        return ws_fail(WS_UNSUPPORTED, "buffer %s is in set %u, but only set 0 is bound", name,
                       set);
    if (ws_spv.spvc_type_get_num_array_dimensions(type))
        return ws_fail(WS_UNSUPPORTED, "%s is an array of buffers, but a binding takes one", name);
    if (*index >= self->adapter->max_bindings)
        return ws_fail(WS_OVER_LIMIT, "buffer %s is binding %u, but the device has only %u", name,
                       *index, self->adapter->max_bindings);
    return WS_OK;
}

/* Several variables may be views of one binding. */
static ws_status add_buffer(const reflector *self, const spvc_reflected_resource *resource,
                            bool is_uniform)
{
    uint32_t index;
    WS_TRY(find_binding(self, resource, &index));

    size_t size;
    bool read_only;
    spvc_type type = ws_spv.spvc_compiler_get_type_handle(self->compiler, resource->base_type_id);
    WS_TRY(CROSS(self, compiler_get_declared_struct_size_runtime_array, self->compiler, type, 1,
                 &size));
    WS_TRY(is_read_only(self, resource->id, &read_only));

    ws_spv_entry *entry = self->entry;
    ws_binding *binding = &entry->bindings[index];
    if (!ws_spv_has_binding(entry, index)) {
        const char *name = name_of(self, resource);
        *binding = (ws_binding){.name = *name ? ws_copy_string(name) : NULL,
                                .least_size = size,
                                .is_read_only = true,
                                .is_uniform = is_uniform};
        if (*name && !binding->name)
            return WS_NO_MEMORY;
        entry->declared |= (uint64_t)1 << index;
        entry->uniform_count += is_uniform;
        entry->layout.binding_count = WS_MAX(entry->layout.binding_count, index + 1);
    }
    if (binding->is_uniform != is_uniform)
        return ws_fail(WS_UNSUPPORTED, "binding %u is both a uniform and a storage buffer", index);

    binding->least_size = WS_MIN(binding->least_size, size);
    binding->is_read_only &= read_only || is_uniform;
    binding->rounds_up =
        binding->is_read_only && !is_uniform && binding->least_size % sizeof(uint32_t) == 0;
    binding->is_written |= self->module->ids[resource->id].is_written;
    return WS_OK;
}

static ws_status add_buffers(const reflector *self, spvc_resource_type kind)
{
    const spvc_reflected_resource *list;
    size_t count;
    WS_TRY(CROSS(self, resources_get_resource_list_for_type, self->resources, kind, &list, &count));
    for (size_t index = 0; index < count; index++)
        if (is_argument(self, list[index].id))
            WS_TRY(add_buffer(self, &list[index], kind == SPVC_RESOURCE_TYPE_UNIFORM_BUFFER));

    uint32_t most = self->adapter->v10.limits.maxPerStageDescriptorUniformBuffers;
    if (self->entry->uniform_count > most)
        return ws_fail(WS_OVER_LIMIT, "it has %u uniform buffers; the device allows %u",
                       self->entry->uniform_count, most);
    return WS_OK;
}

/* Adds the numbers of a scalar, a vector or an array of those. `is_known` is false for the rest. */
static ws_status add_member(const reflector *self, spvc_type block, unsigned member, bool *is_known,
                            uint32_t *alignment)
{
    spvc_type type = ws_spv.spvc_compiler_get_type_handle(
        self->compiler, ws_spv.spvc_type_get_member_type(block, member));
    spvc_basetype base = ws_spv.spvc_type_get_basetype(type);
    unsigned dimensions = ws_spv.spvc_type_get_num_array_dimensions(type);
    *is_known =
        base != SPVC_BASETYPE_STRUCT && ws_spv.spvc_type_get_columns(type) == 1 && dimensions < 2;
    if (!*is_known)
        return WS_OK;

    unsigned offset;
    unsigned stride = 0;
    uint64_t length = dimensions ? ws_spv.spvc_type_get_array_dimension(type, 0) : 1;
    WS_TRY(CROSS(self, compiler_type_struct_member_offset, self->compiler, block, member, &offset));
    if (dimensions)
        WS_TRY(CROSS(self, compiler_type_struct_member_array_stride, self->compiler, block, member,
                     &stride));

    uint32_t size = ws_spv.spvc_type_get_bit_width(type) / 8;
    uint32_t width = ws_spv.spvc_type_get_vector_size(type);
    bool is_float = base >= SPVC_BASETYPE_FP16 && base <= SPVC_BASETYPE_FP64;
    *alignment = WS_MAX(*alignment, size * (width == 3 ? 4 : width));
    for (uint64_t index = 0; index < length * width; index++) {
        uint64_t start = offset + index / width * stride + index % width * size;
        if (start + size > self->entry->layout.scalar_bytes)
            return ws_fail(WS_BAD_INPUT, "a push constant lies outside its block");
        WS_TRY(ws_array_push(&self->entry->fields,
                             (ws_scalar_field){(uint32_t)start, size, is_float}));
    }
    return WS_OK;
}

static int by_offset(const void *left, const void *right)
{
    uint32_t a = ((const ws_scalar_field *)left)->offset;
    uint32_t b = ((const ws_scalar_field *)right)->offset;
    return (a > b) - (a < b);
}

static ws_status add_scalars(const reflector *self, const spvc_reflected_resource *resource)
{
    size_t size;
    spvc_type block = ws_spv.spvc_compiler_get_type_handle(self->compiler, resource->base_type_id);
    WS_TRY(CROSS(self, compiler_get_declared_struct_size, self->compiler, block, &size));
    uint32_t most = WS_MIN(self->adapter->v10.limits.maxPushConstantsSize, WS_MAX_SCALAR_BYTES);
    if (size > most)
        return ws_fail(WS_OVER_LIMIT, "its push constants have %zu bytes; the device allows %u",
                       size, most);

    ws_spv_entry *entry = self->entry;
    entry->layout.scalar_bytes = (uint32_t)size;
    bool is_known = true;
    uint32_t alignment = 1;
    unsigned count = ws_spv.spvc_type_get_num_member_types(block);
    for (unsigned member = 0; is_known && member < count; member++)
        WS_TRY(add_member(self, block, member, &is_known, &alignment));

    entry->layout.padded_scalar_bytes =
        (uint32_t)ws_round_up(size, is_known ? WS_MIN(alignment, MOST_PADDING) : MOST_PADDING);
    if (is_known && entry->fields.count) {
        qsort(entry->fields.items, entry->fields.count, sizeof *entry->fields.items, by_offset);
        entry->layout.fields = entry->fields.items;
        entry->layout.field_count = (uint32_t)entry->fields.count;
    }
    return WS_OK;
}

static ws_status find_scalars(const reflector *self)
{
    const spvc_reflected_resource *list;
    size_t count;
    WS_TRY(CROSS(self, resources_get_resource_list_for_type, self->resources,
                 SPVC_RESOURCE_TYPE_PUSH_CONSTANT, &list, &count));

    /* An entry uses at most one block. */
    for (size_t index = 0; index < count; index++)
        if (self->module->ids[list[index].id].is_used)
            return add_scalars(self, &list[index]);
    return count == 1 && is_argument(self, list->id) ? add_scalars(self, list) : WS_OK;
}

/* Anything that the entry uses and that a launch cannot supply. */
static ws_status refuse_other_resources(const reflector *self)
{
    WS_SPV_EACH (at, self->module)
        if (ws_spv_op(at) == SpvOpVariable && at[3] == SpvStorageClassUniformConstant &&
            self->module->ids[at[2]].is_used)
            return ws_fail(
                WS_UNSUPPORTED,
                "%s (binding %u) is an image or a sampler, but a kernel takes only "
                "buffers and push constants",
                ws_spv.spvc_compiler_get_name(self->compiler, at[2]),
                ws_spv.spvc_compiler_get_decoration(self->compiler, at[2], SpvDecorationBinding));
    return WS_OK;
}

static ws_status reflect(reflector *self, const char *name)
{
    const ws_u32_array *words = &self->module->words;
    spvc_parsed_ir parsed;
    WS_TRY(CROSS(self, context_parse_spirv, self->context, words->items, words->count, &parsed));
    WS_TRY(CROSS(self, context_create_compiler, self->context, SPVC_BACKEND_NONE, parsed,
                 SPVC_CAPTURE_MODE_TAKE_OWNERSHIP, &self->compiler));
    WS_TRY(CROSS(self, compiler_set_entry_point, self->compiler, name, SpvExecutionModelGLCompute));
    WS_TRY(CROSS(self, compiler_create_shader_resources, self->compiler, &self->resources));

    WS_TRY(refuse_other_resources(self));
    WS_TRY(add_buffers(self, SPVC_RESOURCE_TYPE_STORAGE_BUFFER));
    WS_TRY(add_buffers(self, SPVC_RESOURCE_TYPE_UNIFORM_BUFFER));
    return find_scalars(self);
}

ws_status ws_spv_reflect(const ws_vulkan_adapter *adapter, const ws_spv_module *module,
                         const char *name, ws_spv_entry *entry)
{
    reflector self = {.adapter = adapter, .module = module, .entry = entry};
    if (ws_spv.spvc_context_create(&self.context) != SPVC_SUCCESS)
        return ws_fail(WS_NO_MEMORY, "out of memory to reflect it");

    entry->layout.bindings = entry->bindings;
    ws_status status = reflect(&self, name);
    ws_spv.spvc_context_destroy(self.context);
    return status;
}
