/* The loader, its cache, registries and the Lux interface, in each device's own language. */
#include <glob.h>
#include <lux/gpu/kernel_loader.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "conformance/suite.h"
#include "support/process.h"

static ws_kernel_source constant_source(const char *const *define)
{
    ws_kernel_source source = source_of_kernel("constant_value");
    source.defines = define;
    source.define_count = define != NULL;
    return source;
}

static ws_load_report check_load(ws_kernel_cache *cache, const char *define, int wanted)
{
    ws_kernel_source source = constant_source(define ? &define : NULL);
    ws_load_report report = {.struct_size = sizeof report};
    ws_kernel *kernel;
    assert_ok(ws_kernel_cache_load(cache, &source, &report, &kernel));
    assert_int_equal(value_of(own_kernel(kernel)), wanted);
    return report;
}

TEST(a_kernel_is_compiled_once_for_each_set_of_defines)
{
    ws_kernel_cache *cache = new_disk_cache("once");
    assert_int_equal(check_load(cache, NULL, 7).origin, WS_ORIGIN_COMPILED);
    assert_int_equal(check_load(cache, NULL, 7).origin, WS_ORIGIN_MEMORY);

    ws_load_report report = check_load(cache, "VALUE=-12", -12);
    assert_int_equal(report.origin, WS_ORIGIN_COMPILED);
    assert_int_equal(report.miss, WS_MISS_OPTIONS);

    ws_kernel_cache *later = new_disk_cache("once");
    assert_int_equal(check_load(later, "VALUE=-12", -12).origin, WS_ORIGIN_DISK);
    assert_int_equal(check_load(later, NULL, 7).origin, WS_ORIGIN_DISK);

    ws_kernel_cache_stats stats = {.struct_size = sizeof stats};
    assert_ok(ws_kernel_cache_get_stats(later, &stats));
    assert_int_equal(stats.disk_hits, 2);
    assert_int_equal(stats.compiles, 0);
}

TEST(a_constant_may_go_by_its_number_but_a_macro_may_not)
{
    const char *define = "1=5";
    ws_kernel_source source = constant_source(&define);
    ws_kernel *kernel;
    if (suite_binds())
        check_load(new_disk_cache("number"), define, 5);
    else
        assert_fails(ws_kernel_load(suite.device, &source, NULL, &kernel), WS_INVALID, "not NAME");
}

TEST(a_build_fills_the_disk_and_a_get_never_compiles)
{
    ws_kernel_source source = constant_source(NULL);
    ws_kernel_cache *cache = new_disk_cache("build");
    ws_kernel *kernel;
    assert_fails(ws_kernel_cache_get(cache, &source, NULL, &kernel), WS_NOT_FOUND, "missed");

    ws_key before;
    ws_key after;
    assert_ok(ws_kernel_cache_key(cache, &source, &before));
    assert_ok(ws_kernel_cache_build(cache, &source, NULL, NULL));
    assert_ok(ws_kernel_cache_key(cache, &source, &after));
    assert_memory_equal(&before, &after, sizeof before);
    assert_int_equal(check_load(cache, NULL, 7).origin, WS_ORIGIN_DISK);

    assert_ok(ws_kernel_cache_invalidate(cache, &source));
    assert_int_equal(check_load(cache, NULL, 7).origin, WS_ORIGIN_COMPILED);
}

TEST(a_job_loads_in_the_background)
{
    ws_kernel_source source = constant_source(NULL);
    ws_kernel_job *job;
    ws_kernel *kernel;
    assert_ok(ws_kernel_job_start(new_disk_cache("job"), &source, &job));
    ws_status status = ws_kernel_job_wait(job, WS_FOREVER, NULL, &kernel);
    ws_kernel_job_release(job);
    assert_ok(status);
    assert_int_equal(value_of(own_kernel(kernel)), 7);
}

TEST(a_target_is_compiled_for_or_refused)
{
    ws_kernel_source source = constant_source(NULL);
    ws_kernel *kernel;
    source.target = suite.info.target;
    assert_ok(ws_kernel_load(suite.device, &source, NULL, &kernel));
    assert_int_equal(value_of(own_kernel(kernel)), 7);
    if (suite.info.backend == WS_BACKEND_CUDA)
        return;

    ws_kernel_cache *cache = new_disk_cache("target");
    source.target = "sm_90";
    assert_fails(ws_kernel_load(suite.device, &source, NULL, &kernel), WS_UNSUPPORTED, "sm_90");
    assert_fails(ws_kernel_cache_build(cache, &source, NULL, NULL), WS_UNSUPPORTED,
                 suite.info.target);
}

TEST(a_missing_entry_is_named)
{
    ws_kernel_source source = constant_source(NULL);
    ws_kernel *kernel;
    source.entry = "absent_entry";
    assert_fails(ws_kernel_load(suite.device, &source, NULL, &kernel), WS_NOT_FOUND,
                 "absent_entry");
}

TEST(a_path_a_name_and_an_entry_stay_text)
{
    static const char marks[] = "-@\"'\\ $(x);`y`*?\?=#%s\n\xff";
    ws_kernel_source source = constant_source(NULL);
    char name[64], path[TEST_PATH_BYTES];
    snprintf(name, sizeof name, "%s%s", marks, strrchr(source.path, '.'));
    test_scratch_path(path, name);

    size_t size;
    char *code = test_file_content(source.path, &size);
    test_write_file(path, code, size);
    free(code);

    ws_kernel *kernel;
    source.path = path;
    source.name = "*/ \"\n#error name\n\\";
    assert_ok(ws_kernel_load(suite.device, &source, NULL, &kernel));
    assert_int_equal(value_of(own_kernel(kernel)), 7);

    source.entry = "constant_value\"); } /*";
    assert_fails(ws_kernel_load(suite.device, &source, NULL, &kernel), WS_NOT_FOUND, source.entry);
}

TEST(a_define_is_one_value_on_one_line)
{
    const char *const defines[] = {"VALUE=1\n#define A", "VALUE=1 /*", "VALUE;=1", "@VALUE",
                                   "VALUE=1 -DA=2"};
    for (size_t index = 0; index < COUNT_OF(defines); index++) {
        ws_kernel *kernel;
        ws_kernel_source source = constant_source(&defines[index]);
        ws_status status = ws_kernel_load(suite.device, &source, NULL, &kernel);
        assert_that(status == WS_INVALID || (status == WS_COMPILE_ERROR && !suite_binds()),
                    "%s gave %s", defines[index], ws_status_name(status));
    }
}

/* The folders change after the cache was opened, as they may in a long job. */
TEST(code_is_not_taken_from_where_others_can_write)
{
    ws_kernel_source source = constant_source(NULL);
    ws_kernel_cache *writer = new_disk_cache("trust");
    const char *folder = ws_store_path(ws_kernel_cache_disk(writer));
    assert_ok(ws_kernel_cache_build(writer, &source, NULL, NULL));

    char path[TEST_PATH_BYTES];
    glob_t entries;
    snprintf(path, sizeof path, "%s/*/*/*.blob", folder);
    assert_int_equal(glob(path, 0, NULL, &entries), 0);
    snprintf(path, sizeof path, "%s", entries.gl_pathv[0]);
    globfree(&entries);

    /* The entry, and then each folder above it. */
    for (; strlen(path) >= strlen(folder); *strrchr(path, '/') = '\0') {
        ws_kernel *kernel;
        ws_kernel_cache *reader = new_disk_cache("trust");
        assert_int_equal(chmod(path, S_IRWXU | S_IRWXO), 0);
        assert_fails(ws_kernel_cache_get(reader, &source, NULL, &kernel), WS_NOT_FOUND, "missed");
        assert_int_equal(chmod(path, S_IRWXU), 0);
        assert_int_equal(check_load(reader, NULL, 7).origin, WS_ORIGIN_DISK);
    }
}

TEST(a_foreign_language_is_refused_with_who_runs_it)
{
    static const char *const refusals[] = {
        [WS_LANGUAGE_CUDA] = "is CUDA C, which a %s device cannot run; it needs a cuda or cpu",
        [WS_LANGUAGE_PTX] = "is PTX, which a %s device cannot run; it needs a cuda device",
        [WS_LANGUAGE_CUBIN] = "fatbin, which a %s device cannot run; it needs a cuda device",
        [WS_LANGUAGE_SPIRV] = "is SPIR-V, which a %s device cannot run; it needs a vulkan device",
        [WS_LANGUAGE_WGSL] = "is WGSL, which a %s device cannot run; it needs a webgpu device",
        [WS_LANGUAGE_METAL] = "is Metal, which a %s device cannot run; it needs a metal device",
        [WS_LANGUAGE_METALLIB] = "library, which a %s device cannot run; it needs a metal device",
    };
    for (ws_language language = WS_LANGUAGE_CUDA; language < COUNT_OF(refusals); language++) {
        if (suite.info.languages & WS_LANGUAGE_BIT(language))
            continue;

        char text[128];
        const char *gap = strstr(refusals[language], "%s");
        snprintf(text, sizeof text, "%.*s%s%s", (int)(gap - refusals[language]), refusals[language],
                 ws_backend_name(suite.info.backend), gap + 2);
        ws_kernel_source source = {sizeof source, language, "code", 4, .entry = "k"};
        ws_kernel *kernel;
        assert_fails(ws_kernel_load(suite.device, &source, NULL, &kernel), WS_UNSUPPORTED, text);
    }
}

TEST(a_language_that_was_only_assumed_is_named_as_such)
{
    ws_kernel *kernel;
    ws_kernel_source source = {sizeof source, .code = "#version 450\n", .entry = "main"};
    assert_fails(ws_kernel_load(suite.device, &source, NULL, &kernel), WS_UNSUPPORTED,
                 "is GLSL; compile it to SPIR-V");

    source.code = "@compute @workgroup_size(1) fn main() {}";
    if (!(suite.info.languages & WS_LANGUAGE_BIT(WS_LANGUAGE_CUDA)))
        assert_fails(ws_kernel_load(suite.device, &source, NULL, &kernel), WS_UNSUPPORTED,
                     "If it is not, give its language");
}

TEST(an_embedded_kernel_loads_in_the_language_of_the_device)
{
    ws_kernel *kernel;
    assert_ok(ws_kernel_load_embedded(suite.device, "constant_value", NULL, &kernel));
    assert_int_equal(value_of(own_kernel(kernel)), 21);
}

static int value_of_lux(LuxKernel *kernel)
{
    assert_that(kernel, "no kernel: %s", ws_last_error());
    assert_string_equal(lux_kernel_entry_point(kernel), "constant_value");
    ws_kernel *own = own_kernel(ws_kernel_retain(ws_kernel_of_lux(kernel)));
    lux_kernel_destroy(kernel);
    return value_of(own);
}

TEST(lux_compiles_files_text_and_binaries_and_finds_what_is_embedded)
{
    static const LuxKernelLanguage languages[] = {[WS_BACKEND_CPU] = LUX_KERNEL_LANG_CUDA,
                                                  [WS_BACKEND_CUDA] = LUX_KERNEL_LANG_CUDA,
                                                  [WS_BACKEND_VULKAN] = LUX_KERNEL_LANG_SPIRV,
                                                  [WS_BACKEND_WEBGPU] = LUX_KERNEL_LANG_WGSL,
                                                  [WS_BACKEND_METAL] = LUX_KERNEL_LANG_METAL};
    const char *path = constant_source(NULL).path;
    LuxKernelSource source = {LUX_KERNEL_SOURCE_FILE, languages[suite.info.backend], path,
                              .entry_point = "constant_value", .compile_opts = "-D VALUE=40"};
    assert_int_equal(value_of_lux(lux_kernel_compile(suite.device, &source)), 40);

    char *code = test_file_content(path, &source.source_len);
    source.type = LUX_KERNEL_SOURCE_EMBEDDED;
    source.source = code;
    source.compile_opts = NULL;
    LuxKernel *kernel =
        source.lang == LUX_KERNEL_LANG_SPIRV
            ? lux_kernel_load_binary(suite.device, code, source.source_len, source.entry_point)
            : lux_kernel_compile(suite.device, &source);
    free(code);
    assert_int_equal(value_of_lux(kernel), 7);

    const char *backend = suite_binds() ? ws_backend_name(suite.info.backend) : "cuda";
    const LuxEmbeddedKernel *found =
        lux_kernel_registry_find(lux_kernel_registry_get(backend), "constant_value");
    assert_that(found && found->lang == source.lang, "the %s registry lacks it", backend);
    source = (LuxKernelSource){LUX_KERNEL_SOURCE_EMBEDDED, found->lang,   found->source,
                               found->source_len,          found->binary, found->binary_len,
                               found->entry_point,         NULL};
    assert_int_equal(value_of_lux(lux_kernel_compile(suite.device, &source)), 21);
}

int run_loading_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_kernel_is_compiled_once_for_each_set_of_defines),
        CASE(a_constant_may_go_by_its_number_but_a_macro_may_not),
        CASE(a_build_fills_the_disk_and_a_get_never_compiles),
        CASE(a_job_loads_in_the_background),
        CASE(a_target_is_compiled_for_or_refused),
        CASE(a_missing_entry_is_named),
        CASE(a_path_a_name_and_an_entry_stay_text),
        CASE(a_define_is_one_value_on_one_line),
        CASE(code_is_not_taken_from_where_others_can_write),
        CASE(a_foreign_language_is_refused_with_who_runs_it),
        CASE(a_language_that_was_only_assumed_is_named_as_such),
        CASE(an_embedded_kernel_loads_in_the_language_of_the_device),
        CASE(lux_compiles_files_text_and_binaries_and_finds_what_is_embedded),
    };
    return cmocka_run_group_tests_name("loading", tests, NULL, NULL);
}
