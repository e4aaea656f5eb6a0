/* Apple's GPUs share the host's memory, so nothing is staged. */
#include "backend/metal/device.h"

enum { BUFFER_ALIGNMENT = 256 };

ws_status ws_metal_new_buffer(ws_id device, size_t size, ws_id *buffer)
{
    /* Metal's validation aborts on a longer one. */
    size_t most = ws_mtl_max_buffer_bytes(device);
    if (size > most)
        return ws_fail(WS_NO_MEMORY, "that is more than the %zu that a Metal buffer holds", most);

    size_t length = WS_MIN(ws_round_up(size, BUFFER_ALIGNMENT), most);
    *buffer = ws_mtl_new_buffer(device, length, MTLResourceStorageModeShared);
    return *buffer ? WS_OK : ws_fail(WS_NO_MEMORY, "Metal has no memory for %zu bytes", size);
}

static ws_allocation allocation_of(ws_id buffer)
{
    return (ws_allocation){
        .handle = buffer, .native = buffer, .address = ws_mtl_buffer_contents(buffer)};
}

ws_status ws_metal_allocate(void *device, ws_memory memory, size_t size, ws_allocation *allocation)
{
    WS_TRY(ws_drivers_check_process());
    void *pool = ws_metal.open_pool();
    ws_id buffer;
    ws_status status = ws_metal_new_buffer(device, size, &buffer);
    if (status == WS_OK) {
        *allocation = allocation_of(buffer);
        allocation->host = memory == WS_MEMORY_PINNED ? allocation->address : NULL;
    }
    ws_metal.close_pool(pool);
    return status;
}

static ws_status check_foreign_buffer(ws_id device, ws_id buffer, size_t size)
{
    if (!ws_metal_is_same_device(device, ws_mtl_resource_device(buffer)))
        return ws_fail(WS_INVALID, "the MTLBuffer belongs to another GPU");
    if (size > ws_mtl_buffer_length(buffer))
        return ws_fail(WS_INVALID, "%zu bytes do not fit an MTLBuffer of %zu", size,
                       ws_mtl_buffer_length(buffer));
    if (ws_mtl_storage_mode(buffer) != MTLStorageModeShared)
        return ws_fail(WS_UNSUPPORTED, "only an MTLBuffer in shared storage can be wrapped");

    /* Tracking is what orders a command buffer's encoders. */
    if (ws_mtl_hazard_tracking_mode(buffer) == MTLHazardTrackingModeUntracked)
        return ws_fail(WS_UNSUPPORTED, "only an MTLBuffer with hazard tracking can be wrapped");
    return WS_OK;
}

ws_status ws_metal_wrap_buffer(void *device, void *native, size_t size, ws_allocation *allocation)
{
    WS_TRY(ws_drivers_check_process());
    void *pool = ws_metal.open_pool();
    ws_status status = check_foreign_buffer(device, native, size);
    if (status == WS_OK)
        *allocation = allocation_of(ws_mtl_retain(native));
    ws_metal.close_pool(pool);
    return status;
}

void ws_metal_free(void *device, const ws_allocation *allocation)
{
    (void)device;
    ws_metal_release(allocation->handle);
}

ws_status ws_metal_copy_now(void *device, const ws_command *copy)
{
    (void)device;
    WS_TRY(ws_drivers_check_process());
    memmove(copy->copy.target.address, copy->copy.source.address, copy->copy.target.size);
    return WS_OK;
}
