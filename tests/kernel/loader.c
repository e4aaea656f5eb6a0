/* Sources, binaries and their errors, on each device. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernel/rig.h"

static ws_status try_load(ws_kernel_source source)
{
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){0});
    ws_kernel *kernel;
    ws_status status = ws_kernel_cache_load(cache, &source, NULL, &kernel);
    assert_that((status == WS_OK) == (kernel != NULL), "the kernel does not match the status");
    ws_kernel_release(kernel);
    ws_kernel_cache_release(cache);
    return status;
}

static ws_kernel_source binary_source(const void *code, size_t size)
{
    ws_kernel_source source = rig_source(code);
    source.code_size = size;
    return source;
}

TEST(a_template_and_its_globals_come_from_disk)
{
    ws_kernel_source source =
        rig_source("__device__ int plain = 30;\nnamespace tuning { __constant__ int shift; }\n"
                   "template <typename T> __global__ void scale(int *out)\n"
                   "{ *out = sizeof(T) + plain + tuning::shift; }\n");
    source.entry = "scale<float>";
    ws_kernel_cache *cache =
        rig_cache((ws_kernel_cache_options){.flags = WS_KERNEL_CACHE_NO_MEMORY});
    assert_loads(cache, &source, WS_ORIGIN_COMPILED, 34);
    assert_loads(cache, &source, WS_ORIGIN_DISK, 34);

    ws_kernel *kernel;
    ws_buffer *plain, *shift, *none;
    assert_ok(ws_kernel_cache_load(cache, &source, NULL, &kernel));
    assert_ok(ws_kernel_global(kernel, "plain", &plain));
    assert_ok(ws_kernel_global(kernel, "tuning::shift", &shift));
    assert_fails(ws_kernel_global(kernel, "absent", &none), WS_NOT_FOUND, "absent");
    assert_ok(ws_buffer_write(shift, 0, &(int){500}, sizeof(int)));
    assert_int_equal(rig_run(kernel), 534);

    ws_kernel_info info = {.struct_size = sizeof info};
    assert_ok(ws_kernel_get_info(kernel, &info));
    assert_string_equal(info.name, "scale<float>");
    assert_int_equal(info.arg_count, 1);

    int value = 0;
    ws_kernel_release(kernel);
    ws_kernel_cache_release(cache);
    ws_buffer_release(shift);
    assert_ok(ws_buffer_read(plain, 0, &value, sizeof value));
    assert_int_equal(value, 30);
    ws_buffer_release(plain);
}

TEST(a_compile_error_gives_its_log_every_time)
{
    rig_write("broken.cu", "\n\n__global__ void put(int *out) { *out = undeclared; }\n");
    ws_kernel_source source = rig_file_source("broken.cu");
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){0});
    for (int round = 0; round < 2; round++) {
        ws_kernel *kernel;
        assert_fails(ws_kernel_cache_load(cache, &source, NULL, &kernel), WS_COMPILE_ERROR,
                     rig_info.backend == WS_BACKEND_CUDA ? "broken.cu(3)" : "broken.cu:3");
        assert_has(ws_last_error(), "undeclared");
    }
    assert_int_equal(rig_stats(cache).compile_errors, 2);
    assert_int_equal(rig_folder_stats("cache").entries, 0);
    ws_kernel_cache_release(cache);
}

TEST(a_wrong_source_is_named)
{
    ws_kernel_source source = rig_source(VALUE_KERNEL);
    source.entry = "absent";
    assert_fails(try_load(source), WS_NOT_FOUND, "absent");
    source.entry = NULL;
    assert_fails(try_load(source), WS_INVALID, "entry is NULL");
    source.path = "also.cu";
    assert_fails(try_load(source), WS_INVALID, "has both");
    assert_fails(try_load(rig_source(NULL)), WS_INVALID, "has neither");
    assert_fails(try_load(rig_source("")), WS_BAD_INPUT, "is empty");
    assert_fails(try_load(binary_source("a\0b", 3)), WS_BAD_INPUT, "byte 1 is zero");
    assert_fails(try_load(rig_file_source("absent.cu")), WS_NOT_FOUND, "absent.cu");
    assert_fails(try_load(rig_file_source(".")), WS_IO_ERROR, "directory");

    rig_write("shader.wgsl", "fn put() {}");
    assert_fails(try_load(rig_file_source("shader.wgsl")), WS_UNSUPPORTED, "is WGSL");
    assert_fails(try_load(binary_source("\x03\x02\x23\x07", 4)), WS_UNSUPPORTED, "is SPIR-V");

    const char *defines[] = {"A=1\n#error", "-DA", "1A", "", NULL};
    for (size_t at = 0; at < COUNT_OF(defines); at++) {
        source = rig_source(VALUE_KERNEL);
        source.defines = &defines[at];
        source.define_count = 1;
        assert_fails(try_load(source), WS_INVALID, "define");
    }
}

TEST(wrong_launch_arguments_are_named)
{
    ws_kernel_source source = binary_source(VALUE_KERNEL, sizeof VALUE_KERNEL);
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){0});
    ws_kernel *kernel;
    ws_stream *stream;
    assert_ok(ws_kernel_cache_add(cache, &source, NULL, rig_binary()));
    assert_ok(ws_kernel_cache_get(cache, &source, NULL, &kernel));
    assert_ok(ws_stream_create(rig_device, NULL, &stream));

    ws_arg args[] = {ws_arg_i32(1), ws_arg_i32(2)};
    ws_launch launch = {
        .struct_size = sizeof launch, .grid = {.x = 1}, .args = args, .arg_count = 2};
    assert_fails(ws_stream_launch(stream, kernel, &launch), WS_INVALID, "argument");
    launch.arg_count = 1;
    assert_fails(ws_stream_launch(stream, kernel, &launch), WS_INVALID, "8");

    uint32_t blocks = 0;
    assert_fails(ws_kernel_resident_blocks(kernel, 4096, 0, &blocks), WS_INVALID, "4096");
    assert_ok(ws_kernel_resident_blocks(kernel, 32, 0, &blocks));
    assert_true(blocks > 0);
    ws_stream_release(stream);
    ws_kernel_release(kernel);
    ws_kernel_cache_release(cache);
}

TEST(jobs_compile_in_the_background)
{
    enum { JOBS = 3 };
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){.flags = WS_KERNEL_CACHE_NO_DISK});
    ws_kernel_job *jobs[JOBS];
    for (int at = 0; at < JOBS; at++) {
        char *define = strdup(at < 2 ? "VALUE=5" : "VALUE=undeclared");
        ws_kernel_source source = rig_source(VALUE_KERNEL);
        source.defines = (const char *[]){define};
        source.define_count = 1;
        assert_ok(ws_kernel_job_start(cache, &source, &jobs[at]));
        free(define);
    }

    ws_kernel *kernels[2];
    assert_fails(ws_kernel_job_wait(jobs[2], WS_FOREVER, NULL, NULL), WS_COMPILE_ERROR,
                 "undeclared");
    assert_ok(ws_kernel_job_wait(jobs[0], WS_FOREVER, NULL, &kernels[0]));
    assert_ok(ws_kernel_job_wait(jobs[1], WS_FOREVER, NULL, &kernels[1]));
    assert_false(ws_kernel_job_cancel(jobs[0]));
    assert_ptr_equal(kernels[0], kernels[1]);
    assert_int_equal(rig_stats(cache).compiles, 2);

    ws_kernel_cache_release(cache);
    for (int at = 0; at < JOBS; at++)
        ws_kernel_job_release(jobs[at]);
    assert_int_equal(rig_run(kernels[0]), 5);
    ws_kernel_release(kernels[0]);
    ws_kernel_release(kernels[1]);
}

static void compiled_code_takes_no_defines_and_no_options(void **state)
{
    (void)state;
    const char *const define = "VALUE=3", *const option = "-O3";
    ws_kernel_cache_options options = {.struct_size = sizeof options, .backend = WS_BACKEND_CUDA};
    ws_kernel_source source = rig_source(".version 8.0\n");
    ws_kernel_cache *cache;
    ws_key key;
    rig_need_nvrtc();
    source.target = "sm_90";
    assert_ok(ws_kernel_cache_create(NULL, &options, &cache));
    assert_ok(ws_kernel_cache_key(cache, &source, &key));

    source.options = &option;
    source.option_count = 1;
    assert_fails(ws_kernel_cache_key(cache, &source, &key), WS_INVALID, option);
    source.option_count = 0;
    source.defines = &define;
    source.define_count = 1;
    assert_fails(ws_kernel_cache_key(cache, &source, &key), WS_INVALID, define);
    ws_kernel_cache_release(cache);
}

static void the_cpu_builds_for_no_other_machine_without_a_device_either(void **state)
{
    (void)state;
    ws_kernel_cache_options options = {.struct_size = sizeof options, .backend = WS_BACKEND_CPU};
    ws_kernel_source source = rig_source(VALUE_KERNEL);
    ws_kernel_cache *cache;
    source.target = "riscv32";
    assert_ok(ws_kernel_cache_create(NULL, &options, &cache));
    assert_fails(ws_kernel_cache_build(cache, &source, NULL, NULL), WS_UNSUPPORTED, "riscv32");
    ws_kernel_cache_release(cache);
}

static ws_kernel_binary *build_ptx(void)
{
    ws_kernel_source source = rig_source(VALUE_KERNEL);
    source.target = "compute_75";
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){0});
    ws_kernel_binary *ptx;
    assert_ok(ws_kernel_cache_build(cache, &source, NULL, &ptx));
    ws_kernel_cache_release(cache);
    return ptx;
}

/* A fatbin with one uncompressed image is awkward to write, so the toolkit's compiler does. */
static bool build_fatbin(const char *path)
{
    char architecture[64];
    snprintf(architecture, sizeof architecture, "-arch=%s", rig_info.target);
    rig_write("plain.cu", "extern \"C\" __global__ void put(int *out) { *out = 7; }\n");
    test_process nvcc = {0};
    test_run(&nvcc, (const char *[]){"env", "nvcc", "-fatbin", architecture, "plain.cu", "-o", path,
                                     NULL});
    return nvcc.status == 0;
}

TEST(binaries_load_by_their_plain_names)
{
    rig_need_gpu();
    ws_kernel_binary *ptx = build_ptx();
    const ws_kernel_binary *binaries[] = {rig_binary(), ptx};
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){0});
    for (size_t at = 0; at < COUNT_OF(binaries); at++) {
        ws_kernel_source source = binary_source(binaries[at]->code, binaries[at]->code_size);
        assert_loads(cache, &source, WS_ORIGIN_BINARY, 7);
        assert_loads(cache, &source, WS_ORIGIN_MEMORY, 7);
        source.entry = "absent";
        assert_fails(try_load(source), WS_NOT_FOUND, "_Z3putPi");
    }
    ws_kernel_cache_release(cache);
    ws_kernel_binary_free(ptx);
}

static void check_truncations(const char *code, size_t size, ws_language language)
{
    for (size_t kept = 1; kept < size - 8; kept += kept < 128 ? 7 : 97) {
        ws_kernel_source source = binary_source(code, kept);
        source.language = language;
        source.name = "cut";
        assert_that(try_load(source) != WS_OK, "%zu of %zu bytes loaded", kept, size);
        assert_has(ws_last_error(), "cut");
    }
}

TEST(a_fatbin_loads_unless_it_is_cut_short)
{
    rig_need_gpu();
    if (!build_fatbin("kernel.fatbin"))
        test_skip("this needs nvcc");

    ws_kernel_source source = rig_file_source("kernel.fatbin");
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){0});
    assert_loads(cache, &source, WS_ORIGIN_BINARY, 7);
    ws_kernel_cache_release(cache);

    size_t size;
    char *fatbin = test_file_content("kernel.fatbin", &size);
    check_truncations(fatbin, size, WS_LANGUAGE_CUBIN);
    free(fatbin);
}

TEST(broken_binaries_are_errors)
{
    rig_need_gpu();
    ws_kernel_binary *ptx = build_ptx();
    check_truncations(rig_binary()->code, rig_binary()->code_size, WS_LANGUAGE_CUBIN);
    check_truncations(ptx->code, ptx->code_size, WS_LANGUAGE_PTX);
    ws_kernel_binary_free(ptx);

    uint64_t seed = 1, garbage[64];
    for (int trial = 0; trial < 100; trial++) {
        for (size_t at = 0; at < COUNT_OF(garbage); at++)
            garbage[at] = test_random(&seed);
        memcpy(garbage, rig_binary()->code, (size_t)trial % 32);
        ws_kernel_source source = binary_source(garbage, sizeof garbage);
        source.language = WS_LANGUAGE_CUBIN;
        assert_that(try_load(source) != WS_OK, "garbage loaded");
    }
}

TEST(ptx_from_the_future_names_both_versions)
{
    rig_need_gpu();
    ws_kernel_source source = rig_source(
        ".version 99.0\n.target sm_75\n.address_size 64\n.visible .entry put() { ret; }\n");
    assert_fails(try_load(source), WS_UNSUPPORTED, "99.0");
    assert_has(ws_last_error(), rig_info.driver);
}

TEST(a_child_forked_after_cuda_started_gets_an_error)
{
    rig_need_gpu();
    ws_kernel_source source = rig_source(VALUE_KERNEL);
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){0});
    pid_t child = fork();
    if (child == 0) {
        ws_kernel *kernel;
        alarm(30);
        ws_status status = ws_kernel_cache_load(cache, &source, NULL, &kernel);
        fprintf(stderr, "in the child: %s: %s\n", ws_status_name(status), ws_last_error());
        _exit(status != WS_OK && strstr(ws_last_error(), "fork") ? 0 : 1);
    }

    assert_int_equal(test_wait(child), 0);
    assert_ok(try_load(source));
    ws_kernel_cache_release(cache);
}

static int run_group(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(a_template_and_its_globals_come_from_disk),
        rig_test(a_compile_error_gives_its_log_every_time),
        rig_test(a_wrong_source_is_named),
        rig_test(wrong_launch_arguments_are_named),
        rig_test(jobs_compile_in_the_background),
        rig_test(compiled_code_takes_no_defines_and_no_options),
        rig_test(the_cpu_builds_for_no_other_machine_without_a_device_either),
        rig_test(binaries_load_by_their_plain_names),
        rig_test(a_fatbin_loads_unless_it_is_cut_short),
        rig_test(broken_binaries_are_errors),
        rig_test(ptx_from_the_future_names_both_versions),
        rig_test(a_child_forked_after_cuda_started_gets_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return rig_on_each_device(run_group);
}
