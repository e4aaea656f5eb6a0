#include "backend/vulkan/memory.h"

#include <inttypes.h>

#include "backend/vulkan/device.h"

static ws_status create_handle(ws_vulkan_device *device, size_t size, VkBuffer *handle,
                               VkMemoryRequirements *needs)
{
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = ws_round_up(size, WS_VULKAN_WORD),
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    WS_TRY(WS_VULKAN_MAKE(device, CreateBuffer, &info, handle));
    device->vk.GetBufferMemoryRequirements(device->handle, *handle, needs);
    return WS_OK;
}

/* Vulkan lists a type before those that have its properties and more. */
static bool find_type(const ws_vulkan_device *device, uint32_t allowed, VkMemoryPropertyFlags flags,
                      uint32_t *type)
{
    const VkPhysicalDeviceMemoryProperties *memory = &device->adapter->memory;
    for (*type = 0; *type < memory->memoryTypeCount; ++*type)
        if ((allowed >> *type & 1) && (memory->memoryTypes[*type].propertyFlags & flags) == flags)
            return true;
    return false;
}

ws_status ws_vulkan_memory_open(ws_vulkan_device *device)
{
    /* Buffers of one usage all have the same alignment, and may have the same types. */
    VkBuffer sample = VK_NULL_HANDLE;
    VkMemoryRequirements needs;
    WS_TRY(create_handle(device, 1, &sample, &needs));
    device->vk.DestroyBuffer(device->handle, sample, NULL);

    ws_vulkan_heap *local = &device->memory.heaps[WS_MEMORY_DEVICE];
    ws_vulkan_heap *pinned = &device->memory.heaps[WS_MEMORY_PINNED];
    local->alignment = needs.alignment;
    pinned->alignment = needs.alignment;
    pinned->is_mapped = true;

    uint32_t allowed = needs.memoryTypeBits;
    VkMemoryPropertyFlags mapped =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    if (find_type(device, allowed, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &local->type) &&
        (find_type(device, allowed, mapped | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, &pinned->type) ||
         find_type(device, allowed, mapped, &pinned->type)))
        return WS_OK;
    return ws_fail(WS_UNAVAILABLE, "%s has no memory for buffers", device->adapter->v10.deviceName);
}

void ws_vulkan_memory_trim(ws_vulkan_device *device)
{
    ws_vulkan_memory *memory = &device->memory;
    pthread_mutex_lock(&memory->lock);
    for (size_t kind = 0; kind < WS_COUNT_OF(memory->heaps); kind++)
        ws_vulkan_heap_trim(device, &memory->heaps[kind], 0);
    pthread_mutex_unlock(&memory->lock);
}

void ws_vulkan_memory_close(ws_vulkan_device *device)
{
    ws_vulkan_memory *memory = &device->memory;
    ws_vulkan_memory_trim(device);
    for (size_t kind = 0; kind < WS_COUNT_OF(memory->heaps); kind++)
        ws_array_free(&memory->heaps[kind].blocks);
    ws_map_free(&memory->by_handle);
    ws_array_free(&memory->pinned);
}

/* How many pinned buffers start at or below an address. */
static size_t pinned_up_to(const ws_vulkan_memory *memory, const char *address)
{
    size_t low = 0;
    size_t high = memory->pinned.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((uintptr_t)memory->pinned.items[middle]->address <= (uintptr_t)address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static ws_status enter(ws_vulkan_memory *memory, ws_vulkan_buffer *buffer)
{
    WS_TRY(ws_array_reserve(&memory->pinned, 1));
    WS_TRY(ws_map_add(&memory->by_handle, (uintptr_t)buffer->handle, (uintptr_t)buffer));
    if (buffer->range.host) {
        size_t place = pinned_up_to(memory, buffer->address);
        ws_vulkan_buffer **slot = memory->pinned.items + place;
        memmove(slot + 1, slot, (memory->pinned.count++ - place) * sizeof(ws_vulkan_buffer *));
        *slot = buffer;
    }
    buffer->users = 1;
    return WS_OK;
}

static void leave(ws_vulkan_memory *memory, const ws_vulkan_buffer *buffer)
{
    ws_map_remove(&memory->by_handle, (uintptr_t)buffer->handle, (uintptr_t)buffer);
    if (buffer->range.host) {
        size_t after = pinned_up_to(memory, buffer->address);
        ws_vulkan_buffer **next = memory->pinned.items + after;
        memmove(next - 1, next, (memory->pinned.count-- - after) * sizeof(ws_vulkan_buffer *));
    }
}

static void destroy(ws_vulkan_device *device, ws_vulkan_buffer *buffer)
{
    if (buffer->heap)
        device->vk.DestroyBuffer(device->handle, buffer->handle, NULL);
    if (buffer->heap && buffer->range.block)
        ws_vulkan_heap_give_back(device, buffer->heap, &buffer->range);
    ws_free(buffer);
}

static ws_allocation allocation_of(ws_vulkan_buffer *buffer)
{
    return (ws_allocation){buffer, buffer->address, buffer->range.host, buffer->handle};
}

static ws_status back_with_memory(ws_vulkan_device *device, ws_vulkan_buffer *buffer)
{
    VkMemoryRequirements needs;
    WS_TRY(create_handle(device, buffer->size, &buffer->handle, &needs));
    WS_TRY(ws_vulkan_heap_take(device, buffer->heap, needs.size, &buffer->range));
    WS_TRY(WS_VULKAN_CALL(device, BindBufferMemory, device->handle, buffer->handle,
                          buffer->range.memory, buffer->range.offset));

    buffer->address = buffer->range.host ? buffer->range.host : ws_make_up_address(buffer->size);
    return enter(&device->memory, buffer);
}

ws_status ws_vulkan_allocate(void *device, ws_memory memory, size_t size, ws_allocation *allocation)
{
    ws_vulkan_device *self = device;
    WS_TRY(ws_vulkan_check_device(self));
    if (size > self->adapter->max_buffer_bytes)
        return ws_fail(WS_NO_MEMORY, "the driver's largest buffer has %" PRIu64 " bytes",
                       self->adapter->max_buffer_bytes);

    ws_vulkan_buffer *buffer = ws_allocate(1, sizeof *buffer);
    if (!buffer)
        return WS_NO_MEMORY;
    buffer->heap = &self->memory.heaps[memory];
    buffer->size = size;

    pthread_mutex_lock(&self->memory.lock);
    ws_status status = back_with_memory(self, buffer);
    if (status == WS_OK)
        *allocation = allocation_of(buffer);
    else
        destroy(self, buffer);
    pthread_mutex_unlock(&self->memory.lock);
    return status;
}

static ws_status wrap_locked(ws_vulkan_device *device, VkBuffer handle, size_t size,
                             ws_allocation *allocation)
{
    uint64_t found = ws_map_get(&device->memory.by_handle, (uintptr_t)handle);
    ws_vulkan_buffer *buffer = found == WS_MAP_ABSENT ? NULL : (ws_vulkan_buffer *)(uintptr_t)found;

    /* Vulkan does not tell a buffer's size, but does tell a bound on it. */
    VkMemoryRequirements needs = {.size = buffer ? buffer->size : 0};
    if (!buffer)
        device->vk.GetBufferMemoryRequirements(device->handle, handle, &needs);
    if (size > needs.size)
        return ws_fail(WS_INVALID, "%zu bytes do not fit a VkBuffer of %" PRIu64, size, needs.size);

    if (buffer) {
        buffer->users++;
        *allocation = allocation_of(buffer);
        return WS_OK;
    }

    buffer = ws_allocate(1, sizeof *buffer);
    if (!buffer)
        return WS_NO_MEMORY;
    *buffer = (ws_vulkan_buffer){
        .handle = handle, .size = needs.size, .address = ws_make_up_address(needs.size)};
    ws_status status = enter(&device->memory, buffer);
    if (status == WS_OK)
        *allocation = allocation_of(buffer);
    else
        destroy(device, buffer);
    return status;
}

ws_status ws_vulkan_wrap_buffer(void *device, void *native, size_t size, ws_allocation *allocation)
{
    ws_vulkan_device *self = device;
    WS_TRY(ws_vulkan_check_device(self));
    if (!native)
        return ws_fail(WS_INVALID, "NULL is not a VkBuffer");

    pthread_mutex_lock(&self->memory.lock);
    ws_status status = wrap_locked(self, native, size, allocation);
    pthread_mutex_unlock(&self->memory.lock);
    return status;
}

void ws_vulkan_free(void *device, const ws_allocation *allocation)
{
    ws_vulkan_device *self = device;
    ws_vulkan_buffer *buffer = allocation->handle;
    if (!buffer || ws_drivers_are_forked())
        return;

    pthread_mutex_lock(&self->memory.lock);
    if (--buffer->users == 0) {
        leave(&self->memory, buffer);
        destroy(self, buffer);
    }
    pthread_mutex_unlock(&self->memory.lock);
}

bool ws_vulkan_locate(ws_vulkan_device *device, const ws_span *span, ws_vulkan_place *place)
{
    if (span->handle) {
        const ws_vulkan_buffer *buffer = span->handle;
        *place = (ws_vulkan_place){buffer->handle, span->offset};
        return true;
    }
    if (ws_drivers_are_forked())
        return false;

    ws_vulkan_memory *memory = &device->memory;
    pthread_mutex_lock(&memory->lock);
    size_t after = pinned_up_to(memory, span->address);
    bool inside = false;
    if (after) {
        const ws_vulkan_buffer *buffer = memory->pinned.items[after - 1];
        size_t offset = (uintptr_t)span->address - (uintptr_t)buffer->address;
        inside = offset <= buffer->size && span->size <= buffer->size - offset;
        *place = (ws_vulkan_place){buffer->handle, offset};
    }
    pthread_mutex_unlock(&memory->lock);
    return inside;
}
