/* Kernels that are C functions, and the CPU in a forked child. */
#include <string.h>

#include "conformance/suite.h"

static ws_kernel *new_function(ws_block_function function, const size_t *sizes, size_t count)
{
    need_feature(WS_FEATURE_C_FUNCTIONS, "C functions");
    ws_function_source source = {sizeof source, function, "function", sizes, count};
    ws_kernel *kernel;
    assert_ok(ws_kernel_from_function(suite.device, &source, &kernel));
    return own_kernel(kernel);
}

static void mark_block(const ws_block *block, void *const *args)
{
    int *visits = *(int **)args[0];
    bool right = (uintptr_t)block->shared % 64 == 0 && (uintptr_t)args[0] % 16 == 0 &&
                 block->size.x == 5 && block->size.y == 1;
    memset(block->shared, 1, block->shared_bytes);
    visits[(block->index.z * block->grid.y + block->index.y) * block->grid.x + block->index.x] +=
        right ? 1 : 100;
}

TEST(each_block_runs_once_with_its_scratch_memory)
{
    enum { BLOCKS = 101 * 7 * 3 };
    ws_kernel *kernel = new_function(mark_block, (size_t[]){sizeof(void *)}, 1);
    ws_buffer *visits = new_ints(BLOCKS + 1);
    ws_launch launch = *LAUNCH(1, 5, ws_arg_write(visits));
    launch.grid = (ws_dim3){101, 7, 3};
    launch.shared_bytes = 1000;
    assert_ok(ws_stream_launch(suite.stream, kernel, &launch));
    for (size_t block = 0; block <= BLOCKS; block++)
        assert_int_equal(int_at(visits, block), block < BLOCKS);

    assert_fails(ws_stream_launch(suite.stream, kernel, LAUNCH(1, 1, ws_arg_i32(0))), WS_INVALID,
                 "the kernel takes 8");
}

enum { MANY = 60 };

static void sum_arguments(const ws_block *block, void *const *args)
{
    (void)block;
    for (int index = 1; index < MANY; index++)
        **(int **)args[0] += *(int *)args[index];
}

TEST(a_launch_may_have_many_arguments_but_not_too_many_bytes)
{
    static char large[40000];
    ws_kernel *kernel = new_function(sum_arguments, NULL, 0);
    ws_buffer *sum = new_ints(1);
    ws_arg args[MANY] = {ws_arg_write(sum)};
    for (int index = 1; index < MANY; index++)
        args[index] = ws_arg_i32(index);

    ws_launch launch = {.struct_size = sizeof launch, .grid.x = 1, .args = args, .arg_count = MANY};
    assert_ok(ws_stream_launch(suite.stream, kernel, &launch));
    assert_int_equal(int_at(sum, 0), MANY * (MANY - 1) / 2);

    args[MANY - 1] = ws_arg_opaque(large, sizeof large);
    assert_fails(ws_stream_launch(suite.stream, kernel, &launch), WS_OVER_LIMIT, "more than");
}

static atomic_int arrivals;
static atomic_int meetings;

static void meet_all(const ws_block *block, void *const *args)
{
    (void)args;
    arrivals++;
    for (int waited = 0; arrivals < (int)block->grid.x && waited < 5000; waited++)
        sleep_milliseconds(1);
    meetings += arrivals == (int)block->grid.x;
}

TEST(blocks_spread_over_all_workers_while_host_functions_block)
{
    ws_kernel *kernel = new_function(meet_all, NULL, 0);
    arrivals = 0;
    meetings = 0;
    for (int stream = 0; stream < 5; stream++)
        close_gate(new_stream());

    ws_launch launch = {.struct_size = sizeof launch, .grid.x = suite.info.units};
    assert_ok(ws_stream_launch(suite.stream, kernel, &launch));
    assert_ok(ws_stream_synchronize(suite.stream));
    assert_int_equal(meetings, suite.info.units);
}

static struct {
    ws_stream *busy;
    ws_event *pending;
    ws_executable *executable;
    ws_buffer *number;
} inherited;

static bool use_inherited(void)
{
    int *number = ws_buffer_host(inherited.number);
    return ws_stream_synchronize(inherited.busy) == WS_DEVICE_ERROR &&
           strstr(ws_last_error(), "forked") &&
           ws_event_synchronize(inherited.pending) == WS_DEVICE_ERROR &&
           ws_stream_replay(suite.stream, inherited.executable) == WS_OK &&
           ws_stream_synchronize(suite.stream) == WS_OK && *number == 44;
}

TEST(a_forked_child_can_use_the_cpu)
{
    if (suite.info.backend != WS_BACKEND_CPU)
        test_skip("only the CPU can be used after a fork");

    ws_graph *graph = new_graph();
    inherited.number = new_ints(1);
    assert_ok(
        ws_graph_add_launch(graph, FIRST, new_kernel("append"), APPEND(inherited.number, 4), NULL));
    inherited.executable = new_executable(graph);
    inherited.busy = new_stream();
    inherited.pending = new_event(false);
    replay(inherited.executable);
    assert_int_equal(int_at(inherited.number, 0), 4);

    close_gate(inherited.busy);
    assert_ok(ws_stream_replay(inherited.busy, inherited.executable));
    assert_ok(ws_stream_record(inherited.busy, inherited.pending));
    in_forked_child(use_inherited);

    open_gate();
    assert_ok(ws_stream_synchronize(inherited.busy));
    assert_int_equal(int_at(inherited.number, 0), 44);
}

int run_function_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(each_block_runs_once_with_its_scratch_memory),
        CASE(a_launch_may_have_many_arguments_but_not_too_many_bytes),
        CASE(blocks_spread_over_all_workers_while_host_functions_block),
        CASE(a_forked_child_can_use_the_cpu),
    };
    return cmocka_run_group_tests_name("functions", tests, NULL, NULL);
}
