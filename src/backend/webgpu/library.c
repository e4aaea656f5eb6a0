#include "backend/webgpu/library.h"

#include <dlfcn.h>

#include "base/memory.h"

/* Structs change from one release to the next, and the fourth number only counts rebuilds. */
enum { MAJOR = 27, MINOR = 0, PATCH = 4 };

ws_wgpu_library ws_wgpu;

#define SYMBOL(name) {"wgpu" #name, offsetof(ws_wgpu_library, name)},

static const struct {
    const char *name;
    size_t offset;
} symbols[] = {WS_WGPU_FUNCTIONS(SYMBOL)};

static ws_status check_version(void *library, const char *path)
{
    uint32_t (*get_version)(void) = dlsym(library, "wgpuGetVersion");
    if (!get_version)
        return ws_fail(WS_UNAVAILABLE, "%s is not wgpu-native", path);

    ws_wgpu.version = get_version();
    uint8_t major = ws_wgpu.version >> 24;
    uint8_t minor = ws_wgpu.version >> 16;
    uint8_t patch = ws_wgpu.version >> 8;
    if (major != MAJOR || minor != MINOR || patch != PATCH)
        return ws_fail(WS_UNAVAILABLE,
                       "%s is wgpu-native %d.%d.%d, and only %d.%d.%d has the interface that "
                       "warmstart was built for",
                       path, major, minor, patch, MAJOR, MINOR, PATCH);
    return WS_OK;
}

ws_status ws_wgpu_load(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return ws_fail(WS_UNAVAILABLE, "no wgpu-native: %s", dlerror());
    WS_TRY(check_version(library, path));

    for (size_t index = 0; index < WS_COUNT_OF(symbols); index++) {
        void *address = dlsym(library, symbols[index].name);
        if (!address)
            return ws_fail(WS_UNAVAILABLE, "%s has no %s", path, symbols[index].name);
        memcpy((char *)&ws_wgpu + symbols[index].offset, &address, sizeof address);
    }
    return WS_OK;
}
