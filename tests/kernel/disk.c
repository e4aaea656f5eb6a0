/* The disk tier, on each device. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel/rig.h"

static const ws_kernel_cache_options DISK_ONLY = {.flags = WS_KERNEL_CACHE_NO_MEMORY};

static void fill(const char *folder, const ws_kernel_source *source)
{
    ws_store_options disk = {.struct_size = sizeof disk, .path = folder};
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){.disk = &disk});
    assert_ok(ws_kernel_cache_add(cache, source, NULL, rig_binary()));
    ws_kernel_cache_release(cache);
}

TEST(damage_is_a_miss_that_heals)
{
    char path[TEST_PATH_BYTES];
    ws_kernel_source source = rig_source(VALUE_KERNEL);
    fill("cache", &source);
    rig_find_file(path, "cache", ".blob");
    assert_int_equal(truncate(path, 300), 0);

    ws_kernel_cache *cache = rig_cache(DISK_ONLY);
    ws_load_report report = assert_loads(cache, &source, WS_ORIGIN_COMPILED, 7);
    assert_string_equal(report.reason, "the cached entry is damaged");
    assert_loads(cache, &source, WS_ORIGIN_DISK, 7);
    assert_int_equal(rig_folder_stats("cache").entries, 1);
    assert_int_equal(rig_warnings, 0);
    ws_kernel_cache_release(cache);
}

TEST(added_code_that_does_not_load_is_dropped)
{
    ws_kernel_source source = rig_source(VALUE_KERNEL);
    ws_kernel_binary cut = *rig_binary();
    cut.code_size /= 2;
    ws_kernel_cache *cache = rig_cache(DISK_ONLY);
    ws_kernel *kernel;
    assert_ok(ws_kernel_cache_add(cache, &source, NULL, &cut));
    assert_fails(ws_kernel_cache_get(cache, &source, NULL, &kernel), WS_NOT_FOUND, "does not load");
    assert_int_equal(rig_folder_stats("cache").entries, 0);

    source.code = "#include NAME\n";
    assert_fails(ws_kernel_cache_add(cache, &source, NULL, &cut), WS_UNSUPPORTED,
                 "only a compiler");
    ws_kernel_cache_release(cache);
}

TEST(read_only_folders_stand_behind_the_folder)
{
    rig_write("kernel.cu", "#include \"value.h\"\n" VALUE_KERNEL);
    rig_write("value.h", "");
    ws_kernel_source source = rig_file_source("kernel.cu");
    fill("shipped", &source);

    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){
        .read_only_dirs = (const char *[]){"absent", "shipped"}, .read_only_dir_count = 2});
    assert_loads(cache, &source, WS_ORIGIN_DISK, 7);
    assert_int_equal(rig_stats(cache).read_only_hits, 1);
    assert_ok(ws_kernel_cache_clear(cache));
    ws_kernel_cache_release(cache);

    setenv("WARMSTART_CACHE_READ_ONLY_DIRS", "absent::shipped", 1);
    cache = rig_cache(DISK_ONLY);
    assert_loads(cache, &source, WS_ORIGIN_DISK, 7);
    assert_int_equal(rig_folder_stats("cache").entries, 0);

    ws_kernel *kernel;
    rig_write("value.h", "#define VALUE 8\n");
    assert_fails(ws_kernel_cache_get(cache, &source, NULL, &kernel), WS_NOT_FOUND,
                 "header value.h changed");
    ws_kernel_cache_release(cache);
}

TEST(a_folder_that_others_can_write_to_gives_no_code)
{
    ws_kernel_source source = rig_source(VALUE_KERNEL);
    source.defines = (const char *[]){"VALUE=8"};
    source.define_count = 1;
    fill("cache", &source);
    chmod("cache", 0777);

    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){0});
    assert_loads(cache, &source, WS_ORIGIN_COMPILED, 8);
    assert_loads(cache, &source, WS_ORIGIN_MEMORY, 8);
    assert_null(ws_kernel_cache_disk(cache));
    assert_int_equal(rig_warnings, 1);
    assert_has(rig_last_warning, "not trusted");
    ws_kernel_cache_release(cache);
}

static int run_group(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(damage_is_a_miss_that_heals),
        rig_test(added_code_that_does_not_load_is_dropped),
        rig_test(read_only_folders_stand_behind_the_folder),
        rig_test(a_folder_that_others_can_write_to_gives_no_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return rig_on_each_device(run_group);
}
