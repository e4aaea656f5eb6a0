#include "backend/cuda/work.h"

static ws_status enlist(ws_cuda_device *device, CUstream handle, bool owned, int priority,
                        ws_backend_stream *stream)
{
    ws_cuda_stream *self = ws_allocate(1, sizeof *self);
    if (!self) {
        if (owned)
            ws_cuda.StreamDestroy(handle);
        return WS_NO_MEMORY;
    }

    self->handle = handle;
    self->owned = owned;
    pthread_mutex_lock(&device->lock);
    ws_list_append(&device->streams, &self->link);
    pthread_mutex_unlock(&device->lock);

    /* To CUDA, a lower number is more urgent. */
    *stream = (ws_backend_stream){.self = self,
                                  .native = handle,
                                  .priority = -priority,
                                  .is_default = !handle || handle == CU_STREAM_LEGACY,
                                  .thread_bound = handle == CU_STREAM_PER_THREAD};
    return WS_OK;
}

ws_status ws_cuda_create_stream(void *device, const ws_stream_options *options,
                                ws_backend_stream *stream)
{
    ws_cuda_device *self = device;
    int priority = options->priority == WS_PRIORITY_HIGH  ? self->urgent_priority
                   : options->priority == WS_PRIORITY_LOW ? self->lazy_priority
                                                          : 0;
    unsigned flags = options->blocking ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;

    CUstream handle = NULL;
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(self, &scope));
    ws_status status = WS_CUDA(StreamCreateWithPriority, &handle, flags, priority);
    return ws_cuda_leave(&scope,
                         status == WS_OK ? enlist(self, handle, true, priority, stream) : status);
}

/* Some drivers end a capture when they are asked for its stream's priority. */
static ws_status read_priority(CUstream handle, int *priority)
{
    if (!handle || handle == CU_STREAM_LEGACY)
        return WS_OK;

    CUstreamCaptureStatus capture;
    WS_TRY(WS_CUDA(StreamIsCapturing, handle, &capture));
    return capture == CU_STREAM_CAPTURE_STATUS_NONE ? WS_CUDA(StreamGetPriority, handle, priority)
                                                    : WS_OK;
}

ws_status ws_cuda_wrap_stream(void *device, void *native, ws_backend_stream *stream)
{
    int priority = 0;
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(device, &scope));
    WS_TRY(ws_cuda_leave(&scope, read_priority(native, &priority)));
    return enlist(device, native, false, priority, stream);
}

void ws_cuda_destroy_stream(void *device, void *stream)
{
    ws_cuda_device *owner = device;
    ws_cuda_stream *self = stream;
    pthread_mutex_lock(&owner->lock);
    ws_list_remove(&self->link);
    pthread_mutex_unlock(&owner->lock);

    ws_cuda_scope scope;
    if (self->owned && ws_cuda_enter(owner, &scope) == WS_OK) {
        ws_cuda.StreamDestroy(self->handle);
        ws_cuda_leave(&scope, WS_OK);
    }
    ws_free(self);
}

static ws_status launch_with(CUstream stream, const CUDA_KERNEL_NODE_PARAMS *kernel,
                             CUlaunchAttribute *attributes, unsigned count)
{
    if (count == 0)
        return WS_CUDA(LaunchKernel, kernel->func, kernel->gridDimX, kernel->gridDimY,
                       kernel->gridDimZ, kernel->blockDimX, kernel->blockDimY, kernel->blockDimZ,
                       kernel->sharedMemBytes, stream, kernel->kernelParams, NULL);

    CUlaunchConfig config = {.gridDimX = kernel->gridDimX,
                             .gridDimY = kernel->gridDimY,
                             .gridDimZ = kernel->gridDimZ,
                             .blockDimX = kernel->blockDimX,
                             .blockDimY = kernel->blockDimY,
                             .blockDimZ = kernel->blockDimZ,
                             .sharedMemBytes = kernel->sharedMemBytes,
                             .hStream = stream,
                             .attrs = attributes,
                             .numAttrs = count};
    return WS_CUDA(LaunchKernelEx, &config, kernel->func, kernel->kernelParams, NULL);
}

static ws_status submit_launch(ws_cuda_device *device, CUstream stream,
                               const ws_launch_command *launch)
{
    CUlaunchAttribute attributes[WS_CUDA_MAX_ATTRIBUTES];
    unsigned count = ws_cuda_launch_attributes(launch, attributes);
    if ((launch->flags & WS_LAUNCH_OVERLAP) && (device->info.features & WS_FEATURE_OVERLAP))
        attributes[count++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                .value.programmaticStreamSerializationAllowed = 1};

    CUDA_KERNEL_NODE_PARAMS kernel;
    WS_TRY(ws_cuda_plan_launch(device, launch, &kernel));
    return launch_with(stream, &kernel, attributes, count);
}

static ws_status submit_fill(ws_cuda_device *device, CUstream stream, const ws_command *command)
{
    ws_cuda_fill fill;
    WS_TRY(ws_cuda_plan_fill(device, command, &fill));
    if (fill.kernel.func)
        return launch_with(stream, &fill.kernel, NULL, 0);

    const CUDA_MEMSET_NODE_PARAMS *set = &fill.memset;
    if (set->elementSize == sizeof(uint8_t))
        return WS_CUDA(MemsetD8Async, set->dst, (unsigned char)set->value, set->width, stream);
    if (set->elementSize == sizeof(uint16_t))
        return WS_CUDA(MemsetD16Async, set->dst, (unsigned short)set->value, set->width, stream);
    return WS_CUDA(MemsetD32Async, set->dst, set->value, set->width, stream);
}

__attribute__((noinline)) static ws_status submit(ws_cuda_device *device, CUstream stream,
                                                  const ws_command *command)
{
    switch (command->kind) {
    case WS_COMMAND_LAUNCH:
        return submit_launch(device, stream, &command->launch);
    case WS_COMMAND_COPY:
        return WS_CUDA(MemcpyAsync, ws_cuda_address(command->copy.target.address),
                       ws_cuda_address(command->copy.source.address), command->copy.target.size,
                       stream);
    case WS_COMMAND_FILL:
        return submit_fill(device, stream, command);
    case WS_COMMAND_CALL:
        return WS_CUDA(LaunchHostFunc, stream, command->call.function, command->call.context);
    case WS_COMMAND_RECORD:
        return WS_CUDA(EventRecord, command->event.event, stream);
    case WS_COMMAND_WAIT:
        return command->event.external
                   ? ws_cuda_add_captured(device, stream, command)
                   : WS_CUDA(StreamWaitEvent, stream, command->event.event, CU_EVENT_WAIT_DEFAULT);
    default:
        return ws_cuda_add_captured(device, stream, command);
    }
}

/* Whether the launch needs no attribute and no opt-in. */
static bool is_plain(const ws_launch_command *launch)
{
    const ws_cuda_function *function = launch->function;
    return !launch->flags && !launch->cluster.x &&
           launch->shared_bytes <= atomic_load(&function->dynamic_shared_limit);
}

static ws_status launch_plain(CUstream stream, const ws_launch_command *launch)
{
    const ws_cuda_function *function = launch->function;
    return WS_CUDA(LaunchKernel, function->handle, launch->grid.x, launch->grid.y, launch->grid.z,
                   launch->block.x, launch->block.y, launch->block.z,
                   (unsigned)launch->shared_bytes, stream, launch->values, NULL);
}

/* The driver's own work pushes this code out of the nearest caches at every call, so the two
 * commands that are queued most often take the shortest way. */
WS_HOT ws_status ws_cuda_submit(void *device, void *stream, const ws_command *command)
{
    CUstream handle = ((ws_cuda_stream *)stream)->handle;
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter_to_queue(device, &scope));

    ws_status status;
    if (command->kind == WS_COMMAND_REPLAY)
        status =
            WS_CUDA(GraphLaunch, ((ws_cuda_executable *)command->graph.executable)->handle, handle);
    else if (command->kind == WS_COMMAND_LAUNCH && is_plain(&command->launch))
        status = launch_plain(handle, &command->launch);
    else
        status = submit(device, handle, command);

    if (status != WS_OK && command->kind == WS_COMMAND_LAUNCH)
        ws_set_error("cannot launch %s: %s", command->launch.name, ws_last_error());
    return ws_cuda_leave(&scope, status);
}

ws_status ws_cuda_query_stream(void *device, void *stream)
{
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(device, &scope));
    return ws_cuda_leave(&scope, WS_CUDA(StreamQuery, ((ws_cuda_stream *)stream)->handle));
}

ws_status ws_cuda_synchronize_stream(void *device, void *stream)
{
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(device, &scope));
    return ws_cuda_leave(&scope, WS_CUDA(StreamSynchronize, ((ws_cuda_stream *)stream)->handle));
}
