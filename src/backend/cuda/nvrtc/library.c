/* Loading NVRTC. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "backend/cuda/nvrtc/toolkit.h"
#include "base/log.h"
#include "base/memory.h"

static ws_status find_functions(ws_nvrtc *nvrtc, void *library)
{
#define ROW(name) {#name, offsetof(ws_nvrtc, name)},
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {WS_NVRTC_FUNCTIONS(ROW)};
#undef ROW

    for (size_t at = 0; at < WS_COUNT_OF(functions); at++) {
        void *address = dlsym(library, functions[at].name);
        if (!address)
            return ws_fail(WS_UNAVAILABLE, "%s is not NVRTC 12 or later: it lacks %s",
                           nvrtc->toolkit->library, functions[at].name);
        memcpy((char *)nvrtc + functions[at].offset, &address, sizeof address);
    }
    return WS_OK;
}

/* NVRTC asks the loader for this library by its bare name, which fails in a folder that the loader
 * does not search. A copy that is already loaded answers to that name. */
static void load_builtins(const ws_nvrtc *nvrtc)
{
    const char *library = nvrtc->toolkit->library;
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d",
             (int)(strrchr(library, '/') - library), library, nvrtc->major, nvrtc->minor);
    if (!dlopen(path, RTLD_NOW | RTLD_LOCAL))
        ws_log(WS_LOG_DEBUG, "NVRTC's builtins are left to the loader: %s", dlerror());
}

static ws_status load(ws_nvrtc *nvrtc)
{
    WS_TRY(ws_toolkit_locate(&nvrtc->toolkit));
    void *library = dlopen(nvrtc->toolkit->library, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return ws_fail(WS_UNAVAILABLE, "cannot load NVRTC: %s", dlerror());
    WS_TRY(find_functions(nvrtc, library));

    if (nvrtc->nvrtcVersion(&nvrtc->major, &nvrtc->minor) != NVRTC_SUCCESS ||
        nvrtc->nvrtcGetNumSupportedArchs(&nvrtc->architecture_count) != NVRTC_SUCCESS ||
        nvrtc->architecture_count < 1 || nvrtc->architecture_count > WS_NVRTC_MAX_ARCHITECTURES ||
        nvrtc->nvrtcGetSupportedArchs(nvrtc->architectures) != NVRTC_SUCCESS)
        return ws_fail(WS_UNAVAILABLE, "%s does not tell its version and its targets",
                       nvrtc->toolkit->library);

    load_builtins(nvrtc);
    ws_log(WS_LOG_INFO, "loaded NVRTC %d.%d from %s", nvrtc->major, nvrtc->minor,
           nvrtc->toolkit->library);
    return WS_OK;
}

ws_status ws_nvrtc_load(const ws_nvrtc **nvrtc)
{
    static ws_nvrtc *_Atomic loaded;
    *nvrtc = atomic_load(&loaded);
    if (*nvrtc)
        return WS_OK;

    ws_nvrtc *ours = ws_allocate(1, sizeof *ours);
    ws_status status = ours ? load(ours) : WS_NO_MEMORY;
    ws_nvrtc *none = NULL;
    if (status != WS_OK || !atomic_compare_exchange_strong(&loaded, &none, ours))
        ws_free(ours);
    *nvrtc = atomic_load(&loaded);
    return status;
}
