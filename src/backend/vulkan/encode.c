/* Steps as Vulkan commands. Every barrier is a global one: drivers do the same for one that names
 * buffers, and take longer to read it. */
#include "backend/vulkan/work.h"

enum {
    WORD = WS_VULKAN_WORD,
    SEED_BYTES = 1024, /* Of a wide pattern, carried in the command buffer. */
    MOST_REPEATS = 32, /* Copies of what has been filled, between two barriers. */
    ANY_STAGE = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT
};

static VkAccessFlags writes_of(VkPipelineStageFlags stages)
{
    return (stages & VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT ? VK_ACCESS_SHADER_WRITE_BIT : 0) |
           (stages & VK_PIPELINE_STAGE_TRANSFER_BIT ? VK_ACCESS_TRANSFER_WRITE_BIT : 0);
}

static VkAccessFlags reads_of(VkPipelineStageFlags stages)
{
    return (stages & VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT ? VK_ACCESS_SHADER_READ_BIT : 0) |
           (stages & VK_PIPELINE_STAGE_TRANSFER_BIT ? VK_ACCESS_TRANSFER_READ_BIT : 0) |
           (stages & VK_PIPELINE_STAGE_HOST_BIT ? VK_ACCESS_HOST_READ_BIT : 0);
}

static void barrier(const ws_vulkan_encoder *encoder, VkPipelineStageFlags before,
                    VkPipelineStageFlags after)
{
    VkMemoryBarrier memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                              .srcAccessMask = writes_of(before),
                              .dstAccessMask = reads_of(after) | writes_of(after)};
    if (encoder->reads_uniforms && (after & VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT))
        memory.dstAccessMask |= VK_ACCESS_UNIFORM_READ_BIT;
    encoder->device->vk.CmdPipelineBarrier(encoder->commands, before, after, 0, 1, &memory, 0, NULL,
                                           0, NULL);
}

void ws_vulkan_encode_host_barrier(ws_vulkan_encoder *encoder)
{
    barrier(encoder, ANY_STAGE, VK_PIPELINE_STAGE_HOST_BIT);
}

ws_status ws_vulkan_encode_begin(ws_vulkan_encoder *encoder, ws_vulkan_device *device,
                                 VkCommandBuffer commands, VkCommandBufferUsageFlags usage,
                                 const ws_step *steps, size_t count)
{
    encoder->device = device;
    encoder->commands = commands;
    encoder->stages = 0;
    encoder->reads_uniforms = false;
    encoder->has_work = false;
    encoder->pipeline = NULL;
    for (const ws_step *step = steps; step < steps + count; step++) {
        if (step->kind == WS_STEP_LAUNCH) {
            const ws_vulkan_pipeline *pipeline = step->command->launch.function;
            encoder->stages |= VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
            encoder->reads_uniforms |= pipeline->entry.uniform_count != 0;
        } else if (step->command) {
            encoder->stages |= VK_PIPELINE_STAGE_TRANSFER_BIT;
        }
    }

    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = usage};
    return WS_VULKAN_CALL(device, BeginCommandBuffer, commands, &info);
}

/* A kernel that only reads, and in whole words, can reach the last bytes of a range of any size. */
static VkDescriptorBufferInfo range_of(const ws_binding *binding, const ws_span *span)
{
    const ws_vulkan_buffer *buffer = span->handle;
    bool rounds_up = binding->rounds_up && buffer->heap && span->offset % WORD == 0 &&
                     span->size <= UINT32_MAX - WORD;
    return (VkDescriptorBufferInfo){buffer->handle, span->offset,
                                    rounds_up ? ws_round_up(span->size, WORD) : span->size};
}

/* A launch with the kernel and the buffers of the one before it binds nothing. */
static void bind(ws_vulkan_encoder *encoder, const ws_vulkan_pipeline *pipeline,
                 const ws_bound_launch *bound)
{
    const ws_vulkan_functions *vk = &encoder->device->vk;
    bool is_bound = encoder->pipeline == pipeline;
    if (!is_bound)
        vk->CmdBindPipeline(encoder->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline->handle);
    encoder->pipeline = pipeline;

    VkWriteDescriptorSet writes[WS_MAX_BINDINGS];
    uint32_t count = 0;
    bool differs = !is_bound;
    for (uint32_t index = 0; index < bound->buffer_count; index++) {
        if (!ws_spv_has_binding(&pipeline->entry, index))
            continue;

        VkDescriptorBufferInfo range =
            range_of(&pipeline->entry.bindings[index], bound->buffers[index]);
        differs = differs || memcmp(&encoder->buffers[index], &range, sizeof range) != 0;
        encoder->buffers[index] = range;
        writes[count++] = (VkWriteDescriptorSet){
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstBinding = index,
            .descriptorCount = 1,
            .descriptorType = ws_vulkan_descriptor_type(&pipeline->entry.bindings[index]),
            .pBufferInfo = &encoder->buffers[index]};
    }
    if (count && differs)
        vk->CmdPushDescriptorSetKHR(encoder->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                    pipeline->layout, 0, count, writes);
}

static void encode_launch(ws_vulkan_encoder *encoder, const ws_launch_command *launch)
{
    const ws_vulkan_functions *vk = &encoder->device->vk;
    const ws_vulkan_pipeline *pipeline = launch->function;
    ws_bound_launch bound;
    ws_bind_launch(launch, &bound);

    bind(encoder, pipeline, &bound);
    if (pipeline->push_bytes)
        vk->CmdPushConstants(encoder->commands, pipeline->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                             pipeline->push_bytes, bound.scalars);
    vk->CmdDispatch(encoder->commands, launch->grid.x, launch->grid.y, launch->grid.z);
}

static void copy(const ws_vulkan_encoder *encoder, ws_vulkan_place target, ws_vulkan_place source,
                 uint64_t size)
{
    VkBufferCopy region = {source.offset, target.offset, size};
    encoder->device->vk.CmdCopyBuffer(encoder->commands, source.buffer, target.buffer, 1, &region);
}

/* Vulkan repeats only four bytes. Eight are written once, and then copied onward. */
static void fill_wide(const ws_vulkan_encoder *encoder, ws_vulkan_place start, uint64_t size,
                      const unsigned char *pattern)
{
    const ws_vulkan_functions *vk = &encoder->device->vk;
    unsigned char seed[SEED_BYTES];
    for (size_t offset = 0; offset < SEED_BYTES; offset += sizeof(uint64_t))
        memcpy(seed + offset, pattern, sizeof(uint64_t));
    uint64_t done = WS_MIN(size, SEED_BYTES);
    vk->CmdUpdateBuffer(encoder->commands, start.buffer, start.offset, done, seed);

    while (done < size) {
        VkBufferCopy regions[MOST_REPEATS];
        uint32_t count = 0;
        for (uint64_t filled = done; count < MOST_REPEATS && done < size; count++) {
            regions[count] =
                (VkBufferCopy){start.offset, start.offset + done, WS_MIN(filled, size - done)};
            done += regions[count].size;
        }
        barrier(encoder, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT);
        vk->CmdCopyBuffer(encoder->commands, start.buffer, start.buffer, count, regions);
    }
}

static void encode_fill(const ws_vulkan_encoder *encoder, const ws_command *command)
{
    /* The offset is a multiple of the pattern's size, so the pattern is in step with the buffer. */
    unsigned char pattern[sizeof(uint64_t)];
    for (size_t index = 0; index < sizeof pattern; index++)
        pattern[index] = command->fill.pattern[index % command->fill.pattern_size];

    const ws_span *span = &command->fill.target;
    VkBuffer target = ((const ws_vulkan_buffer *)span->handle)->handle;
    uint64_t end = span->offset + span->size;
    uint64_t first_word = WS_MIN(ws_round_up(span->offset, WORD), end);
    uint64_t word_bytes = (end - first_word) / WORD * WORD;

    uint32_t word;
    memcpy(&word, pattern, WORD);
    if (memcmp(pattern, pattern + WORD, WORD) != 0)
        fill_wide(encoder, (ws_vulkan_place){target, first_word}, word_bytes, pattern);
    else if (word_bytes)
        encoder->device->vk.CmdFillBuffer(encoder->commands, target, first_word, word_bytes, word);

    VkBuffer bytes = encoder->device->bytes.native;
    const uint64_t ends[2][2] = {{span->offset, first_word}, {first_word + word_bytes, end}};
    for (size_t side = 0; side < 2; side++)
        for (uint64_t at = ends[side][0]; at < ends[side][1]; at++)
            copy(encoder, (ws_vulkan_place){target, at},
                 (ws_vulkan_place){bytes, pattern[at % WORD]}, 1);
}

static ws_status encode_copy(const ws_vulkan_encoder *encoder, const ws_step *step,
                             ws_vulkan_place staging)
{
    const ws_command *command = step->command;
    ws_vulkan_place target = staging;
    ws_vulkan_place source = staging;
    if ((step->kind != WS_STEP_DOWNLOAD &&
         !ws_vulkan_locate(encoder->device, &command->copy.target, &target)) ||
        (step->kind != WS_STEP_UPLOAD &&
         !ws_vulkan_locate(encoder->device, &command->copy.source, &source)))
        return ws_fail(WS_INVALID, "a copy's host memory was in a pinned buffer that is now freed");

    copy(encoder, target, source, command->copy.target.size);
    return WS_OK;
}

ws_status ws_vulkan_encode_step(ws_vulkan_encoder *encoder, const ws_step *step,
                                ws_vulkan_place staging)
{
    /* Nothing is known of what precedes a command buffer. */
    if (!encoder->has_work)
        barrier(encoder, ANY_STAGE, encoder->stages);
    else if (!step->may_overlap)
        barrier(encoder, encoder->stages, encoder->stages);
    encoder->has_work = true;

    if (step->kind == WS_STEP_LAUNCH)
        encode_launch(encoder, &step->command->launch);
    else if (step->kind == WS_STEP_FILL)
        encode_fill(encoder, step->command);
    else
        return encode_copy(encoder, step, staging);
    return WS_OK;
}
