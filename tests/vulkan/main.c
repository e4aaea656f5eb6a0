/* What the conformance suite cannot ask of Vulkan. An argument names a fault to commit. */
#include <stdio.h>
#include <stdlib.h>

#include "device/device.h"
#include "support/process.h"
#include "tests.h"

ws_kernel_source shader_source(const char *name)
{
    static char path[TEST_PATH_BYTES];
    char relative[128];
    snprintf(relative, sizeof relative, "tests/kernels/vulkan/%s.spv", name);
    test_build_path(path, relative);
    return (ws_kernel_source){
        .struct_size = sizeof(ws_kernel_source), .path = path, .entry = "main"};
}

ws_status load_with(ws_kernel_source source, const char *const *defines, ws_kernel **kernel)
{
    source.defines = defines;
    while (defines && defines[source.define_count])
        source.define_count++;
    ws_status status = ws_kernel_load(suite.device, &source, NULL, kernel);
    if (status == WS_OK)
        own_kernel(*kernel);
    return status;
}

ws_kernel *new_shader(const char *name, const char *const *defines)
{
    ws_kernel *kernel;
    assert_ok(load_with(shader_source(name), defines, &kernel));
    return kernel;
}

ws_vulkan_device *backend_of(ws_device *device)
{
    return device->self;
}

/* The layer reports leaks only when a device is destroyed, which no later call may show. */
static int run_on(const char *name)
{
    static int (*const groups[])(void) = {
        run_module_tests, run_specialisation_tests, run_memory_tests, run_queue_tests,
        run_wrap_tests,   run_failure_tests,        run_check_tests};
    setenv("WARMSTART_DEVICE", name, 1);
    int failures = suite_main(groups, COUNT_OF(groups));
    if (ws_vulkan_check_instance() == WS_OK)
        return failures;

    print_error("%s\n", ws_last_error());
    return failures + 1;
}

int main(int count, char **words)
{
    if (count > 1)
        return commit_fault(words[1]);
    return test_each_device_of(WS_LANGUAGE_BIT(WS_LANGUAGE_SPIRV), run_on) ? EXIT_FAILURE
                                                                           : EXIT_SUCCESS;
}
