/* A device of the caller's. It has only the features that the caller turned on. */
#include <string.h>

#include "backend/vulkan/device.h"
#include "base/sized.h"

static bool is_enabled(const VkDeviceCreateInfo *info, const char *extension)
{
    for (uint32_t index = 0; index < info->enabledExtensionCount; index++)
        if (strcmp(info->ppEnabledExtensionNames[index], extension) == 0)
            return true;
    return false;
}

#define PART(type, member)                                                                         \
    {                                                                                              \
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, offsetof(ws_vulkan_features, member),            \
            sizeof(((ws_vulkan_features *)NULL)->member)                                           \
    }

static const struct {
    VkStructureType type;
    size_t offset;
    size_t size;
} parts[] = {
    PART(FEATURES_2, v10),
    PART(VULKAN_1_1_FEATURES, v11),
    PART(VULKAN_1_2_FEATURES, v12),
    PART(VULKAN_1_3_FEATURES, v13),
    PART(ROBUSTNESS_2_FEATURES_EXT, robustness),
    PART(PIPELINE_ROBUSTNESS_FEATURES_EXT, per_pipeline),
    PART(SHADER_ATOMIC_FLOAT_FEATURES_EXT, atomic_float),
};

static ws_status read_features(const VkDeviceCreateInfo *info, ws_vulkan_adapter *adapter)
{
    ws_vulkan_features enabled = {0};
    if (info->pEnabledFeatures)
        enabled.v10.features = *info->pEnabledFeatures;
    for (const VkBaseInStructure *link = info->pNext; link; link = link->pNext)
        for (size_t index = 0; index < WS_COUNT_OF(parts); index++)
            if (link->sType == parts[index].type)
                memcpy((char *)&enabled + parts[index].offset, link, parts[index].size);

    ws_vulkan_set_features(adapter, &enabled);
    adapter->has_atomic_float = is_enabled(info, VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME);
    if (!is_enabled(info, VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME))
        return ws_fail(WS_UNSUPPORTED,
                       "the VkDevice was made without " VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME);
    if (!enabled.v12.timelineSemaphore || !enabled.v12.hostQueryReset)
        return ws_fail(WS_UNSUPPORTED,
                       "the VkDevice was made without %s in a VkPhysicalDeviceVulkan12Features",
                       enabled.v12.timelineSemaphore ? "hostQueryReset" : "timelineSemaphore");
    return WS_OK;
}

/* Two instances have different handles for one device. */
static ws_status find_index(const ws_vulkan_adapter *adapter, uint32_t *index)
{
    uint32_t count;
    WS_TRY(ws_vulkan_count_devices(&count));
    for (*index = 0; *index < count; ++*index) {
        const VkPhysicalDeviceVulkan11Properties *own = &ws_vulkan_adapter_at(*index)->v11;
        if (memcmp(own->deviceUUID, adapter->v11.deviceUUID, VK_UUID_SIZE) == 0 &&
            memcmp(own->driverUUID, adapter->v11.driverUUID, VK_UUID_SIZE) == 0)
            return WS_OK;
    }
    return ws_fail(WS_UNAVAILABLE, "%s is not among this machine's Vulkan devices",
                   adapter->v10.deviceName);
}

static ws_status take_over(ws_vulkan_device *device, uint32_t *index)
{
    const ws_vulkan_handles *handles = &device->handles;
    if (!handles->instance || !handles->physical_device || !handles->device || !handles->queue ||
        !handles->create_info)
        return ws_fail(WS_INVALID, "a ws_vulkan_handles needs `instance`, `physical_device`, "
                                   "`device`, `queue` and `create_info`");

    device->foreign_instance = (ws_vulkan_instance){
        .handle = handles->instance,
        .version = handles->api_version,
        .GetInstanceProcAddr = ws_vulkan_adapter_at(0)->instance->GetInstanceProcAddr};
    if (handles->api_version < VK_API_VERSION_1_2)
        return ws_fail(WS_UNSUPPORTED, "the VkInstance's `api_version` must be 1.2 or later");

    ws_vulkan_adapter *adapter = &device->foreign_adapter;
    WS_TRY(ws_vulkan_resolve_instance(&device->foreign_instance));
    WS_TRY(ws_vulkan_adapter_read(&device->foreign_instance, handles->physical_device,
                                  handles->queue_family, adapter));
    WS_TRY(read_features(handles->create_info, adapter));
    WS_TRY(find_index(adapter, index));

    device->adapter = adapter;
    device->handle = handles->device;
    device->queue = handles->queue;
    return ws_vulkan_start_device(device);
}

ws_status ws_vulkan_wrap_device(void *native, uint32_t *index, ws_backend_object *device)
{
    ws_vulkan_handles handles;
    WS_TRY(ws_sized_read(&handles, (const ws_vulkan_handles *)native));

    ws_vulkan_device *self;
    WS_TRY(ws_vulkan_create_device(&self));
    self->handles = handles;
    self->is_foreign = true;

    ws_status status = take_over(self, index);
    if (status == WS_OK)
        *device = (ws_backend_object){self, native};
    else
        ws_vulkan_close_device(self);
    return status;
}

void ws_vulkan_adopt_device(void *device, ws_device_info *info)
{
    ws_vulkan_device *self = device;
    self->on_release = self->handles.on_release;
    ws_vulkan_adapter_describe(self->adapter, info);
}
