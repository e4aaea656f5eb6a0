#include "backend/vulkan/api.h"

#include <dlfcn.h>
#include <string.h>

#include "base/memory.h"

typedef struct symbol {
    const char *name;
    size_t offset; /* Of its field. */
} symbol;

#define INSTANCE_SYMBOL(name) {"vk" #name, offsetof(ws_vulkan_instance, name)},
#define DEVICE_SYMBOL(name) {"vk" #name, offsetof(ws_vulkan_functions, name)},

static const symbol instance_symbols[] = {WS_VULKAN_INSTANCE_FUNCTIONS(INSTANCE_SYMBOL)};
static const symbol device_symbols[] = {WS_VULKAN_DEVICE_FUNCTIONS(DEVICE_SYMBOL)};

ws_status ws_vulkan_open_loader(ws_vulkan_instance *instance)
{
    void *library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return ws_fail(WS_UNAVAILABLE, "no Vulkan loader: %s", dlerror());

    instance->GetInstanceProcAddr = dlsym(library, "vkGetInstanceProcAddr");
    if (!instance->GetInstanceProcAddr)
        return ws_fail(WS_UNAVAILABLE, "libvulkan.so.1 is not a Vulkan loader");
    return WS_OK;
}

static ws_status set_field(void *table, const symbol *wanted, PFN_vkVoidFunction address)
{
    if (!address)
        return ws_fail(WS_UNAVAILABLE, "the Vulkan driver gives no %s", wanted->name);
    memcpy((char *)table + wanted->offset, &address, sizeof address);
    return WS_OK;
}

ws_status ws_vulkan_resolve_instance(ws_vulkan_instance *instance)
{
    for (size_t index = 0; index < WS_COUNT_OF(instance_symbols); index++) {
        const symbol *wanted = &instance_symbols[index];
        WS_TRY(set_field(instance, wanted,
                         instance->GetInstanceProcAddr(instance->handle, wanted->name)));
    }
    return WS_OK;
}

ws_status ws_vulkan_resolve_device(const ws_vulkan_instance *instance, VkDevice device,
                                   ws_vulkan_functions *functions)
{
    for (size_t index = 0; index < WS_COUNT_OF(device_symbols); index++) {
        const symbol *wanted = &device_symbols[index];
        WS_TRY(set_field(functions, wanted, instance->GetDeviceProcAddr(device, wanted->name)));
    }
    return WS_OK;
}

#define RESULT(name, status, meaning)                                                              \
    {                                                                                              \
        name, status, #name, meaning                                                               \
    }

static const struct {
    VkResult result;
    ws_status status;
    const char *name;
    const char *meaning;
} results[] = {
    RESULT(VK_ERROR_OUT_OF_HOST_MEMORY, WS_NO_MEMORY, "the host is out of memory"),
    RESULT(VK_ERROR_OUT_OF_DEVICE_MEMORY, WS_NO_MEMORY, "the device is out of memory"),
    RESULT(VK_ERROR_MEMORY_MAP_FAILED, WS_NO_MEMORY, "memory could not be mapped"),
    RESULT(VK_ERROR_TOO_MANY_OBJECTS, WS_NO_MEMORY, "the driver has too many objects"),
    RESULT(VK_ERROR_DEVICE_LOST, WS_DEVICE_ERROR,
           "the device was lost, as happens when a kernel faults or runs too long"),
    RESULT(VK_ERROR_INITIALIZATION_FAILED, WS_UNAVAILABLE, "the Vulkan driver did not start"),
    RESULT(VK_ERROR_INCOMPATIBLE_DRIVER, WS_UNAVAILABLE, "no Vulkan driver is installed"),
    RESULT(VK_ERROR_LAYER_NOT_PRESENT, WS_UNAVAILABLE, "a Vulkan layer is not installed"),
    RESULT(VK_ERROR_EXTENSION_NOT_PRESENT, WS_UNAVAILABLE, "the driver lacks an extension"),
    RESULT(VK_ERROR_FEATURE_NOT_PRESENT, WS_UNAVAILABLE, "the driver lacks a feature"),
    RESULT(VK_ERROR_UNKNOWN, WS_DEVICE_ERROR, "the Vulkan driver failed"),
};

ws_status ws_vulkan_fail(VkResult result, const char *call)
{
    for (size_t index = 0; index < WS_COUNT_OF(results); index++)
        if (results[index].result == result)
            return ws_fail(results[index].status, "%s (%s gave %s)", results[index].meaning, call,
                           results[index].name);
    return ws_fail(WS_DEVICE_ERROR, "the Vulkan driver failed (%s gave %d)", call, (int)result);
}
