/* The CUDA driver, loaded at run time. Each function is asked for at a pinned version, which fixes
 * its signature whatever the driver and whatever the headers. */
#ifndef WS_BACKEND_CUDA_DRIVER_H
#define WS_BACKEND_CUDA_DRIVER_H

#include <cuda.h>
#include <cudaTypedefs.h>

#include "backend/backend.h"

/* Every driver from CUDA 12.0 has these. */
#define WS_CUDA_FUNCTIONS(X)                                                                       \
    X(CtxGetCurrent, 4000)                                                                         \
    X(CtxGetDevice, 2000)                                                                          \
    X(CtxGetStreamPriorityRange, 5050)                                                             \
    X(CtxPopCurrent, 4000)                                                                         \
    X(CtxPushCurrent, 4000)                                                                        \
    X(CtxSynchronize, 2000)                                                                        \
    X(DeviceGet, 2000)                                                                             \
    X(DeviceGetAttribute, 2000)                                                                    \
    X(DeviceGetCount, 2000)                                                                        \
    X(DeviceGetName, 2000)                                                                         \
    X(DevicePrimaryCtxRelease, 11000)                                                              \
    X(DevicePrimaryCtxRetain, 7000)                                                                \
    X(DeviceTotalMem, 3020)                                                                        \
    X(EventCreate, 2000)                                                                           \
    X(EventDestroy, 4000)                                                                          \
    X(EventElapsedTime, 2000)                                                                      \
    X(EventQuery, 2000)                                                                            \
    X(EventRecord, 2000)                                                                           \
    X(EventSynchronize, 2000)                                                                      \
    X(FuncGetAttribute, 2020)                                                                      \
    X(FuncSetAttribute, 9000)                                                                      \
    X(GetErrorName, 6000)                                                                          \
    X(GetErrorString, 6000)                                                                        \
    X(GraphAddChildGraphNode, 10000)                                                               \
    X(GraphAddEmptyNode, 10000)                                                                    \
    X(GraphAddEventRecordNode, 11010)                                                              \
    X(GraphAddEventWaitNode, 11010)                                                                \
    X(GraphAddHostNode, 10000)                                                                     \
    X(GraphAddKernelNode, 12000)                                                                   \
    X(GraphAddMemcpyNode, 10000)                                                                   \
    X(GraphAddMemsetNode, 10000)                                                                   \
    X(GraphChildGraphNodeGetGraph, 10000)                                                          \
    X(GraphCreate, 10000)                                                                          \
    X(GraphDestroy, 10000)                                                                         \
    X(GraphEventRecordNodeGetEvent, 11010)                                                         \
    X(GraphEventWaitNodeGetEvent, 11010)                                                           \
    X(GraphExecDestroy, 10000)                                                                     \
    X(GraphExecKernelNodeSetParams, 12000)                                                         \
    X(GraphExecUpdate, 12000)                                                                      \
    X(GraphGetNodes, 10000)                                                                        \
    X(GraphHostNodeGetParams, 10000)                                                               \
    X(GraphInstantiateWithFlags, 11040)                                                            \
    X(GraphKernelNodeCopyAttributes, 11000)                                                        \
    X(GraphKernelNodeGetAttribute, 11000)                                                          \
    X(GraphKernelNodeGetParams, 12000)                                                             \
    X(GraphKernelNodeSetAttribute, 11000)                                                          \
    X(GraphLaunch, 10000)                                                                          \
    X(GraphMemcpyNodeGetParams, 10000)                                                             \
    X(GraphMemsetNodeGetParams, 10000)                                                             \
    X(GraphNodeGetDependencies, 10000)                                                             \
    X(GraphNodeGetType, 10000)                                                                     \
    X(GraphRetainUserObject, 11030)                                                                \
    X(Init, 2000)                                                                                  \
    X(LaunchHostFunc, 10000)                                                                       \
    X(LaunchKernel, 4000)                                                                          \
    X(LaunchKernelEx, 11060)                                                                       \
    X(MemAlloc, 3020)                                                                              \
    X(MemAllocFromPoolAsync, 11020)                                                                \
    X(MemFree, 3020)                                                                               \
    X(MemFreeAsync, 11020)                                                                         \
    X(MemFreeHost, 2000)                                                                           \
    X(MemHostAlloc, 2020)                                                                          \
    X(MemPoolCreate, 11020)                                                                        \
    X(MemPoolDestroy, 11020)                                                                       \
    X(MemPoolSetAttribute, 11020)                                                                  \
    X(MemPoolTrimTo, 11020)                                                                        \
    X(MemcpyAsync, 4000)                                                                           \
    X(MemsetD16Async, 3020)                                                                        \
    X(MemsetD32Async, 3020)                                                                        \
    X(MemsetD8Async, 3020)                                                                         \
    X(ModuleGetFunction, 2000)                                                                     \
    X(ModuleGetGlobal, 3020)                                                                       \
    X(ModuleLoadDataEx, 2010)                                                                      \
    X(ModuleUnload, 2000)                                                                          \
    X(OccupancyMaxActiveBlocksPerMultiprocessor, 6050)                                             \
    X(StreamBeginCapture, 10010)                                                                   \
    X(StreamCreateWithPriority, 5050)                                                              \
    X(StreamDestroy, 4000)                                                                         \
    X(StreamEndCapture, 10000)                                                                     \
    X(StreamGetCaptureInfo, 11030)                                                                 \
    X(StreamGetPriority, 5050)                                                                     \
    X(StreamIsCapturing, 10000)                                                                    \
    X(StreamQuery, 2000)                                                                           \
    X(StreamSynchronize, 2000)                                                                     \
    X(StreamUpdateCaptureDependencies, 11030)                                                      \
    X(StreamWaitEvent, 3020)                                                                       \
    X(ThreadExchangeStreamCaptureMode, 10010)                                                      \
    X(UserObjectCreate, 11030)                                                                     \
    X(UserObjectRelease, 11030)

/* CUgraphEdgeData, which the headers have only from 12.3. All zero is an ordinary edge. */
typedef struct ws_cuda_edge {
    unsigned char from_port;
    unsigned char to_port;
    unsigned char type;
    unsigned char reserved[5];
} ws_cuda_edge;

enum { WS_CUDA_PORT_SIGNAL = 1, WS_CUDA_PORT_START = 2, WS_CUDA_EDGE_PROGRAMMATIC = 1 };

typedef struct ws_cuda_driver {
#define WS_CUDA_FIELD(name, version) PFN_cu##name##_v##version name;
    WS_CUDA_FUNCTIONS(WS_CUDA_FIELD)
#undef WS_CUDA_FIELD

    /* NULL before CUDA 12.3. */
    CUresult (*GraphAddEdges)(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                              const ws_cuda_edge *edges, size_t count);
    CUresult (*GraphNodeGetEdges)(CUgraphNode node, CUgraphNode *from, ws_cuda_edge *edges,
                                  size_t *count);
    CUresult (*StreamGetCaptureEdges)(CUstream stream, CUstreamCaptureStatus *status,
                                      cuuint64_t *id, CUgraph *graph, const CUgraphNode **from,
                                      const ws_cuda_edge **edges, size_t *count);
    CUresult (*FuncGetName)(const char **name, CUfunction function);
    CUresult (*KernelGetName)(const char **name, CUkernel kernel);

    /* NULL before CUDA 12.4. */
    CUresult (*FuncGetParamInfo)(CUfunction function, size_t index, size_t *offset, size_t *size);
    CUresult (*FuncLoad)(CUfunction function);

    int major;
    int minor;
    bool forked; /* This is a child of the process that started the driver. */
} ws_cuda_driver;

/* Valid, and constant but for `forked`, once ws_cuda_start has succeeded. */
extern ws_cuda_driver ws_cuda;

/* Loads and initialises the driver, once. WS_UNAVAILABLE says what is missing. */
ws_status ws_cuda_start(void);
ws_status ws_cuda_fail_forked(void);
void ws_cuda_on_fork(ws_fork_phase phase);

/* Sets the message for a result other than success, and gives its status, which is never WS_OK. */
__attribute__((cold)) ws_status ws_cuda_fail(CUresult result, const char *function);

static inline ws_status ws_cuda_check(CUresult result, const char *function)
{
    if (result == CUDA_SUCCESS)
        return WS_OK;

    ws_status status = ws_cuda_fail(result, function);
    return status == WS_OK ? WS_DEVICE_ERROR : status;
}

/* Calls the driver's function of this name, less its "cu", and gives a status. */
#define WS_CUDA(name, ...) ws_cuda_check(ws_cuda.name(__VA_ARGS__), "cu" #name)

/* A range in a profiler's timeline. Costs next to nothing when none is attached. */
void ws_cuda_range_begin(const char *name);
void ws_cuda_range_end(void);

#endif
