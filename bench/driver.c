/* CUDA's driver itself, for the suites that time it beside the library. */
#include <dlfcn.h>

#include "bench.h"

bool bench_is_cuda(const ws_device *device)
{
    ws_device_info info = {.struct_size = sizeof info};
    return ws_device_get_info(device, &info) == WS_OK && info.backend == WS_BACKEND_CUDA;
}

void *bench_driver_function(const ws_device *device, const char *name)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    int (*set_context)(void *context) = library ? dlsym(library, "cuCtxSetCurrent") : NULL;
    return set_context && set_context(ws_device_native(device)) == 0 ? dlsym(library, name) : NULL;
}
