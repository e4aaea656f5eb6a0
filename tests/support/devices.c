#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/process.h"

bool test_in_ci(void)
{
    const char *setting = getenv("CI");
    return setting && strcmp(setting, "true") == 0;
}

static bool names_backend(const char *device_name, ws_backend backend)
{
    const char *name = ws_backend_name(backend);
    return strcspn(device_name, ":") == strlen(name) && !strncmp(device_name, name, strlen(name));
}

static int run_on_chosen(uint32_t languages, const char *chosen, int (*run)(const char *name))
{
    for (ws_backend backend = WS_BACKEND_CPU; ws_backend_name(backend); backend++) {
        if (names_backend(chosen, backend) && !(ws_backend_languages(backend) & languages)) {
            print_message("not on %s: it does not run the language of these tests\n", chosen);
            return 0;
        }
    }
    return run(chosen);
}

static int run_on_backend(ws_backend backend, int (*run)(const char *name))
{
    uint32_t count = 0;
    if (ws_backend_device_count(backend, &count) != WS_OK) {
        /* These two need no GPU, so CI has them. */
        bool fails = test_in_ci() && (backend == WS_BACKEND_VULKAN || backend == WS_BACKEND_WEBGPU);
        print_message("%s %s: %s\n", fails ? "FAILED, because CI must have" : "not on",
                      ws_backend_name(backend), ws_last_error());
        return fails;
    }

    int failures = 0;
    for (uint32_t index = 0; index < count; index++) {
        char name[32];
        snprintf(name, sizeof name, "%s:%u", ws_backend_name(backend), index);
        print_message("on %s\n", name);
        failures += run(name);
    }
    return failures;
}

int test_each_device_of(uint32_t languages, int (*run)(const char *device_name))
{
    const char *chosen = getenv("WARMSTART_DEVICE");
    if (chosen && *chosen)
        return run_on_chosen(languages, chosen, run);

    int failures = 0;
    for (ws_backend backend = WS_BACKEND_CPU; ws_backend_name(backend); backend++)
        if (ws_backend_languages(backend) & languages)
            failures += run_on_backend(backend, run);
    return failures;
}

int test_each_device(int (*run)(const char *device_name))
{
    return test_each_device_of(WS_LANGUAGE_BIT(WS_LANGUAGE_CUDA), run);
}

void test_shader_path(char path[TEST_PATH_BYTES], ws_backend backend, const char *entry)
{
    const char *ending = backend == WS_BACKEND_VULKAN   ? "spv"
                         : backend == WS_BACKEND_WEBGPU ? "wgsl"
                                                        : "metal";
    char relative[128];
    snprintf(relative, sizeof relative, "tests/kernels/%s.%s", entry, ending);
    test_build_path(path, relative);
}
