/* From the scheduler's steps to command buffers, and through the queue. */
#ifndef WS_BACKEND_VULKAN_WORK_H
#define WS_BACKEND_VULKAN_WORK_H

#include "backend/vulkan/device.h"
#include "backend/vulkan/pipeline.h"

/* One command buffer that is being recorded. */
typedef struct ws_vulkan_encoder {
    ws_vulkan_device *device;
    VkCommandBuffer commands;
    VkPipelineStageFlags stages; /* Of all its steps: what its barriers must cover. */
    bool reads_uniforms;
    bool has_work;
    const ws_vulkan_pipeline *pipeline; /* Bound, with these buffers. */
    VkDescriptorBufferInfo buffers[WS_MAX_BINDINGS];
} ws_vulkan_encoder;

ws_status ws_vulkan_create_pool(ws_vulkan_device *device, VkCommandPoolCreateFlags flags,
                                VkCommandPool *pool);
ws_status ws_vulkan_allocate_commands(ws_vulkan_device *device, VkCommandPool pool,
                                      VkCommandBuffer *commands);

/* Starts a command buffer that will hold these steps, and no others. */
ws_status ws_vulkan_encode_begin(ws_vulkan_encoder *encoder, ws_vulkan_device *device,
                                 VkCommandBuffer commands, VkCommandBufferUsageFlags usage,
                                 const ws_step *steps, size_t count);

/* Any step with a command. `staging` stands in for the host's side of an upload or a download. */
ws_status ws_vulkan_encode_step(ws_vulkan_encoder *encoder, const ws_step *step,
                                ws_vulkan_place staging);

/* Lets the host read what all earlier work wrote, once the batch has ended. */
void ws_vulkan_encode_host_barrier(ws_vulkan_encoder *encoder);

/* A graph's device work, encoded once. */
typedef struct ws_vulkan_recording {
    VkCommandPool pool;
    VkCommandBuffer commands;
} ws_vulkan_recording;

/* The entries of ws_serial_table. */
ws_status ws_vulkan_record(void *device, const ws_step *steps, size_t count, void **recording);
void ws_vulkan_discard(void *device, void *recording);
ws_status ws_vulkan_submit(void *device, ws_step *steps, size_t count, void **batch);
ws_status ws_vulkan_wait(void *device, void *batch, bool block);
ws_status ws_vulkan_finish(void *device, void *batch, ws_step *steps, size_t count, bool ran);

void ws_vulkan_destroy_spare_batches(ws_vulkan_device *device);

#endif
