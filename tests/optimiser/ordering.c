/* Which orderings are dropped, and which must stay. */
#include "optimiser/fixture.h"

TEST(chains_that_took_turns_on_one_stream_become_parallel)
{
    ws_buffer *buffers[] = {new_data(), new_data(), new_data(), NULL};
    ws_buffer *shared = new_data();
    assert_ok(ws_stream_begin_capture(suite.stream, WS_CAPTURE_GLOBAL));
    for (int index = 0; index < 12; index++)
        assert_ok(ws_stream_launch(suite.stream, kernel_named("blend"),
                                   OVER_ITEMS(ws_arg_write(buffers[index % 3]), ws_arg_read(shared),
                                              ws_arg_u32(index), ws_arg_i32(ITEMS))));
    ws_graph *graph = new_captured_graph(suite.stream);

    ws_optimizer_report report = report_of(new_checked(graph, NULL, buffers));
    assert_true(report.nodes_before == 12 && report.edges_before == 11 &&
                report.depth_before == 12);
    assert_true(report.nodes_after == 12 && report.edges_after == 9 && report.depth_after == 4);
    assert_int_equal(report.changes[WS_PASS_PARALLELIZE], 11);
    assert_int_equal(report_of(new_optimised(graph, WITHOUT(WS_PASS_PARALLELIZE))).depth_after, 12);
    assert_int_equal(graph_stats(graph).optimizations, 2);
    assert_int_equal(graph_stats(graph).edges, 11);
}

TEST(wrapped_buffers_conflict_by_address)
{
    ws_buffer *whole = new_data(), *tail;
    assert_ok(
        ws_buffer_wrap(suite.device, (char *)ws_buffer_native(whole) + 400, 400, NULL, &tail));
    ws_graph *graph = new_graph();
    then_fill(graph, own_buffer(tail), 0, 400, 1);
    then_fill(graph, whole, 0, 400, 2);
    then_fill(graph, whole, 796, 8, 3);

    ws_graph *optimised = new_checked(graph, NULL, BUFFERS(whole));
    assert_false(stay_ordered(optimised, 0, 1));
    assert_true(stay_ordered(optimised, 0, 2));
}

TEST(nodes_that_may_touch_anything_keep_their_order)
{
    static const char *const reasons[] = {"host function",      "records an event",
                                          "waits for an event", "unmarked pointer",
                                          "has variables",      "no marked range"};
    static atomic_int calls;
    ws_buffer *a = new_data(), *b = new_data(), *c = new_data();
    ws_kernel *counting = new_kernel_of(
        "__device__ int count; extern \"C\" __global__ void run(int *x) { *x = ++count; }", "run");
    for (size_t kind = 0; kind < COUNT_OF(reasons); kind++) {
        ws_graph *graph = new_graph();
        then_fill(graph, a, 0, BYTES, 1);
        if (kind == 0)
            assert_ok(ws_graph_add_call(graph, AFTER(0), count_call, &calls, NULL));
        else if (kind <= 2)
            assert_ok((kind == 1 ? ws_graph_add_record
                                 : ws_graph_add_wait)(graph, AFTER(0), new_event(false), NULL));
        else if (kind == 3)
            then_smear(graph, ws_arg_pointer(ws_buffer_native(b)), ws_arg_read(b), 1);
        else if (kind == 4)
            then_launch(graph, counting, LAUNCH(1, 1, ws_arg_write(b)));
        else
            then_smear(graph, ws_arg_write(NULL), ws_arg_read(NULL), 0);
        then_fill(graph, c, 0, BYTES, 2);
        then_fill(graph, a, 0, BYTES, 3);

        ws_graph *optimised = new_optimised(graph, NULL);
        check_nodes(optimised, 4);
        check_note(optimised, WS_PASS_PARALLELIZE, false, reasons[kind]);
        assert_true(stay_ordered(optimised, 0, 1) && stay_ordered(optimised, 1, 2) &&
                    stay_ordered(optimised, 1, 3));
        assert_false(stay_ordered(optimised, 2, 3));
    }
}

TEST(parallel_branches_gain_no_order_even_where_their_marks_conflict)
{
    static atomic_int calls;
    ws_buffer *a = new_data();
    ws_graph *graph = new_graph();
    then_fill(graph, a, 0, BYTES, 1);
    for (int branch = 0; branch < 2; branch++)
        assert_ok(ws_graph_add_launch(graph, AFTER(0), kernel_named("shift"),
                                      OVER_ITEMS(ws_arg_write(a), ws_arg_f32(0), ws_arg_i32(0)),
                                      NULL));
    assert_ok(ws_graph_add_copy(graph, AFTER(1, 2), new_data(), 0, a, 0, BYTES, NULL));
    assert_ok(ws_graph_add_call(graph, FIRST, count_call, &calls, NULL));

    ws_graph *optimised = new_optimised(graph, NULL);
    assert_int_equal(report_of(optimised).edges_after, 4);
    assert_true(stay_ordered(optimised, 0, 1) && stay_ordered(optimised, 0, 2));
    assert_true(stay_ordered(optimised, 1, 3) && stay_ordered(optimised, 2, 3));
}

TEST(programmatic_edges_and_priorities_survive_optimising)
{
    if (suite.info.backend == WS_BACKEND_CUDA)
        need_feature(WS_FEATURE_OVERLAP, "overlapping launches");
    ws_stream_options options = {.struct_size = sizeof options, .priority = WS_PRIORITY_HIGH};
    ws_stream *urgent;
    assert_ok(ws_stream_create(suite.device, &options, &urgent));
    ws_buffer *number = new_ints(1), *other = new_ints(1);
    ws_kernel *append = new_kernel("append");

    assert_ok(ws_stream_begin_capture(own_stream(urgent), WS_CAPTURE_GLOBAL));
    assert_ok(ws_stream_fill(urgent, number, 0, 4, &(int){1}, 4));
    assert_ok(
        ws_stream_launch(urgent, append, with_flags(APPEND(number, 2), WS_LAUNCH_ELEMENTWISE)));
    assert_ok(ws_stream_launch(urgent, append, with_flags(APPEND(other, 3), WS_LAUNCH_OVERLAP)));
    assert_ok(
        ws_stream_launch(urgent, append, with_flags(APPEND(number, 4), WS_LAUNCH_ELEMENTWISE)));
    ws_graph *optimised = new_optimised(new_captured_graph(urgent), NULL);

    check_nodes(optimised, 4);
    check_note(optimised, WS_PASS_PARALLELIZE, false, "programmatic edge");
    check_edge(optimised, 1, 0, 0, WS_EDGE_END);
    check_edge(optimised, 2, 0, 1, WS_EDGE_SIGNAL);
    check_edge(optimised, 3, 0, 2, WS_EDGE_END);
    assert_true(node_info(optimised, 2).priority > 0);
    assert_has(dot_of(optimised), "\"1\" -> \"2\" [style=dashed");
    replay(new_executable(optimised));
    assert_int_equal(int_at(number, 0), 124);
    assert_int_equal(int_at(other, 0), 3);
}

/* More chains than a node's clock can hold, and then more readers than are followed. */
TEST(a_large_wide_graph_is_optimised_the_same_way_each_time)
{
    enum { CHAINS = 500, LENGTH = 40, READERS = 2000 };
    ws_buffer *a = new_ints(CHAINS), *b = new_ints(CHAINS), *c = new_ints(2 * (size_t)READERS);
    ws_kernel *smear = kernel_named("smear");
    ws_graph *graph = new_graph();
    for (size_t index = 0; index < (size_t)CHAINS * LENGTH; index++)
        then_launch(graph, smear,
                    LAUNCH(1, 1, ws_arg_range(WS_ARG_WRITE, a, index % CHAINS * 4, 4),
                           ws_arg_read(b), ws_arg_u32(1), ws_arg_i32(1)));
    assert_int_equal(report_of(new_optimised(graph, NULL)).depth_after, LENGTH);

    for (size_t index = 0; index < READERS; index++)
        then_launch(graph, smear,
                    LAUNCH(1, 1, ws_arg_range(WS_ARG_WRITE, c, index * 8, 4), ws_arg_read(a),
                           ws_arg_u32(1), ws_arg_i32(1)));
    ws_graph *first = new_optimised(graph, NULL), *second = new_optimised(graph, NULL);
    check_note(first, WS_PASS_PARALLELIZE, false, "too many different ones");
    assert_true(stay_ordered(first, 0, CHAINS * LENGTH) &&
                stay_ordered(first, 7, CHAINS * LENGTH + READERS - 1));
    assert_int_equal(report_of(first).edges_after, report_of(second).edges_after);
    for (ws_node node = 0; node < ws_graph_node_count(first); node++) {
        for (size_t index = 0; index < node_info(first, node).edge_count; index++) {
            ws_node from;
            assert_ok(ws_graph_get_edge(first, node, index, &from, NULL));
            check_edge(second, node, index, from, WS_EDGE_END);
        }
    }
}

/* Each copy's source was filled on one of more branches than a node's clock can hold. */
TEST(an_ordering_is_kept_through_a_very_wide_join)
{
    enum { BRANCHES = 150 };
    ws_buffer *a = new_data(), *b = new_data();
    ws_node roots[BRANCHES];
    ws_graph *graph = new_graph();
    for (size_t branch = 0; branch < BRANCHES; branch++)
        assert_ok(ws_graph_add_fill(graph, FIRST, a, 8 * branch, 4, &branch, 4, &roots[branch]));
    assert_ok(ws_graph_add_empty(graph, (ws_after){roots + 1, BRANCHES - 1}, NULL));
    for (size_t branch = 0; branch < BRANCHES; branch++)
        then_copy(graph, b, 8 * branch, a, 8 * branch, 4);

    ws_graph *optimised = new_optimised(graph, NULL);
    assert_int_equal(report_of(optimised).edges_after, BRANCHES - 1);
    for (ws_node branch = 0; branch < BRANCHES; branch++)
        assert_int_equal(stay_ordered(optimised, branch, BRANCHES + 1 + branch), branch != 0);
}

TEST(a_graph_with_too_many_parallel_conflicts_keeps_its_edges)
{
    enum { BRANCHES = 9000 };
    static atomic_int calls;
    ws_graph *graph = new_graph();
    for (int branch = 0; branch < BRANCHES; branch++) {
        assert_ok(ws_graph_add_call(graph, FIRST, count_call, &calls, NULL));
        assert_ok(ws_graph_add_call(graph, after_last(graph), count_call, &calls, NULL));
    }

    ws_graph *optimised = new_optimised(graph, NULL);
    check_note(optimised, WS_PASS_PARALLELIZE, false, "too many conflicting nodes");
    assert_int_equal(report_of(optimised).edges_after, BRANCHES);
}

int run_ordering_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(chains_that_took_turns_on_one_stream_become_parallel),
        CASE(wrapped_buffers_conflict_by_address),
        CASE(nodes_that_may_touch_anything_keep_their_order),
        CASE(parallel_branches_gain_no_order_even_where_their_marks_conflict),
        CASE(programmatic_edges_and_priorities_survive_optimising),
        CASE(a_large_wide_graph_is_optimised_the_same_way_each_time),
        CASE(an_ordering_is_kept_through_a_very_wide_join),
        CASE(a_graph_with_too_many_parallel_conflicts_keeps_its_edges),
    };
    return cmocka_run_group_tests_name("ordering", tests, NULL, NULL);
}
