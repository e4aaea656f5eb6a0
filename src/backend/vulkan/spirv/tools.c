#include "backend/vulkan/spirv/tools.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/companion.h"
#include "base/memory.h"

#define LIBRARY_NAME "libwarmstart_spirv.so"

enum { REASON_BYTES = 400 };

ws_spv_tools ws_spv;

static char absence[REASON_BYTES];

#define SYMBOL(name) {#name, offsetof(ws_spv_tools, name)},

static const struct {
    const char *name;
    size_t offset; /* Of its field. */
} symbols[] = {WS_SPV_FUNCTIONS(SYMBOL)};

static void load(void)
{
    char path[PATH_MAX];
    bool is_found = ws_find_companion(LIBRARY_NAME, path);
    void *library = dlopen(is_found ? path : LIBRARY_NAME, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        snprintf(absence, sizeof absence, "%s", dlerror());
        return;
    }

    for (size_t index = 0; index < WS_COUNT_OF(symbols); index++) {
        void *address = dlsym(library, symbols[index].name);
        if (!address)
            snprintf(absence, sizeof absence, "it has no %s", symbols[index].name);
        memcpy((char *)&ws_spv + symbols[index].offset, &address, sizeof address);
    }
}

ws_status ws_spv_load_tools(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (*absence)
        return ws_fail(WS_UNAVAILABLE,
                       "checking SPIR-V needs " LIBRARY_NAME
                       ", beside libwarmstart or on the library path: %s",
                       absence);
    return WS_OK;
}
