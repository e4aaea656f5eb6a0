/* A Vulkan device's native handles: what ws_device_native points to, and what ws_device_wrap takes.
 * This header needs none of Vulkan's.
 *
 * The library submits to `queue` from any thread, so others may use it only while the device has no
 * work queued. Each submit starts with a barrier against earlier shader and transfer writes.
 */
#ifndef WARMSTART_VULKAN_H
#define WARMSTART_VULKAN_H

#include <warmstart/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For a wrap, the struct itself stands for the device: keep it until the device is released. */
typedef struct ws_vulkan_handles {
    size_t struct_size;
    void *instance;        /* A VkInstance. */
    void *physical_device; /* A VkPhysicalDevice. */
    void *device;          /* A VkDevice. */
    void *queue;           /* A VkQueue that can compute. */
    uint32_t queue_family;
    uint32_t api_version; /* As in the instance's VkApplicationInfo: 1.2 or later. */

    /* The rest is only for a wrap. This is the VkDeviceCreateInfo that made `device`, and is not
     * kept. It must have VK_KHR_push_descriptor, and a VkPhysicalDeviceVulkan12Features with
     * `timelineSemaphore` and `hostQueryReset`. Kernels may use the other features that it has. */
    const void *create_info;
    /* Called once, from any thread, when the library has destroyed all that it made on `device`.
     * Not called if the wrap fails, or gives a device that was already wrapped. */
    void (*on_release)(void *context);
    void *context;
} ws_vulkan_handles;

#ifdef __cplusplus
}
#endif

#endif
