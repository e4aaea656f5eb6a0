/* Command buffers, and graphs as those that are recorded once. */
#include "backend/vulkan/work.h"

ws_status ws_vulkan_create_pool(ws_vulkan_device *device, VkCommandPoolCreateFlags flags,
                                VkCommandPool *pool)
{
    VkCommandPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = flags,
                                    .queueFamilyIndex = device->adapter->queue_family};
    return WS_VULKAN_MAKE(device, CreateCommandPool, &info, pool);
}

ws_status ws_vulkan_allocate_commands(ws_vulkan_device *device, VkCommandPool pool,
                                      VkCommandBuffer *commands)
{
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = pool,
                                        .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                        .commandBufferCount = 1};
    return WS_VULKAN_CALL(device, AllocateCommandBuffers, device->handle, &info, commands);
}

/* A pool serves one thread at a time, so each recording has its own. */
static ws_status encode(ws_vulkan_device *device, const ws_step *steps, size_t count,
                        ws_vulkan_recording *recording)
{
    WS_TRY(ws_vulkan_create_pool(device, 0, &recording->pool));
    WS_TRY(ws_vulkan_allocate_commands(device, recording->pool, &recording->commands));

    ws_vulkan_encoder encoder;
    WS_TRY(ws_vulkan_encode_begin(&encoder, device, recording->commands,
                                  VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, steps, count));
    for (size_t index = 0; index < count; index++)
        WS_TRY(ws_vulkan_encode_step(&encoder, &steps[index], (ws_vulkan_place){0}));
    return WS_VULKAN_CALL(device, EndCommandBuffer, recording->commands);
}

ws_status ws_vulkan_record(void *device, const ws_step *steps, size_t count, void **recording)
{
    WS_TRY(ws_vulkan_check_device(device));
    ws_vulkan_recording *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    ws_status status = encode(device, steps, count, self);
    if (status == WS_OK)
        *recording = self;
    else
        ws_vulkan_discard(device, self);
    return status;
}

void ws_vulkan_discard(void *device, void *recording)
{
    ws_vulkan_device *owner = device;
    ws_vulkan_recording *self = recording;
    if (!ws_drivers_are_forked())
        owner->vk.DestroyCommandPool(owner->handle, self->pool, NULL);
    ws_free(self);
}
