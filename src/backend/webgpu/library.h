/* wgpu-native, loaded at run time. The library and the WGSL compiler both use this. */
#ifndef WS_BACKEND_WEBGPU_LIBRARY_H
#define WS_BACKEND_WEBGPU_LIBRARY_H

#include <wgpu.h>

#include "base/text.h"

/* A function that is not here may be a stub that aborts, as wgpuShaderModuleGetCompilationInfo is.
 */
#define WS_WGPU_FUNCTIONS(X)                                                                       \
    X(AdapterGetInfo)                                                                              \
    X(AdapterGetLimits)                                                                            \
    X(AdapterHasFeature)                                                                           \
    X(AdapterInfoFreeMembers)                                                                      \
    X(AdapterRequestDevice)                                                                        \
    X(BindGroupLayoutRelease)                                                                      \
    X(BindGroupRelease)                                                                            \
    X(BufferAddRef)                                                                                \
    X(BufferGetMappedRange)                                                                        \
    X(BufferGetSize)                                                                               \
    X(BufferGetUsage)                                                                              \
    X(BufferMapAsync)                                                                              \
    X(BufferRelease)                                                                               \
    X(BufferUnmap)                                                                                 \
    X(CommandBufferRelease)                                                                        \
    X(CommandEncoderBeginComputePass)                                                              \
    X(CommandEncoderClearBuffer)                                                                   \
    X(CommandEncoderCopyBufferToBuffer)                                                            \
    X(CommandEncoderFinish)                                                                        \
    X(CommandEncoderRelease)                                                                       \
    X(CommandEncoderResolveQuerySet)                                                               \
    X(CommandEncoderWriteTimestamp)                                                                \
    X(ComputePassEncoderDispatchWorkgroups)                                                        \
    X(ComputePassEncoderEnd)                                                                       \
    X(ComputePassEncoderRelease)                                                                   \
    X(ComputePassEncoderSetBindGroup)                                                              \
    X(ComputePassEncoderSetPipeline)                                                               \
    X(ComputePipelineRelease)                                                                      \
    X(CreateInstance)                                                                              \
    X(DeviceCreateBindGroup)                                                                       \
    X(DeviceCreateBindGroupLayout)                                                                 \
    X(DeviceCreateBuffer)                                                                          \
    X(DeviceCreateCommandEncoder)                                                                  \
    X(DeviceCreateComputePipeline)                                                                 \
    X(DeviceCreatePipelineLayout)                                                                  \
    X(DeviceCreateQuerySet)                                                                        \
    X(DeviceCreateShaderModule)                                                                    \
    X(DeviceGetQueue)                                                                              \
    X(DevicePoll)                                                                                  \
    X(DevicePopErrorScope)                                                                         \
    X(DevicePushErrorScope)                                                                        \
    X(DeviceRelease)                                                                               \
    X(InstanceEnumerateAdapters)                                                                   \
    X(PipelineLayoutRelease)                                                                       \
    X(QuerySetRelease)                                                                             \
    X(QueueGetTimestampPeriod)                                                                     \
    X(QueueOnSubmittedWorkDone)                                                                    \
    X(QueueRelease)                                                                                \
    X(QueueSubmit)                                                                                 \
    X(ShaderModuleRelease)

#define WS_WGPU_FIELD(name) __typeof__(wgpu##name) *(name);

typedef struct ws_wgpu_library {
    WS_WGPU_FUNCTIONS(WS_WGPU_FIELD)
    uint32_t version;
} ws_wgpu_library;

extern ws_wgpu_library ws_wgpu;

/* Fills `ws_wgpu`. WS_UNAVAILABLE if the file does not load, or is of another version. */
ws_status ws_wgpu_load(const char *path);

static inline WGPUStringView ws_wgpu_string(const char *text)
{
    return (WGPUStringView){text, strlen(text)};
}

#endif
