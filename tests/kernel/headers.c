/* Which changes to the file system make a kernel compile again. The cases run with NVRTC, which is
 * quick and needs no device; the first of them also run on each device, down to the result. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel/rig.h"

#define PUT "\n__global__ void put(int *out) { *out = VALUE; }\n"

static ws_kernel_cache *cache;
static ws_kernel_source source;

static void begin(const char *code)
{
    static const char *const folders[] = {"first", "second"};
    if (!rig_device)
        rig_need_nvrtc();
    rig_write("main/kernel.cu", code);
    source = rig_file_source("main/kernel.cu");
    source.include_dirs = folders;
    source.include_dir_count = COUNT_OF(folders);
    cache = rig_cache((ws_kernel_cache_options){0});
}

static int end(void **state)
{
    ws_kernel_cache_release(cache);
    cache = NULL;
    return rig_leave(state);
}

/* A NULL reason means a hit. Without a device, the value is read from the PTX. */
#define assert_gives(value, reason) check(__LINE__, value, reason)
static void check(int line, int value, const char *reason)
{
    ws_load_report report = {.struct_size = sizeof report};
    bool is_right;
    if (rig_device) {
        ws_kernel *kernel;
        assert_ok(ws_kernel_cache_load(cache, &source, &report, &kernel));
        is_right = rig_run(kernel) == value;
        ws_kernel_release(kernel);
    } else {
        char operand[32];
        ws_kernel_binary *binary;
        snprintf(operand, sizeof operand, ", %d;", value);
        source.target = "compute_90";
        assert_ok(ws_kernel_cache_build(cache, &source, &report, &binary));
        is_right = strstr(binary->code, operand) != NULL;
        ws_kernel_binary_free(binary);
    }

    if (!is_right || (report.origin == WS_ORIGIN_COMPILED) != (reason != NULL) ||
        (reason && !strstr(report.reason, reason)))
        test_fail(__FILE__, line, "the value is %s, from origin %d (%s); last warning: %s",
                  is_right ? "right" : "wrong", report.origin, report.reason, rig_last_warning);
}

TEST(an_edit_that_keeps_size_and_time_compiles_again)
{
    begin("#include \"outer.h\"" PUT);
    rig_write("first/outer.h", "#include \"deep/scale.h\"\n");
    rig_write("first/deep/scale.h", "#define VALUE 11\n");
    assert_gives(11, "not cached yet");

    struct stat before;
    assert_int_equal(stat("first/deep/scale.h", &before), 0);
    rig_write("first/deep/scale.h", "#define VALUE 12\n");
    struct timespec times[] = {before.st_atim, before.st_mtim};
    assert_int_equal(utimensat(AT_FDCWD, "first/deep/scale.h", times, 0), 0);
    assert_gives(12, "header scale.h changed");

    rig_write("first/deep/scale.h", "#define VALUE 11\n");
    assert_gives(11, NULL);
    assert_int_equal(rig_stats(cache).compiles, 2);
    assert_int_equal(rig_stats(cache).misses[WS_MISS_HEADER], 1);
}

TEST(only_headers_that_are_read_count)
{
    begin("#include <stdint.h>\n#include <used.h>\n#if 0\n#include \"skipped.h\"\n#endif" PUT);
    rig_write("second/used.h", "#define VALUE 21\n");
    rig_write("main/skipped.h", "one");
    rig_write("main/other.h", "one");
    assert_gives(21, "not cached yet");

    rig_write("main/skipped.h", "two");
    rig_write("main/other.h", "two");
    rig_write("first/new.h", "two");
    assert_gives(21, NULL);

    rig_write("first/used.h", "#define VALUE 22\n");
    assert_gives(22, "header used.h appeared");
    rig_write("second/used.h", "#define VALUE 23\n");
    assert_gives(22, NULL);
}

TEST(a_header_that_a_macro_names_counts)
{
    begin("#define QUOTE(name) #name\n#define OF(stem) QUOTE(stem.h)\n#include OF(chosen)" PUT);
    rig_write("second/chosen.h", "#define VALUE 31\n");
    assert_gives(31, "not cached yet");
    rig_write("second/other.h", "");
    assert_gives(31, NULL);

    rig_write("main/chosen.h", "#define VALUE 32\n");
    assert_gives(32, "header chosen.h appeared");
    rig_write("main/chosen.h", "#define VALUE 33\n");
    assert_gives(33, "header chosen.h changed");
}

TEST(nested_headers_in_memory_are_cached)
{
    begin("#include \"outer.h\"\n#include <part/inner.h>" PUT);
    const ws_header headers[] = {
        {"outer.h", "#pragma once\n#include <part/inner.h>\n#define VALUE (BASE + 1)\n"},
        {"part/inner.h", "#pragma once\n#include <stdint.h>\n#include <base.h>\n"},
        {"base.h", "#pragma once\n#if !defined(BASE)\n#define BASE 130\n#endif\n"},
    };
    source.headers = headers;
    source.header_count = COUNT_OF(headers);
    assert_gives(131, "not cached yet");
    assert_gives(131, NULL);
    assert_int_equal(rig_stats(cache).disk_writes, 1);
    assert_int_equal(rig_stats(cache).compiles, 1);
    assert_int_equal(rig_warnings, 0);
}

TEST(a_header_that_pragma_once_passed_over_counts)
{
    begin("#include \"one.h\"\n#include \"twin.h\"\n#ifndef VALUE\n#define VALUE 141\n#endif" PUT);
    rig_write("main/one.h", "#pragma once\n");
    assert_int_equal(link("main/one.h", "main/twin.h"), 0);
    assert_gives(141, "not cached yet");

    unlink("main/twin.h");
    rig_write("main/twin.h", "#define VALUE 142\n");
    assert_gives(142, "header twin.h changed");
}

TEST(angle_brackets_do_not_look_beside_the_source)
{
    begin("#include <value.h>" PUT);
    rig_write("main/value.h", "#define VALUE 11\n");
    rig_write("second/value.h", "#define VALUE 12\n");
    assert_gives(12, "not cached yet");
}

TEST(blanks_do_not_hide_a_folder)
{
    begin("#include <value.h>" PUT);
    source.include_dirs = (const char *[]){"first "};
    source.include_dir_count = 1;
    source.options = (const char *[]){" -Isecond ", " ", "\t-Ithird"};
    source.option_count = 3;
    rig_write("third/value.h", "#define VALUE 13\n");
    assert_gives(13, "not cached yet");
    rig_write("second/value.h", "#define VALUE 12\n");
    assert_gives(12, "value.h appeared in second");
    rig_write("first/value.h", "#define VALUE 10\n");
    assert_gives(12, NULL);
    rig_write("first /value.h", "#define VALUE 11\n");
    assert_gives(11, "value.h appeared in first ");
}

TEST(a_header_beside_its_includer_hides_the_others)
{
    begin("#include <part/outer.h>" PUT);
    rig_write("second/part/outer.h", "#include \"inner.h\"\n");
    rig_write("first/inner.h", "#define VALUE 41\n");
    assert_gives(41, "not cached yet");

    rig_write("second/part/inner.h", "#define VALUE 42\n");
    assert_gives(42, "header inner.h appeared");
    rig_write("second/inner.h", "#define VALUE 43\n");
    unlink("first/inner.h");
    assert_gives(42, NULL);
    unlink("second/part/inner.h");
    assert_gives(43, "header inner.h was removed");
}

TEST(a_header_that_is_only_tested_for_counts)
{
    begin("#if __has_include(<tuning.h>)\n#define VALUE 52\n#else\n#define VALUE 51\n#endif" PUT);
    assert_gives(51, "not cached yet");
    rig_write("second/tuning.h", "one");
    assert_gives(52, "header tuning.h appeared");
    rig_write("second/tuning.h", "two");
    assert_gives(52, NULL);
}

TEST(a_test_through_a_macro_counts_every_name)
{
    begin("#define HAS(name) __has_include(#name)\n"
          "#if HAS(deep/tuning.h)\n#define VALUE 62\n#else\n#define VALUE 61\n#endif" PUT);
    rig_write("second/deep/other.h", "");
    assert_gives(61, "not cached yet");
    assert_gives(61, NULL);
    rig_write("second/deep/tuning.h", "");
    assert_gives(62, "files came or went in second");
}

TEST(headers_that_options_name_count)
{
    begin(PUT);
    source.options = (const char *[]){"--pre-include=forced.h", "-I", "third"};
    source.option_count = 3;
    rig_write("third/forced.h", "#define VALUE 71\n");
    assert_gives(71, "not cached yet");
    rig_write("third/forced.h", "#define VALUE 72\n");
    assert_gives(72, "header forced.h changed");
    rig_write("first/forced.h", "#define VALUE 73\n");
    assert_gives(73, "header forced.h appeared");
}

TEST(a_header_in_memory_goes_first_and_can_include_files)
{
    begin("#include \"config.h\"" PUT);
    ws_header header = {"config.h", "#include <base.h>\n#define VALUE (BASE + 1)\n"};
    source.headers = &header;
    source.header_count = 1;
    rig_write("main/config.h", "#error hidden\n");
    rig_write("first/base.h", "#define BASE 80\n");
    assert_gives(81, "not cached yet");

    rig_write("first/base.h", "#define BASE 90\n");
    assert_gives(91, "header base.h changed");
    header.text = "#define VALUE 83\n";
    assert_gives(83, "an in-memory header changed");
}

TEST(a_new_header_can_hide_one_of_the_toolkit)
{
    begin("#include <cuda/std/cstddef>\n#ifndef VALUE\n#define VALUE 101\n#endif" PUT);
    assert_gives(101, "not cached yet");

    /* The source does not name this one: the toolkit's header does. */
    rig_write("first/cuda/std/version", "#error found first\n");
    assert_fails(ws_kernel_cache_build(cache, &source, NULL, NULL), WS_COMPILE_ERROR,
                 "found first");
}

TEST(links_and_cycles_are_followed)
{
    begin("#include \"link.h\"" PUT);
    rig_write("main/a.h", "#ifndef VALUE\n#define VALUE 111\n"
                          "#include \"../main/a.h\"\n#include \"./a.h\"\n#endif\n");
    rig_write("main/b.h", "#define VALUE 112\n");
    assert_int_equal(symlink("a.h", "main/link.h"), 0);
    assert_gives(111, "not cached yet");
    assert_gives(111, NULL);

    unlink("main/link.h");
    assert_int_equal(symlink("b.h", "main/link.h"), 0);
    assert_gives(112, "header link.h changed");
}

TEST(the_slots_of_one_source_are_bounded)
{
    begin("#include \"value.h\"" PUT);
    char text[32];
    for (int step = 0; step < 11; step++) {
        int value = step < 10 ? 120 + step : 122;
        snprintf(text, sizeof text, "#define VALUE %d\n", value);
        rig_write("main/value.h", text);
        assert_gives(value, step < 10 ? "" : NULL);
    }
    assert_int_equal(rig_folder_stats("cache").entries, 8);
}

static ws_key key_now(void)
{
    ws_key key;
    assert_ok(ws_kernel_cache_key(cache, &source, &key));
    return key;
}

TEST(the_key_follows_headers)
{
    const char *codes[] = {"#include \"value.h\"" PUT, "#define H \"value.h\"\n#include H" PUT};
    for (size_t by_macro = 0; by_macro < COUNT_OF(codes); by_macro++) {
        ws_kernel_cache_release(cache);
        begin(codes[by_macro]);
        rig_write("main/value.h", "#define VALUE 1\n");
        ws_key first = key_now();
        rig_write("main/value.h", "#define VALUE 2\n");
        ws_key second = key_now();
        rig_write("main/value.h", "#define VALUE 1\n");
        ws_key third = key_now();

        assert_memory_not_equal(&first, &second, sizeof first);
        assert_memory_equal(&first, &third, sizeof first);
        assert_int_equal(rig_stats(cache).compiles > 0, by_macro);
    }
}

#define header_test(function) cmocka_unit_test_setup_teardown(function, rig_enter, end)

static const struct CMUnitTest common[] = {
    header_test(an_edit_that_keeps_size_and_time_compiles_again),
    header_test(only_headers_that_are_read_count),
    header_test(a_header_that_a_macro_names_counts),
    header_test(nested_headers_in_memory_are_cached),
    header_test(a_header_that_pragma_once_passed_over_counts),
    header_test(angle_brackets_do_not_look_beside_the_source),
};

static int run_common(void)
{
    return cmocka_run_group_tests(common, NULL, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        header_test(a_header_beside_its_includer_hides_the_others),
        header_test(a_header_that_is_only_tested_for_counts),
        header_test(a_test_through_a_macro_counts_every_name),
        header_test(blanks_do_not_hide_a_folder),
        header_test(headers_that_options_name_count),
        header_test(a_header_in_memory_goes_first_and_can_include_files),
        header_test(a_new_header_can_hide_one_of_the_toolkit),
        header_test(links_and_cycles_are_followed),
        header_test(the_slots_of_one_source_are_bounded),
        header_test(the_key_follows_headers),
    };
    int failures = run_common() + cmocka_run_group_tests(tests, NULL, NULL);
    return failures + rig_on_each_device(run_common);
}
