/* Kernels: compute pipelines, made from SPIR-V that has been checked. */
#ifndef WS_BACKEND_VULKAN_PIPELINE_H
#define WS_BACKEND_VULKAN_PIPELINE_H

#include "backend/module.h"
#include "backend/vulkan/spirv/spirv.h"

typedef struct ws_vulkan_pipeline {
    VkPipeline handle;
    VkPipelineLayout layout;
    VkDescriptorSetLayout set;
    uint32_t push_bytes;
    ws_spv_entry entry;
} ws_vulkan_pipeline;

static inline VkDescriptorType ws_vulkan_descriptor_type(const ws_binding *binding)
{
    return binding->is_uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                               : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

/* The entries of ws_module_table. */
ws_status ws_vulkan_build_pipeline(void *device, ws_pipeline_build *build, void **function);
void ws_vulkan_identify_driver(void *device, ws_key *identity);
ws_status ws_vulkan_check_launch(void *device, const ws_launch_command *launch);
void ws_vulkan_describe_pipeline(const void *function, ws_function_facts *facts);
void ws_vulkan_destroy_pipeline(void *device, void *function);

#endif
