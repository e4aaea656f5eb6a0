/* The Vulkan back end's table. */
#include "backend/vulkan/device.h"
#include "backend/vulkan/pipeline.h"

const ws_backend_table ws_vulkan_backend = {
    .id = WS_BACKEND_VULKAN,
    .devices = {.count = ws_vulkan_count_devices,
                .describe = ws_vulkan_describe_device,
                .open = ws_vulkan_open_device,
                .wrap = ws_vulkan_wrap_device,
                .adopt = ws_vulkan_adopt_device,
                .close = ws_vulkan_close_device,
                .trim = ws_vulkan_trim},
    .memory = {.allocate = ws_vulkan_allocate,
               .free = ws_vulkan_free,
               .wrap = ws_vulkan_wrap_buffer,
               .copy_now = ws_serial_copy_now},
    .modules = {.build_pipeline = ws_vulkan_build_pipeline,
                .identify_driver = ws_vulkan_identify_driver,
                .check_launch = ws_vulkan_check_launch,
                .describe_function = ws_vulkan_describe_pipeline,
                .destroy_function = ws_vulkan_destroy_pipeline},
    .streams = WS_SERIAL_STREAMS,
    .events = WS_SERIAL_EVENTS,
    .graphs = WS_SERIAL_GRAPHS,
};
