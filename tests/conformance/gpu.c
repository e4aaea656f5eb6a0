/* What only a GPU does. */
#include "conformance/suite.h"

TEST(half_precision_needs_no_flags)
{
    need_cuda();
    ws_buffer *value = new_ints(1);
    assert_ok(ws_buffer_write(value, 0, &(int){4099}, sizeof(int)));
    assert_ok(ws_stream_launch(suite.stream, new_gpu_kernel("round_to_half", "WITH_HALF"),
                               LAUNCH(1, 1, ws_arg_write(value))));
    assert_int_equal(int_at(value, 0), 4100);
}

TEST(cub_needs_no_flags)
{
    need_cuda();
    ws_buffer *sum = new_ints(1);
    assert_ok(ws_stream_launch(suite.stream, new_gpu_kernel("sum_ranks", "WITH_CUB"),
                               LAUNCH(1, 128, ws_arg_overwrite(sum))));
    assert_int_equal(int_at(sum, 0), 127 * 128 / 2);
}

/* Runs the launch on a stream, from a built graph and from a captured one. */
static void check_three_ways(ws_kernel *kernel, const ws_launch *launch, ws_buffer *result,
                             const int *wanted, size_t count)
{
    ws_graph *built = new_graph();
    assert_ok(ws_graph_add_launch(built, FIRST, kernel, launch, NULL));
    assert_ok(ws_stream_begin_capture(suite.stream, WS_CAPTURE_GLOBAL));
    assert_ok(ws_stream_launch(suite.stream, kernel, launch));
    ws_graph *graphs[] = {NULL, built, new_captured_graph(suite.stream)};

    for (size_t way = 0; way < COUNT_OF(graphs); way++) {
        assert_ok(ws_stream_fill(suite.stream, result, 0, count * sizeof(int), "", 1));
        if (graphs[way])
            replay(new_executable(graphs[way]));
        else
            assert_ok(ws_stream_launch(suite.stream, kernel, launch));
        for (size_t index = 0; index < count; index++)
            assert_that(int_at(result, index) == wanted[index], "way %zu: [%zu] is %d, not %d", way,
                        index, int_at(result, index), wanted[index]);
    }
}

TEST(blocks_of_a_cluster_share_memory)
{
    need_feature(WS_FEATURE_CLUSTERS, "clusters");
    const int wanted[] = {1, 2, 3, 0, 5, 6, 7, 4};
    ws_buffer *received = new_ints(COUNT_OF(wanted));
    ws_launch launch = *LAUNCH(COUNT_OF(wanted), 1, ws_arg_overwrite(received));
    launch.cluster.x = 4;
    check_three_ways(new_gpu_kernel("pass_round", "WITH_GROUPS"), &launch, received, wanted,
                     COUNT_OF(wanted));
}

TEST(a_cooperative_grid_synchronises)
{
    need_feature(WS_FEATURE_COOPERATIVE, "cooperative launches");
    ws_kernel *kernel = new_gpu_kernel("count_arrivals", "WITH_GROUPS");
    uint32_t resident = 0;
    assert_ok(ws_kernel_resident_blocks(kernel, 1, 0, &resident));
    assert_true(resident >= suite.info.units);

    ws_buffer *counts = new_ints(2);
    ws_launch launch = *LAUNCH(suite.info.units, 1, ws_arg_write(counts));
    launch.flags = WS_LAUNCH_COOPERATIVE;
    const int wanted[] = {(int)suite.info.units, (int)suite.info.units};
    check_three_ways(kernel, &launch, counts, wanted, COUNT_OF(wanted));
}

/* Only a kernel that starts while the one ahead of it still runs can meet that one. */
TEST(an_overlapping_kernel_starts_early)
{
    need_feature(WS_FEATURE_OVERLAP, "overlapping launches");
    need_concurrency();
    ws_kernel *meet = new_kernel("meet");
    ws_buffer *counts = new_ints(2);
    ws_launch launch = *LAUNCH(1, 1, ws_arg_write(counts));
    launch.flags = WS_LAUNCH_OVERLAP;
    for (int round = 0; round < 2; round++)
        assert_ok(ws_stream_launch(suite.stream, meet, &launch));
    assert_int_equal(int_at(counts, 1), 2);

    assert_ok(ws_stream_begin_capture(suite.stream, WS_CAPTURE_GLOBAL));
    assert_ok(ws_stream_fill(suite.stream, counts, 0, 8, "", 1));
    for (int round = 0; round < 2; round++)
        assert_ok(ws_stream_launch(suite.stream, meet, &launch));
    replay(new_executable(new_captured_graph(suite.stream)));
    assert_int_equal(int_at(counts, 1), 2);
}

int run_gpu_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(half_precision_needs_no_flags),      CASE(cub_needs_no_flags),
        CASE(blocks_of_a_cluster_share_memory),   CASE(a_cooperative_grid_synchronises),
        CASE(an_overlapping_kernel_starts_early),
    };
    return cmocka_run_group_tests_name("GPU", tests, NULL, NULL);
}
