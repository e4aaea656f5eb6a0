/* Capturing a real library's work. cuBLAS is loaded at run time, so nothing needs it to build. */
#include <dlfcn.h>

#include "conformance/driver.h"

enum { SIDE = 256, CELLS = SIDE * SIDE, WORKSPACE_INTS = 8 << 20 };

static struct {
    void *library;
    void *handle;
} blas;

static void *blas_symbol(const char *name)
{
    void *address = dlsym(blas.library, name);
    assert_that(address, "cuBLAS has no %s", name);
    return address;
}

static void start_blas(bool with_workspace)
{
    enter_context();
    const char *names[] = {"libcublas.so.13", "libcublas.so.12",
                           "/usr/local/cuda/lib64/libcublas.so"};
    for (size_t index = 0; !blas.library && index < COUNT_OF(names); index++)
        blas.library = dlopen(names[index], RTLD_NOW);
    if (!blas.library)
        test_skip("cuBLAS is not installed");

    int (*create)(void **) = blas_symbol("cublasCreate_v2");
    int (*set_stream)(void *, CUstream) = blas_symbol("cublasSetStream_v2");
    int (*set_workspace)(void *, void *, size_t) = blas_symbol("cublasSetWorkspace_v2");
    assert_int_equal(create(&blas.handle), 0);
    assert_int_equal(set_stream(blas.handle, ws_stream_native(suite.stream)), 0);
    if (with_workspace)
        assert_int_equal(set_workspace(blas.handle, ws_buffer_native(new_ints(WORKSPACE_INTS)),
                                       WORKSPACE_INTS * sizeof(int)),
                         0);
}

static void stop_blas(void)
{
    int (*destroy)(void *) = blas_symbol("cublasDestroy_v2");
    assert_int_equal(destroy(blas.handle), 0);
}

/* Captures: our fill of a matrix with `value`, cuBLAS squaring it, and our copy of one cell. */
static ws_graph *capture_square(double value, ws_buffer *result)
{
    int (*multiply)(void *, int, int, int, int, int, const double *, const void *, int,
                    const void *, int, const double *, void *, int) = blas_symbol("cublasDgemm_v2");
    ws_buffer *matrix = new_ints(2 * CELLS);
    ws_buffer *square = new_ints(2 * CELLS);
    void *in = ws_buffer_native(matrix);
    const double one = 1;
    const double zero = 0;

    assert_ok(ws_stream_begin_capture(suite.stream, WS_CAPTURE_GLOBAL));
    assert_ok(ws_stream_fill(suite.stream, matrix, 0, CELLS * sizeof value, &value, sizeof value));
    assert_int_equal(multiply(blas.handle, 0, 0, SIDE, SIDE, SIDE, &one, in, SIDE, in, SIDE, &zero,
                              ws_buffer_native(square), SIDE),
                     0);
    assert_ok(
        ws_stream_copy(suite.stream, result, 0, square, (CELLS - 1) * sizeof value, sizeof value));
    return new_captured_graph(suite.stream);
}

static void check_square(ws_executable *executable, double value, ws_buffer *result)
{
    replay(executable);
    assert_ok(ws_stream_synchronize(suite.stream));
    double seen = *(double *)ws_buffer_host(result);
    assert_that(seen == value * value * SIDE, "the square of %g has %g", value, seen);
}

TEST(cublas_work_is_inspected_cloned_nested_and_updated)
{
    start_blas(true);
    ws_buffer *result = new_pinned_ints(2);
    ws_graph *graph = capture_square(3, result);
    print_message("%s", dot_of(graph));

    size_t kernels = 0;
    for (ws_node node = 0; node < ws_graph_node_count(graph); node++)
        kernels += node_info(graph, node).foreign && node_info(graph, node).kind == WS_NODE_LAUNCH;
    assert_true(kernels > 0);
    assert_false(node_info(graph, 0).foreign);

    ws_graph *clone;
    assert_ok(ws_graph_clone(graph, NULL, &clone));
    ws_executable *executable = new_executable(own_graph(clone));
    check_square(executable, 3, result);
    assert_ok(ws_executable_update(executable, capture_square(5, result), NULL));
    check_square(executable, 5, result);

    ws_graph *parent = new_graph();
    assert_ok(ws_graph_add_child(parent, FIRST, graph, NULL));
    check_square(new_executable(parent), 3, result);

    ws_graph *optimised;
    assert_ok(ws_graph_optimize(parent, NULL, &optimised));
    check_square(new_executable(own_graph(optimised)), 3, result);
    stop_blas();
}

/* Without a workspace, cuBLAS may capture allocations of its own. */
TEST(cublas_work_replays_without_a_workspace)
{
    start_blas(false);
    ws_buffer *result = new_pinned_ints(2);
    check_square(new_executable(capture_square(7, result)), 7, result);
    stop_blas();
}

int run_cublas_tests(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_CASE(cublas_work_is_inspected_cloned_nested_and_updated),
        DRIVER_CASE(cublas_work_replays_without_a_workspace),
    };
    return cmocka_run_group_tests_name("cuBLAS", tests, NULL, NULL);
}
