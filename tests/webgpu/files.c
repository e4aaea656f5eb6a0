/* Finding wgpu-native, each time in a process of its own. */
#include <stdio.h>

#include "support/process.h"
#include "webgpu/fixture.h"

static test_process run_append(const char *variable, const char *value)
{
    char command[TEST_PATH_BYTES], kernel[TEST_PATH_BYTES], output[TEST_PATH_BYTES];
    char setting[2 * TEST_PATH_BYTES], argument[2 * TEST_PATH_BYTES];
    test_build_path(command, "warmstart");
    test_shader_path(kernel, WS_BACKEND_WEBGPU, "append");
    test_scratch_path(output, "number.npy");
    snprintf(setting, sizeof setting, "%s=%s", variable, value);
    snprintf(argument, sizeof argument, "out:%s:i32:1", output);

    test_process process = {0};
    test_run(&process, (const char *[]){"env", setting, command, "kernel", "run", kernel, "append",
                                        "--json", "--grid", "1", argument, "i32:1", NULL});
    return process;
}

static void check_unavailable(const char *variable, const char *value, const char *reason)
{
    test_process process = run_append(variable, value);
    assert_int_equal(process.status, 1);
    assert_has(process.err, reason);
}

TEST(another_version_is_refused_and_never_called)
{
    char path[TEST_PATH_BYTES];
    test_build_path(path, "tests/libother_wgpu.so");
    check_unavailable("WARMSTART_WGPU_LIBRARY", path, "is wgpu-native 29.0.1, and only 27.0.4");
}

TEST(a_wrong_or_missing_file_is_named)
{
    char path[TEST_PATH_BYTES];
    test_build_path(path, "libwarmstart.so");
    check_unavailable("WARMSTART_WGPU_LIBRARY", path, "is not wgpu-native");
    check_unavailable("WARMSTART_WGPU_LIBRARY", "README.md", "no wgpu-native: ");
    check_unavailable("WARMSTART_WGPU_LIBRARY", "absent.so", "names absent.so");
    check_unavailable("WARMSTART_WEBGPU_DIR", "docs", "there is no warmstart-wgsl in docs");
}

TEST(nothing_is_printed_without_a_desktop)
{
    test_process process = run_append("XDG_RUNTIME_DIR", "");
    assert_string_equal(process.err, "");
    assert_int_equal(process.status, 0);
    assert_has(process.out, "\"device\": \"webgpu:");
}

int run_file_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(another_version_is_refused_and_never_called),
        CASE(a_wrong_or_missing_file_is_named),
        CASE(nothing_is_printed_without_a_desktop),
    };
    return cmocka_run_group_tests_name("files", tests, NULL, NULL);
}
