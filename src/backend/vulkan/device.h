/* An open Vulkan device. */
#ifndef WS_BACKEND_VULKAN_DEVICE_H
#define WS_BACKEND_VULKAN_DEVICE_H

#include <warmstart/vulkan.h>

#include "backend/serial/serial.h"
#include "backend/vulkan/instance.h"
#include "backend/vulkan/memory.h"

typedef struct ws_vulkan_batch ws_vulkan_batch;

struct ws_vulkan_device {
    ws_serial *serial;
    const ws_vulkan_adapter *adapter;
    VkDevice handle;
    ws_vulkan_functions vk;
    atomic_bool is_lost;
    ws_vulkan_memory memory;
    ws_allocation bytes; /* Byte i holds i: the source for the odd ends of fills. */

    VkQueue queue;
    VkSemaphore timeline; /* Counts the batches that have ended. */
    uint64_t submitted;

    bool has_ticked;
    uint64_t latest_timestamp;
    uint64_t ticks; /* From the first timestamp to the latest. */

    ws_vulkan_handles handles;
    bool is_foreign; /* The caller made `handle`, and `adapter` is the one here. */
    ws_vulkan_instance foreign_instance;
    ws_vulkan_adapter foreign_adapter;
    void (*on_release)(void *context);

    pthread_mutex_t lock; /* For what follows. */
    ws_vulkan_batch *spare_batches;
    size_t spare_count;
};

/* Fails if the device can do no more work. */
ws_status ws_vulkan_check_device(ws_vulkan_device *device);

/* Like ws_vulkan_check, and remembers the device's loss. */
static inline ws_status ws_vulkan_note(ws_vulkan_device *device, VkResult result, const char *call)
{
    if (result == VK_ERROR_DEVICE_LOST)
        atomic_store(&device->is_lost, true);
    return ws_vulkan_check(result, call);
}

#define WS_VULKAN_CALL(device, name, ...)                                                          \
    ws_vulkan_note(device, (device)->vk.name(__VA_ARGS__), "vk" #name)

/* For the functions that make one object. A failed one may leave anything in its output. */
#define WS_VULKAN_MAKE(device, name, info, made)                                                   \
    __extension__({                                                                                \
        ws_status made_ = WS_VULKAN_CALL(device, name, (device)->handle, info, NULL, made);        \
        if (made_ != WS_OK)                                                                        \
            *(made) = VK_NULL_HANDLE;                                                              \
        made_;                                                                                     \
    })

/* An empty one, which ws_vulkan_close_device accepts. Start it once it has an adapter and a handle.
 */
ws_status ws_vulkan_create_device(ws_vulkan_device **device);
ws_status ws_vulkan_start_device(ws_vulkan_device *device);

/* The entries of ws_device_table. */
ws_status ws_vulkan_describe_device(uint32_t index, ws_device_info *info);
ws_status ws_vulkan_open_device(uint32_t index, ws_backend_object *device);
ws_status ws_vulkan_wrap_device(void *native, uint32_t *index, ws_backend_object *device);
void ws_vulkan_adopt_device(void *device, ws_device_info *info);
void ws_vulkan_close_device(void *device);
void ws_vulkan_trim(void *device);

#endif
