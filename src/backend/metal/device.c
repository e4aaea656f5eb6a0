#include "backend/metal/device.h"

#include <stdio.h>

#include "base/hash.h"

enum { SIMD_WIDTH = 32 };

static size_t count_of(ws_id devices)
{
    return devices ? ws_mtl_array_count(devices) : 0;
}

ws_status ws_metal_count_devices(uint32_t *count)
{
    WS_TRY(ws_metal_load());
    void *pool = ws_metal.open_pool();
    ws_id devices = ws_metal.copy_devices();
    *count = (uint32_t)count_of(devices);
    ws_metal_release(devices);
    ws_metal.close_pool(pool);
    return *count ? WS_OK : ws_fail(WS_UNAVAILABLE, "Metal lists no GPU for this process");
}

ws_status ws_metal_open_device(uint32_t index, ws_backend_object *device)
{
    WS_TRY(ws_drivers_check_process());
    void *pool = ws_metal.open_pool();
    ws_id devices = ws_metal.copy_devices();
    ws_id found = index < count_of(devices) ? ws_mtl_retain(ws_mtl_array_at(devices, index)) : NULL;
    ws_metal_release(devices);
    ws_metal.close_pool(pool);

    *device = (ws_backend_object){found, found};
    return found ? WS_OK : ws_fail(WS_UNAVAILABLE, "Metal no longer lists a GPU %u", index);
}

bool ws_metal_is_same_device(ws_id first, ws_id second)
{
    return ws_mtl_registry_id(first) == ws_mtl_registry_id(second);
}

ws_status ws_metal_wrap_device(void *native, uint32_t *index, ws_backend_object *device)
{
    WS_TRY(ws_metal_load());
    void *pool = ws_metal.open_pool();
    ws_id devices = ws_metal.copy_devices();
    size_t count = count_of(devices);
    *index = 0;
    while (*index < count && !ws_metal_is_same_device(ws_mtl_array_at(devices, *index), native))
        ++*index;

    if (*index < count)
        *device = (ws_backend_object){ws_mtl_retain(native), native};
    ws_metal_release(devices);
    ws_metal.close_pool(pool);
    return *index < count ? WS_OK : ws_fail(WS_INVALID, "Metal does not list this MTLDevice");
}

void ws_metal_close_device(void *device)
{
    ws_metal_release(device);
}

/* Such as "Version 14.5 (Build 23F79)". The driver and the compiler come with the system. */
static const char *system_version(void)
{
    return ws_metal_text(ws_mtl_system_version(ws_mtl_process_info(ws_metal.NSProcessInfo)));
}

static void describe(ws_id device, ws_device_info *info)
{
    const char *version = system_version();
    snprintf(info->driver, sizeof info->driver, "%s", version + strcspn(version, "0123456789"));
    snprintf(info->model, sizeof info->model, "%s", ws_metal_text(ws_mtl_device_name(device)));
    snprintf(info->target, sizeof info->target, "metal");
    info->features = WS_FEATURE_BINDINGS | WS_FEATURE_I64 | WS_FEATURE_F16 |
                     WS_FEATURE_PINNED_ARGS | WS_FEATURE_DYNAMIC_SHARED;
    info->warp_size = SIMD_WIDTH;

    ws_mtl_size block = ws_mtl_max_block(device);
    info->max_block_threads = (uint32_t)block.width;
    info->max_block[0] = (uint32_t)block.width;
    info->max_block[1] = (uint32_t)block.height;
    info->max_block[2] = (uint32_t)block.depth;
    info->max_grid[0] = info->max_grid[1] = info->max_grid[2] = INT32_MAX;
    info->max_shared_bytes = ws_mtl_max_shared_bytes(device);
    info->memory_bytes = ws_mtl_working_set_bytes(device);

    info->max_bindings = WS_METAL_BUFFER_SLOTS;
    info->max_scalar_bytes = WS_MAX_SCALAR_BYTES;
    info->binding_alignment = WS_METAL_OFFSET_ALIGNMENT;
    info->max_binding_bytes = ws_mtl_max_buffer_bytes(device);
}

ws_status ws_metal_describe_device(uint32_t index, ws_device_info *info)
{
    ws_backend_object device;
    WS_TRY(ws_metal_open_device(index, &device));
    void *pool = ws_metal.open_pool();
    describe(device.self, info);
    ws_metal.close_pool(pool);
    ws_metal_close_device(device.self);
    return WS_OK;
}

void ws_metal_identify_driver(void *device, ws_key *identity)
{
    *identity = (ws_key){0};
    if (ws_drivers_are_forked())
        return;

    void *pool = ws_metal.open_pool();
    const char *version = system_version();
    const char *model = ws_metal_text(ws_mtl_device_name(device));
    ws_key_add(identity, version, strlen(version));
    ws_key_add(identity, model, strlen(model));
    ws_metal.close_pool(pool);
}
