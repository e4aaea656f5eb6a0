/* Metal's devices and their memory. The back end's `device` is the id<MTLDevice>, and an
 * allocation's `handle` is an id<MTLBuffer> in shared storage, whose contents are its `address`. */
#ifndef WS_BACKEND_METAL_DEVICE_H
#define WS_BACKEND_METAL_DEVICE_H

#include "backend/backend.h"
#include "backend/metal/runtime.h"

/* What Metal does not tell, and is so on all of Apple's GPUs. */
enum {
    WS_METAL_BUFFER_SLOTS = 31,
    WS_METAL_OFFSET_ALIGNMENT = 4, /* Of a bound buffer, and of both ends of a blit. */
    WS_METAL_SHARED_ALIGNMENT = 16 /* Of the length of threadgroup memory. */
};

ws_status ws_metal_count_devices(uint32_t *count);
ws_status ws_metal_describe_device(uint32_t index, ws_device_info *info);
ws_status ws_metal_open_device(uint32_t index, ws_backend_object *device);
ws_status ws_metal_wrap_device(void *native, uint32_t *index, ws_backend_object *device);
void ws_metal_close_device(void *device);
void ws_metal_identify_driver(void *device, ws_key *identity);

/* Inside a pool. */
bool ws_metal_is_same_device(ws_id first, ws_id second);
ws_status ws_metal_new_buffer(ws_id device, size_t size, ws_id *buffer);

ws_status ws_metal_allocate(void *device, ws_memory memory, size_t size, ws_allocation *allocation);
ws_status ws_metal_wrap_buffer(void *device, void *native, size_t size, ws_allocation *allocation);
void ws_metal_free(void *device, const ws_allocation *allocation);
ws_status ws_metal_copy_now(void *device, const ws_command *copy);

#endif
