/* Fused kernels give the bits of the kernels that they replace. */
#include <stdlib.h>
#include <string.h>

#include "optimiser/fixture.h"

/* A kernel named `apply`, whose statement sees the element as `v`. */
#define APPLY(statement)                                                                           \
    "extern \"C\" __global__ void apply(float *x, float a, int n) {\n"                             \
    "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"                                         \
    "    if (i < n) { float v = x[i]; " statement "; x[i] = v; }\n"                                \
    "}\n"

static ws_graph *check_pair(ws_kernel *first, ws_kernel *second, size_t nodes)
{
    ws_buffer *x = new_data();
    ws_graph *graph = new_graph();
    then_apply(graph, first, x, 1.1f);
    then_apply(graph, second, x, -1.3f);
    ws_graph *optimised = new_checked(graph, NULL, BUFFERS(x));
    check_nodes(optimised, nodes);
    if (nodes == 1 && suite.info.backend == WS_BACKEND_CPU)
        free(create_ptx(node_info(optimised, 0).kernel));
    return optimised;
}

TEST(a_product_and_a_sum_with_clashing_names_are_fused_without_contraction)
{
    ws_kernel *multiply =
        new_kernel_of("#define OP(x, a) ((x) * (a))\n"
                      "__device__ float helper(float x, float a) { return OP(x, a); }\n" APPLY(
                          "v = helper(v, a)"),
                      "apply");
    ws_kernel *add =
        new_kernel_of("#ifndef OP\n#define OP(x, a) ((x) + (a))\n#endif\n"
                      "__device__ float helper(float x, float a) { return OP(x, a); }\n" APPLY(
                          "v = helper(v, a)"),
                      "apply");
    check_note(check_pair(multiply, add, 1), WS_PASS_FUSE, true, "fused 2 kernels");
}

TEST(contraction_inside_a_kernel_stays_and_the_cache_serves_the_second_fusion)
{
    static const char *const entries[] = {"affine", "scale", "shift", "scale", "affine"};
    ws_buffer *x = new_data();
    assert_ok(ws_stream_begin_capture(suite.stream, WS_CAPTURE_GLOBAL));
    for (size_t index = 0; index < COUNT_OF(entries); index++)
        assert_ok(ws_stream_launch(suite.stream, kernel_named(entries[index]),
                                   ELEMENTWISE(ws_arg_write(x), ws_arg_f32(-0.9f),
                                               ws_arg_i32(ITEMS - 100 * (index == 2)))));
    ws_graph *graph = new_captured_graph(suite.stream);

    ws_graph *optimised = new_checked(graph, NULL, BUFFERS(x));
    check_nodes(optimised, 1);
    assert_int_equal(report_of(optimised).changes[WS_PASS_FUSE], 4);
    assert_string_equal(node_info(optimised, 0).name, "fused_affine_scale_shift_scale_and_1_more");
    assert_ptr_equal(node_info(new_optimised(graph, NULL), 0).kernel,
                     node_info(optimised, 0).kernel);
    check_nodes(new_optimised(graph, WITHOUT(WS_PASS_FUSE)), 5);
}

TEST(stages_share_no_product_of_the_index)
{
    ws_kernel *wave = new_kernel_of(APPLY("v += sinf(i * 0.37f + a)"), "apply");
    check_pair(wave, wave, 1);
}

TEST(each_kernel_keeps_its_own_headers_and_defines)
{
    static const char code[] = "#include \"op.h\"\n#include <op.h>\n#include <stdint.h>\n" APPLY(
        "v = op(v, a) + (int32_t)BIAS");
    ws_header in_memory = {"op.h",
                           "#pragma once\n__device__ float op(float x, float a) { return x * a; }"};
    ws_kernel *first = new_kernel_from((ws_kernel_source){.code = code,
                                                          .entry = "apply",
                                                          .headers = &in_memory,
                                                          .header_count = 1,
                                                          .defines = (const char *[]){"BIAS=2"},
                                                          .define_count = 1});

    static const char outer[] = "#ifndef OP_H\n#define OP_H\n#include \"inner.h\"\n#endif\n";
    static const char inner[] =
        "__device__ float op(float x, float a) { return x / a; } // #include <none>";
    char folder[TEST_PATH_BYTES], path[TEST_PATH_BYTES];
    test_scratch_path(folder, "");
    test_scratch_path(path, "op.h");
    test_write_file(path, outer, strlen(outer));
    test_scratch_path(path, "inner.h");
    test_write_file(path, inner, strlen(inner));
    ws_kernel *second =
        new_kernel_from((ws_kernel_source){.code = code,
                                           .entry = "apply",
                                           .options = (const char *[]){"-DBIAS=5", "-I", folder},
                                           .option_count = 3});
    check_pair(first, second, 1);

    static const char edited[] = "__device__ float op(float x, float a) { return x - a; }";
    test_write_file(path, edited, strlen(edited));
    check_note(check_pair(first, second, 2), WS_PASS_FUSE, false, "inner.h changed");
}

TEST(a_header_in_memory_may_include_its_neighbour)
{
    static const ws_header headers[] = {{"library/outer.h", "#include \"inner.h\""},
                                        {"library/inner.h", "#define GAIN 3.0f"}};
    ws_kernel_source source = {.struct_size = sizeof source,
                               .code = "#include \"library/outer.h\"\n" APPLY("v *= GAIN"),
                               .entry = "apply",
                               .headers = headers,
                               .header_count = COUNT_OF(headers)};
    if (suite.info.backend != WS_BACKEND_CPU)
        test_skip("only the CPU's compiler is sure to look beside a header in memory");
    ws_kernel *kernel = new_kernel_from(source);
    check_pair(kernel, kernel, 1);
}

TEST(templates_halves_and_overloads_of_built_in_functions_keep_their_meaning)
{
    ws_kernel *rounded = new_kernel_of(
        "#include <cuda_fp16.h>\nnamespace filters { struct narrow { typedef __half type; };\n"
        "template <class T> __global__ void __launch_bounds__(64) pass(float *__restrict__ x, "
        "float a, unsigned n) {\n"
        "    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;\n"
        "    if (i >= n) return;\n"
        "    x[i] = float(typename T::type(__ldg(x + i) * a));\n} }\n",
        "filters::pass<filters::narrow>");
    ws_kernel *clamped =
        new_kernel_of("__device__ int max(int x, short y) { return x > y ? x : y; }\n" APPLY(
                          "v = max(v, -a) + max(i, (short)3)"),
                      "apply");
    check_pair(clamped, rounded, 1);
}

TEST(a_macro_that_another_kernels_header_would_change_is_not_fused)
{
    ws_kernel *includes =
        new_kernel_of("#include <float.h>\n" APPLY("v *= a + FLT_EPSILON"), "apply");
    ws_kernel *defines = new_kernel_of(
        "#ifndef FLT_EPSILON\n#define FLT_EPSILON 0.5f\n#endif\n" APPLY("v += FLT_EPSILON"),
        "apply");
    check_note(check_pair(includes, defines, 2), WS_PASS_FUSE, false, "FLT_EPSILON");
}

TEST(values_flow_through_several_buffers)
{
    ws_buffer *a = new_data(), *b = new_data(), *c = new_data(), *d = new_data();
    ws_graph *graph = new_graph();
    then_assign(graph, b, a);
    then_assign(graph, c, a);
    then_blend(graph, c, b);
    then_blend(graph, c, c);
    then_blend(graph, d, c);
    check_nodes(new_checked(graph, NULL, BUFFERS(a, b, c, d)), 1);
}

TEST(grid_stride_loops_and_two_dimensions_meet_in_memory)
{
    ws_kernel *strided = new_kernel_of(
        "extern \"C\" __global__ void apply(float *x, float a, int n) {\n"
        "    int i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;\n"
        "    for (; i < n; i += gridDim.x * gridDim.y * blockDim.x) x[i] = a > 0 ? x[i] * a : x[i] "
        "+ a;\n}\n",
        "apply");
    static const ws_dim3 grids[] = {{3, 1, 1}, {8, 2, 1}};
    for (size_t shape = 0; shape < COUNT_OF(grids); shape++) {
        ws_buffer *x = new_data();
        ws_graph *graph = new_graph();
        for (int round = 0; round < 2; round++) {
            ws_launch *launch =
                ELEMENTWISE(ws_arg_write(x), ws_arg_f32(round ? -1.3f : 1.1f), ws_arg_i32(ITEMS));
            launch->grid = grids[shape];
            then_launch(graph, strided, launch);
        }
        check_nodes(new_checked(graph, NULL, BUFFERS(x)), 1);
    }
}

TEST(a_chain_is_split_around_a_kernel_with_elements_of_another_size)
{
    ws_kernel *halves = new_kernel_of(
        "extern \"C\" __global__ void apply(short *x, float, int n) {\n"
        "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n    if (i < n) x[i] ^= 1;\n}\n",
        "apply");
    ws_buffer *x = new_data();
    ws_graph *graph = new_graph();
    then_apply(graph, kernel_named("scale"), x, 1.1f);
    then_apply(graph, kernel_named("shift"), x, 1.1f);
    then_apply(graph, halves, x, 0);

    ws_graph *optimised = new_checked(graph, NULL, BUFFERS(x));
    check_nodes(optimised, 2);
    check_note(optimised, WS_PASS_FUSE, false, "elements of different sizes");
}

static void check_left(ws_buffer *x, ws_kernel *kernel, const ws_launch *launch, const char *reason)
{
    ws_graph *graph = new_graph();
    then_launch(graph, kernel, launch);
    then_apply(graph, kernel_named("shift"), x, 2);
    ws_graph *optimised = new_checked(graph, NULL, BUFFERS(x));
    check_nodes(optimised, 2);
    check_note(optimised, WS_PASS_FUSE, false, reason);
}

TEST(the_report_says_why_kernels_stay_apart)
{
    ws_buffer *x = new_data();
    ws_kernel *scale = kernel_named("scale");
    const ws_launch *good = ELEMENTWISE(ws_arg_write(x), ws_arg_f32(3), ws_arg_i32(ITEMS));
    ws_launch launch = *good;
    check_left(x, scale, with_flags(&launch, 0), "not marked");

    launch = *good;
    launch.grid.x++;
    check_left(x, scale, &launch, "shapes differ");

    launch = *good;
    launch.shared_bytes = 16;
    check_left(x, scale, &launch, "shared memory");

    check_left(x, scale,
               ELEMENTWISE(ws_arg_range(WS_ARG_WRITE, x, 4, WS_TO_END), ws_arg_f32(3),
                           ws_arg_i32(ITEMS - 1)),
               "overlap without being the same");
    check_left(x, scale,
               ELEMENTWISE(ws_arg_pointer(ws_buffer_native(x)), ws_arg_f32(3), ws_arg_i32(ITEMS)),
               "unmarked pointer");
    check_left(x, new_kernel_of("__device__ float gain = 2;\n" APPLY("v *= gain"), "apply"), good,
               "has variables");
    check_left(x,
               new_kernel_from((ws_kernel_source){.code = APPLY("v /= a"),
                                                  .entry = "apply",
                                                  .options = (const char *[]){"--use_fast_math"},
                                                  .option_count = 1}),
               good, "different options");
}

int run_fusion_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_product_and_a_sum_with_clashing_names_are_fused_without_contraction),
        CASE(contraction_inside_a_kernel_stays_and_the_cache_serves_the_second_fusion),
        CASE(stages_share_no_product_of_the_index),
        CASE(each_kernel_keeps_its_own_headers_and_defines),
        CASE(a_header_in_memory_may_include_its_neighbour),
        CASE(templates_halves_and_overloads_of_built_in_functions_keep_their_meaning),
        CASE(a_macro_that_another_kernels_header_would_change_is_not_fused),
        CASE(values_flow_through_several_buffers),
        CASE(grid_stride_loops_and_two_dimensions_meet_in_memory),
        CASE(a_chain_is_split_around_a_kernel_with_elements_of_another_size),
        CASE(the_report_says_why_kernels_stay_apart),
    };
    return cmocka_run_group_tests_name("fusion", tests, NULL, NULL);
}
