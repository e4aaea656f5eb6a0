#include "device/buffer.h"

#include <string.h>

#include "base/sized.h"

static void destroy_buffer(ws_object *object)
{
    ws_buffer *buffer = (ws_buffer *)object;
    ws_device *device = buffer->device;
    if (buffer->owned || buffer->is_adopted)
        device->backend->memory.free(device->self, &buffer->allocation);
    if (buffer->on_release)
        buffer->on_release(buffer->context);
    ws_free(buffer);
    ws_object_release(device);
}

static ws_buffer *new_buffer(ws_device *device, size_t size)
{
    static atomic_uint_fast64_t made;
    ws_buffer *buffer = ws_allocate(1, sizeof *buffer);
    if (buffer) {
        ws_object_init(&buffer->object, destroy_buffer);
        buffer->device = ws_object_retain(device);
        buffer->size = size;
        buffer->serial = atomic_fetch_add_explicit(&made, 1, memory_order_relaxed);
    }
    return buffer;
}

static ws_status allocate_once(ws_buffer *buffer, void *stream)
{
    const ws_memory_table *memory = &buffer->device->backend->memory;
    void *device = buffer->device->self;

    /* An empty buffer still has an address of its own. */
    size_t size = WS_MAX(buffer->size, 1);
    if (stream && memory->allocate_in_order)
        return memory->allocate_in_order(device, stream, size, &buffer->allocation);
    return memory->allocate(device, buffer->memory, size, &buffer->allocation);
}

static ws_status allocate(ws_device *device, void *stream, ws_memory memory, size_t size,
                          ws_buffer **allocated)
{
    if (memory == WS_MEMORY_DEVICE && device->info.memory_bytes && size > device->info.memory_bytes)
        return ws_fail(WS_NO_MEMORY, "%zu bytes are more than the %llu that %s has", size,
                       (unsigned long long)device->info.memory_bytes, device->info.name);

    ws_buffer *buffer = new_buffer(device, size);
    if (!buffer)
        return WS_NO_MEMORY;
    buffer->memory = memory;

    ws_status status = allocate_once(buffer, stream);
    if (status == WS_NO_MEMORY) {
        ws_device_relieve(device);
        status = allocate_once(buffer, stream);
    }
    if (status != WS_OK) {
        ws_object_release(buffer);
        return ws_fail(status, "cannot allocate %zu bytes on %s: %s", size, device->info.name,
                       ws_last_error());
    }

    buffer->owned = true;
    *allocated = buffer;
    return WS_OK;
}

ws_status ws_buffer_create(ws_device *device, size_t size, const ws_buffer_options *options,
                           ws_buffer **buffer)
{
    WS_REQUIRE(buffer);
    *buffer = NULL;
    WS_REQUIRE(device);

    ws_buffer_options chosen;
    WS_TRY(ws_sized_read(&chosen, options));
    if (chosen.memory != WS_MEMORY_DEVICE && chosen.memory != WS_MEMORY_PINNED)
        return ws_fail(WS_INVALID, "%d is not a kind of memory", (int)chosen.memory);

    ws_buffer *made;
    WS_TRY(allocate(device, NULL, chosen.memory, size, &made));
    ws_status status = chosen.contents ? ws_buffer_write(made, 0, chosen.contents, size) : WS_OK;
    if (status == WS_OK)
        *buffer = made;
    else
        ws_object_release(made);
    return status;
}

ws_status ws_buffer_create_in_order(ws_device *device, void *stream, size_t size,
                                    ws_buffer **buffer)
{
    return allocate(device, stream, WS_MEMORY_DEVICE, size, buffer);
}

bool ws_buffer_free_in_order(ws_object *object, void *stream)
{
    ws_buffer *buffer = (ws_buffer *)object;
    if (object->destroy != destroy_buffer || !buffer->owned || buffer->memory != WS_MEMORY_DEVICE)
        return false;

    const ws_memory_table *memory = &buffer->device->backend->memory;
    if (memory->free_in_order &&
        memory->free_in_order(buffer->device->self, stream, &buffer->allocation) == WS_OK)
        buffer->owned = false;
    return !buffer->owned;
}

static ws_status adopt(ws_buffer *buffer, void *native)
{
    const ws_device *device = buffer->device;
    if (!native || !(device->info.features & WS_FEATURE_BINDINGS)) {
        bool on_host = device->info.features & WS_FEATURE_HOST_MEMORY;
        buffer->allocation = (ws_allocation){native, native, on_host ? native : NULL, NULL};
        return WS_OK;
    }

    if (!device->backend->memory.wrap)
        return ws_fail(WS_UNSUPPORTED, "%s has no native buffer to wrap", device->info.name);
    WS_TRY(device->backend->memory.wrap(device->self, native, buffer->size, &buffer->allocation));
    buffer->is_adopted = true;
    return WS_OK;
}

ws_status ws_buffer_wrap(ws_device *device, void *address, size_t size,
                         const ws_buffer_wrap_options *options, ws_buffer **buffer)
{
    WS_REQUIRE(buffer);
    *buffer = NULL;
    WS_REQUIRE(device);
    if ((!address && size) || size > UINTPTR_MAX - (uintptr_t)address)
        return ws_fail(WS_INVALID, "%zu bytes at %p are not a range of memory", size, address);

    ws_buffer_wrap_options chosen;
    WS_TRY(ws_sized_read(&chosen, options));
    ws_buffer *made = new_buffer(device, size);
    if (!made)
        return WS_NO_MEMORY;

    ws_status status = adopt(made, address);
    if (status != WS_OK) {
        ws_object_release(made);
        return status;
    }

    made->on_release = chosen.on_release;
    made->context = chosen.context;
    *buffer = made;
    return WS_OK;
}

ws_buffer *ws_buffer_retain(ws_buffer *buffer)
{
    return ws_object_retain(buffer);
}

void ws_buffer_release(ws_buffer *buffer)
{
    ws_object_release(buffer);
}

size_t ws_buffer_size(const ws_buffer *buffer)
{
    return buffer ? buffer->size : 0;
}

ws_device *ws_buffer_device(const ws_buffer *buffer)
{
    return buffer ? buffer->device : NULL;
}

void *ws_buffer_native(const ws_buffer *buffer)
{
    if (!buffer)
        return NULL;
    bool is_bound = buffer->device->info.features & WS_FEATURE_BINDINGS;
    return is_bound ? buffer->allocation.native : buffer->allocation.address;
}

uintptr_t ws_buffer_address(const ws_buffer *buffer)
{
    return buffer ? (uintptr_t)buffer->allocation.address : 0;
}

void *ws_buffer_host(const ws_buffer *buffer)
{
    return buffer ? buffer->allocation.host : NULL;
}

static ws_status copy_now(ws_device *device, ws_span target, ws_span source)
{
    ws_command copy = {.kind = WS_COMMAND_COPY, .copy = {target, source}};
    return device->backend->memory.copy_now(device->self, &copy);
}

ws_status ws_buffer_write(ws_buffer *target, size_t offset, const void *source, size_t size)
{
    WS_REQUIRE(target);
    ws_span span;
    WS_TRY(ws_buffer_span(target, offset, size, &span));
    if (size == 0)
        return WS_OK;

    WS_REQUIRE(source);
    if (!target->allocation.host)
        return copy_now(target->device, span, ws_host_span(source, size));
    memmove(target->allocation.host + offset, source, size);
    return WS_OK;
}

ws_status ws_buffer_read(ws_buffer *source, size_t offset, void *target, size_t size)
{
    WS_REQUIRE(source);
    ws_span span;
    WS_TRY(ws_buffer_span(source, offset, size, &span));
    if (size == 0)
        return WS_OK;

    WS_REQUIRE(target);
    if (!source->allocation.host)
        return copy_now(source->device, ws_host_span(target, size), span);
    memmove(target, source->allocation.host + offset, size);
    return WS_OK;
}
