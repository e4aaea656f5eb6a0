/* A fused kernel's source is the same for every device, so NVRTC can judge it without a GPU. */
#include <stdlib.h>
#include <string.h>

#include "kernel/kernel.h"
#include "kernel/recipe.h"
#include "optimiser/fixture.h"

char *create_ptx(const ws_kernel *kernel)
{
    ws_kernel_cache_options options = {.struct_size = sizeof options, .backend = WS_BACKEND_CUDA};
    ws_kernel_source source = kernel->recipe->request.source;
    source.struct_size = sizeof source;
    source.target = "compute_80";

    ws_kernel_cache *cache = NULL;
    ws_kernel_binary *binary = NULL;
    ws_status status = ws_kernel_cache_create(NULL, &options, &cache);
    if (status == WS_OK)
        status = ws_kernel_cache_build(cache, &source, NULL, &binary);
    ws_kernel_cache_release(cache);
    if (status == WS_UNAVAILABLE)
        return NULL;

    assert_ok(status);
    char *ptx = strndup(binary->code, binary->code_size);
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

int run_ptx_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(fused_ptx_has_one_load_one_store_and_only_the_kernels_own_contractions),
    };
    return cmocka_run_group_tests_name("fused PTX", tests, NULL, NULL);
}
