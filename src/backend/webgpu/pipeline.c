#include "backend/webgpu/pipeline.h"

WGPUShaderModule ws_wgpu_create_module(ws_wgpu_gpu *gpu, const char *code)
{
    WGPUShaderSourceWGSL source = {.chain.sType = WGPUSType_ShaderSourceWGSL,
                                   .code = ws_wgpu_string(code)};
    WGPUShaderModuleDescriptor descriptor = {.nextInChain = &source.chain};
    return ws_wgpu.DeviceCreateShaderModule(gpu->device, &descriptor);
}

static WGPUBufferBindingType type_of(const ws_wgsl_binding *binding)
{
    if (binding->is_uniform)
        return WGPUBufferBindingType_Uniform;
    return binding->is_read_only ? WGPUBufferBindingType_ReadOnlyStorage
                                 : WGPUBufferBindingType_Storage;
}

static WGPUBindGroupLayout create_group_layout(ws_wgpu_gpu *gpu, const ws_wgsl_image *image)
{
    WGPUBindGroupLayoutEntry entries[WS_MAX_BINDINGS + 1];
    WGPUBindGroupLayoutDescriptor descriptor = {.entries = entries};
    for (uint32_t index = 0; index < image->binding_count; index++) {
        const ws_wgsl_binding *binding = &image->bindings[index];
        if (binding->least_size)
            entries[descriptor.entryCount++] = (WGPUBindGroupLayoutEntry){
                .binding = index,
                .visibility = WGPUShaderStage_Compute,
                .buffer = {.type = type_of(binding), .minBindingSize = binding->least_size}};
    }
    if (image->scalar_bytes)
        entries[descriptor.entryCount++] =
            (WGPUBindGroupLayoutEntry){.binding = image->binding_count,
                                       .visibility = WGPUShaderStage_Compute,
                                       .buffer = {.type = WGPUBufferBindingType_Uniform,
                                                  .hasDynamicOffset = true,
                                                  .minBindingSize = image->scalar_bytes}};
    return ws_wgpu.DeviceCreateBindGroupLayout(gpu->device, &descriptor);
}

ws_status ws_wgpu_pipeline_create(ws_wgpu_gpu *gpu, const ws_wgsl_image *image, const char *code,
                                  const char *entry, ws_wgpu_pipeline *pipeline)
{
    *pipeline = (ws_wgpu_pipeline){.group = create_group_layout(gpu, image)};
    WGPUPipelineLayoutDescriptor groups = {.bindGroupLayoutCount = 1,
                                           .bindGroupLayouts = &pipeline->group};
    WGPUComputePipelineDescriptor descriptor = {
        .layout = ws_wgpu.DeviceCreatePipelineLayout(gpu->device, &groups),
        .compute = {.module = ws_wgpu_create_module(gpu, code),
                    .entryPoint = ws_wgpu_string(entry)}};

    ws_status status = ws_wgpu_check(gpu);
    if (status == WS_OK) {
        pipeline->handle = ws_wgpu.DeviceCreateComputePipeline(gpu->device, &descriptor);
        status = ws_wgpu_check(gpu);
    }

    ws_wgpu.ShaderModuleRelease(descriptor.compute.module);
    ws_wgpu.PipelineLayoutRelease(descriptor.layout);
    if (status != WS_OK)
        ws_wgpu_pipeline_destroy(pipeline);
    return status;
}

void ws_wgpu_pipeline_destroy(ws_wgpu_pipeline *pipeline)
{
    if (pipeline->handle)
        ws_wgpu.ComputePipelineRelease(pipeline->handle);
    if (pipeline->group)
        ws_wgpu.BindGroupLayoutRelease(pipeline->group);
    *pipeline = (ws_wgpu_pipeline){0};
}
