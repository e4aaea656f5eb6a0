/* What the CPU cannot do is an error that says so; and what only the CPU does. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness.h"
#include "support/process.h"

static void assert_refused(ws_kernel_source source, ws_status status, const char *text)
{
    ws_kernel *kernel;
    source.struct_size = sizeof source;
    source.name = "user.cu";
    assert_fails(ws_kernel_load(device, &source, NULL, &kernel), status, text);
}

TEST(missing_features_are_named)
{
    static const struct {
        const char *feature, *code;
    } cases[] = {
        {"inline PTX", "__global__ void k(int *r) { asm(\"mov.u32 %0, 1;\"\n: \"=r\"(*r)); }"},
        {"inline PTX", "__global__ void k() { asm volatile(\"nop\"); }"},
        {"textures",
         "__global__ void k(float *r, cudaTextureObject_t t) { *r = tex1D<float>(t, 0); }"},
        {"surfaces", "__global__ void k(long s) { surf2Dwrite(1, s, 0, 0); }"},
        {"tensor cores (wmma)", "#include <mma.h>"},
        {"CUB", "#include <cub/block/block_reduce.cuh>"},
        {"Thrust", "#include <thrust/complex.h>"},
        {"asynchronous copies", "#include <cuda/barrier>"},
        {"this part of libcu++", "#include <cuda/atomic>"},
        {"redefining __shared__", "#undef __shared__\n#define __shared__"},
        {"clusters", "__global__ void __cluster_dims__(2, 1, 1) k() {}"},
        {"clusters", "__global__ void k() { cg::this_cluster().sync(); }"},
        {"grid synchronisation", "__global__ void k() { cg::sync(cg::this_grid()); }"},
        {"coalesced and partitioned groups", "__global__ void k() { cg::coalesced_threads(); }"},
        {"dynamic parallelism", "__global__ void k() { k<<<1, 1>>>(); }"},
        {"warp functions without a mask", "__global__ void k(int *r) { *r = __shfl_down(1, 1); }"},
    };

    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        char code[256], message[128];
        snprintf(code, sizeof code,
                 "#include <cooperative_groups.h>\nnamespace cg = cooperative_groups;\n%s",
                 cases[index].code);
        snprintf(message, sizeof message, "the CPU back end does not support %s",
                 cases[index].feature);
        assert_refused((ws_kernel_source){.code = code, .entry = "k"}, WS_COMPILE_ERROR, message);
        if (!strstr(code, "this_grid") && !strstr(code, "#undef"))
            assert_that(strstr(ws_last_error(), "user.cu:3:"), "no line in: %s", ws_last_error());
    }
}

TEST(ordinary_errors_blame_no_feature)
{
    ws_kernel_source source = {.code = "__global__ void k(int tex2D) { misspelt(tex2D); }",
                               .entry = "k"};
    assert_refused(source, WS_COMPILE_ERROR, "misspelt");
    assert_null(strstr(ws_last_error(), "does not support"));

    source.code = "__device__ int elsewhere(); __global__ void k(int *r) { *r = elsewhere(); }";
    assert_refused(source, WS_COMPILE_ERROR, "elsewhere");
}

TEST(unknown_options_are_named)
{
    const char *const options[] = {"--no-such-option", "-fplugin=x.so", "@file",
                                   "--ftz=true",       "-rdc=true",     "-I"};
    for (size_t index = 0; index < COUNT_OF(options); index++) {
        ws_kernel_source source = {.code = "__global__ void k() {}",
                                   .entry = "k",
                                   .options = &options[index],
                                   .option_count = 1};
        assert_refused(source, WS_COMPILE_ERROR, options[index]);
    }
}

TEST(names_stay_text)
{
    ws_kernel_source source = {.code = "__global__ void k() {}", .entry = "k), \"k\") //"};
    assert_refused(source, WS_NOT_FOUND, source.entry);

    ws_header header = {"../../../../../../escaped.h", ""};
    source = (ws_kernel_source){
        .code = source.code, .entry = "k", .headers = &header, .header_count = 1};
    assert_refused(source, WS_UNSUPPORTED, header.name);

    const char name[] = "a\"\\\n#error ?\?/.cu";
    char seen[sizeof name] = "";
    ws_kernel *kernel = load_source((ws_kernel_source){
        .code = "__global__ void k(char *r) { memcpy(r, __FILE__, sizeof __FILE__); }",
        .name = name,
        .entry = "k"});
    assert_ok(run_kernel(kernel, (ws_launch){.grid = {1, 1, 1}, .block = {1, 1, 1}}, seen,
                         sizeof seen, NULL));
    assert_string_equal(seen, name);
    ws_kernel_release(kernel);
}

TEST(faults_end_the_launch_and_nothing_else)
{
    /* In the order of the kernel's enumeration, from 1. */
    static const char *const messages[] = {
        ("block (1, 0, 0), thread (37, 0, 0): " KERNELS "faults.cu:11: the kernel called __trap"),
        "faults.cu:12: assertion failed: wanted != assertion || !chosen",
        "mask 0xffffffff can never be passed, because lanes of that mask wait at __syncthreads",
        "deadlock: a warp vote with mask 0x00000003",
        "lane 5 calls a warp shuffle with mask 0x00000001",
        "the width of a shuffle",
        "faults.cu:22: a floating-point value does not fit",
        "faults.cu:24: a shift count",
        "faults.cu:26: integer division by zero"};

    ws_kernel *kernel = load_file(KERNELS "faults.cu", "faults");
    ws_launch shape = {.grid = {4, 1, 1}, .block = {100, 1, 1}};
    for (size_t index = 0; index < COUNT_OF(messages); index++) {
        int result[2] = {0};
        ws_arg fault = ws_arg_i32((int)index + 1), none = ws_arg_i32(0);
        assert_fails(run_kernel(kernel, shape, result, sizeof result, &fault), WS_DEVICE_ERROR,
                     messages[index]);
        assert_ok(run_kernel(kernel, shape, result, sizeof result, &none));
        assert_int_equal(result[1], 37);
    }
    ws_kernel_release(kernel);
}

TEST(standard_headers_and_printf_work)
{
    char path[TEST_PATH_BYTES];
    test_scratch_path(path, "printed");
    ws_kernel *kernel = load_file(KERNELS "standard.cu", "standard");
    ws_launch shape = {.grid = {1, 1, 1}, .block = {1, 1, 1}};

    fflush(stdout);
    int terminal = dup(STDOUT_FILENO), file = open(path, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
    assert_that(terminal >= 0 && file >= 0 && dup2(file, STDOUT_FILENO) >= 0, "cannot redirect");
    float value = 4;
    ws_status status = run_kernel(kernel, shape, &value, sizeof value, NULL);
    fflush(stdout);
    dup2(terminal, STDOUT_FILENO);
    close(terminal);
    close(file);

    assert_ok(status);
    assert_true(value == 58.5F);
    char *printed = test_file_content(path, NULL);
    assert_string_equal(printed, "thread 0 has 4.0\n");
    free(printed);

    value = -1;
    assert_fails(run_kernel(kernel, shape, &value, sizeof value, NULL), WS_DEVICE_ERROR,
                 "assertion failed: x >= 0");
    ws_kernel_release(kernel);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(missing_features_are_named),
        cmocka_unit_test(ordinary_errors_blame_no_feature),
        cmocka_unit_test(unknown_options_are_named),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(faults_end_the_launch_and_nothing_else),
        cmocka_unit_test(standard_headers_and_printf_work),
    };
    return run_on_device("cpu", tests, COUNT_OF(tests)) != 0;
}
