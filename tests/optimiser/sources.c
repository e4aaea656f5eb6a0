/* Sources that keep the element-wise promise, and yet could mean something else once fused. */
#include <stdlib.h>
#include <string.h>

#include "optimiser/fixture.h"

#define INDEX "int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
#define APPLY(statements)                                                                          \
    "extern \"C\" __global__ void apply(float *x, float a, int n) {\n" INDEX statements "\n}\n"

static void check_apart(const char *first, const char *second, const char *reason)
{
    ws_buffer *x = new_data();
    ws_graph *graph = new_graph();
    then_apply(graph, new_kernel_of(first, "apply"), x, 1.1f);
    then_apply(graph, new_kernel_of(second, "apply"), x, -1.3f);
    ws_graph *optimised = new_checked(graph, NULL, BUFFERS(x));
    check_nodes(optimised, 2);
    check_note(optimised, WS_PASS_FUSE, false, reason);
}

static void check_fused_with_itself(ws_kernel *kernel)
{
    ws_buffer *x = new_data();
    ws_graph *graph = new_graph();
    then_apply(graph, kernel, x, 1.1f);
    then_apply(graph, kernel, x, -1.3f);
    ws_graph *optimised = new_checked(graph, NULL, BUFFERS(x));
    check_nodes(optimised, 1);
    if (suite.info.backend == WS_BACKEND_CPU)
        free(create_ptx(node_info(optimised, 0).kernel));
}

TEST(a_pragma_does_not_reach_the_next_kernel)
{
    static const char sized[] =
        "struct pair { char c; float f; };\n" APPLY("if (i < n) x[i] += sizeof(pair);");
    check_apart("#pragma pack(1)\n" APPLY("if (i < n) x[i] *= a;"), sized, "#pragma pack");
    check_apart("_Pragma(\"pack(1)\")\n" APPLY("if (i < n) x[i] *= a;"), sized, "_Pragma");
}

TEST(a_kernel_does_not_find_the_macros_of_another_kernels_header)
{
    check_apart("#include <float.h>\n" APPLY("if (i < n) x[i] *= a + FLT_EPSILON;"),
                APPLY("#if defined(FLT_MAX)\nif (i < n) x[i] = 0;\n#endif"), "FLT_MAX");
}

/* On a command line a backslash ends a define, and in a file it would join it to the next. */
TEST(a_define_does_not_swallow_the_next)
{
    static const char *const defines[] = {"FOLDER=C:\\ ", "STEP=2"};
    ws_kernel *kernel = new_kernel_from((ws_kernel_source){
        .code = "#ifndef STEP\n#define STEP 1\n#endif\n" APPLY("if (i < n) x[i] += STEP;"),
        .entry = "apply",
        .defines = defines,
        .define_count = COUNT_OF(defines)});
    ws_buffer *x = new_data();
    ws_graph *graph = new_graph();
    then_apply(graph, kernel, x, 1);
    then_apply(graph, kernel, x, 1);
    check_note(new_checked(graph, NULL, BUFFERS(x)), WS_PASS_FUSE, false, "backslash");
}

TEST(names_and_defines_stay_text_in_a_fused_source)
{
    static const char *const defines[] = {"MARKS=\"*/ \\\" /* #\xc3\xa9\" // }", "STEP(a)=a"};
    check_fused_with_itself(
        new_kernel_from((ws_kernel_source){.code = APPLY("if (i < n) x[i] += STEP(sizeof MARKS);"),
                                           .name = "*/ \"\n#error name\n\\",
                                           .entry = "apply",
                                           .defines = defines,
                                           .define_count = COUNT_OF(defines)}));
}

/* Read as code, each string would lose its __global__, and open a comment that hides the kernel. */
TEST(a_raw_string_stays_text_whatever_its_prefix)
{
#define RAW(prefix) "sizeof(" prefix "\"tag(\" __global__ )\" /*\n#pragma pack(1)\n)tag\")"
    check_fused_with_itself(
        new_kernel_of("constexpr int bytes = " RAW("R") " + " RAW("u8R") " + " RAW("LR") " + " RAW(
                          "uR") " + " RAW("UR") ";\n" APPLY("if (i < n) x[i] += bytes;"),
                      "apply"));
#undef RAW
}

TEST(assembly_is_read_in_a_raw_string_too)
{
    check_apart(APPLY("#if 0\nasm(R\"(\nbar.sync 0;\n)\");\n#endif\nif (i < n) x[i] += a;"),
                APPLY("if (i < n) x[i] *= a;"), "assembly");
}

TEST(an_overload_does_not_hide_an_intrinsic_or_a_rare_function)
{
    ws_kernel *kernel =
        new_kernel_of("__device__ double __fdividef(double x, double y) { return x / y + 1; }\n"
                      "__device__ double llabs(double x) { return x; }\n"
                      "" APPLY("if (i < n) x[i] = __fdividef(x[i], a) + llabs(-(long long)i);"),
                      "apply");
    check_fused_with_itself(kernel);
}

/* Alone, a thread that returns has left its warp. As a stage, it would go on to the next one. */
TEST(threads_that_returned_do_not_meet_the_others_in_a_later_kernel)
{
    check_apart(APPLY("if (i >= n) return;\nx[i] += __popc(__ballot_sync(~0u, 1));"),
                APPLY("int all = __popc(__ballot_sync(~0u, 1));\nif (i < n) x[i] *= all;"),
                "a warp function");
    check_apart("__device__ int present() { return __syncthreads_count(1); }\n" APPLY(
                    "if (i >= n) return;\nx[i] += present();"),
                APPLY("if (i < n) x[i] *= a;"), "a barrier");
}

TEST(another_kernels_barrier_and_a_pragma_to_unroll_are_no_obstacle)
{
    ws_kernel *kernel = new_kernel_of(
        "__global__ void __launch_bounds__(64) total(int *x) { { } *x = __syncthreads_count(1); }\n"
        "" APPLY("#pragma unroll\nfor (int k = 0; k < 2; k++) if (i < n) x[i] *= a;"),
        "apply");
    check_fused_with_itself(kernel);
}

TEST(a_range_may_end_at_another_pointer)
{
    ws_kernel *until = new_kernel_of("extern \"C\" __global__ void apply(float *x, float *end) {\n"
                                     "" INDEX "if (i < end - x) x[i] += end - x;\n}\n",
                                     "apply");
    ws_buffer *x = new_data();
    ws_graph *graph = new_graph();
    then_apply(graph, kernel_named("scale"), x, 1.1f);
    then_launch(graph, until, ELEMENTWISE(ws_arg_write(x), ws_arg_range(WS_ARG_READ, x, BYTES, 0)));
    check_nodes(new_checked(graph, NULL, BUFFERS(x)), 1);
}

TEST(a_table_of_pointers_gets_the_real_addresses)
{
    ws_kernel *point =
        new_kernel_of("extern \"C\" __global__ void apply(float **table, float *x, int n) {\n"
                      "" INDEX "if (i < n) table[i] = x + i;\n}\n",
                      "apply");
    ws_buffer *x = new_data(), *table = new_data();
    ws_graph *graph = new_graph();
    then_apply(graph, kernel_named("scale"), x, 1.1f);
    then_launch(graph, point,
                ELEMENTWISE(ws_arg_write(table), ws_arg_read(x), ws_arg_i32(ITEMS / 2)));
    check_nodes(new_checked(graph, NULL, BUFFERS(x, table)), 1);
}

TEST(no_stage_reads_an_earlier_ones_result_through_the_read_only_cache)
{
    ws_kernel *twice = new_kernel_of("extern \"C\" __global__ void apply(float *__restrict__ y, "
                                     "const float *__restrict__ x, int n) {\n"
                                     "" INDEX "if (i < n) y[i] = 2 * x[i];\n}\n",
                                     "apply");
    ws_buffer *x = new_data(), *y = new_data();
    ws_graph *graph = new_graph();
    then_apply(graph, kernel_named("scale"), x, 1.1f);
    then_launch(graph, twice, ELEMENTWISE(ws_arg_overwrite(y), ws_arg_read(x), ws_arg_i32(ITEMS)));
    ws_graph *optimised = new_checked(graph, NULL, BUFFERS(x, y));
    check_nodes(optimised, 1);

    char *ptx = create_ptx(node_info(optimised, 0).kernel);
    if (!ptx)
        test_skip("this needs NVRTC");
    bool is_cached = strstr(ptx, "ld.global.nc") != NULL;
    free(ptx);
    assert_false(is_cached);
}

int run_source_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_pragma_does_not_reach_the_next_kernel),
        CASE(a_kernel_does_not_find_the_macros_of_another_kernels_header),
        CASE(a_define_does_not_swallow_the_next),
        CASE(names_and_defines_stay_text_in_a_fused_source),
        CASE(a_raw_string_stays_text_whatever_its_prefix),
        CASE(assembly_is_read_in_a_raw_string_too),
        CASE(an_overload_does_not_hide_an_intrinsic_or_a_rare_function),
        CASE(a_range_may_end_at_another_pointer),
        CASE(a_table_of_pointers_gets_the_real_addresses),
        CASE(no_stage_reads_an_earlier_ones_result_through_the_read_only_cache),
        CASE(threads_that_returned_do_not_meet_the_others_in_a_later_kernel),
        CASE(another_kernels_barrier_and_a_pragma_to_unroll_are_no_obstacle),
    };
    return cmocka_run_group_tests_name("fused sources", tests, NULL, NULL);
}
