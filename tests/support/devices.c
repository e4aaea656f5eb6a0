#include <stdio.h>
#include <stdlib.h>

#include "support/support.h"

int test_each_device(int (*run)(const char *device_name))
{
    const char *chosen = getenv("WARMSTART_DEVICE");
    if (chosen && *chosen)
        return run(chosen);

    int failures = 0;
    for (ws_backend backend = WS_BACKEND_CPU; ws_backend_name(backend); backend++) {
        uint32_t count = 0;
        if (ws_backend_device_count(backend, &count) != WS_OK)
            print_message("not on %s: %s\n", ws_backend_name(backend), ws_last_error());

        for (uint32_t index = 0; index < count; index++) {
            char name[32];
            snprintf(name, sizeof name, "%s:%u", ws_backend_name(backend), index);
            print_message("on %s\n", name);
            failures += run(name);
        }
    }
    return failures;
}
