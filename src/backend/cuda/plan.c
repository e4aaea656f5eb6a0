/* The driver's parameters for a launch and for a fill, which streams and graphs share. */
#include <string.h>

#include "backend/cuda/work.h"

enum { FILL_THREADS = 256, FILL_BLOCKS_PER_UNIT = 8 };

extern const char ws_cuda_fill_ptx[];

static ws_status load_fill_locked(ws_cuda_device *device)
{
    if (!device->fill_module)
        WS_TRY(WS_CUDA(ModuleLoadDataEx, &device->fill_module, ws_cuda_fill_ptx, 0, NULL, NULL));

    CUfunction function = NULL;
    WS_TRY(WS_CUDA(ModuleGetFunction, &function, device->fill_module, "warmstart_fill"));
    atomic_store(&device->fill_function, function);
    return WS_OK;
}

static ws_status load_fill(ws_cuda_device *device)
{
    if (atomic_load(&device->fill_function))
        return WS_OK;

    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(device, &scope));
    pthread_mutex_lock(&device->lock);
    ws_status status = load_fill_locked(device);
    pthread_mutex_unlock(&device->lock);
    return ws_cuda_leave(&scope, status);
}

ws_status ws_cuda_plan_fill(ws_cuda_device *device, const ws_command *command, ws_cuda_fill *fill)
{
    const ws_span *target = &command->fill.target;
    const unsigned char *pattern = command->fill.pattern;
    size_t width = command->fill.pattern_size;
    if (width == sizeof(uint64_t) && memcmp(pattern, pattern + width / 2, width / 2) == 0)
        width /= 2;

    uint64_t value = 0;
    memcpy(&value, pattern, width);
    *fill =
        (ws_cuda_fill){.memset = {.dst = ws_cuda_address(target->address),
                                  .value = (unsigned)value,
                                  .elementSize = (unsigned)width,
                                  .width = target->size / width,
                                  .height = 1},
                       .values = {ws_cuda_address(target->address), target->size / width, value},
                       .pointers = {&fill->values[0], &fill->values[1], &fill->values[2]}};
    if (width < sizeof(uint64_t))
        return WS_OK;

    WS_TRY(load_fill(device));
    size_t blocks = WS_MIN(ws_divide_up(target->size / width, FILL_THREADS),
                           (size_t)device->info.units * FILL_BLOCKS_PER_UNIT);
    fill->kernel = (CUDA_KERNEL_NODE_PARAMS){.func = atomic_load(&device->fill_function),
                                             .gridDimX = (unsigned)blocks,
                                             .gridDimY = 1,
                                             .gridDimZ = 1,
                                             .blockDimX = FILL_THREADS,
                                             .blockDimY = 1,
                                             .blockDimZ = 1,
                                             .kernelParams = fill->pointers};
    return WS_OK;
}

ws_status ws_cuda_plan_launch(ws_cuda_device *device, const ws_launch_command *launch,
                              CUDA_KERNEL_NODE_PARAMS *parameters)
{
    ws_cuda_function *function = launch->function;
    *parameters = (CUDA_KERNEL_NODE_PARAMS){.func = function->handle,
                                            .gridDimX = launch->grid.x,
                                            .gridDimY = launch->grid.y,
                                            .gridDimZ = launch->grid.z,
                                            .blockDimX = launch->block.x,
                                            .blockDimY = launch->block.y,
                                            .blockDimZ = launch->block.z,
                                            .sharedMemBytes = (unsigned)launch->shared_bytes,
                                            .kernelParams = launch->values};
    return ws_cuda_opt_in(device, function, launch->shared_bytes, launch->cluster);
}

unsigned ws_cuda_launch_attributes(const ws_launch_command *launch,
                                   CUlaunchAttribute attributes[WS_CUDA_MAX_ATTRIBUTES])
{
    unsigned count = 0;
    ws_dim3 cluster = launch->cluster;
    if (cluster.x)
        attributes[count++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                .value.clusterDim = {cluster.x, cluster.y, cluster.z}};
    if (launch->flags & WS_LAUNCH_COOPERATIVE)
        attributes[count++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    return count;
}
