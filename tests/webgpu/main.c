#include <stdio.h>
#include <stdlib.h>

#include "webgpu/fixture.h"

ws_status load_wgsl(const char *code, const char *const *defines, ws_kernel **kernel)
{
    ws_kernel_source source = {.struct_size = sizeof source,
                               .code = code,
                               .name = "test.wgsl",
                               .entry = "main",
                               .defines = defines};
    while (defines && defines[source.define_count])
        source.define_count++;
    return ws_kernel_load(suite.device, &source, NULL, kernel);
}

ws_kernel *new_wgsl(const char *code, const char *const *defines)
{
    ws_kernel *kernel;
    assert_ok(load_wgsl(code, defines, &kernel));
    return own_kernel(kernel);
}

void check_writes(ws_kernel *kernel, const int *wanted, size_t count)
{
    ws_buffer *out = new_ints(count);
    assert_ok(ws_stream_launch(suite.stream, kernel, LAUNCH(1, 0, ws_arg_write(out))));
    for (size_t index = 0; index < count; index++)
        assert_that(int_at(out, index) == wanted[index], "out[%zu] is %d, not %d", index,
                    int_at(out, index), wanted[index]);
}

ws_kernel_info kernel_info(const ws_kernel *kernel)
{
    ws_kernel_info info = {.struct_size = sizeof info};
    assert_ok(ws_kernel_get_info(kernel, &info));
    return info;
}

static int run_on(const char *device_name)
{
    static int (*const groups[])(void) = {
        run_transfer_tests, run_webgpu_launch_tests, run_signature_tests,    run_language_tests,
        run_hostile_tests,  run_file_tests,          run_webgpu_native_tests};
    char name[32];
    snprintf(name, sizeof name, "%s", device_name);
    setenv("WARMSTART_DEVICE", name, 1);
    return suite_main(groups, COUNT_OF(groups));
}

int main(void)
{
    return test_each_device_of(WS_LANGUAGE_BIT(WS_LANGUAGE_WGSL), run_on) != 0;
}
