/* Devices of the test's own, and a spy on their calls to the driver. */
#include "tests.h"

driver_spy spy;

static ws_vulkan_functions real;
static PFN_vkGetInstanceProcAddr real_instance_lookup;
static PFN_vkGetDeviceProcAddr real_device_lookup;

void own_device_create(own_device *own, VkPhysicalDeviceFeatures features)
{
    static const float priority = 1;
    static const char *const extension = VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME;
    const ws_vulkan_handles *native = ws_device_native(suite.device);
    *own = (own_device){.handles = *native,
                        .features = features,
                        .v12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                .timelineSemaphore = VK_TRUE,
                                .hostQueryReset = VK_TRUE},
                        .queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                  .queueFamilyIndex = native->queue_family,
                                  .queueCount = 1,
                                  .pQueuePriorities = &priority},
                        .info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                 .pNext = &own->v12,
                                 .queueCreateInfoCount = 1,
                                 .pQueueCreateInfos = &own->queue,
                                 .enabledExtensionCount = 1,
                                 .ppEnabledExtensionNames = &extension,
                                 .pEnabledFeatures = &own->features}};

    const ws_vulkan_instance *instance = backend_of(suite.device)->adapter->instance;
    VkDevice device;
    VkQueue queue;
    assert_int_equal(instance->CreateDevice(native->physical_device, &own->info, NULL, &device),
                     VK_SUCCESS);
    assert_ok(ws_vulkan_resolve_device(instance, device, &own->vk));
    own->vk.GetDeviceQueue(device, native->queue_family, 0, &queue);

    own->handles.device = device;
    own->handles.queue = queue;
    own->handles.create_info = &own->info;
    own->handles.on_release = count_call;
    own->handles.context = &own->releases;
}

void own_device_destroy(own_device *own, int releases)
{
    await_count(&own->releases, releases);
    own->vk.DestroyDevice(own->handles.device, NULL);
    assert_ok(ws_vulkan_check_instance());
}

static bool fails(void)
{
    return atomic_load(&spy.countdown) > 0 && atomic_fetch_sub(&spy.countdown, 1) == 1;
}

#define MAY_FAIL(name, parameters, ...)                                                            \
    static VkResult spy_##name parameters                                                          \
    {                                                                                              \
        return fails() ? VK_ERROR_OUT_OF_DEVICE_MEMORY : real.name(__VA_ARGS__);                   \
    }

/* NOLINTBEGIN(bugprone-macro-parentheses): these are types. */
#define MAY_FAIL_TO_CREATE(type)                                                                   \
    MAY_FAIL(Create##type,                                                                         \
             (VkDevice device, const Vk##type##CreateInfo *info,                                   \
              const VkAllocationCallbacks *allocator, Vk##type *made),                             \
             device, info, allocator, made)
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
MAY_FAIL_TO_CREATE(Buffer)
MAY_FAIL_TO_CREATE(CommandPool)
MAY_FAIL_TO_CREATE(DescriptorSetLayout)
MAY_FAIL_TO_CREATE(PipelineLayout)
MAY_FAIL_TO_CREATE(QueryPool)
MAY_FAIL_TO_CREATE(Semaphore)
MAY_FAIL_TO_CREATE(ShaderModule)
MAY_FAIL(AllocateCommandBuffers,
         (VkDevice device, const VkCommandBufferAllocateInfo *info, VkCommandBuffer *made),
         device, info, made)
MAY_FAIL(EndCommandBuffer, (VkCommandBuffer commands), commands)
MAY_FAIL(ResetCommandPool, (VkDevice device, VkCommandPool pool, VkFlags flags),
         device, pool, flags)
MAY_FAIL(BindBufferMemory, (VkDevice device, VkBuffer buffer, VkDeviceMemory memory, uint64_t at),
         device, buffer, memory, at)
MAY_FAIL(MapMemory,
         (VkDevice device, VkDeviceMemory memory, uint64_t at, uint64_t size, VkFlags flags,
          void **host),
         device, memory, at, size, flags, host)
MAY_FAIL(GetPipelineCacheData, (VkDevice device, VkPipelineCache cache, size_t *size, void *data),
         device, cache, size, data)
MAY_FAIL(WaitSemaphores, (VkDevice device, const VkSemaphoreWaitInfo *info, uint64_t timeout),
         device, info, timeout)
/* clang-format on */

/* Debian 12's validation layer does not see a shader's writes, and looks at one command buffer
 * at a time. So the spy checks for itself that each command can see what all before it wrote. */
enum { COMPUTE, TRANSFER, HOST, STAGES };

static const struct {
    VkPipelineStageFlags stage;
    VkAccessFlags reads;
    VkAccessFlags writes;
} stages[STAGES] = {
    {VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_READ_BIT, VK_ACCESS_SHADER_WRITE_BIT},
    {VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_READ_BIT, VK_ACCESS_TRANSFER_WRITE_BIT},
    {VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT, 0}};

/* By writer and reader, in the command buffer that this thread began last. */
static _Thread_local bool is_visible[HOST][STAGES];

static void note_use(int stage)
{
    spy.unordered += !is_visible[COMPUTE][stage] || !is_visible[TRANSFER][stage];
    if (stage != HOST)
        memset(is_visible[stage], 0, sizeof is_visible[stage]);
}

static void note_barrier(VkFlags before, VkFlags after, const VkMemoryBarrier *memory)
{
    for (int writer = 0; writer < HOST; writer++) {
        for (int reader = 0; reader < STAGES; reader++) {
            VkAccessFlags uses = stages[reader].reads | stages[reader].writes;
            is_visible[writer][reader] |= (before & stages[writer].stage) &&
                                          (memory->srcAccessMask & stages[writer].writes) &&
                                          (after & stages[reader].stage) &&
                                          (memory->dstAccessMask & uses) == uses;
        }
    }
}

static VkResult spy_BeginCommandBuffer(VkCommandBuffer commands,
                                       const VkCommandBufferBeginInfo *info)
{
    memset(is_visible, 0, sizeof is_visible);
    return fails() ? VK_ERROR_OUT_OF_HOST_MEMORY : real.BeginCommandBuffer(commands, info);
}

static void spy_CmdCopyBuffer(VkCommandBuffer commands, VkBuffer source, VkBuffer target,
                              uint32_t count, const VkBufferCopy *regions)
{
    note_use(TRANSFER);
    real.CmdCopyBuffer(commands, source, target, count, regions);
}

static void spy_CmdFillBuffer(VkCommandBuffer commands, VkBuffer target, uint64_t at, uint64_t size,
                              uint32_t word)
{
    note_use(TRANSFER);
    real.CmdFillBuffer(commands, target, at, size, word);
}

static VkResult spy_CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                           const VkComputePipelineCreateInfo *info,
                                           const VkAllocationCallbacks *allocator, VkPipeline *made)
{
    *made = VK_NULL_HANDLE;
    return fails() ? VK_ERROR_OUT_OF_HOST_MEMORY
                   : real.CreateComputePipelines(device, cache, count, info, allocator, made);
}

static VkResult spy_CreatePipelineCache(VkDevice device, const VkPipelineCacheCreateInfo *info,
                                        const VkAllocationCallbacks *allocator,
                                        VkPipelineCache *made)
{
    spy.cache_bytes = info->initialDataSize;
    return fails() ? VK_ERROR_OUT_OF_HOST_MEMORY
                   : real.CreatePipelineCache(device, info, allocator, made);
}

static VkResult spy_AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
                                   const VkAllocationCallbacks *allocator, VkDeviceMemory *made)
{
    if (fails() || spy.has_no_memory)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    VkResult result = real.AllocateMemory(device, info, allocator, made);
    spy.allocations += result == VK_SUCCESS;
    spy.all_allocations++;
    return result;
}

static void spy_FreeMemory(VkDevice device, VkDeviceMemory memory,
                           const VkAllocationCallbacks *allocator)
{
    spy.allocations -= memory != VK_NULL_HANDLE;
    real.FreeMemory(device, memory, allocator);
}

static VkResult spy_QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *info,
                                VkFence fence)
{
    note_use(HOST);
    if (spy.loses_submit)
        return VK_ERROR_DEVICE_LOST;
    return fails() ? VK_ERROR_OUT_OF_HOST_MEMORY : real.QueueSubmit(queue, count, info, fence);
}

/* The loss shows only once the real work has ended, as it would have on a lost device. */
static VkResult spy_GetSemaphoreCounterValue(VkDevice device, VkSemaphore timeline, uint64_t *value)
{
    VkResult result = real.GetSemaphoreCounterValue(device, timeline, value);
    bool is_lost = spy.lost_at && *value >= spy.lost_at;
    return is_lost ? VK_ERROR_DEVICE_LOST : result;
}

static void spy_CmdPipelineBarrier(VkCommandBuffer commands, VkFlags before, VkFlags after,
                                   VkFlags flags, uint32_t count, const VkMemoryBarrier *memory,
                                   uint32_t buffer_count, const VkBufferMemoryBarrier *buffers,
                                   uint32_t image_count, const VkImageMemoryBarrier *images)
{
    spy.barriers++;
    spy.compute_barriers += (before | after) == VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    if (spy.drops_barriers)
        return;

    note_barrier(before, after, memory);
    real.CmdPipelineBarrier(commands, before, after, flags, count, memory, buffer_count, buffers,
                            image_count, images);
}

static void spy_CmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z)
{
    spy.dispatches++;
    note_use(COMPUTE);
    real.CmdDispatch(commands, x, y, z);
}

static void spy_CmdBindPipeline(VkCommandBuffer commands, VkPipelineBindPoint point,
                                VkPipeline pipeline)
{
    spy.pipeline_binds++;
    real.CmdBindPipeline(commands, point, pipeline);
}

static void spy_CmdPushDescriptorSetKHR(VkCommandBuffer commands, VkPipelineBindPoint point,
                                        VkPipelineLayout layout, uint32_t set, uint32_t count,
                                        const VkWriteDescriptorSet *writes)
{
    spy.descriptor_pushes++;
    real.CmdPushDescriptorSetKHR(commands, point, layout, set, count, writes);
}

#define HOOK(name)                                                                                 \
    {                                                                                              \
        "vk" #name, (PFN_vkVoidFunction)(PFN_vk##name)                                             \
        {                                                                                          \
            spy_##name                                                                             \
        }                                                                                          \
    }

static PFN_vkVoidFunction look_up_in_device(VkDevice device, const char *name)
{
    const struct {
        const char *name;
        PFN_vkVoidFunction function;
    } hooks[] = {HOOK(AllocateCommandBuffers),
                 HOOK(AllocateMemory),
                 HOOK(BeginCommandBuffer),
                 HOOK(BindBufferMemory),
                 HOOK(CmdBindPipeline),
                 HOOK(CmdCopyBuffer),
                 HOOK(CmdDispatch),
                 HOOK(CmdFillBuffer),
                 HOOK(CmdPipelineBarrier),
                 HOOK(CmdPushDescriptorSetKHR),
                 HOOK(CreateBuffer),
                 HOOK(CreateCommandPool),
                 HOOK(CreateComputePipelines),
                 HOOK(CreateDescriptorSetLayout),
                 HOOK(CreatePipelineCache),
                 HOOK(CreatePipelineLayout),
                 HOOK(CreateQueryPool),
                 HOOK(CreateSemaphore),
                 HOOK(CreateShaderModule),
                 HOOK(EndCommandBuffer),
                 HOOK(FreeMemory),
                 HOOK(GetPipelineCacheData),
                 HOOK(GetSemaphoreCounterValue),
                 HOOK(MapMemory),
                 HOOK(QueueSubmit),
                 HOOK(ResetCommandPool),
                 HOOK(WaitSemaphores)};
    for (size_t index = 0; index < COUNT_OF(hooks); index++)
        if (strcmp(hooks[index].name, name) == 0)
            return hooks[index].function;
    return real_device_lookup(device, name);
}

static PFN_vkVoidFunction look_up_in_instance(VkInstance instance, const char *name)
{
    return strcmp(name, "vkGetDeviceProcAddr") == 0 ? (PFN_vkVoidFunction)look_up_in_device
                                                    : real_instance_lookup(instance, name);
}

ws_status open_spied(own_device *own, int countdown, ws_device **device)
{
    own_device_create(own, (VkPhysicalDeviceFeatures){0});
    real = own->vk;
    spy = (driver_spy){.countdown = countdown};

    /* A wrap looks up its functions afresh. */
    ws_vulkan_instance *instance = (ws_vulkan_instance *)ws_vulkan_adapter_at(0)->instance;
    real_instance_lookup = instance->GetInstanceProcAddr;
    real_device_lookup = instance->GetDeviceProcAddr;
    instance->GetInstanceProcAddr = look_up_in_instance;
    ws_status status = ws_device_wrap(WS_BACKEND_VULKAN, &own->handles, device);
    instance->GetInstanceProcAddr = real_instance_lookup;
    return status;
}

void close_spied(own_device *own, ws_device *device)
{
    ws_device_release(device);
    own_device_destroy(own, device != NULL);
    assert_int_equal(spy.allocations, 0);
}

static own_device spied;
static ws_device *suites_own;

int spied_before(void **state)
{
    ws_device *device;
    assert_ok(open_spied(&spied, 0, &device));
    suites_own = suite.device;
    suite.device = device;
    return suite_before(state);
}

int spied_after(void **state)
{
    int result = suite_after(state);
    ws_device *device = suite.device;
    suite.device = suites_own;
    close_spied(&spied, device);
    return result;
}
