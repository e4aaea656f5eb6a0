/* The process's one Vulkan instance, which lasts until the process ends, and its devices. */
#ifndef WS_BACKEND_VULKAN_INSTANCE_H
#define WS_BACKEND_VULKAN_INSTANCE_H

#include "backend/backend.h"
#include "backend/vulkan/adapter.h"

/* Starts Vulkan at its first call. */
ws_status ws_vulkan_count_devices(uint32_t *count);

/* Discrete GPUs come first, and software last. */
const ws_vulkan_adapter *ws_vulkan_adapter_at(uint32_t index);

/* Fails in a forked child, and once the validation layer has reported anything. */
ws_status ws_vulkan_check_instance(void);

#endif
