#include <stdio.h>
#include <stdlib.h>

#include "metal/metal.h"

static char warning[1024];

static void note_warning(void *context, ws_log_level level, const char *message)
{
    (void)context, (void)level;
    snprintf(warning, sizeof warning, "%s", message);
}

const char *take_warning(void)
{
    static char taken[sizeof warning];
    memcpy(taken, warning, sizeof taken);
    *warning = 0;
    ws_set_log(WS_LOG_WARNING, note_warning, NULL);
    return taken;
}

ws_status try_load(ws_kernel_source source, ws_kernel **kernel)
{
    source.language = source.language ? source.language : WS_LANGUAGE_METAL;
    source.entry = source.entry ? source.entry : "k";

    ws_kernel_cache_options options = {.struct_size = sizeof options,
                                       .flags = WS_KERNEL_CACHE_NO_DISK};
    ws_kernel_cache *cache;
    assert_ok(ws_kernel_cache_create(suite.device, &options, &cache));
    return ws_kernel_cache_load(own_kernel_cache(cache), &source, NULL, kernel);
}

ws_kernel *must_load(ws_kernel_source source)
{
    ws_kernel *kernel;
    assert_ok(try_load(source, &kernel));
    return own_kernel(kernel);
}

int main(int count, char **words)
{
    if (count > 1)
        return make_mistake((int)strtol(words[1], NULL, 10));

    static int (*const groups[])(void) = {
        run_double_tests,  run_source_tests, run_constant_tests,      run_layout_tests,
        run_archive_tests, run_work_tests,   run_native_object_tests,
    };
    setenv("WARMSTART_DEVICE", "metal", 1);
    return suite_main(groups, COUNT_OF(groups));
}
