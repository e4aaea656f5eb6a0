#include "backend/vulkan/pipeline.h"

#include "backend/vulkan/device.h"
#include "base/hash.h"

enum { PUSH_ALIGNMENT = 4 };

static ws_status create_layout(ws_vulkan_device *device, ws_vulkan_pipeline *pipeline)
{
    const ws_spv_entry *entry = &pipeline->entry;
    VkDescriptorSetLayoutBinding bindings[WS_MAX_BINDINGS];
    uint32_t count = 0;
    for (uint32_t index = 0; index < entry->layout.binding_count; index++)
        if (ws_spv_has_binding(entry, index))
            bindings[count++] = (VkDescriptorSetLayoutBinding){
                .binding = index,
                .descriptorType = ws_vulkan_descriptor_type(&entry->bindings[index]),
                .descriptorCount = 1,
                .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};

    VkDescriptorSetLayoutCreateInfo set = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR,
        .bindingCount = count,
        .pBindings = bindings};
    WS_TRY(WS_VULKAN_MAKE(device, CreateDescriptorSetLayout, &set, &pipeline->set));

    pipeline->push_bytes = (uint32_t)ws_round_up(entry->layout.scalar_bytes, PUSH_ALIGNMENT);
    VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, pipeline->push_bytes};
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1,
                                         .pSetLayouts = &pipeline->set,
                                         .pushConstantRangeCount = pipeline->push_bytes != 0,
                                         .pPushConstantRanges = &range};
    return WS_VULKAN_MAKE(device, CreatePipelineLayout, &layout, &pipeline->layout);
}

/* Drivers are meant to ignore another's cache, but not all of them check. */
static bool is_own_cache(const ws_vulkan_adapter *adapter, const void *data, size_t size)
{
    VkPipelineCacheHeaderVersionOne header;
    if (!data || size < sizeof header)
        return false;

    memcpy(&header, data, sizeof header);
    return header.headerSize >= sizeof header && header.headerSize <= size &&
           header.headerVersion == VK_PIPELINE_CACHE_HEADER_VERSION_ONE &&
           header.vendorID == adapter->v10.vendorID && header.deviceID == adapter->v10.deviceID &&
           memcmp(header.pipelineCacheUUID, adapter->v10.pipelineCacheUUID, VK_UUID_SIZE) == 0;
}

/* Each kernel has a cache of its own, so the store shares and evicts them one by one. */
static ws_status create_cache(ws_vulkan_device *device, ws_pipeline_build *build,
                              VkPipelineCache *cache)
{
    build->used_saved = is_own_cache(device->adapter, build->saved, build->saved_size);
    VkPipelineCacheCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                      .initialDataSize = build->used_saved ? build->saved_size : 0,
                                      .pInitialData = build->used_saved ? build->saved : NULL};
    return WS_VULKAN_MAKE(device, CreatePipelineCache, &info, cache);
}

/* A failure only leaves nothing to save. */
static void save_cache(ws_vulkan_device *device, VkPipelineCache cache, ws_text *saved)
{
    size_t size = 0;
    if (device->vk.GetPipelineCacheData(device->handle, cache, &size, NULL) != VK_SUCCESS)
        return;

    void *data = ws_allocate(size, 1);
    if (data && device->vk.GetPipelineCacheData(device->handle, cache, &size, data) == VK_SUCCESS &&
        ws_text_append(saved, data, size) != WS_OK)
        ws_text_free(saved);
    ws_free(data);
}

static VkPipelineRobustnessCreateInfoEXT bounds_checks(const ws_vulkan_features *features)
{
    VkPipelineRobustnessBufferBehaviorEXT checks =
        features->robustness.robustBufferAccess2
            ? VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_2_EXT
            : VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_EXT;
    return (VkPipelineRobustnessCreateInfoEXT){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT,
        .storageBuffers = checks,
        .uniformBuffers = checks};
}

static ws_status compile(ws_vulkan_device *device, ws_pipeline_build *build,
                         const ws_u32_array *code, ws_vulkan_pipeline *pipeline)
{
    VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = code->count * sizeof *code->items,
                                       .pCode = code->items};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = build->source->entry},
        .layout = pipeline->layout};
    VkPipelineRobustnessCreateInfoEXT checks = bounds_checks(&device->adapter->features);
    if (device->adapter->features.per_pipeline.pipelineRobustness && pipeline->entry.checks_bounds)
        info.pNext = &checks;
    WS_TRY(WS_VULKAN_MAKE(device, CreateShaderModule, &module, &info.stage.module));

    VkPipelineCache cache;
    ws_status status = create_cache(device, build, &cache);
    if (status == WS_OK)
        status = WS_VULKAN_CALL(device, CreateComputePipelines, device->handle, cache, 1, &info,
                                NULL, &pipeline->handle);
    if (status == WS_OK && !build->used_saved)
        save_cache(device, cache, &build->to_save);

    device->vk.DestroyPipelineCache(device->handle, cache, NULL);
    device->vk.DestroyShaderModule(device->handle, info.stage.module, NULL);
    if (status == WS_OK || status == WS_NO_MEMORY || atomic_load(&device->is_lost))
        return status;
    return ws_fail(WS_COMPILE_ERROR, "the driver could not compile %s: %s", build->source->name,
                   ws_last_error());
}

ws_status ws_vulkan_build_pipeline(void *device, ws_pipeline_build *build, void **function)
{
    ws_vulkan_device *owner = device;
    WS_TRY(ws_vulkan_check_device(owner));
    ws_vulkan_pipeline *pipeline = ws_allocate(1, sizeof *pipeline);
    if (!pipeline)
        return WS_NO_MEMORY;

    ws_u32_array code = {0};
    ws_status status = ws_spv_prepare(owner->adapter, build->source, &code, &pipeline->entry);
    if (status == WS_OK)
        status = create_layout(owner, pipeline);
    if (status == WS_OK)
        status = compile(owner, build, &code, pipeline);
    if (status == WS_OK)
        status = ws_vulkan_check_device(owner);
    ws_array_free(&code);

    if (status == WS_OK)
        *function = pipeline;
    else
        ws_vulkan_destroy_pipeline(device, pipeline);
    return status;
}

void ws_vulkan_identify_driver(void *device, ws_key *identity)
{
    const ws_vulkan_adapter *adapter = ((const ws_vulkan_device *)device)->adapter;
    const uint32_t numbers[] = {adapter->v10.vendorID, adapter->v10.deviceID,
                                adapter->v10.driverVersion, adapter->version};
    *identity = ws_key_of(adapter->v10.pipelineCacheUUID, VK_UUID_SIZE);
    ws_key_add(identity, numbers, sizeof numbers);
    ws_key_add(identity, adapter->v11.driverUUID, VK_UUID_SIZE);
}

ws_status ws_vulkan_check_launch(void *device, const ws_launch_command *launch)
{
    const VkPhysicalDeviceLimits *limits = &((const ws_vulkan_device *)device)->adapter->v10.limits;
    const ws_spv_entry *entry = &((const ws_vulkan_pipeline *)launch->function)->entry;

    uint32_t binding = 0;
    for (size_t index = 0; entry->uniform_count && index < launch->arg_count; index++) {
        const ws_span *span = &launch->args[index].span;
        if (!ws_argument_is_buffer(&launch->args[index]) || !entry->bindings[binding++].is_uniform)
            continue;
        if (span->size > limits->maxUniformBufferRange ||
            span->offset % limits->minUniformBufferOffsetAlignment)
            return ws_fail(WS_INVALID,
                           "binding %u of %s is a uniform buffer, which takes up to %u bytes at a "
                           "multiple of %u, not %zu bytes at offset %zu",
                           binding - 1, launch->name, limits->maxUniformBufferRange,
                           (unsigned)limits->minUniformBufferOffsetAlignment, span->size,
                           span->offset);
    }
    return WS_OK;
}

void ws_vulkan_describe_pipeline(const void *function, ws_function_facts *facts)
{
    const ws_vulkan_pipeline *pipeline = function;
    const ws_dim3 *block = &pipeline->entry.layout.block;
    *facts = (ws_function_facts){.arg_count = WS_ARGS_UNKNOWN,
                                 .static_shared_bytes = pipeline->entry.shared_bytes,
                                 .max_block_threads = block->x * block->y * block->z,
                                 .native = pipeline->handle,
                                 .is_self_contained = true,
                                 .layout = &pipeline->entry.layout};
}

void ws_vulkan_destroy_pipeline(void *device, void *function)
{
    ws_vulkan_device *owner = device;
    ws_vulkan_pipeline *pipeline = function;
    if (!ws_drivers_are_forked()) {
        owner->vk.DestroyPipeline(owner->handle, pipeline->handle, NULL);
        owner->vk.DestroyPipelineLayout(owner->handle, pipeline->layout, NULL);
        owner->vk.DestroyDescriptorSetLayout(owner->handle, pipeline->set, NULL);
    }
    ws_spv_entry_free(&pipeline->entry);
    ws_free(pipeline);
}
