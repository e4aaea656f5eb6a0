/* NVRTC itself, which needs no GPU. Set WARMSTART_NVRTC to run these with another copy. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/backend.h"
#include "kernel/rig.h"

static ws_kernel_cache *cache;
static ws_kernel_binary *binary;
static ws_load_report report = {.struct_size = sizeof report};

static ws_status build(ws_kernel_source source)
{
    if (!cache) {
        rig_need_nvrtc();
        cache = rig_cache((ws_kernel_cache_options){0});
    }
    ws_kernel_binary_free(binary);
    return ws_kernel_cache_build(cache, &source, &report, &binary);
}

static int end(void **state)
{
    ws_kernel_binary_free(binary);
    ws_kernel_cache_release(cache);
    binary = NULL;
    cache = NULL;
    return rig_leave(state);
}

static ws_kernel_source for_target(const char *target)
{
    ws_kernel_source source = rig_source(VALUE_KERNEL);
    source.target = target;
    return source;
}

TEST(each_target_has_an_entry_of_its_own)
{
    const char *targets[] = {"sm_90", "sm_90a", "compute_80"};
    for (int round = 0; round < 2; round++) {
        for (size_t at = 0; at < COUNT_OF(targets); at++) {
            assert_ok(build(for_target(targets[at])));
            assert_int_equal(report.origin, round ? WS_ORIGIN_DISK : WS_ORIGIN_COMPILED);
            assert_int_equal(report.miss, round ? WS_MISS_NONE : at ? WS_MISS_TARGET : WS_MISS_NEW);
            assert_int_equal(ws_language_of_code(binary->code, binary->code_size),
                             *targets[at] == 's' ? WS_LANGUAGE_CUBIN : WS_LANGUAGE_PTX);
        }
    }
    assert_has(binary->code, ".target sm_80");
    assert_int_equal(rig_folder_stats("cache").entries, COUNT_OF(targets));
}

TEST(a_wrong_target_or_option_is_named)
{
    assert_fails(build(for_target("hopper")), WS_INVALID, "\"hopper\" is not a CUDA target");
    assert_fails(build(for_target("sm_80a")), WS_INVALID, "\"sm_80a\" is not a CUDA target");
    assert_fails(build(for_target("sm_090")), WS_INVALID, "\"sm_090\" is not a CUDA target");
    assert_fails(build(for_target("sm_20")), WS_UNSUPPORTED, "no target sm_20");
    assert_fails(build(for_target("sm_990")), WS_UNSUPPORTED, "no target sm_990");
    assert_fails(build(for_target(NULL)), WS_INVALID, "needs a `target`");

    ws_kernel_source source = for_target("sm_90");
    source.options = (const char *[]){"--be-quick"};
    source.option_count = 1;
    assert_fails(build(source), WS_COMPILE_ERROR, "--be-quick");
}

TEST(each_miss_has_its_reason)
{
    ws_kernel_source source = rig_source(VALUE_KERNEL);
    assert_ok(build(source));
    assert_string_equal(report.reason, "not cached yet");

    source.code = VALUE_KERNEL "\n";
    assert_ok(build(source));
    assert_string_equal(report.reason, "the source changed");

    source.defines = (const char *[]){"VALUE=8"};
    source.define_count = 1;
    assert_ok(build(source));
    assert_string_equal(report.reason, "the defines changed");

    source.options = (const char *[]){"--use_fast_math"};
    source.option_count = 1;
    assert_ok(build(source));
    assert_string_equal(report.reason, "the options changed");

    source.include_dirs = (const char *[]){"headers"};
    source.include_dir_count = 1;
    assert_ok(build(source));
    ws_kernel_cache_stats stats = rig_stats(cache);
    assert_string_equal(stats.last_miss, "the include folders changed");
    assert_int_equal(stats.misses[WS_MISS_OPTIONS], 3);
    assert_int_equal(stats.disk_misses, 5);
}

TEST(toolkit_and_standard_headers_need_no_flag)
{
    assert_ok(build(rig_source(
        "#include <stdint.h>\n#include <cfloat>\n#include <math.h>\n#include <stddef.h>\n"
        "#include <cuda_fp16.h>\n#include <cooperative_groups.h>\n"
        "#include <cub/block/block_reduce.cuh>\n"
        "static_assert(sizeof(std::uint64_t) == 8 && offsetof(int2, y) == 4, \"\");\n"
        "__global__ void put(float *out) {\n"
        "    __shared__ cub::BlockReduce<float, 128>::TempStorage room;\n"
        "    cooperative_groups::this_thread_block().sync();\n"
        "    *out = cub::BlockReduce<float, 128>(room).Sum(__half2float(__float2half(M_PI)));\n"
        "    out[1] = fminf(INFINITY, FLT_MAX) + INT32_MAX;\n"
        "}\n")));
    assert_int_equal(rig_stats(cache).disk_writes, 1);
}

TEST(a_header_of_the_program_beats_a_standard_one)
{
    rig_write("math.h", "#define VALUE 4242\n");
    rig_write("kernel.cu", "#include <stdint.h>\n#include \"math.h\"\n" VALUE_KERNEL);
    ws_kernel_source source = rig_file_source("kernel.cu");
    source.target = "compute_90";
    assert_ok(build(source));
    assert_has(binary->code, "4242");
}

TEST(a_byte_order_mark_is_skipped_or_named)
{
    const ws_header header = {"value.h", WS_BYTE_ORDER_MARK "#define VALUE 4242\n"};
    rig_write("kernel.cu", WS_BYTE_ORDER_MARK "#include \"value.h\"\n" VALUE_KERNEL);
    ws_kernel_source source = rig_file_source("kernel.cu");
    source.target = "compute_90";
    source.headers = &header;
    source.header_count = 1;
    assert_ok(build(source));
    assert_has(binary->code, "4242");

    rig_write(header.name, header.text);
    source.header_count = 0;
    assert_fails(build(source), WS_COMPILE_ERROR, "byte order mark");
    assert_has(ws_last_error(), "value.h(1)");
}

TEST(a_log_is_whole_and_a_warning_is_logged)
{
    char code[4096] = "";
    for (int line = 1, length = 0; line <= 60; line++)
        length += snprintf(code + length, sizeof code - (size_t)length, "unknown_%d x%d;\n", line,
                           line % 7);
    ws_kernel_source source = rig_source(code);
    source.name = "long.cu";
    assert_fails(build(source), WS_COMPILE_ERROR, "long.cu(1): error");
    assert_has(ws_last_error(), "unknown_30");

    assert_ok(build(rig_source("__global__ void put() { int idle; }")));
    assert_has(rig_last_warning, "\"idle\"");
}

TEST(an_entry_must_be_a_kernel)
{
    ws_kernel_source source = rig_source("__device__ int number;\n__device__ void helper() {}\n"
                                         "template <int N> __global__ void put() {}\n");
    const char *entries[] = {"missing", "number", "helper", "put", "put<", "put<int>"};
    for (size_t at = 0; at < COUNT_OF(entries); at++) {
        source.entry = entries[at];
        assert_fails(build(source), WS_NOT_FOUND, entries[at]);
    }
    source.entry = "put<3>";
    assert_ok(build(source));
    assert_string_equal(binary->symbol, "_Z3putILi3EEvv");
}

static const ws_compiler *nvrtc(void)
{
    const ws_backend_table *backend;
    assert_ok(ws_backend_find(WS_BACKEND_CUDA, &backend));
    return backend->compiler;
}

TEST(a_device_newer_than_the_compiler_gets_ptx)
{
    rig_need_nvrtc();
    ws_kernel_source source = for_target(NULL);
    source.name = "kernel.cu";
    ws_compile_result result = {0};
    assert_ok(nvrtc()->compile(&(ws_compile_request){&source, "sm_990"}, &result));
    assert_int_equal(ws_language_of_code(result.image.items, result.image.count), WS_LANGUAGE_PTX);
    ws_compile_result_free(&result);
}

static ws_status inspect(const char *code, size_t size, const char *entry, const char *wanted)
{
    ws_kernel_source source = {.language = ws_language_of_code(binary->code, binary->code_size),
                               .code = code,
                               .code_size = size,
                               .name = "binary",
                               .entry = entry};
    ws_text symbol = {0};
    ws_status status = nvrtc()->inspect(&source, &symbol);
    if (status == WS_OK && wanted)
        assert_string_equal(symbol.items, wanted);
    ws_text_free(&symbol);
    return status;
}

TEST(kernels_in_a_binary_go_by_their_plain_names)
{
    const char *targets[] = {"sm_90", "compute_90"};
    for (size_t at = 0; at < COUNT_OF(targets); at++) {
        ws_kernel_source source =
            rig_source("__device__ int unused;\n__global__ void put(int *) {}\nextern \"C\" "
                       "__global__ void pu() {}\n"
                       "namespace a { __global__ void put(int) {} __global__ void two(int) {}\n"
                       "              __global__ void two(float) {} }\n");
        source.target = targets[at];
        assert_ok(build(source));

        const char *code = binary->code;
        size_t size = binary->code_size;
        assert_non_null(memmem(code, size, "unused", strlen("unused")));
        assert_ok(inspect(code, size, "put", "_Z3putPi"));
        assert_ok(inspect(code, size, "pu", "pu"));
        assert_ok(inspect(code, size, "a::put", "_ZN1a3putEi"));
        assert_ok(inspect(code, size, "_ZN1a3twoEf", "_ZN1a3twoEf"));
        assert_fails(inspect(code, size, "a::two", NULL), WS_INVALID, "several kernels");
        assert_fails(inspect(code, size, "a", NULL), WS_NOT_FOUND, "_Z3putPi");
    }
}

/* Each copy is allocated at its exact size, so the sanitizer sees a read past its end. */
TEST(a_damaged_cubin_is_inspected_within_its_bounds)
{
    assert_ok(build(for_target("sm_90")));
    uint64_t seed = 1;
    int refused = 0;
    for (int trial = 0; trial < 5000; trial++) {
        size_t size = trial % 4 ? binary->code_size : 1 + test_random(&seed) % binary->code_size;
        char *copy = malloc(size);
        assert_that(copy, "out of memory");
        memcpy(copy, binary->code, size);
        for (int change = 0; change < 40; change++)
            copy[test_random(&seed) % size] = (char)test_random(&seed);
        refused += inspect(copy, size, "put", NULL) != WS_OK;
        free(copy);
    }
    assert_true(refused > 0);
}

#define nvrtc_test(function) cmocka_unit_test_setup_teardown(function, rig_enter, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        nvrtc_test(each_target_has_an_entry_of_its_own),
        nvrtc_test(a_wrong_target_or_option_is_named),
        nvrtc_test(each_miss_has_its_reason),
        nvrtc_test(toolkit_and_standard_headers_need_no_flag),
        nvrtc_test(a_header_of_the_program_beats_a_standard_one),
        nvrtc_test(a_byte_order_mark_is_skipped_or_named),
        nvrtc_test(a_log_is_whole_and_a_warning_is_logged),
        nvrtc_test(an_entry_must_be_a_kernel),
        nvrtc_test(a_device_newer_than_the_compiler_gets_ptx),
        nvrtc_test(kernels_in_a_binary_go_by_their_plain_names),
        nvrtc_test(a_damaged_cubin_is_inspected_within_its_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
