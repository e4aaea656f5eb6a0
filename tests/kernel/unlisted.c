/* An NVRTC that refuses or ignores the undocumented options that make it list the headers. */
#include <string.h>

#include "backend/cuda/nvrtc/toolkit.h"
#include "kernel/rig.h"

enum { MOST_OPTIONS = 32 };

/* What stands in for each such option: unknown to NVRTC, unknown to its front end, and harmless. */
static const char *const replacements[] = {"--unknown", "-Xcudafe=--unknown", "-DIGNORED"};
static const char *replacement;
static const ws_nvrtc *real;

static nvrtcResult compile_with_replacement(nvrtcProgram program, int count,
                                            const char *const *options)
{
    const char *changed[MOST_OPTIONS];
    assert_that(count <= MOST_OPTIONS, "%d options", count);
    for (int at = 0; at < count; at++)
        changed[at] = strstr(options[at], "-Xcudafe") ? replacement : options[at];
    return real->nvrtcCompileProgram(program, count, changed);
}

ws_status real_load(const ws_nvrtc **nvrtc) __asm__("__real_ws_nvrtc_load");
ws_status wrapped_load(const ws_nvrtc **nvrtc) __asm__("__wrap_ws_nvrtc_load");

ws_status wrapped_load(const ws_nvrtc **nvrtc)
{
    static ws_nvrtc changed;
    WS_TRY(real_load(&real));
    changed = *real;
    changed.nvrtcCompileProgram = compile_with_replacement;
    *nvrtc = &changed;
    return WS_OK;
}

static void check_build(ws_kernel_cache *cache, ws_origin origin, const char *value)
{
    ws_kernel_source source = rig_file_source("kernel.cu");
    source.target = "compute_90";
    ws_load_report report = {.struct_size = sizeof report};
    ws_kernel_binary *binary;
    assert_ok(ws_kernel_cache_build(cache, &source, &report, &binary));
    assert_int_equal(report.origin, origin);
    assert_has(binary->code, value);
    ws_kernel_binary_free(binary);
}

TEST(headers_that_the_text_names_are_still_tracked)
{
    rig_need_nvrtc();
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){0});
    rig_write("kernel.cu", "#include <stdint.h>\n#include \"value.h\"\n" VALUE_KERNEL);
    rig_write("value.h", "#define VALUE 4242\n");
    check_build(cache, WS_ORIGIN_COMPILED, "4242");
    check_build(cache, WS_ORIGIN_DISK, "4242");
    rig_write("value.h", "#define VALUE 4343\n");
    check_build(cache, WS_ORIGIN_COMPILED, "4343");
    assert_int_equal(rig_warnings, 0);

    ws_kernel_source wrong = rig_source("\nnonsense;");
    assert_fails(ws_kernel_cache_build(cache, &wrong, NULL, NULL), WS_COMPILE_ERROR, "source(2)");
    ws_kernel_cache_release(cache);
}

TEST(what_only_a_listing_would_track_is_not_cached)
{
    rig_need_nvrtc();
    const char *const sources[] = {
        "#define NAME \"value.h\"\n#include NAME\n" VALUE_KERNEL,
        "#include <vector_types.h>\n#include \"value.h\"\n" VALUE_KERNEL,
    };
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){0});
    rig_write("value.h", "#define VALUE 4242\n");
    for (size_t at = 0; at < COUNT_OF(sources); at++) {
        rig_write("kernel.cu", sources[at]);
        check_build(cache, WS_ORIGIN_COMPILED, "4242");
        assert_has(rig_last_warning, "kernel.cu is not cached");
        assert_int_equal(rig_stats(cache).disk_writes, 0);
    }
    ws_kernel_cache_release(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(headers_that_the_text_names_are_still_tracked),
        rig_test(what_only_a_listing_would_track_is_not_cached),
    };
    int failures = 0;
    for (size_t at = 0; at < COUNT_OF(replacements); at++) {
        replacement = replacements[at];
        failures += cmocka_run_group_tests_name(replacement, tests, NULL, NULL);
    }
    return failures;
}
