/* The Metal back end's table. It has no graph table, because a command buffer runs only once: a
 * replay's nodes join the stream, which encodes them together. */
#include "backend/metal/pipeline.h"
#include "backend/metal/work.h"

static void on_fork(ws_fork_phase phase)
{
    if (phase == WS_FORK_BEFORE)
        pthread_mutex_lock(&ws_metal_lock);
    else
        pthread_mutex_unlock(&ws_metal_lock);
}

const ws_backend_table ws_metal_backend = {
    .id = WS_BACKEND_METAL,
    .devices = {.count = ws_metal_count_devices,
                .describe = ws_metal_describe_device,
                .open = ws_metal_open_device,
                .wrap = ws_metal_wrap_device,
                .close = ws_metal_close_device,
                .on_fork = on_fork},
    .memory = {.allocate = ws_metal_allocate,
               .free = ws_metal_free,
               .wrap = ws_metal_wrap_buffer,
               .copy_now = ws_metal_copy_now},
    .modules = {.build_pipeline = ws_metal_build_pipeline,
                .identify_driver = ws_metal_identify_driver,
                .check_launch = ws_metal_check_launch,
                .describe_function = ws_metal_describe_function,
                .destroy_function = ws_metal_destroy_function},
    .streams = {.create = ws_metal_create_stream,
                .destroy = ws_metal_destroy_stream,
                .submit = ws_metal_submit,
                .query = ws_metal_query_stream,
                .synchronize = ws_metal_synchronize_stream},
    .events = {.create = ws_metal_create_event,
               .destroy = ws_metal_destroy_event,
               .query = ws_metal_query_event,
               .synchronize = ws_metal_synchronize_event,
               .elapsed = ws_metal_time_events},
};
