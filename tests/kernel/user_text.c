/* Paths, names and defines reach each compiler of CUDA C, and the C that `kernel embed` writes, as
 * the text that they are. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernel/rig.h"

#define MARKS "\"'\\ $(x);`y`,=*/?\?/#%s\xff"
#define SUM "#include \"a.h\"\n#include <b.h>\n__global__ void put(int *out) { *out = A + B; }\n"

static void assert_builds(ws_kernel_cache *cache, const ws_kernel_source *source, ws_origin origin,
                          int value)
{
    if (rig_device) {
        assert_loads(cache, source, origin, value);
        return;
    }

    ws_load_report report = {.struct_size = sizeof report};
    assert_ok(ws_kernel_cache_build(cache, source, &report, NULL));
    assert_int_equal(report.origin, origin);
}

static ws_kernel_cache *begin(void)
{
    if (!rig_device)
        rig_need_nvrtc();
    return rig_cache((ws_kernel_cache_options){.flags = WS_KERNEL_CACHE_NO_MEMORY});
}

static void write_in(const char *folder, const char *name, const char *text)
{
    char path[TEST_PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    rig_write(path, text);
}

static void check_folders(const char *own, const char *included, bool is_cached)
{
    char path[TEST_PATH_BYTES];
    snprintf(path, sizeof path, "%s/k.cu", own);
    rig_write(path, SUM);
    write_in(own, "a.h", "#define A 1\n");
    write_in(included, "b.h", "#define B 20\n");

    ws_kernel_cache *cache = begin();
    ws_kernel_source source = rig_file_source(path);
    source.include_dirs = &included;
    source.include_dir_count = 1;
    assert_builds(cache, &source, WS_ORIGIN_COMPILED, 21);
    if (is_cached)
        assert_builds(cache, &source, WS_ORIGIN_DISK, 21);
    write_in(own, "a.h", "#define A 2\n");
    assert_builds(cache, &source, WS_ORIGIN_COMPILED, 22);
    ws_kernel_cache_release(cache);
}

/* Compilers read the words of a file in place of @FILE. */
TEST(a_path_is_no_option_and_no_file_of_options)
{
    rig_write("words", "--version\n");
    check_folders("-w", "@words", true);
}

/* NVRTC lists headers by lines, so it cannot name this one, and the kernel is not kept. */
TEST(an_edit_is_seen_whatever_its_path_holds)
{
    check_folders(" \n" MARKS, MARKS " ", false);
}

TEST(a_name_is_no_option)
{
    ws_kernel_cache *cache = begin();
    ws_kernel_source source = rig_source(VALUE_KERNEL);
    source.name = "-DVALUE=" MARKS;
    assert_builds(cache, &source, WS_ORIGIN_COMPILED, 7);
    ws_kernel_cache_release(cache);
}

TEST(a_macro_is_no_file_of_options)
{
    ws_kernel_cache *cache = begin();
    rig_write("words", "A -DVALUE=8\n");
    const char *const options[] = {"-U@words", "-D@words", "--define-macro=@words"};
    for (size_t at = 0; at < COUNT_OF(options); at++) {
        ws_kernel_source source = rig_source(VALUE_KERNEL);
        source.options = &options[at];
        source.option_count = 1;
        assert_int_not_equal(ws_kernel_cache_build(cache, &source, NULL, NULL), WS_OK);
        assert_has(ws_last_error(), "@words");
    }
    ws_kernel_cache_release(cache);
}

static test_process embed(const char *operand, const char *last)
{
    char command[TEST_PATH_BYTES];
    test_build_path(command, "warmstart");
    test_process process = {0};
    test_run(&process, (const char *[]){command, "kernel", "embed", "-o", "out.c", "-D",
                                        ("A=" MARKS), last, "--", operand, NULL});
    return process;
}

/* The program takes the place of the library, and prints what was embedded. */
static void embedded_text_comes_back_unchanged(void **state)
{
    const char *include = *state;
    rig_write("a>b.h", "");
    rig_write("-\"\\?\?=\n\xff.cu", "#include \"a>b.h\"\n#include \"./a>b.h\"\n" VALUE_KERNEL);
    assert_int_equal(embed("-\"\\?\?=\n\xff.cu:f<'\"'> */\n", "--json").status, 0);

    rig_write("main.c",
              "#include <stdio.h>\n#include \"out.c\"\n"
              "ws_status ws_registry_add(const ws_registry *r) { return !r; }\n"
              "void ws_registry_remove(const ws_registry *r) { (void)r; }\n"
              "int main(void) { const ws_kernel_source *s = forms_1[0];\n"
              "printf(\"%s|%s|%s|%s\", s->name, s->entry, s->defines[0], s->headers[1].text); }\n");
    test_process process = {0};
    test_run(&process, (const char *[]){"cc", "-std=c11", "-I", include, "main.c", NULL});
    assert_that(process.status == 0, "%s", process.err);
    test_run(&process, (const char *[]){"./a.out", NULL});
    assert_string_equal(process.out,
                        "-\"\\?\?=\n\xff.cu|f<'\"'> */\n|A=" MARKS "|#include \"a>b.h\"\n");
}

TEST(a_rule_holds_only_names_of_files)
{
    rig_write("a:b\\ $#.cu", VALUE_KERNEL);
    assert_int_equal(embed("a:b\\ $#.cu", "--depfile=out.d").status, 0);
    char *rule = test_file_content("out.d", NULL);
    assert_string_equal(rule, "out.c: \\\n  a\\:b\\\\\\ $$\\#.cu\n");
    free(rule);

    /* make would run what follows either. */
    const char *const names[] = {"a;b.cu", "a\n\tb.cu"};
    for (size_t at = 0; at < COUNT_OF(names); at++) {
        rig_write(names[at], VALUE_KERNEL);
        test_process process = embed(names[at], "--depfile=new.d");
        assert_int_equal(process.status, 1);
        assert_has(process.err, "no rule for make can name");
        assert_int_not_equal(access("new.d", F_OK), 0);
    }
}

static int run_compilers(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(a_path_is_no_option_and_no_file_of_options),
        rig_test(an_edit_is_seen_whatever_its_path_holds),
        rig_test(a_name_is_no_option),
        rig_test(a_macro_is_no_file_of_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    char *include = realpath("include", NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate_setup_teardown(embedded_text_comes_back_unchanged, rig_enter,
                                                 rig_leave, include),
        rig_test(a_rule_holds_only_names_of_files),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(include);
    return failures + run_compilers() + rig_on_each_device(run_compilers);
}
