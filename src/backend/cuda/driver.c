#include "backend/cuda/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define HAVE_NVTX
#endif

enum { OLDEST_VERSION = 12000, MAJOR_UNIT = 1000, MINOR_UNIT = 10, REASON_BYTES = 400 };

ws_cuda_driver ws_cuda;

static atomic_bool started;
static char absence[REASON_BYTES];

typedef struct symbol {
    const char *name;
    int version;
    size_t offset; /* Of its field. */
} symbol;

#define SYMBOL(name, version) {"cu" #name, version, offsetof(ws_cuda_driver, name)},

static const symbol symbols[] = {
    {"cuGraphAddDependencies", 12030, offsetof(ws_cuda_driver, GraphAddEdges)},
    {"cuGraphNodeGetDependencies", 12030, offsetof(ws_cuda_driver, GraphNodeGetEdges)},
    {"cuStreamGetCaptureInfo", 12030, offsetof(ws_cuda_driver, StreamGetCaptureEdges)},
    {"cuFuncGetName", 12030, offsetof(ws_cuda_driver, FuncGetName)},
    {"cuKernelGetName", 12030, offsetof(ws_cuda_driver, KernelGetName)},
    {"cuFuncGetParamInfo", 12040, offsetof(ws_cuda_driver, FuncGetParamInfo)},
    {"cuFuncLoad", 12040, offsetof(ws_cuda_driver, FuncLoad)},
    WS_CUDA_FUNCTIONS(SYMBOL)};

static ws_status resolve(PFN_cuGetProcAddress_v12000 get_address, int driver_version)
{
    for (const symbol *wanted = symbols; wanted < symbols + WS_COUNT_OF(symbols); wanted++) {
        void *address = NULL;
        if (wanted->version <= driver_version)
            get_address(wanted->name, &address, wanted->version, CU_GET_PROC_ADDRESS_LEGACY_STREAM,
                        NULL);
        if (!address && wanted->version <= OLDEST_VERSION)
            return ws_fail(WS_UNAVAILABLE, "the NVIDIA driver has no %s", wanted->name);
        memcpy((char *)&ws_cuda + wanted->offset, &address, sizeof address);
    }
    return WS_OK;
}

static ws_status load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return ws_fail(WS_UNAVAILABLE, "no NVIDIA driver: %s", dlerror());

    int version = 0;
    PFN_cuDriverGetVersion_v2020 get_version = dlsym(library, "cuDriverGetVersion");
    PFN_cuGetProcAddress_v12000 get_address = dlsym(library, "cuGetProcAddress_v2");
    if (!get_version || get_version(&version) != CUDA_SUCCESS)
        return ws_fail(WS_UNAVAILABLE, "libcuda.so.1 is a stub, not an NVIDIA driver");

    ws_cuda.major = version / MAJOR_UNIT;
    ws_cuda.minor = version % MAJOR_UNIT / MINOR_UNIT;
    if (version < OLDEST_VERSION || !get_address)
        return ws_fail(WS_UNAVAILABLE,
                       "the NVIDIA driver is for CUDA %d.%d; 12.0 is the oldest "
                       "that works",
                       ws_cuda.major, ws_cuda.minor);

    WS_TRY(resolve(get_address, version));
    CUresult result = ws_cuda.Init(0);
    if (result == CUDA_ERROR_NOT_INITIALIZED)
        return ws_fail(WS_UNAVAILABLE, "the NVIDIA driver did not start, as happens in a process "
                                       "that was forked after its parent started CUDA");
    return ws_cuda_check(result, "cuInit");
}

static void start_once(void)
{
    if (load() == WS_OK)
        atomic_store(&started, true);
    else
        snprintf(absence, sizeof absence, "%s", ws_last_error());
}

ws_status ws_cuda_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    if (!atomic_load(&started))
        return ws_fail(WS_UNAVAILABLE, "%s", absence);
    return ws_cuda.forked ? ws_cuda_fail_forked() : WS_OK;
}

ws_status ws_cuda_fail_forked(void)
{
    return ws_fail(WS_UNAVAILABLE, "this process was forked after its parent started CUDA, and so "
                                   "cannot use it; spawn the process instead, or use the CPU");
}

void ws_cuda_on_fork(ws_fork_phase phase)
{
    if (phase == WS_FORK_CHILD)
        ws_cuda.forked = atomic_load(&started);
}

static ws_status status_of(CUresult result)
{
    if (result >= CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED &&
        result <= CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD)
        return WS_INVALID;

    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return WS_NO_MEMORY;
    case CUDA_ERROR_NOT_FOUND:
        return WS_NOT_FOUND;
    case CUDA_ERROR_INVALID_VALUE:
    case CUDA_ERROR_INVALID_HANDLE:
    case CUDA_ERROR_INVALID_CONTEXT:
    case CUDA_ERROR_ILLEGAL_STATE:
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
    case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
    case CUDA_ERROR_INVALID_CLUSTER_SIZE:
        return WS_INVALID;
    case CUDA_ERROR_NOT_SUPPORTED:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE:
        return WS_UNSUPPORTED;
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_INVALID_SOURCE:
        return WS_BAD_INPUT;
    case CUDA_ERROR_INVALID_PTX:
        return WS_COMPILE_ERROR;
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
        return WS_UNAVAILABLE;
    default:
        return WS_DEVICE_ERROR;
    }
}

ws_status ws_cuda_fail(CUresult result, const char *function)
{
    if (result == CUDA_ERROR_NOT_READY)
        return WS_NOT_READY;

    const char *name = NULL;
    const char *text = NULL;
    ws_cuda.GetErrorName(result, &name);
    ws_cuda.GetErrorString(result, &text);
    if (!name || !text)
        return ws_fail(status_of(result), "%s: CUDA error %d", function, (int)result);
    return ws_fail(status_of(result), "%s: %s (%s)", function, text, name);
}

void ws_cuda_range_begin(const char *name)
{
    (void)name;
#ifdef HAVE_NVTX
    nvtxRangePushA(name);
#endif
}

void ws_cuda_range_end(void)
{
#ifdef HAVE_NVTX
    nvtxRangePop();
#endif
}
