#include "conformance/driver.h"

#include <dlfcn.h>

void *driver_symbol(const char *name)
{
    static void *library;
    if (!library)
        library = dlopen("libcuda.so.1", RTLD_NOW);
    void *address = library ? dlsym(library, name) : NULL;
    assert_that(address, "the driver has no %s", name);
    return address;
}

void driver_check(const char *file, int line, const char *name, CUresult result)
{
    if (result != CUDA_SUCCESS)
        test_fail(file, line, "%s gave CUDA error %d", name, (int)result);
}

void enter_context(void)
{
    need_cuda();
    assert_driver(cuCtxSetCurrent, ws_device_native(suite.device));
}

int leave_context(void **state)
{
    int result = suite_after(state);
    if (suite.info.backend == WS_BACKEND_CUDA)
        DRIVER(cuCtxSetCurrent)(NULL);
    return result;
}

void append_natively(CUstream stream, ws_buffer *number, int digit)
{
    void *address = ws_buffer_native(number);
    void *values[] = {&address, &digit};
    assert_driver(cuLaunchKernel, ws_kernel_native(new_kernel("append")), 1, 1, 1, 1, 1, 1, 0,
                  stream, values, NULL);
}

CUgraphExec launch_natively(CUgraph graph)
{
    CUgraphExec executable = NULL;
    assert_driver(cuGraphInstantiateWithFlags, &executable, graph, 0);
    assert_driver(cuGraphDestroy, graph);
    assert_driver(cuGraphLaunch, executable, ws_stream_native(suite.stream));
    return executable;
}
