#include "backend/vulkan/instance.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "backend/quiet.h"
#include "base/log.h"
#include "base/memory.h"

enum { MOST_ADAPTERS = 64, REASON_BYTES = 400, COMPLAINT_BYTES = 2000 };

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static bool tried;
static char absence[REASON_BYTES];

static ws_vulkan_instance instance;
static ws_vulkan_adapter *adapters;
static uint32_t adapter_count;

/* The validation layer's first message. */
static char complaint[COMPLAINT_BYTES];
static atomic_flag complaint_claimed = ATOMIC_FLAG_INIT;
static atomic_bool has_complaint;

static VKAPI_ATTR VkBool32 VKAPI_CALL on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                                 VkDebugUtilsMessageTypeFlagsEXT types,
                                                 const VkDebugUtilsMessengerCallbackDataEXT *data,
                                                 void *context)
{
    (void)severity;
    (void)types;
    (void)context;
    const char *rule = data->pMessageIdName ? data->pMessageIdName : "Vulkan";
    ws_log(WS_LOG_ERROR, "%s: %s", rule, data->pMessage);
    if (!atomic_flag_test_and_set(&complaint_claimed)) {
        snprintf(complaint, sizeof complaint, "%s: %s", rule, data->pMessage);
        atomic_store(&has_complaint, true);
    }
    return VK_FALSE;
}

static ws_status listen_to_layer(void)
{
    const char *call = "vkCreateDebugUtilsMessengerEXT";
    PFN_vkCreateDebugUtilsMessengerEXT create =
        (PFN_vkCreateDebugUtilsMessengerEXT)instance.GetInstanceProcAddr(instance.handle, call);
    VkDebugUtilsMessengerCreateInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                       VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        .pfnUserCallback = on_message};

    static VkDebugUtilsMessengerEXT messenger;
    return ws_vulkan_check(create ? create(instance.handle, &info, NULL, &messenger)
                                  : VK_ERROR_EXTENSION_NOT_PRESENT,
                           call);
}

static ws_status create_instance(bool validate)
{
    PFN_vkEnumerateInstanceVersion get_version =
        (PFN_vkEnumerateInstanceVersion)instance.GetInstanceProcAddr(NULL,
                                                                     "vkEnumerateInstanceVersion");
    PFN_vkCreateInstance create =
        (PFN_vkCreateInstance)instance.GetInstanceProcAddr(NULL, "vkCreateInstance");
    if (!create || !get_version || get_version(&instance.version) != VK_SUCCESS ||
        instance.version < VK_API_VERSION_1_2)
        return ws_fail(WS_UNAVAILABLE, "the Vulkan loader is older than 1.2");
    instance.version = WS_MIN(instance.version, VK_API_VERSION_1_3);

    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pEngineName = "warmstart",
                                     .apiVersion = instance.version};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application};

    const char *layer = "VK_LAYER_KHRONOS_validation";
    const char *extensions[] = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
    VkValidationFeatureEnableEXT hazards =
        VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    /* Else the layer remembers the modules that it has passed, in a file. */
    VkValidationFeatureDisableEXT memory =
        VK_VALIDATION_FEATURE_DISABLE_SHADER_VALIDATION_CACHE_EXT;
    VkValidationFeaturesEXT checks = {.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                      .enabledValidationFeatureCount = 1,
                                      .pEnabledValidationFeatures = &hazards,
                                      .disabledValidationFeatureCount = 1,
                                      .pDisabledValidationFeatures = &memory};
    if (validate) {
        info.pNext = &checks;
        info.enabledLayerCount = 1;
        info.ppEnabledLayerNames = &layer;
        info.enabledExtensionCount = WS_COUNT_OF(extensions);
        info.ppEnabledExtensionNames = extensions;
    }

    VkResult result = create(&info, NULL, &instance.handle);
    if (validate && result == VK_ERROR_LAYER_NOT_PRESENT)
        return ws_fail(WS_UNAVAILABLE, "WARMSTART_VULKAN_VALIDATE is set, but %s is not installed",
                       layer);
    WS_TRY(ws_vulkan_check(result, "vkCreateInstance"));
    return validate ? listen_to_layer() : WS_OK;
}

static int rank_of(const ws_vulkan_adapter *adapter)
{
    switch (adapter->v10.deviceType) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
        return 0;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
        return 1;
    default:
        return 2 + ws_vulkan_is_software(adapter);
    }
}

static void insert_adapter(const ws_vulkan_adapter *adapter)
{
    uint32_t place = adapter_count++;
    for (; place > 0 && rank_of(&adapters[place - 1]) > rank_of(adapter); place--)
        adapters[place] = adapters[place - 1];
    adapters[place] = *adapter;
}

static ws_status find_adapters(void)
{
    VkPhysicalDevice handles[MOST_ADAPTERS];
    uint32_t count = MOST_ADAPTERS;
    VkResult result = instance.EnumeratePhysicalDevices(instance.handle, &count, handles);
    if (result == VK_ERROR_INITIALIZATION_FAILED || (result == VK_SUCCESS && count == 0))
        return ws_fail(WS_UNAVAILABLE, "no Vulkan driver found a device");
    if (result != VK_INCOMPLETE)
        WS_TRY(ws_vulkan_check(result, "vkEnumeratePhysicalDevices"));

    ws_free(adapters);
    adapter_count = 0;
    adapters = ws_allocate(count, sizeof *adapters);
    if (!adapters)
        return WS_NO_MEMORY;

    for (uint32_t index = 0; index < count; index++) {
        ws_vulkan_adapter adapter;
        ws_status status =
            ws_vulkan_adapter_read(&instance, handles[index], VK_QUEUE_FAMILY_IGNORED, &adapter);
        if (status == WS_OK)
            insert_adapter(&adapter);
        else if (status == WS_UNAVAILABLE)
            ws_log(WS_LOG_INFO, "a Vulkan device is left out: %s", ws_last_error());
        else
            return status;
    }
    return adapter_count ? WS_OK : WS_UNAVAILABLE;
}

static ws_status start(void)
{
    const char *validate = getenv("WARMSTART_VULKAN_VALIDATE");
    if (!instance.handle) {
        WS_TRY(ws_vulkan_open_loader(&instance));
        ws_quiet_drivers();
        WS_TRY(create_instance(validate && *validate && strcmp(validate, "0") != 0));
    }
    WS_TRY(ws_vulkan_resolve_instance(&instance));
    return find_adapters();
}

ws_status ws_vulkan_count_devices(uint32_t *count)
{
    WS_TRY(ws_drivers_check_process());
    ws_drivers_note_start("Vulkan");

    /* Only a lack of memory is worth another try. */
    pthread_mutex_lock(&start_lock);
    ws_status status = tried ? WS_OK : start();
    tried = status != WS_NO_MEMORY;
    if (tried && status != WS_OK)
        snprintf(absence, sizeof absence, "%s", ws_last_error());
    pthread_mutex_unlock(&start_lock);

    if (status == WS_NO_MEMORY)
        return status;
    if (*absence)
        return ws_fail(WS_UNAVAILABLE, "%s", absence);
    *count = adapter_count;
    return WS_OK;
}

const ws_vulkan_adapter *ws_vulkan_adapter_at(uint32_t index)
{
    return &adapters[index];
}

ws_status ws_vulkan_check_instance(void)
{
    WS_TRY(ws_drivers_check_process());
    if (atomic_load(&has_complaint))
        return ws_fail(WS_DEVICE_ERROR, "the Vulkan validation layer reports: %s", complaint);
    return WS_OK;
}
