/* The process's one Vulkan instance, which lasts until the process ends, and its devices. */
#ifndef WS_BACKEND_VULKAN_INSTANCE_H
#define WS_BACKEND_VULKAN_INSTANCE_H

#include "backend/backend.h"
#include "backend/vulkan/adapter.h"

/* Starts Vulkan at its first call. */
ws_status ws_vulkan_count_devices(uint32_t *count);

/* Discrete GPUs come first, and software last. */
const ws_vulkan_adapter *ws_vulkan_adapter_at(uint32_t index);

/* In a child of a process that had started Vulkan, the driver must not be called. */
bool ws_vulkan_is_forked(void);

/* Fails in such a child, and once the validation layer has reported anything. */
ws_status ws_vulkan_check_instance(void);

void ws_vulkan_on_fork(ws_fork_phase phase);

#endif
