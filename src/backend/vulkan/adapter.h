/* A physical device: what it can do, and which of that this back end turns on. */
#ifndef WS_BACKEND_VULKAN_ADAPTER_H
#define WS_BACKEND_VULKAN_ADAPTER_H

#include <warmstart/device.h>

#include "backend/bindings.h"
#include "backend/vulkan/api.h"

/* Only what compute kernels can use is true here. No struct is chained to another. */
typedef struct ws_vulkan_features {
    VkPhysicalDeviceFeatures2 v10;
    VkPhysicalDeviceVulkan11Features v11;
    VkPhysicalDeviceVulkan12Features v12;
    VkPhysicalDeviceVulkan13Features v13;
    VkPhysicalDeviceRobustness2FeaturesEXT robustness;
    VkPhysicalDevicePipelineRobustnessFeaturesEXT per_pipeline;
    VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float;
} ws_vulkan_features;

typedef struct ws_vulkan_adapter {
    const ws_vulkan_instance *instance;
    VkPhysicalDevice handle;
    uint32_t version; /* Of the Vulkan that is used on it: 1.2 or 1.3. */
    VkPhysicalDeviceProperties v10;
    VkPhysicalDeviceVulkan11Properties v11;
    VkPhysicalDeviceVulkan12Properties v12;
    VkPhysicalDeviceMemoryProperties memory;
    ws_vulkan_features features;
    bool has_robustness2;
    bool has_pipeline_robustness;
    bool has_atomic_float;
    uint32_t queue_family;
    uint32_t timestamp_bits; /* 0 if that family's queues have no clock. */
    uint32_t max_bindings;
    uint64_t max_buffer_bytes;
    uint32_t units; /* 0 if the driver does not tell. */
} ws_vulkan_adapter;

/* `family` is that of the queue, or VK_QUEUE_FAMILY_IGNORED for the best. WS_UNAVAILABLE says what
 * the device lacks. */
ws_status ws_vulkan_adapter_read(const ws_vulkan_instance *instance, VkPhysicalDevice handle,
                                 uint32_t family, ws_vulkan_adapter *adapter);

/* Keeps those of `available` that kernels can use. */
void ws_vulkan_set_features(ws_vulkan_adapter *adapter, const ws_vulkan_features *available);

void ws_vulkan_adapter_describe(const ws_vulkan_adapter *adapter, ws_device_info *info);

/* Makes a logical device with the adapter's features, and one queue. */
ws_status ws_vulkan_adapter_open(const ws_vulkan_adapter *adapter, VkDevice *device);

static inline bool ws_vulkan_is_software(const ws_vulkan_adapter *adapter)
{
    return adapter->v10.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

#endif
