#include "backend/webgpu/gpu.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>

#include "backend/quiet.h"
#include "base/memory.h"

/* What is asked for wherever the adapter has it. */
static const struct {
    uint32_t name;
    uint32_t bit;
} features[] = {
    {WGPUFeatureName_ShaderF16, WS_FEATURE_F16},
    {WGPUNativeFeature_ShaderF64, WS_FEATURE_F64},
    {WGPUNativeFeature_ShaderInt64, WS_FEATURE_I64},
    {WGPUNativeFeature_Subgroup, 0},
    {WGPUNativeFeature_SubgroupBarrier, 0},
    {WGPUFeatureName_TimestampQuery, 0},
    {WGPUNativeFeature_TimestampQueryInsideEncoders, 0},
};

/* wgpu reports an error on the thread that caused it, before that call returns. */
static _Thread_local ws_status thread_error;

static bool has_feature(WGPUAdapter adapter, uint32_t name)
{
    return ws_wgpu.AdapterHasFeature(adapter, (WGPUFeatureName)name);
}

static void copy_name(char *target, size_t size, WGPUStringView name)
{
    snprintf(target, size, "%.*s", (int)name.length, name.length ? name.data : "");
}

static void describe(WGPUAdapter handle, ws_wgpu_adapter *adapter)
{
    WGPUAdapterInfo info = {0};
    ws_wgpu.AdapterGetInfo(handle, &info);
    *adapter = (ws_wgpu_adapter){.handle = handle, .type = info.adapterType};
    copy_name(adapter->model, sizeof adapter->model, info.device);
    copy_name(adapter->driver, sizeof adapter->driver, info.description);
    ws_wgpu.AdapterInfoFreeMembers(info);

    ws_wgpu.AdapterGetLimits(handle, &adapter->limits);
    for (size_t index = 0; index < WS_COUNT_OF(features); index++)
        if (has_feature(handle, features[index].name))
            adapter->features |= features[index].bit;
    adapter->has_timestamps = has_feature(handle, WGPUFeatureName_TimestampQuery) &&
                              has_feature(handle, WGPUNativeFeature_TimestampQueryInsideEncoders);
}

enum { LAST_RANK = 3 };

static int rank_of(const ws_wgpu_adapter *adapter)
{
    switch (adapter->type) {
    case WGPUAdapterType_DiscreteGPU:
        return 0;
    case WGPUAdapterType_IntegratedGPU:
        return 1;
    default:
        return adapter->type == WGPUAdapterType_CPU ? LAST_RANK : 2;
    }
}

ws_status ws_wgpu_find_adapters(const ws_wgpu_adapter **adapters, uint32_t *count)
{
    static WGPUInstance instance;

    ws_quiet_drivers();

    /* OpenGL would list each GPU again, and print when there is no display. */
    WGPUInstanceExtras extras = {.chain.sType = (WGPUSType)WGPUSType_InstanceExtras,
                                 .backends = WGPUInstanceBackend_Vulkan | WGPUInstanceBackend_Metal,
                                 .flags = WGPUInstanceFlag_DiscardHalLabels};
    instance = ws_wgpu.CreateInstance(&(WGPUInstanceDescriptor){.nextInChain = &extras.chain});

    size_t total = ws_wgpu.InstanceEnumerateAdapters(instance, NULL, NULL);
    if (!total)
        return ws_fail(WS_UNAVAILABLE, "wgpu-native found no GPU: it needs Metal, or Vulkan's "
                                       "loader and a driver");

    WGPUAdapter *handles = ws_allocate(total, sizeof(WGPUAdapter));
    ws_wgpu_adapter *sorted = handles ? ws_allocate(total, sizeof *sorted) : NULL;
    total = sorted ? ws_wgpu.InstanceEnumerateAdapters(instance, NULL, handles) : 0;

    *adapters = sorted;
    *count = 0;
    for (int rank = 0; rank <= LAST_RANK; rank++) {
        for (size_t index = 0; index < total; index++) {
            ws_wgpu_adapter found;
            describe(handles[index], &found);
            if (rank_of(&found) == rank)
                sorted[(*count)++] = found;
        }
    }
    ws_free(handles);
    return sorted ? WS_OK : WS_NO_MEMORY;
}

ws_status ws_wgpu_fail(ws_status status, WGPUStringView message)
{
    static const char *const preambles[] = {"Validation Error", "Caused by:", "In wgpu"};
    if (!message.length)
        return ws_fail(status, "wgpu-native gave no reason");

    const char *start = message.data;
    const char *end = start + message.length;
    for (size_t index = 0; index < WS_COUNT_OF(preambles); index++) {
        size_t length = strlen(preambles[index]);
        const char *line_end = memchr(start, '\n', (size_t)(end - start));
        if (line_end && (size_t)(line_end - start) >= length &&
            memcmp(start, preambles[index], length) == 0)
            start = line_end;
        while (start < end && (*start == '\n' || *start == ' '))
            start++;
    }
    while (start < end && (end[-1] == '\n' || end[-1] == ' '))
        end--;
    return ws_fail(status, "%.*s", (int)(end - start), start);
}

/* wgpu-native mostly reports a lack of memory and a lost device as errors of validation. */
static void on_error(const WGPUDevice *device, WGPUErrorType type, WGPUStringView message,
                     void *gpu, void *unused)
{
    (void)device, (void)unused;
    if (thread_error != WS_OK)
        return;

    thread_error = ws_wgpu_fail(WS_DEVICE_ERROR, message);
    if (type == WGPUErrorType_OutOfMemory || strstr(ws_last_error(), "Not enough memory left"))
        thread_error =
            ws_fail(WS_NO_MEMORY,
                    "the device is out of memory, or its driver allows no allocation so large");
    else if (strstr(ws_last_error(), "Parent device is lost"))
        atomic_store(&((ws_wgpu_gpu *)gpu)->is_lost, true);
}

static void on_loss(const WGPUDevice *device, WGPUDeviceLostReason reason, WGPUStringView message,
                    void *gpu, void *unused)
{
    (void)device, (void)reason, (void)message, (void)unused;
    atomic_store(&((ws_wgpu_gpu *)gpu)->is_lost, true);
}

static ws_status take_error(ws_wgpu_gpu *gpu)
{
    ws_status status = thread_error;
    thread_error = WS_OK;
    if (atomic_load(&gpu->is_lost))
        return ws_fail(WS_DEVICE_ERROR, "the WebGPU device is lost; release all that was made from "
                                        "it, and open it again");
    return status;
}

ws_status ws_wgpu_check(ws_wgpu_gpu *gpu)
{
    /* wgpu gives a device up when anything but a buffer runs out of memory. */
    ws_status status = take_error(gpu);
    if (status == WS_NO_MEMORY)
        atomic_store(&gpu->is_lost, true);
    return status;
}

static void on_device(WGPURequestDeviceStatus status, WGPUDevice device, WGPUStringView message,
                      void *gpu, void *unused)
{
    (void)unused;
    if (status == WGPURequestDeviceStatus_Success)
        ((ws_wgpu_gpu *)gpu)->device = device;
    else
        (void)ws_wgpu_fail(WS_DEVICE_ERROR, message);
}

ws_status ws_wgpu_open(const ws_wgpu_adapter *adapter, ws_wgpu_gpu *gpu)
{
    WGPUFeatureName wanted[WS_COUNT_OF(features)];
    WGPUDeviceDescriptor descriptor = {
        .requiredFeatures = wanted,
        .requiredLimits = &adapter->limits,
        .deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous,
                                   .callback = on_loss,
                                   .userdata1 = gpu},
        .uncapturedErrorCallbackInfo = {.callback = on_error, .userdata1 = gpu},
    };
    for (size_t index = 0; index < WS_COUNT_OF(features); index++)
        if (has_feature(adapter->handle, features[index].name))
            wanted[descriptor.requiredFeatureCount++] = (WGPUFeatureName)features[index].name;

    gpu->adapter = adapter;
    WGPURequestDeviceCallbackInfo reply = {
        .mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_device, .userdata1 = gpu};
    ws_wgpu.AdapterRequestDevice(adapter->handle, &descriptor, reply);
    if (!gpu->device)
        return ws_fail(WS_DEVICE_ERROR, "cannot open %s: %s", adapter->model, ws_last_error());

    gpu->queue = ws_wgpu.DeviceGetQueue(gpu->device);
    return WS_OK;
}

void ws_wgpu_close(ws_wgpu_gpu *gpu)
{
    if (gpu->device) {
        ws_wgpu.QueueRelease(gpu->queue);
        ws_wgpu.DeviceRelease(gpu->device);
    }
}

ws_status ws_wgpu_create_buffer(ws_wgpu_gpu *gpu, WGPUBufferUsage usage, size_t size,
                                WGPUBuffer *buffer)
{
    *buffer = NULL;
    uint64_t most = gpu->adapter->limits.maxBufferSize / sizeof(uint32_t) * sizeof(uint32_t);
    if (size > most)
        return ws_fail(WS_NO_MEMORY, "that is more than the %llu bytes that one buffer can have",
                       (unsigned long long)most);

    WGPUBufferDescriptor descriptor = {.usage = usage,
                                       .size = ws_round_up(size, sizeof(uint32_t)),
                                       .mappedAtCreation = (usage & WGPUBufferUsage_MapWrite) != 0};
    WGPUBuffer made = ws_wgpu.DeviceCreateBuffer(gpu->device, &descriptor);
    ws_status status = take_error(gpu);
    if (status == WS_OK)
        *buffer = made;
    else
        ws_wgpu.BufferRelease(made);
    return status;
}

typedef struct call {
    ws_status (*function)(void *context);
    void *context;
    ws_status status;
    char *message;
} call;

static void *make_call(void *context)
{
    call *work = context;
    work->status = work->function(work->context);
    if (work->status != WS_OK)
        work->message = ws_copy_string(ws_last_error());
    return NULL;
}

ws_status ws_wgpu_call_on_stack(size_t size, ws_status (*function)(void *context), void *context)
{
    call work = {.function = function, .context = context};
    pthread_t thread;
    pthread_attr_t attributes;
    sigset_t all, before;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, size);

    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&thread, &attributes, make_call, &work);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (error)
        return ws_fail(WS_NO_MEMORY, "cannot start a thread: %s", strerror(error));

    pthread_join(thread, NULL);
    if (work.status != WS_OK)
        ws_set_error("%s", work.message ? work.message : "out of host memory");
    ws_free(work.message);
    return work.status;
}
