/* The Vulkan functions that this back end calls. The loader is opened at run time. */
#ifndef WS_BACKEND_VULKAN_API_H
#define WS_BACKEND_VULKAN_API_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "base/status.h"

#define WS_VULKAN_INSTANCE_FUNCTIONS(X)                                                            \
    X(CreateDevice)                                                                                \
    X(EnumerateDeviceExtensionProperties)                                                          \
    X(EnumeratePhysicalDevices)                                                                    \
    X(GetDeviceProcAddr)                                                                           \
    X(GetPhysicalDeviceFeatures2)                                                                  \
    X(GetPhysicalDeviceMemoryProperties)                                                           \
    X(GetPhysicalDeviceProperties)                                                                 \
    X(GetPhysicalDeviceProperties2)                                                                \
    X(GetPhysicalDeviceQueueFamilyProperties)

#define WS_VULKAN_DEVICE_FUNCTIONS(X)                                                              \
    X(DestroyDevice)                                                                               \
    X(AllocateCommandBuffers)                                                                      \
    X(AllocateMemory)                                                                              \
    X(BeginCommandBuffer)                                                                          \
    X(BindBufferMemory)                                                                            \
    X(CmdBindPipeline)                                                                             \
    X(CmdCopyBuffer)                                                                               \
    X(CmdDispatch)                                                                                 \
    X(CmdFillBuffer)                                                                               \
    X(CmdPipelineBarrier)                                                                          \
    X(CmdPushConstants)                                                                            \
    X(CmdPushDescriptorSetKHR)                                                                     \
    X(CmdUpdateBuffer)                                                                             \
    X(CmdWriteTimestamp)                                                                           \
    X(CreateBuffer)                                                                                \
    X(CreateCommandPool)                                                                           \
    X(CreateComputePipelines)                                                                      \
    X(CreateDescriptorSetLayout)                                                                   \
    X(CreatePipelineCache)                                                                         \
    X(CreatePipelineLayout)                                                                        \
    X(CreateQueryPool)                                                                             \
    X(CreateSemaphore)                                                                             \
    X(CreateShaderModule)                                                                          \
    X(DestroyBuffer)                                                                               \
    X(DestroyCommandPool)                                                                          \
    X(DestroyDescriptorSetLayout)                                                                  \
    X(DestroyPipeline)                                                                             \
    X(DestroyPipelineCache)                                                                        \
    X(DestroyPipelineLayout)                                                                       \
    X(DestroyQueryPool)                                                                            \
    X(DestroySemaphore)                                                                            \
    X(DestroyShaderModule)                                                                         \
    X(EndCommandBuffer)                                                                            \
    X(FreeMemory)                                                                                  \
    X(GetBufferMemoryRequirements)                                                                 \
    X(GetDeviceQueue)                                                                              \
    X(GetPipelineCacheData)                                                                        \
    X(GetQueryPoolResults)                                                                         \
    X(GetSemaphoreCounterValue)                                                                    \
    X(MapMemory)                                                                                   \
    X(QueueSubmit)                                                                                 \
    X(ResetCommandPool)                                                                            \
    X(ResetQueryPool)                                                                              \
    X(WaitSemaphores)

#define WS_VULKAN_FIELD(name) PFN_vk##name name;

typedef struct ws_vulkan_instance {
    VkInstance handle;
    uint32_t version; /* The latest Vulkan that may be used through it. */
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
    WS_VULKAN_INSTANCE_FUNCTIONS(WS_VULKAN_FIELD)
} ws_vulkan_instance;

/* Straight into the driver, past the loader. */
typedef struct ws_vulkan_functions {
    WS_VULKAN_DEVICE_FUNCTIONS(WS_VULKAN_FIELD)
} ws_vulkan_functions;

/* Opens the loader, for good, and sets `GetInstanceProcAddr`. */
ws_status ws_vulkan_open_loader(ws_vulkan_instance *instance);

/* Sets the other functions, once there is a `handle`. */
ws_status ws_vulkan_resolve_instance(ws_vulkan_instance *instance);

ws_status ws_vulkan_resolve_device(const ws_vulkan_instance *instance, VkDevice device,
                                   ws_vulkan_functions *functions);

/* Sets the message for a `result` of the function `call` that is not VK_SUCCESS. */
ws_status ws_vulkan_fail(VkResult result, const char *call);

static inline ws_status ws_vulkan_check(VkResult result, const char *call)
{
    if (result == VK_SUCCESS)
        return WS_OK;

    /* Spelled out, so that the compiler and the analyser see that this is a failure. */
    ws_status status = ws_vulkan_fail(result, call);
    return status == WS_OK ? WS_DEVICE_ERROR : status;
}

#endif
