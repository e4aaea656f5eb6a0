#include "backend/vulkan/device.h"

#include <limits.h>

#include "backend/vulkan/work.h"

ws_status ws_vulkan_check_device(ws_vulkan_device *device)
{
    if (atomic_load_explicit(&device->is_lost, memory_order_relaxed))
        return ws_fail(WS_DEVICE_ERROR,
                       "the device was lost; release all that was made from it, and open it again");
    return ws_vulkan_check_instance();
}

ws_status ws_vulkan_describe_device(uint32_t index, ws_device_info *info)
{
    ws_vulkan_adapter_describe(ws_vulkan_adapter_at(index), info);
    return WS_OK;
}

static bool is_direct(void *device, const ws_span *host)
{
    ws_vulkan_place place;
    return ws_vulkan_locate(device, host, &place);
}

static const ws_serial_table queue_table = {.submit = ws_vulkan_submit,
                                            .wait = ws_vulkan_wait,
                                            .finish = ws_vulkan_finish,
                                            .record = ws_vulkan_record,
                                            .discard = ws_vulkan_discard,
                                            .is_direct = is_direct};

static ws_status create_timeline(ws_vulkan_device *device)
{
    VkSemaphoreTypeCreateInfo type = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                      .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphoreCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type};
    return WS_VULKAN_MAKE(device, CreateSemaphore, &info, &device->timeline);
}

ws_status ws_vulkan_create_device(ws_vulkan_device **device)
{
    WS_TRY(ws_vulkan_check_instance());
    *device = ws_allocate(1, sizeof **device);
    if (!*device)
        return WS_NO_MEMORY;
    pthread_mutex_init(&(*device)->lock, NULL);
    pthread_mutex_init(&(*device)->memory.lock, NULL);
    return WS_OK;
}

ws_status ws_vulkan_start_device(ws_vulkan_device *device)
{
    const ws_vulkan_adapter *adapter = device->adapter;
    WS_TRY(ws_vulkan_resolve_device(adapter->instance, device->handle, &device->vk));
    if (!device->queue)
        device->vk.GetDeviceQueue(device->handle, adapter->queue_family, 0, &device->queue);

    WS_TRY(create_timeline(device));
    WS_TRY(ws_vulkan_memory_open(device));
    WS_TRY(ws_vulkan_allocate(device, WS_MEMORY_PINNED, UCHAR_MAX + 1, &device->bytes));
    for (int value = 0; value <= UCHAR_MAX; value++)
        device->bytes.host[value] = (char)value;

    return ws_serial_create(&queue_table, device, adapter->timestamp_bits != 0, &device->serial);
}

static ws_status open_on(const ws_vulkan_adapter *adapter, ws_vulkan_device *device)
{
    VkDevice handle;
    WS_TRY(ws_vulkan_adapter_open(adapter, &handle));
    device->adapter = adapter;
    device->handle = handle;
    WS_TRY(ws_vulkan_start_device(device));

    device->handles = (ws_vulkan_handles){.struct_size = sizeof device->handles,
                                          .instance = adapter->instance->handle,
                                          .physical_device = adapter->handle,
                                          .device = handle,
                                          .queue = device->queue,
                                          .queue_family = adapter->queue_family,
                                          .api_version = adapter->instance->version};
    return WS_OK;
}

ws_status ws_vulkan_open_device(uint32_t index, ws_backend_object *device)
{
    ws_vulkan_device *self;
    WS_TRY(ws_vulkan_create_device(&self));
    ws_status status = open_on(ws_vulkan_adapter_at(index), self);
    if (status == WS_OK)
        *device = (ws_backend_object){self, &self->handles};
    else
        ws_vulkan_close_device(self);
    return status;
}

void ws_vulkan_close_device(void *device)
{
    ws_vulkan_device *self = device;
    ws_serial_destroy(self->serial);
    if (ws_drivers_are_forked())
        return;

    ws_vulkan_destroy_spare_batches(self);
    ws_vulkan_free(self, &self->bytes);
    ws_vulkan_memory_close(self);
    if (self->timeline)
        self->vk.DestroySemaphore(self->handle, self->timeline, NULL);
    if (self->vk.DestroyDevice && !self->is_foreign)
        self->vk.DestroyDevice(self->handle, NULL);
    if (self->on_release)
        self->on_release(self->handles.context);

    pthread_mutex_destroy(&self->memory.lock);
    pthread_mutex_destroy(&self->lock);
    ws_free(self);
}

void ws_vulkan_trim(void *device)
{
    if (ws_drivers_are_forked())
        return;
    ws_vulkan_destroy_spare_batches(device);
    ws_vulkan_memory_trim(device);
}
