/* Kernels. wgpu has no pipeline cache, so the disk keeps what the WGSL compiler answered. */
#include "backend/webgpu/device.h"
#include "backend/webgpu/files.h"
#include "base/hash.h"

typedef struct building {
    ws_wgpu_device *device;
    ws_wgpu_function *function;
    const char *entry;
} building;

static ws_status create_pipeline(void *context)
{
    building *work = context;
    ws_wgpu_function *function = work->function;
    return ws_wgpu_pipeline_create(&work->device->gpu, function->image,
                                   ws_wgpu_image_text(&function->storage), work->entry,
                                   &function->pipeline);
}

static void describe_layout(ws_wgpu_function *function)
{
    const ws_wgsl_image *image = function->image;
    for (uint32_t index = 0; index < image->binding_count; index++) {
        const ws_wgsl_binding *binding = &image->bindings[index];
        function->bindings[index] = (ws_binding){.name = *binding->name ? binding->name : NULL,
                                                 .least_size = binding->least_size,
                                                 .is_read_only = binding->is_read_only,
                                                 .is_written = binding->is_written,
                                                 .is_uniform = binding->is_uniform};
    }

    const ws_scalar_field *fields = (const void *)(image + 1);
    uint32_t count = image->field_count;
    function->layout = (ws_signature){
        .bindings = function->bindings,
        .binding_count = image->binding_count,
        .scalar_bytes = count ? fields[count - 1].offset + fields[count - 1].size : 0,
        .padded_scalar_bytes = image->scalar_bytes,
        .fields = fields,
        .field_count = count,
        .block = image->block,
    };
}

static ws_status get_image(ws_wgpu_device *device, ws_pipeline_build *build, ws_text *image)
{
    if (build->saved) {
        WS_TRY(ws_text_append(image, build->saved, build->saved_size));
        build->used_saved = ws_wgpu_image_text(image) != NULL;
        if (build->used_saved)
            return WS_OK;
        image->count = 0;
    }

    WS_TRY(ws_wgpu_compile(device->gpu.adapter, build->source, image));
    return ws_text_append(&build->to_save, image->items, image->count);
}

ws_status ws_wgpu_build(void *device, ws_pipeline_build *build, void **function)
{
    const ws_kernel_source *source = build->source;
    WS_TRY(ws_drivers_check_process());
    if (source->option_count)
        return ws_fail(WS_INVALID, "WGSL takes no options, and %s has %s", source->name,
                       source->options[0]);

    ws_wgpu_function *made = ws_allocate(1, sizeof *made);
    if (!made)
        return WS_NO_MEMORY;

    ws_status status = get_image(device, build, &made->storage);
    if (status == WS_OK) {
        made->image = (const void *)made->storage.items;
        describe_layout(made);
        status = ws_wgpu_call_on_stack(2 * WS_WGSL_STACK_BYTES, create_pipeline,
                                       &(building){device, made, source->entry});
    }

    if (status == WS_OK)
        *function = made;
    else
        ws_wgpu_destroy_function(device, made);
    return status;
}

void ws_wgpu_identify(void *device, ws_key *identity)
{
    const ws_wgpu_adapter *adapter = ((ws_wgpu_device *)device)->gpu.adapter;
    *identity = ws_key_of(adapter->model, strlen(adapter->model));
    ws_key_add(identity, adapter->driver, strlen(adapter->driver));
    ws_wgpu_identify_files(identity);
}

void ws_wgpu_describe_function(const void *function, ws_function_facts *facts)
{
    const ws_wgpu_function *self = function;
    ws_dim3 block = self->image->block;
    *facts = (ws_function_facts){.arg_count = WS_ARGS_UNKNOWN,
                                 .static_shared_bytes = self->image->shared_bytes,
                                 .max_block_threads = block.x * block.y * block.z,
                                 .native = self->pipeline.handle,
                                 .is_self_contained = true,
                                 .layout = &self->layout};
}

void ws_wgpu_destroy_function(void *device, void *function)
{
    (void)device;
    ws_wgpu_function *self = function;
    if (!ws_drivers_are_forked())
        ws_wgpu_pipeline_destroy(&self->pipeline);
    ws_text_free(&self->storage);
    ws_free(self);
}

static ws_status check_uniform(const WGPULimits *limits, const ws_launch_command *launch,
                               const ws_binding *binding, const ws_span *span)
{
    if (span->offset % limits->minUniformBufferOffsetAlignment)
        return ws_fail(
            WS_INVALID, "%s of %s is a uniform, so its offset must be a multiple of %u and not %zu",
            binding->name, launch->name, limits->minUniformBufferOffsetAlignment, span->offset);
    return WS_OK;
}

ws_status ws_wgpu_check_launch(void *device, const ws_launch_command *launch)
{
    const WGPULimits *limits = &((ws_wgpu_device *)device)->gpu.adapter->limits;
    const ws_binding *bindings = ((const ws_wgpu_function *)launch->function)->bindings;
    const ws_span *spans[WS_MAX_BINDINGS];
    size_t count = 0;

    for (size_t index = 0; index < launch->arg_count; index++) {
        if (!ws_argument_is_buffer(&launch->args[index]))
            continue;
        const ws_binding *binding = &bindings[count];
        const ws_span *span = &launch->args[index].span;
        spans[count++] = binding->least_size && !binding->is_read_only ? span : NULL;

        if (binding->is_uniform)
            WS_TRY(check_uniform(limits, launch, binding, span));
        else if (binding->least_size && span->size % WS_WGPU_WORD)
            return ws_fail(WS_INVALID, "%s of %s has %zu bytes, and WebGPU binds multiples of %d",
                           binding->name, launch->name, span->size, WS_WGPU_WORD);

        for (size_t other = 0; spans[count - 1] && other < count - 1; other++)
            if (spans[other] && ws_spans_overlap(spans[other], span))
                return ws_fail(WS_INVALID,
                               "%s and %s of %s overlap, which WebGPU forbids when both are "
                               "read_write",
                               bindings[other].name, binding->name, launch->name);
    }
    return WS_OK;
}
