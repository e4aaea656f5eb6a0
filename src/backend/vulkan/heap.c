#include "backend/vulkan/heap.h"

#include <inttypes.h>

#include "backend/vulkan/device.h"

enum {
    HOST_ALIGNMENT = 256,
    LEAST_BLOCK_BYTES = 2 << 20,
    MOST_SHARED_BLOCK_BYTES = 128 << 20,
    MOST_IDLE_BYTES = 256 << 20
};

typedef struct gap {
    uint64_t offset;
    uint64_t size;
} gap;

struct ws_vulkan_block {
    VkDeviceMemory memory;
    char *host;
    uint64_t size;
    size_t ranges; /* In use. */
    /* By offset, and none touches the next. There is always room for one more than `ranges`, so
     * giving one back cannot fail. */
    WS_ARRAY(gap) gaps;
};

static void destroy_block(ws_vulkan_device *device, ws_vulkan_block *block)
{
    device->vk.FreeMemory(device->handle, block->memory, NULL);
    ws_array_free(&block->gaps);
    ws_free(block);
}

/* Asking past one of these limits is undefined, and need not fail. */
static ws_status check_limits(const ws_vulkan_device *device, const ws_vulkan_heap *heap,
                              uint64_t size)
{
    const ws_vulkan_adapter *adapter = device->adapter;
    const VkMemoryType *types = adapter->memory.memoryTypes;
    uint32_t index = types[heap->type].heapIndex;

    uint64_t used = 0;
    size_t blocks = 0;
    for (size_t kind = 0; kind < WS_COUNT_OF(device->memory.heaps); kind++) {
        const ws_vulkan_heap *other = &device->memory.heaps[kind];
        used += types[other->type].heapIndex == index ? other->bytes : 0;
        blocks += other->blocks.count;
    }

    uint64_t total = adapter->memory.memoryHeaps[index].size;
    if (size > total - used)
        return ws_fail(WS_NO_MEMORY, "out of memory: %" PRIu64 " of %" PRIu64 " bytes are in use",
                       used, total);
    if (size > adapter->v11.maxMemoryAllocationSize)
        return ws_fail(WS_NO_MEMORY, "the driver allocates at most %" PRIu64 " bytes at once",
                       adapter->v11.maxMemoryAllocationSize);
    if (blocks >= adapter->v10.limits.maxMemoryAllocationCount)
        return ws_fail(WS_NO_MEMORY, "the driver allows only %zu allocations", blocks);
    return WS_OK;
}

static ws_status fill_block(ws_vulkan_device *device, const ws_vulkan_heap *heap,
                            ws_vulkan_block *block)
{
    WS_TRY(check_limits(device, heap, block->size));
    VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                 .allocationSize = block->size,
                                 .memoryTypeIndex = heap->type};
    WS_TRY(WS_VULKAN_MAKE(device, AllocateMemory, &info, &block->memory));

    void *host = NULL;
    if (heap->is_mapped)
        WS_TRY(WS_VULKAN_CALL(device, MapMemory, device->handle, block->memory, 0, VK_WHOLE_SIZE, 0,
                              &host));
    block->host = host;

    /* A mapping may be aligned to as little as 64. */
    uint64_t start = -(uintptr_t)host % HOST_ALIGNMENT;
    if (start % heap->alignment)
        start = 0;
    return ws_array_push(&block->gaps, (gap){start, block->size - start});
}

static ws_status add_block(ws_vulkan_device *device, ws_vulkan_heap *heap, uint64_t size)
{
    WS_TRY(ws_array_reserve(&heap->blocks, 1));
    ws_vulkan_block *block = ws_allocate(1, sizeof *block);
    if (!block)
        return WS_NO_MEMORY;

    block->size = size;
    ws_status status = fill_block(device, heap, block);
    if (status != WS_OK) {
        destroy_block(device, block);
        return status;
    }
    heap->blocks.items[heap->blocks.count++] = block;
    heap->bytes += size;
    return WS_OK;
}

/* Blocks double with the heap, so that a small program takes little and a large one few. */
static ws_status grow(ws_vulkan_device *device, ws_vulkan_heap *heap, uint64_t size)
{
    uint64_t least = size + (heap->is_mapped ? HOST_ALIGNMENT : 0);
    uint64_t shared = WS_MIN(WS_MAX(heap->bytes, LEAST_BLOCK_BYTES), MOST_SHARED_BLOCK_BYTES);
    ws_status status = add_block(device, heap, least > shared / 2 ? least : shared);
    if (status != WS_NO_MEMORY)
        return status;

    for (size_t kind = 0; kind < WS_COUNT_OF(device->memory.heaps); kind++)
        ws_vulkan_heap_trim(device, &device->memory.heaps[kind], 0);
    return add_block(device, heap, least);
}

/* The first gap of the block that is large enough, or NULL. A small range would keep a block that
 * was made for one huge buffer from ever going back. */
static gap *find_gap(ws_vulkan_block *block, uint64_t size)
{
    if (block->size > MOST_SHARED_BLOCK_BYTES && size < block->size / 2)
        return NULL;
    for (size_t index = 0; index < block->gaps.count; index++)
        if (block->gaps.items[index].size >= size)
            return &block->gaps.items[index];
    return NULL;
}

static void remove_gap(ws_vulkan_block *block, gap *gone)
{
    const gap *end = block->gaps.items + --block->gaps.count;
    memmove(gone, gone + 1, (size_t)(end - gone) * sizeof *gone);
}

ws_status ws_vulkan_heap_take(ws_vulkan_device *device, ws_vulkan_heap *heap, uint64_t size,
                              ws_vulkan_range *range)
{
    size = ws_round_up(size, WS_MAX(heap->alignment, HOST_ALIGNMENT));
    size_t index = 0;
    while (index < heap->blocks.count && !find_gap(heap->blocks.items[index], size))
        index++;
    if (index == heap->blocks.count) {
        WS_TRY(grow(device, heap, size));
        index = heap->blocks.count - 1;
    }

    ws_vulkan_block *block = heap->blocks.items[index];
    WS_TRY(ws_array_reserve(&block->gaps, block->ranges + 2 - block->gaps.count));
    gap *found = find_gap(block, size);
    *range = (ws_vulkan_range){block, block->memory, found->offset, size,
                               block->host ? block->host + found->offset : NULL};
    block->ranges++;
    found->offset += size;
    found->size -= size;
    if (found->size == 0)
        remove_gap(block, found);
    return WS_OK;
}

void ws_vulkan_heap_give_back(ws_vulkan_device *device, ws_vulkan_heap *heap,
                              const ws_vulkan_range *range)
{
    ws_vulkan_block *block = range->block;
    gap *first = block->gaps.items;
    gap *end = first + block->gaps.count;
    gap *next = first;
    while (next < end && next->offset < range->offset)
        next++;

    bool joins_next = next < end && next->offset == range->offset + range->size;
    if (next > first && next[-1].offset + next[-1].size == range->offset) {
        next[-1].size += range->size + (joins_next ? next->size : 0);
        if (joins_next)
            remove_gap(block, next);
    } else if (joins_next) {
        *next = (gap){range->offset, range->size + next->size};
    } else {
        memmove(next + 1, next, (size_t)(end - next) * sizeof *next);
        *next = (gap){range->offset, range->size};
        block->gaps.count++;
    }

    if (--block->ranges == 0)
        ws_vulkan_heap_trim(device, heap, MOST_IDLE_BYTES);
}

void ws_vulkan_heap_trim(ws_vulkan_device *device, ws_vulkan_heap *heap, uint64_t kept)
{
    size_t count = 0;
    for (size_t index = 0; index < heap->blocks.count; index++) {
        ws_vulkan_block *block = heap->blocks.items[index];
        if (block->ranges == 0 && block->size > kept) {
            heap->bytes -= block->size;
            destroy_block(device, block);
        } else {
            kept -= block->ranges ? 0 : block->size;
            heap->blocks.items[count++] = block;
        }
    }
    heap->blocks.count = count;
}
