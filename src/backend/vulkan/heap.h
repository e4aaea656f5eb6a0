/* Device memory of one type, taken from the driver in large blocks and handed out in ranges. A
 * driver may allow as few as 4,096 allocations, and each is slow. The caller serialises all calls.
 */
#ifndef WS_BACKEND_VULKAN_HEAP_H
#define WS_BACKEND_VULKAN_HEAP_H

#include "backend/vulkan/api.h"
#include "base/array.h"

typedef struct ws_vulkan_device ws_vulkan_device;
typedef struct ws_vulkan_block ws_vulkan_block;

typedef struct ws_vulkan_heap {
    uint32_t type;
    bool is_mapped;
    uint64_t alignment; /* The driver's, for buffers. */
    uint64_t bytes;     /* In all blocks. */
    WS_ARRAY(ws_vulkan_block *) blocks;
} ws_vulkan_heap;

typedef struct ws_vulkan_range {
    ws_vulkan_block *block;
    VkDeviceMemory memory;
    uint64_t offset;
    uint64_t size;
    char *host; /* NULL unless the heap is mapped. */
} ws_vulkan_range;

ws_status ws_vulkan_heap_take(ws_vulkan_device *device, ws_vulkan_heap *heap, uint64_t size,
                              ws_vulkan_range *range);
void ws_vulkan_heap_give_back(ws_vulkan_device *device, ws_vulkan_heap *heap,
                              const ws_vulkan_range *range);

/* Returns empty blocks to the driver until they hold at most `kept` bytes. */
void ws_vulkan_heap_trim(ws_vulkan_device *device, ws_vulkan_heap *heap, uint64_t kept);

#endif
