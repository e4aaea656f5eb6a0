#include "backend/vulkan/adapter.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

enum { MOST_FAMILIES = 32 };

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name

typedef struct extension_list {
    VkExtensionProperties *items;
    uint32_t count;
} extension_list;

static bool has_extension(const extension_list *list, const char *name)
{
    for (uint32_t index = 0; index < list->count; index++)
        if (strcmp(list->items[index].extensionName, name) == 0)
            return true;
    return false;
}

static ws_status list_extensions(const ws_vulkan_adapter *adapter, extension_list *list)
{
    PFN_vkEnumerateDeviceExtensionProperties enumerate =
        adapter->instance->EnumerateDeviceExtensionProperties;
    const char *call = "vkEnumerateDeviceExtensionProperties";
    WS_TRY(ws_vulkan_check(enumerate(adapter->handle, NULL, &list->count, NULL), call));

    list->items = ws_allocate(list->count, sizeof *list->items);
    if (!list->items)
        return WS_NO_MEMORY;
    return ws_vulkan_check(enumerate(adapter->handle, NULL, &list->count, list->items), call);
}

/* Puts `link` second in the chain that starts at `head`. */
static void chain_if(bool wanted, void *head, void *link)
{
    if (wanted) {
        size_t next = offsetof(VkBaseOutStructure, pNext);
        memcpy((char *)link + next, (char *)head + next, sizeof link);
        memcpy((char *)head + next, &link, sizeof link);
    }
}

static void chain_features(const ws_vulkan_adapter *adapter, ws_vulkan_features *features)
{
    features->v10.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
    features->v11.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES;
    features->v12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
    features->v13.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES;
    features->robustness.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT;
    features->per_pipeline.sType =
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES_EXT;
    features->atomic_float.sType =
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT;

    chain_if(true, &features->v10, &features->v11);
    chain_if(true, &features->v10, &features->v12);
    chain_if(adapter->version >= VK_API_VERSION_1_3, &features->v10, &features->v13);
    chain_if(adapter->has_robustness2, &features->v10, &features->robustness);
    chain_if(adapter->has_pipeline_robustness, &features->v10, &features->per_pipeline);
    chain_if(adapter->has_atomic_float, &features->v10, &features->atomic_float);
}

#define FEATURE(member) offsetof(ws_vulkan_features, member)

/* Each is turned on where the device has it. */
static const size_t wanted_features[] = {
    FEATURE(v10.features.robustBufferAccess),
    FEATURE(v10.features.shaderFloat64),
    FEATURE(v10.features.shaderInt64),
    FEATURE(v10.features.shaderInt16),
    FEATURE(v11.storageBuffer16BitAccess),
    FEATURE(v11.uniformAndStorageBuffer16BitAccess),
    FEATURE(v11.storagePushConstant16),
    FEATURE(v11.variablePointersStorageBuffer),
    FEATURE(v11.variablePointers),
    FEATURE(v12.storageBuffer8BitAccess),
    FEATURE(v12.uniformAndStorageBuffer8BitAccess),
    FEATURE(v12.storagePushConstant8),
    FEATURE(v12.shaderBufferInt64Atomics),
    FEATURE(v12.shaderSharedInt64Atomics),
    FEATURE(v12.shaderFloat16),
    FEATURE(v12.shaderInt8),
    FEATURE(v12.scalarBlockLayout),
    FEATURE(v12.uniformBufferStandardLayout),
    FEATURE(v12.shaderSubgroupExtendedTypes),
    FEATURE(v12.subgroupBroadcastDynamicId),
    FEATURE(v12.hostQueryReset),
    FEATURE(v12.timelineSemaphore),
    FEATURE(v12.vulkanMemoryModel),
    FEATURE(v12.vulkanMemoryModelDeviceScope),
    FEATURE(v13.maintenance4),
    FEATURE(v13.shaderIntegerDotProduct),
    FEATURE(v13.shaderZeroInitializeWorkgroupMemory),
    FEATURE(robustness.robustBufferAccess2),
    FEATURE(per_pipeline.pipelineRobustness),
    FEATURE(atomic_float.shaderBufferFloat32Atomics),
    FEATURE(atomic_float.shaderBufferFloat32AtomicAdd),
    FEATURE(atomic_float.shaderBufferFloat64Atomics),
    FEATURE(atomic_float.shaderBufferFloat64AtomicAdd),
    FEATURE(atomic_float.shaderSharedFloat32Atomics),
    FEATURE(atomic_float.shaderSharedFloat32AtomicAdd),
    FEATURE(atomic_float.shaderSharedFloat64Atomics),
    FEATURE(atomic_float.shaderSharedFloat64AtomicAdd),
};

void ws_vulkan_set_features(ws_vulkan_adapter *adapter, const ws_vulkan_features *available)
{
    for (size_t index = 0; index < WS_COUNT_OF(wanted_features); index++)
        memcpy((char *)&adapter->features + wanted_features[index],
               (const char *)available + wanted_features[index], sizeof(VkBool32));
}

static void read_features(ws_vulkan_adapter *adapter)
{
    ws_vulkan_features all = {0};
    chain_features(adapter, &all);
    adapter->instance->GetPhysicalDeviceFeatures2(adapter->handle, &all.v10);
    ws_vulkan_set_features(adapter, &all);
}

static void read_properties(ws_vulkan_adapter *adapter, const extension_list *extensions)
{
    VkPhysicalDeviceProperties2 all = {TYPE(PROPERTIES_2)};
    VkPhysicalDevicePushDescriptorPropertiesKHR push = {TYPE(PUSH_DESCRIPTOR_PROPERTIES_KHR)};
    VkPhysicalDeviceVulkan13Properties v13 = {TYPE(VULKAN_1_3_PROPERTIES),
                                              .maxBufferSize = UINT64_MAX};
    VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia = {TYPE(SHADER_SM_BUILTINS_PROPERTIES_NV)};
    VkPhysicalDeviceShaderCorePropertiesAMD amd = {TYPE(SHADER_CORE_PROPERTIES_AMD)};
    adapter->v11.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES;
    adapter->v12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES;

    chain_if(true, &all, &adapter->v11);
    chain_if(true, &all, &adapter->v12);
    chain_if(true, &all, &push);
    chain_if(adapter->version >= VK_API_VERSION_1_3, &all, &v13);
    chain_if(has_extension(extensions, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME), &all, &nvidia);
    chain_if(has_extension(extensions, VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME), &all, &amd);
    adapter->instance->GetPhysicalDeviceProperties2(adapter->handle, &all);
    adapter->v11.pNext = NULL;
    adapter->v12.pNext = NULL;
    adapter->instance->GetPhysicalDeviceMemoryProperties(adapter->handle, &adapter->memory);

    const VkPhysicalDeviceLimits *limits = &adapter->v10.limits;
    adapter->max_bindings =
        WS_MIN(WS_MIN(push.maxPushDescriptors, WS_MAX_BINDINGS),
               WS_MIN(limits->maxPerStageDescriptorStorageBuffers, limits->maxPerStageResources));
    adapter->max_buffer_bytes = WS_MIN(adapter->v11.maxMemoryAllocationSize, v13.maxBufferSize);

    uint32_t amd_units =
        amd.shaderEngineCount * amd.shaderArraysPerEngineCount * amd.computeUnitsPerShaderArray;
    adapter->units = ws_vulkan_is_software(adapter) ? (uint32_t)sysconf(_SC_NPROCESSORS_ONLN)
                                                    : WS_MAX(nvidia.shaderSMCount, amd_units);
}

/* A family without graphics has cheaper barriers, and does not queue behind the desktop. */
static ws_status choose_family(ws_vulkan_adapter *adapter)
{
    VkQueueFamilyProperties families[MOST_FAMILIES];
    uint32_t count = MOST_FAMILIES;
    adapter->instance->GetPhysicalDeviceQueueFamilyProperties(adapter->handle, &count, families);

    uint32_t wanted = adapter->queue_family;
    int best = 0;
    for (uint32_t index = 0; index < count; index++) {
        const VkQueueFamilyProperties *family = &families[index];
        int score = 1 + 2 * (family->timestampValidBits != 0) +
                    !(family->queueFlags & VK_QUEUE_GRAPHICS_BIT);
        bool is_allowed = wanted == VK_QUEUE_FAMILY_IGNORED || wanted == index;
        if (is_allowed && (family->queueFlags & VK_QUEUE_COMPUTE_BIT) && score > best) {
            best = score;
            adapter->queue_family = index;
            adapter->timestamp_bits = family->timestampValidBits;
        }
    }
    if (best)
        return WS_OK;
    if (wanted == VK_QUEUE_FAMILY_IGNORED)
        return ws_fail(WS_UNAVAILABLE, "%s has no compute queue", adapter->v10.deviceName);
    return ws_fail(WS_INVALID, "%s has no queue family %u that can compute",
                   adapter->v10.deviceName, wanted);
}

static ws_status read_with(ws_vulkan_adapter *adapter, const extension_list *extensions)
{
    if (!has_extension(extensions, VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME))
        return ws_fail(WS_UNAVAILABLE, "%s lacks " VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME,
                       adapter->v10.deviceName);

    adapter->has_robustness2 = has_extension(extensions, VK_EXT_ROBUSTNESS_2_EXTENSION_NAME);
    adapter->has_pipeline_robustness =
        has_extension(extensions, VK_EXT_PIPELINE_ROBUSTNESS_EXTENSION_NAME);
    adapter->has_atomic_float =
        has_extension(extensions, VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME);
    read_properties(adapter, extensions);
    read_features(adapter);
    return choose_family(adapter);
}

ws_status ws_vulkan_adapter_read(const ws_vulkan_instance *instance, VkPhysicalDevice handle,
                                 uint32_t family, ws_vulkan_adapter *adapter)
{
    *adapter = (ws_vulkan_adapter){.instance = instance, .handle = handle, .queue_family = family};
    instance->GetPhysicalDeviceProperties(handle, &adapter->v10);

    uint32_t version = WS_MIN(adapter->v10.apiVersion, instance->version);
    if (version < VK_API_VERSION_1_2)
        return ws_fail(WS_UNAVAILABLE, "%s has Vulkan %u.%u; 1.2 is the oldest that works",
                       adapter->v10.deviceName, VK_API_VERSION_MAJOR(version),
                       VK_API_VERSION_MINOR(version));
    adapter->version = version < VK_API_VERSION_1_3 ? VK_API_VERSION_1_2 : VK_API_VERSION_1_3;

    extension_list extensions = {0};
    ws_status status = list_extensions(adapter, &extensions);
    if (status == WS_OK)
        status = read_with(adapter, &extensions);
    ws_free(extensions.items);
    return status;
}

static uint64_t largest_local_heap(const VkPhysicalDeviceMemoryProperties *memory)
{
    uint64_t largest = 0;
    for (uint32_t index = 0; index < memory->memoryHeapCount; index++)
        if (memory->memoryHeaps[index].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
            largest = WS_MAX(largest, memory->memoryHeaps[index].size);
    return largest;
}

void ws_vulkan_adapter_describe(const ws_vulkan_adapter *adapter, ws_device_info *info)
{
    const VkPhysicalDeviceLimits *limits = &adapter->v10.limits;
    const ws_vulkan_features *features = &adapter->features;

    snprintf(info->model, sizeof info->model, "%.*s", (int)sizeof info->model - 1,
             adapter->v10.deviceName);
    snprintf(info->driver, sizeof info->driver, "%.*s", (int)sizeof info->driver - 1,
             adapter->v12.driverInfo);
    snprintf(info->target, sizeof info->target, "vulkan1.%u",
             VK_API_VERSION_MINOR(adapter->version));

    info->features = WS_FEATURE_BINDINGS | WS_FEATURE_PINNED_ARGS |
                     (features->v10.features.shaderFloat64 ? WS_FEATURE_F64 : 0) |
                     (features->v10.features.shaderInt64 ? WS_FEATURE_I64 : 0) |
                     (features->v12.shaderFloat16 ? WS_FEATURE_F16 : 0) |
                     (ws_vulkan_is_software(adapter) ? WS_FEATURE_SOFTWARE : 0);
    info->units = WS_MAX(adapter->units, 1);
    info->warp_size = adapter->v11.subgroupSize;
    info->max_block_threads = limits->maxComputeWorkGroupInvocations;
    memcpy(info->max_block, limits->maxComputeWorkGroupSize, sizeof info->max_block);
    memcpy(info->max_grid, limits->maxComputeWorkGroupCount, sizeof info->max_grid);
    info->max_shared_bytes = limits->maxComputeSharedMemorySize;
    info->cache_bytes = 0;
    info->memory_bytes = largest_local_heap(&adapter->memory);
    info->max_bindings = adapter->max_bindings;
    info->max_scalar_bytes = WS_MIN(limits->maxPushConstantsSize, WS_MAX_SCALAR_BYTES);
    info->binding_alignment = (uint32_t)limits->minStorageBufferOffsetAlignment;
    info->max_binding_bytes = limits->maxStorageBufferRange;
}

ws_status ws_vulkan_adapter_open(const ws_vulkan_adapter *adapter, VkDevice *device)
{
    const char *extensions[4] = {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME};
    uint32_t count = 1;
    if (adapter->has_robustness2)
        extensions[count++] = VK_EXT_ROBUSTNESS_2_EXTENSION_NAME;
    if (adapter->has_pipeline_robustness)
        extensions[count++] = VK_EXT_PIPELINE_ROBUSTNESS_EXTENSION_NAME;
    if (adapter->has_atomic_float)
        extensions[count++] = VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME;

    ws_vulkan_features features = adapter->features;
    chain_features(adapter, &features);

    /* Then each pipeline asks for its own bounds checks. */
    if (features.per_pipeline.pipelineRobustness) {
        features.v10.features.robustBufferAccess = VK_FALSE;
        features.robustness.robustBufferAccess2 = VK_FALSE;
    }

    const float priority = 1;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = adapter->queue_family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = &features.v10,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = count,
                               .ppEnabledExtensionNames = extensions};
    return ws_vulkan_check(adapter->instance->CreateDevice(adapter->handle, &info, NULL, device),
                           "vkCreateDevice");
}
