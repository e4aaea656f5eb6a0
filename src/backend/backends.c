/* The one file that names the back ends. */
#include "backend/backend.h"

extern const ws_backend_table ws_cpu_backend;
extern const ws_backend_table ws_cuda_backend;
extern const ws_backend_table ws_vulkan_backend;
extern const ws_backend_table ws_webgpu_backend;
extern const ws_backend_table ws_metal_backend;

#ifdef WS_HAVE_CUDA
#define CUDA_TABLE (&ws_cuda_backend)
#else
#define CUDA_TABLE NULL
#endif

#ifdef WS_HAVE_VULKAN
#define VULKAN_TABLE (&ws_vulkan_backend)
#else
#define VULKAN_TABLE NULL
#endif

#ifdef WS_HAVE_WEBGPU
#define WEBGPU_TABLE (&ws_webgpu_backend)
#else
#define WEBGPU_TABLE NULL
#endif

#ifdef WS_HAVE_METAL
#define METAL_TABLE (&ws_metal_backend)
#else
#define METAL_TABLE NULL
#endif

#define RUNS(language) WS_LANGUAGE_BIT(WS_LANGUAGE_##language)

static const struct {
    const char *name;
    const ws_backend_table *table;
    uint32_t languages;
    const char *absence; /* Why a build lacks it. */
} backends[] = {
    [WS_BACKEND_CPU] = {"cpu", &ws_cpu_backend, RUNS(CUDA), NULL},
    [WS_BACKEND_CUDA] = {"cuda", CUDA_TABLE, RUNS(CUDA) | RUNS(PTX) | RUNS(CUBIN),
                         "the CUDA headers were missing when it was built"},
    [WS_BACKEND_VULKAN] = {"vulkan", VULKAN_TABLE, RUNS(SPIRV),
                           "the Vulkan or SPIR-V headers were missing when it was built"},
    [WS_BACKEND_WEBGPU] = {"webgpu", WEBGPU_TABLE, RUNS(WGSL),
                           "wgpu-native's headers were missing when it was built"},
    [WS_BACKEND_METAL] = {"metal", METAL_TABLE, RUNS(METAL) | RUNS(METALLIB),
                          "Metal is only on Apple's systems"},
};

const ws_backend ws_backends_by_speed[] = {WS_BACKEND_CUDA,   WS_BACKEND_METAL, WS_BACKEND_VULKAN,
                                           WS_BACKEND_WEBGPU, WS_BACKEND_CPU,   0};

const char *ws_backend_name(ws_backend backend)
{
    return (size_t)backend < WS_COUNT_OF(backends) ? backends[backend].name : NULL;
}

uint32_t ws_backend_languages(ws_backend backend)
{
    return ws_backend_name(backend) ? backends[backend].languages : 0;
}

ws_status ws_backend_find(ws_backend backend, const ws_backend_table **table)
{
    *table = NULL;
    if (!ws_backend_name(backend))
        return ws_fail(WS_INVALID, "%d is not a back end", (int)backend);

    const char *absence = backends[backend].absence;
    if (!backends[backend].table)
        return ws_fail(WS_UNAVAILABLE, "this build of warmstart has no %s back end%s%s",
                       backends[backend].name, absence ? ": " : "", absence ? absence : "");

    *table = backends[backend].table;
    return WS_OK;
}

void ws_backends_on_fork(ws_fork_phase phase)
{
    if (phase == WS_FORK_CHILD)
        ws_drivers_note_fork();
    for (size_t index = 0; index < WS_COUNT_OF(backends); index++)
        if (backends[index].table && backends[index].table->devices.on_fork)
            backends[index].table->devices.on_fork(phase);
}
