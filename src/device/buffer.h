/* What a ws_buffer is, for the layers above. */
#ifndef WS_DEVICE_BUFFER_H
#define WS_DEVICE_BUFFER_H

#include "device/device.h"

struct ws_buffer {
    ws_object object;
    ws_device *device;
    ws_allocation allocation;
    size_t size;
    uint64_t serial; /* No other buffer of the process ever has it. */
    ws_memory memory;
    bool owned;      /* The allocation is ours to free. */
    bool is_adopted; /* Wrapped by the back end, which must be told when that ends. */
    void (*on_release)(void *context);
    void *context;
};

/* Allocates device memory in the order of a back end's stream. */
ws_status ws_buffer_create_in_order(ws_device *device, void *stream, size_t size,
                                    ws_buffer **buffer);

/* If `object` is a buffer of device memory, returns that to the pool in the stream's order. Only
 * work on that stream may still use it. Returns whether the object now needs no keeping alive. */
bool ws_buffer_free_in_order(ws_object *object, void *stream);

/* WS_INVALID if the range is outside the buffer. */
static inline ws_status ws_buffer_span(ws_buffer *buffer, size_t offset, size_t size, ws_span *span)
{
    if (offset > buffer->size || size > buffer->size - offset)
        return ws_fail(WS_INVALID, "%zu bytes at offset %zu do not fit a buffer of %zu", size,
                       offset, buffer->size);

    char *address = offset ? buffer->allocation.address + offset : buffer->allocation.address;
    *span = (ws_span){&buffer->object, buffer->allocation.handle, offset, size, address};
    return WS_OK;
}

static inline ws_span ws_host_span(const void *address, size_t size)
{
    return (ws_span){.size = size, .address = (char *)address};
}

#endif
