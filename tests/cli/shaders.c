/* `warmstart kernel run` and `kernel build` on a device that binds buffers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static ws_device_info info;

static void assert_command(int status, const char *command, const char *entry, const char *rest)
{
    char path[TEST_PATH_BYTES];
    char line[2 * TEST_PATH_BYTES];
    test_shader_path(path, info.backend, entry);
    snprintf(line, sizeof line, "kernel %s %s %s %s", command, path, entry, rest);
    assert_exits(status, line);
}

TEST(a_shader_runs_and_its_second_process_is_warm)
{
    const float x[] = {1, 2, 3, 4};
    write_npy("x.npy", "<f4", "False", "(4,)", x, sizeof x);
    assert_command(0, "run", "saxpy",
                   "--grid 1 --block 64 inout:x.npy:y.npy in:x.npy f32:2 i32:3 --json");
    assert_has(last.out, "\"cache\": \"compiled\", \"reason\": \"");
    assert_npy("y.npy", "<f4", "(4,)", (float[]){3, 6, 9, 4}, sizeof x);

    assert_command(0, "run", "saxpy",
                   "--grid 1 --block 64 out:y.npy:f32:4 in:x.npy f32:-1 i32:4 --json");
    assert_has(last.out, "\"cache\": \"disk\"");
    assert_npy("y.npy", "<f4", "(4,)", (float[]){-1, -2, -3, -4}, sizeof x);
}

TEST(a_build_sets_a_constant_and_warms_the_cache)
{
    assert_command(0, "build", "constant_value", "-D VALUE=33 --json");
    assert_has(last.out, "\"cache\": \"compiled\"");
    assert_command(0, "run", "constant_value", "-D VALUE=33 --grid 1 out:v.npy:i32:1 --json");
    assert_has(last.out, "\"cache\": \"disk\"");
    assert_npy("v.npy", "<i4", "(1,)", &(int){33}, sizeof(int));

    assert_command(2, "build", "constant_value", "-o code.bin");
    assert_has(last.err, "nothing to save");
}

TEST(the_language_of_the_file_picks_the_device)
{
    unsetenv("WARMSTART_DEVICE");
    assert_command(0, "run", "constant_value", "--grid 1 out:v.npy:i32:1 --json");
    setenv("WARMSTART_DEVICE", info.name, 1);

    char wanted[64];
    snprintf(wanted, sizeof wanted, "\"device\": \"%s:0\"", ws_backend_name(info.backend));
    assert_has(last.out, wanted);
}

TEST(an_entry_called_main_is_embedded_under_the_name_of_its_file)
{
    /* The header, and a compute entry point: all that embedding reads. */
    const uint32_t words[] = {0x07230203, 0x10000, 0, 2, 0, 5 << 16 | 15, 5, 1, 0x6e69616d, 0};
    test_write_file("blur.spv", words, sizeof words);
    test_write_file("sharpen.spv", words, sizeof words);
    assert_exits(0, "kernel embed blur.spv sharpen.spv:main -o registry.c");
    assert_has(last.out, "registry.c: blur, sharpen\n");
}

TEST(mistakes_are_named)
{
    assert_command(1, "run", "constant_value", "--grid 1 out:v.npy:i32:1 --device cpu");
    assert_has(last.err, "which a cpu device cannot run");
    assert_command(1, "run", "constant_value", "--grid 1 out:v.npy:i32:1 out:w.npy:i32:1");
    assert_has(last.err, "it takes 1 buffer, not 2");

    write_text("k.cu", "__global__ void k() {}\n");
    assert_refused(1, "kernel run k.cu k --grid 1", "it needs a cuda or cpu device");
}

int test_shaders(const char *name)
{
    ws_device *opened;
    info.struct_size = sizeof info;
    if (ws_device_open(name, &opened) != WS_OK || ws_device_get_info(opened, &info) != WS_OK) {
        print_error("cannot open %s: %s\n", name, ws_last_error());
        return 1;
    }
    ws_device_release(opened);

    char cache[sizeof info.name + sizeof "cache-"];
    snprintf(cache, sizeof cache, "cache-%s", info.name);
    setenv("WARMSTART_DEVICE", info.name, 1);
    setenv("WARMSTART_CACHE_DIR", cache, 1);

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shader_runs_and_its_second_process_is_warm),
        cmocka_unit_test(a_build_sets_a_constant_and_warms_the_cache),
        cmocka_unit_test(the_language_of_the_file_picks_the_device),
        cmocka_unit_test(an_entry_called_main_is_embedded_under_the_name_of_its_file),
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests_name("shaders", tests, NULL, NULL);
}
