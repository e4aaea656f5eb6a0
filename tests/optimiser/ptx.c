/* A fused kernel's source is the same for every device, so NVRTC can judge it without a GPU. */
#include <stdlib.h>
#include <string.h>

#include "backend/cuda/image.h"
#include "kernel/kernel.h"
#include "kernel/recipe.h"
#include "optimiser/fixture.h"

/* NULL without NVRTC. */
static ws_kernel_binary *create_binary(ws_kernel_source source, const char *target)
{
    ws_kernel_cache_options options = {.struct_size = sizeof options, .backend = WS_BACKEND_CUDA};
    source.struct_size = sizeof source;
    source.target = target;

    ws_kernel_cache *cache = NULL;
    ws_kernel_binary *binary = NULL;
    ws_status status = ws_kernel_cache_create(NULL, &options, &cache);
    if (status == WS_OK)
        status = ws_kernel_cache_build(cache, &source, NULL, &binary);
    ws_kernel_cache_release(cache);
    assert_that(status == WS_OK || status == WS_UNAVAILABLE, "%s", ws_last_error());
    return binary;
}

char *create_ptx(const ws_kernel *kernel)
{
    ws_kernel_binary *binary = create_binary(kernel->recipe->request.source, "compute_80");
    char *ptx = binary ? strndup(binary->code, binary->code_size) : NULL;
    ws_kernel_binary_free(binary);
    return ptx;
}

static size_t count_in(const char *ptx, const char *instruction)
{
    size_t count = 0;
    for (; (ptx = strstr(ptx, instruction)); ptx++)
        count++;
    return count;
}

/* One path loads and stores once, and the other once for each stage. Each has every stage's own
 * arithmetic, and no more. */
TEST(fused_ptx_has_one_load_one_store_and_only_the_kernels_own_contractions)
{
    static const char *const entries[] = {"affine", "scale", "shift", "scale", "affine"};
    ws_buffer *x = new_data();
    ws_graph *graph = new_graph();
    for (size_t index = 0; index < COUNT_OF(entries); index++)
        then_apply(graph, kernel_named(entries[index]), x, 2);

    char *ptx = create_ptx(node_info(new_optimised(graph, NULL), 0).kernel);
    if (!ptx)
        test_skip("this needs NVRTC");
    size_t counts[] = {count_in(ptx, "ld.global"),  count_in(ptx, "st.global"),
                       count_in(ptx, "fma.rn.f32"), count_in(ptx, "mul.f32"),
                       count_in(ptx, "add.f32"),    count_in(ptx, ".local")};
    free(ptx);

    const size_t wanted[] = {1 + 5, 1 + 5, 2 * 2, 2 * 2, 2 * 1, 0};
    for (size_t index = 0; index < COUNT_OF(wanted); index++)
        assert_that(counts[index] == wanted[index], "count %zu is %zu, not %zu", index,
                    counts[index], wanted[index]);
}

static void check_variables(const char *code, bool wanted)
{
    ws_kernel_source source = {.code = code, .entry = "run"};
    assert_that(new_kernel_from(source)->facts.is_self_contained != wanted, "%s misjudged %s",
                suite.name, code);
#ifdef WS_HAVE_CUDA
    for (int is_cubin = 0; is_cubin < 2; is_cubin++) {
        ws_kernel_binary *binary = create_binary(source, is_cubin ? "sm_80" : "compute_80");
        bool found =
            binary ? ws_cuda_image_has_variables(binary->code, binary->code_size,
                                                 is_cubin ? WS_CUDA_IMAGE_CUBIN : WS_CUDA_IMAGE_PTX)
                   : wanted;
        ws_kernel_binary_free(binary);
        assert_that(found == wanted, "the %s was misjudged: %s", is_cubin ? "cubin" : "PTX", code);
    }
#endif
}

#define RUN(body) "extern \"C\" __global__ void run(float *x) { " body "; }"

TEST(only_code_that_uses_a_variable_counts_as_having_one)
{
    check_variables("constexpr float k = 2; struct s { static constexpr int z = 4; };" RUN(
                        "__shared__ float t[2]; t[0] = sinf(*x) * k + s::z; assert(t[0] > 0); "
                        "printf(\"%f\", t[0])"),
                    false);
    check_variables("static __device__ float sum;" RUN("*x = sum += *x"), true);
    check_variables("namespace n { __constant__ float table[4]; }" RUN("*x = n::table[1]"), true);
    check_variables(RUN("static float sum; *x = sum += *x"), true);
}

int run_ptx_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(fused_ptx_has_one_load_one_store_and_only_the_kernels_own_contractions),
        CASE(only_code_that_uses_a_variable_counts_as_having_one),
    };
    return cmocka_run_group_tests_name("fused PTX", tests, NULL, NULL);
}
