/* Buffers. Each is a VkBuffer of its own, over a range of a heap. The host never maps device
 * memory, so copies take the same path on every device. */
#ifndef WS_BACKEND_VULKAN_MEMORY_H
#define WS_BACKEND_VULKAN_MEMORY_H

#include <pthread.h>

#include "backend/backend.h"
#include "backend/vulkan/heap.h"

/* What fills are aligned to, and what the size of each VkBuffer of ours is a multiple of. */
enum { WS_VULKAN_WORD = 4 };

/* The `handle` of an allocation. */
typedef struct ws_vulkan_buffer {
    VkBuffer handle;
    ws_vulkan_heap *heap; /* NULL if the VkBuffer is the caller's. */
    ws_vulkan_range range;
    size_t size;
    char *address;
    size_t users; /* Its allocation, and each wrap of its handle. */
} ws_vulkan_buffer;

typedef struct ws_vulkan_memory {
    pthread_mutex_t lock;
    ws_vulkan_heap heaps[2];             /* By ws_memory. */
    ws_map by_handle;                    /* Every buffer. */
    WS_ARRAY(ws_vulkan_buffer *) pinned; /* By address. */
} ws_vulkan_memory;

/* A byte of a buffer. */
typedef struct ws_vulkan_place {
    VkBuffer buffer;
    uint64_t offset;
} ws_vulkan_place;

ws_status ws_vulkan_memory_open(ws_vulkan_device *device);
void ws_vulkan_memory_trim(ws_vulkan_device *device);
void ws_vulkan_memory_close(ws_vulkan_device *device);

ws_status ws_vulkan_allocate(void *device, ws_memory memory, size_t size,
                             ws_allocation *allocation);
ws_status ws_vulkan_wrap_buffer(void *device, void *native, size_t size, ws_allocation *allocation);
void ws_vulkan_free(void *device, const ws_allocation *allocation);

/* Where a span starts. False for host memory that is not within one pinned buffer. */
bool ws_vulkan_locate(ws_vulkan_device *device, const ws_span *span, ws_vulkan_place *place);

#endif
