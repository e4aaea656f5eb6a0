/* Binary archives in the disk store. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/metal/pipeline.h"
#include "metal/metal.h"

/* Loads through a new cache, as a new process would, and checks whether the GPU's compiler ran. */
static ws_load_report check_load(const char *folder, ws_kernel_source source, bool compiles)
{
    ws_load_report report = {.struct_size = sizeof report};
    ws_kernel *kernel;
    size_t before = double_count().compiles;
    source.entry = "k";
    assert_ok(ws_kernel_cache_load(new_disk_cache(folder), &source, &report, &kernel));
    assert_int_equal(value_of(own_kernel(kernel)), 5);
    assert_int_equal(double_count().compiles - before, compiles);
    assert_int_equal(report.origin, compiles ? WS_ORIGIN_COMPILED : WS_ORIGIN_DISK);
    return report;
}

#define TEXT SOURCE(WS_LANGUAGE_METAL, STORE("5"))
#define LIBRARY SOURCE(WS_LANGUAGE_METALLIB, "MTLB" STORE("5"), sizeof("MTLB" STORE("5")) - 1)

TEST(a_warm_start_compiles_no_pipeline_and_leaves_no_file)
{
    char temporary[TEST_PATH_BYTES];
    test_scratch_path(temporary, "temporary");
    assert_int_equal(mkdir(temporary, S_IRWXU), 0);
    setenv("TMPDIR", temporary, 1);
    for (int round = 0; round < 2; round++) {
        check_load("warm", TEXT, round == 0);
        check_load("warm", LIBRARY, round == 0);
    }
    assert_int_equal(rmdir(temporary), 0);

    take_warning();
    check_load("cold", TEXT, true);
    unsetenv("TMPDIR");
    const char *warning = take_warning();
    assert_has(warning, "cannot be saved: cannot create a folder");
}

TEST(another_system_compiles_again)
{
    check_load("update", TEXT, true);
    setenv("METAL_DOUBLE_MACOS", "26", 1);
    ws_load_report report = check_load("update", TEXT, true);
    unsetenv("METAL_DOUBLE_MACOS");
    assert_int_equal(report.miss, WS_MISS_COMPILER);
}

TEST(an_archive_that_metal_refuses_is_replaced)
{
    check_load("refused", TEXT, true);
    double_fail("newBinaryArchiveWithDescriptor:error:", 0);
    assert_int_equal(check_load("refused", TEXT, true).miss, WS_MISS_DISK);
    check_load("refused", TEXT, false);
}

TEST(an_archive_that_was_written_in_part_is_not_kept)
{
    take_warning();
    double_fail_with("serializeToURL:error:", 0, -1);
    check_load("part", TEXT, true);
    const char *warning = take_warning();
    assert_has(warning, "the pipeline of k cannot be saved: Metal gave no reason");
    assert_int_equal(check_load("part", TEXT, true).miss, WS_MISS_NEW);
}

TEST(an_archive_of_other_code_is_not_taken_for_a_hit)
{
    void *device = ws_device_native(suite.device);
    ws_kernel_source source = TEXT;
    source.code_size = strlen(source.code);
    source.name = source.entry = "k";
    ws_pipeline_build builds[2] = {{.source = &source}, {.source = &source}};
    for (size_t index = 0; index < COUNT_OF(builds); index++) {
        void *function;
        assert_ok(ws_metal_build_pipeline(device, &builds[index], &function));
        ws_metal_destroy_function(device, function);
        source.code = STORE("6");
        builds[1].saved = builds[0].to_save.items;
        builds[1].saved_size = builds[0].to_save.count;
    }

    assert_false(builds[1].used_saved);
    assert_int_not_equal(builds[1].to_save.count, 0);
    ws_text_free(&builds[0].to_save);
    ws_text_free(&builds[1].to_save);
}

int run_archive_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_warm_start_compiles_no_pipeline_and_leaves_no_file),
        CASE(another_system_compiles_again),
        CASE(an_archive_that_metal_refuses_is_replaced),
        CASE(an_archive_that_was_written_in_part_is_not_kept),
        CASE(an_archive_of_other_code_is_not_taken_for_a_hit),
    };
    return cmocka_run_group_tests_name("archives", tests, NULL, NULL);
}
