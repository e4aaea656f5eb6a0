#include "conformance/suite.h"

typedef struct record {
    char tag;
    double weight;
    int values[5];
} record;

TEST(every_kind_of_argument_arrives)
{
    need_cuda_c("null pointers");
    const double wanted[] = {-1, 4e9, -5e15, 0x1p63, 0.5, 1e-300, 'w', 2.25, 77, 0};
    double seen[COUNT_OF(wanted)];
    ws_buffer *out = new_ints(2 * COUNT_OF(seen));
    record value = {'w', 2.25, {[4] = 77}};
    assert_ok(ws_stream_launch(suite.stream, new_kernel("echo"),
                               LAUNCH(1, 1, ws_arg_overwrite(out), ws_arg_i32(-1),
                                      ws_arg_u32(4000000000), ws_arg_i64(-5000000000000000),
                                      ws_arg_u64(1ULL << 63), ws_arg_f32(0.5F), ws_arg_f64(1e-300),
                                      ws_arg_bytes(&value, sizeof value), ws_arg_read(NULL))));
    value = (record){0};

    assert_ok(ws_stream_synchronize(suite.stream));
    assert_ok(ws_buffer_read(out, 0, seen, sizeof seen));
    assert_memory_equal(seen, wanted, sizeof seen);
}

TEST(a_range_or_a_pointer_gives_its_first_byte)
{
    need_cuda_c("pointers");
    ws_kernel *append = new_kernel("append");
    ws_buffer *numbers = new_ints(3);
    ws_arg second = ws_arg_range(WS_ARG_WRITE, numbers, 4, WS_TO_END);
    ws_arg third = ws_arg_pointer((int *)ws_buffer_native(numbers) + 2);
    assert_ok(ws_stream_launch(suite.stream, append, LAUNCH(1, 1, second, ws_arg_i32(2))));
    assert_ok(ws_stream_launch(suite.stream, append, LAUNCH(1, 1, third, ws_arg_i32(3))));
    assert_int_equal(int_at(numbers, 0), 0);
    assert_int_equal(int_at(numbers, 1), 2);
    assert_int_equal(int_at(numbers, 2), 3);
}

TEST(each_thread_of_a_three_dimensional_grid_runs_once)
{
    enum { THREADS = 7 * 5 * 3 * 4 * 3 * 2 };
    static int seen[THREADS + 1];
    ws_buffer *visits = new_ints(THREADS + 1);
    ws_launch launch = *LAUNCH(1, 1, ws_arg_write(visits));
    launch.grid = (ws_dim3){7, 5, 3};
    launch.block = (ws_dim3){4, 3, 2};
    assert_ok(ws_stream_launch(suite.stream, new_kernel("visit"), &launch));

    assert_int_equal(int_at(visits, THREADS), 0);
    assert_ok(ws_buffer_read(visits, 0, seen, sizeof seen));
    for (int index = 0; index < THREADS; index++)
        assert_int_equal(seen[index], index + 1);
}

TEST(all_of_the_shared_memory_needs_no_opt_in)
{
    need_cuda_c("`extern __shared__`");
    int count = (int)(suite.info.max_shared_bytes / sizeof(int));
    ws_buffer *values = new_ints(count);
    assert_ok(ws_buffer_write(values, 0, &(int){9}, sizeof(int)));
    ws_launch launch = *LAUNCH(1, 64, ws_arg_write(values), ws_arg_i32(count));
    launch.shared_bytes = count * sizeof(int);

    ws_kernel *reverse = new_kernel("reverse");
    assert_ok(ws_stream_launch(suite.stream, reverse, &launch));
    assert_int_equal(int_at(values, count - 1), 9);

    ws_graph *graph = new_graph();
    assert_ok(ws_graph_add_launch(graph, FIRST, reverse, &launch, NULL));
    replay(new_executable(graph));
    assert_int_equal(int_at(values, 0), 9);

    uint32_t resident = 0;
    assert_ok(ws_kernel_resident_blocks(reverse, 64, launch.shared_bytes, &resident));
    assert_int_equal(resident, suite.info.units);
}

TEST(overlapping_launches_keep_their_order)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    for (int digit = 1; digit <= 8; digit++) {
        ws_launch launch = *APPEND(number, digit);
        launch.flags = WS_LAUNCH_OVERLAP;
        assert_ok(ws_stream_launch(suite.stream, append, &launch));
    }
    assert_int_equal(int_at(number, 0), 12345678);
}

static void check_refused(const ws_launch *launch, ws_status status, const char *text)
{
    check_launch_refused(new_kernel("append"), launch, status, text);
}

TEST(wrong_arguments_are_named)
{
    ws_buffer *number = new_ints(1);
    ws_arg good = ws_arg_write(number);
    ws_arg digit = ws_arg_i32(1);
    check_refused(LAUNCH(1, 1, ws_arg_range(WS_ARG_READ, number, 2, 4), digit), WS_INVALID,
                  "argument 0: 4 bytes at offset 2");
    check_refused(LAUNCH(1, 1, ws_arg_range(WS_ARG_READ, number, 5, WS_TO_END), digit), WS_INVALID,
                  "at offset 5");
    check_refused(LAUNCH(1, 1, good, ws_arg_bytes(NULL, 4)), WS_INVALID, "argument 1: its bytes");
    check_refused(LAUNCH(1, 1, good, ws_arg_of_kind(0)), WS_INVALID, "not a kind of argument");

    ws_launch launch = *APPEND(number, 1);
    launch.args = NULL;
    check_refused(&launch, WS_INVALID, "`args` is NULL");

    ws_kernel_info info = {.struct_size = sizeof info};
    assert_ok(ws_kernel_get_info(new_kernel("append"), &info));
    if (suite_binds())
        return; /* The group "bindings" goes on from here. */
    if (info.arg_count == WS_ARGS_UNKNOWN)
        test_skip("this driver cannot tell a kernel's parameters");
    check_refused(LAUNCH(1, 1, good), WS_INVALID, "append: it takes 2 arguments, not 1");
    check_refused(LAUNCH(1, 1, good, ws_arg_f64(1)), WS_INVALID,
                  "argument 1 has 8 bytes, but the kernel takes 4");
}

TEST(wrong_shapes_are_named)
{
    ws_buffer *number = new_ints(1);
    const ws_launch good = *APPEND(number, 1);
    ws_launch launch = good;
    launch.grid.x = 0;
    check_refused(&launch, WS_INVALID, "the grid's x is 0");

    launch = good;
    launch.grid.y = suite.info.max_grid[1] + 1;
    if (launch.grid.y)
        check_refused(&launch, WS_INVALID, "a grid of 1 x");

    ws_kernel_info info = {.struct_size = sizeof info};
    assert_ok(ws_kernel_get_info(new_kernel("append"), &info));
    launch = good;
    launch.block.z = suite.info.max_block[2] + 1;
    check_refused(&launch, WS_INVALID, "a block of 1 x 1 x");
    launch.block = (ws_dim3){suite.info.max_block_threads, 2, 1};
    check_refused(&launch, WS_INVALID,
                  info.block.x ? "fixes a block" : "more than the kernel's limit");

    launch = good;
    launch.shared_bytes = suite.info.max_shared_bytes + 1;
    check_refused(&launch, WS_INVALID, "shared memory");

    launch = good;
    launch.flags = 1 << 9;
    check_refused(&launch, WS_INVALID, "not a launch flag");

    launch = good;
    launch.struct_size = 0;
    check_refused(&launch, WS_INVALID, "struct_size");
}

TEST(clusters_and_cooperation_are_checked)
{
    ws_buffer *number = new_ints(1);
    ws_launch launch = *APPEND(number, 1);
    launch.grid.x = 3;
    launch.cluster.x = 2;
    if (suite.info.features & WS_FEATURE_CLUSTERS)
        check_refused(&launch, WS_INVALID, "does not divide");
    else
        check_refused(&launch, WS_UNSUPPORTED, "no thread block clusters");

    launch.cluster.x = 0;
    launch.grid.x = 65535;
    launch.flags = WS_LAUNCH_COOPERATIVE;
    if (suite.info.features & WS_FEATURE_COOPERATIVE)
        check_refused(&launch, WS_INVALID, "that fit at once");
    else
        check_refused(&launch, WS_UNSUPPORTED, "no cooperative launches");
}

int run_launch_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_kind_of_argument_arrives),
        CASE(a_range_or_a_pointer_gives_its_first_byte),
        CASE(each_thread_of_a_three_dimensional_grid_runs_once),
        CASE(all_of_the_shared_memory_needs_no_opt_in),
        CASE(overlapping_launches_keep_their_order),
        CASE(wrong_arguments_are_named),
        CASE(wrong_shapes_are_named),
        CASE(clusters_and_cooperation_are_checked),
    };
    return cmocka_run_group_tests_name("launches", tests, NULL, NULL);
}
