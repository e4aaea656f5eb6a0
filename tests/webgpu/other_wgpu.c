/* Stands for a wgpu-native of another version, which must not be called. */
#include <stdlib.h>
#include <warmstart/base.h>

WS_API uint32_t wgpuGetVersion(void);
WS_API void *wgpuCreateInstance(const void *descriptor);

uint32_t wgpuGetVersion(void)
{
    return 29 << 24 | 1 << 8 | 1;
}

void *wgpuCreateInstance(const void *descriptor)
{
    (void)descriptor;
    abort();
}
