/* The CPU back end's table, its one device and its memory. */
#include <string.h>

#include "backend/cpu/cuda_c/cuda_c.h"
#include "backend/cpu/schedule.h"

/* The limits are those of a recent GPU, so that what runs here runs there. */
enum {
    BUFFER_ALIGNMENT = 256,
    MAX_ARGUMENT_BYTES = 32764,
    MAX_BLOCK_DEPTH = 64,
    MAX_GRID_HEIGHT = 65535
};

typedef struct cpu_device {
    ws_cpu_stream *default_stream; /* Guarded by the pool's lock. */
} cpu_device;

static ws_status count_devices(uint32_t *count)
{
    (void)ws_cpu_pool_width();
    *count = 1;
    return WS_OK;
}

static ws_status describe(uint32_t index, ws_device_info *info)
{
    (void)index;
    const uint32_t max_block[] = {WS_CUDA_C_MAX_BLOCK_THREADS, WS_CUDA_C_MAX_BLOCK_THREADS,
                                  MAX_BLOCK_DEPTH};
    const uint32_t max_grid[] = {INT32_MAX, MAX_GRID_HEIGHT, MAX_GRID_HEIGHT};

    ws_cpu_describe_machine(info);
    info->features = WS_FEATURE_F64 | WS_FEATURE_I64 | WS_FEATURE_F16 | WS_FEATURE_PINNED_ARGS |
                     WS_FEATURE_DYNAMIC_SHARED | WS_FEATURE_HOST_MEMORY | WS_FEATURE_C_FUNCTIONS;
    info->units = ws_cpu_pool_width();
    info->warp_size = WS_CUDA_C_WARP_SIZE;
    info->max_block_threads = WS_CUDA_C_MAX_BLOCK_THREADS;
    info->max_shared_bytes = WS_CUDA_C_MAX_SHARED_BYTES;
    memcpy(info->max_block, max_block, sizeof max_block);
    memcpy(info->max_grid, max_grid, sizeof max_grid);
    return WS_OK;
}

static ws_status open_device(uint32_t index, ws_backend_object *device)
{
    (void)index;
    *device = (ws_backend_object){.self = ws_allocate(1, sizeof(cpu_device))};
    return device->self ? WS_OK : WS_NO_MEMORY;
}

static void close_device(void *device)
{
    cpu_device *self = device;
    if (self->default_stream)
        ws_cpu_stream_destroy(device, self->default_stream);
    ws_free(self);
}

static ws_status wrap_stream(void *device, void *native, ws_backend_stream *stream)
{
    if (native)
        return ws_fail(WS_UNSUPPORTED, "the CPU has no native stream to wrap; NULL is its default");

    ws_backend_stream fresh;
    WS_TRY(ws_cpu_stream_create(device, &(ws_stream_options){0}, &fresh));

    /* One that has failed stays so for its handles, but must not spoil the device for ever. */
    cpu_device *self = device;
    ws_cpu_pool_lock();
    ws_cpu_stream *unused = fresh.self;
    ws_cpu_stream *old = self->default_stream;
    if (!old || old->failure) {
        self->default_stream = unused;
        unused = old;
    }
    self->default_stream->handles++;
    *stream = (ws_backend_stream){.self = self->default_stream, .is_default = true};
    ws_cpu_pool_unlock();

    if (unused)
        ws_cpu_stream_destroy(device, unused);
    return WS_OK;
}

static ws_status allocate(void *device, ws_memory memory, size_t size, ws_allocation *allocation)
{
    (void)device;
    (void)memory;
    char *address = ws_allocate_aligned(size, BUFFER_ALIGNMENT);
    *allocation = (ws_allocation){address, address, address, NULL};
    return address ? WS_OK : WS_NO_MEMORY;
}

static void free_allocation(void *device, const ws_allocation *allocation)
{
    (void)device;
    ws_free(allocation->handle);
}

static ws_status resident_blocks(void *device, const void *function, uint32_t block_threads,
                                 size_t shared_bytes, uint32_t *blocks)
{
    (void)device;
    ws_function_facts facts;
    ws_cpu_describe_function(function, &facts);
    bool fits = block_threads <= facts.max_block_threads &&
                shared_bytes <= WS_CUDA_C_MAX_SHARED_BYTES - facts.static_shared_bytes;
    *blocks = fits ? ws_cpu_pool_width() : 0;
    return WS_OK;
}

const ws_backend_table ws_cpu_backend = {
    .id = WS_BACKEND_CPU,
    .compiler = &ws_cuda_c_compiler,
    .max_argument_bytes = MAX_ARGUMENT_BYTES,
    .devices = {.count = count_devices,
                .describe = describe,
                .open = open_device,
                .close = close_device,
                .on_fork = ws_cpu_on_fork},
    .memory = {.allocate = allocate, .free = free_allocation},
    .modules = {.load_module = ws_cpu_load_module,
                .unload_module = ws_cpu_unload_module,
                .find_global = ws_cpu_find_global,
                .find_function = ws_cpu_find_function,
                .make_function = ws_cpu_make_function,
                .describe_function = ws_cpu_describe_function,
                .resident_blocks = resident_blocks,
                .destroy_function = ws_cpu_destroy_function},
    .streams = {.create = ws_cpu_stream_create,
                .wrap = wrap_stream,
                .destroy = ws_cpu_stream_destroy,
                .submit = ws_cpu_stream_submit,
                .query = ws_cpu_stream_query,
                .synchronize = ws_cpu_stream_synchronize},
    .events = {.create = ws_cpu_event_create,
               .destroy = ws_cpu_event_destroy,
               .query = ws_cpu_event_query,
               .synchronize = ws_cpu_event_synchronize,
               .elapsed = ws_cpu_event_elapsed},
    .graphs = {.instantiate = ws_cpu_instantiate, .destroy = ws_cpu_executable_destroy},
};
