/* The passes that change a graph's nodes and edges. */

#include "optimiser/fixture.h"

static void then_smear(ws_graph *graph, ws_arg target, ws_arg source, int count)
{
    then_launch(graph, kernel_named("smear"),
                LAUNCH(1, 1, target, source, ws_arg_u32(3), ws_arg_i32(count)));
}

/* A kernel that is not element-wise, and touches one buffer. */
static void then_stir(ws_graph *graph, ws_buffer *buffer)
{
    then_smear(graph, ws_arg_write(buffer), ws_arg_read(buffer), ITEMS);
}

static bool stay_ordered(const ws_graph *optimised, ws_node earlier, ws_node later)
{
    return is_ordered(optimised, place_of(optimised, earlier), place_of(optimised, later));
}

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

static void check_edge(const ws_graph *graph, ws_node node, size_t index, ws_node from,
                       ws_edge_kind kind)
{
    ws_node found;
    ws_edge_kind found_kind;
    assert_ok(ws_graph_get_edge(graph, node, index, &found, &found_kind));
    assert_int_equal(found, from);
    assert_int_equal(found_kind, kind);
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

TEST(a_path_through_a_programmatic_edge_makes_no_edge_redundant)
{
    ws_buffer *number = new_ints(1);
    ws_kernel *append = new_kernel("append");
    ws_graph *graph = new_graph();
    then_launch(graph, append, APPEND(number, 1));
    then_launch(graph, append, with_flags(APPEND(number, 2), WS_LAUNCH_OVERLAP));
    assert_ok(ws_graph_add_launch(graph, AFTER(0, 1), append, APPEND(number, 3), NULL));

    ws_graph *optimised = new_optimised(graph, NULL);
    check_edge(optimised, 1, 0, 0, WS_EDGE_SIGNAL);
    check_edge(optimised, 2, 0, 0, WS_EDGE_END);
    check_edge(optimised, 2, 1, 1, WS_EDGE_END);
}

TEST(children_are_flattened_unless_that_is_switched_off)
{
    ws_buffer *a = new_data(), *b = new_data();
    ws_graph *child = new_graph(), *graph = new_graph();
    then_stir(child, a);
    then_stir(child, b);
    for (int round = 0; round < 2; round++)
        assert_ok(ws_graph_add_child(graph, after_last(graph), child, NULL));

    ws_graph *optimised = new_checked(graph, NULL, BUFFERS(a, b));
    assert_int_equal(report_of(optimised).depth_after, 2);
    assert_int_equal(report_of(optimised).changes[WS_PASS_FLATTEN], 2);
    assert_int_equal(
        report_of(new_checked(graph, WITHOUT(WS_PASS_FLATTEN), BUFFERS(a, b))).depth_after, 4);
}

TEST(empty_nodes_and_implied_edges_go_but_a_wide_join_stays)
{
    enum { WIDE = 5 };
    ws_buffer *a = new_data();
    ws_graph *graph = new_graph();
    then_stir(graph, a);
    assert_ok(ws_graph_add_empty(graph, AFTER(0), NULL));
    then_stir(graph, a);
    assert_ok(ws_graph_add_fill(graph, AFTER(0, 2), a, 0, 4, &(int){1}, 4, NULL));

    ws_graph *optimised = new_optimised(graph, ONLY(WS_PASS_EMPTY_NODES));
    assert_int_equal(place_of(optimised, 1), WS_NO_NODE);
    assert_true(report_of(optimised).edges_after == 3 && stay_ordered(optimised, 0, 2));
    optimised = new_optimised(graph, ONLY(WS_PASS_REDUNDANT_EDGES));
    assert_true(report_of(optimised).nodes_after == 4 && report_of(optimised).edges_after == 3);

    ws_graph *wide = new_graph();
    for (int index = 0; index <= 2 * WIDE; index++) {
        if (index == WIDE)
            assert_ok(ws_graph_add_empty(wide, AFTER(0, 1, 2, 3, 4), NULL));
        else
            assert_ok(ws_graph_add_fill(wide, index < WIDE ? FIRST : AFTER(WIDE), a,
                                        8 * (size_t)index, 4, &index, 4, NULL));
    }
    check_note(new_optimised(wide, ONLY(WS_PASS_EMPTY_NODES)), WS_PASS_EMPTY_NODES, false,
               "25 edges");
}

TEST(adjacent_fills_and_copies_are_merged_in_either_direction_and_across_other_work)
{
    ws_buffer *a = new_data(), *b = new_data(), *c = new_data(), *d = new_data();
    ws_graph *graph = new_graph();
    then_fill(graph, a, 100, 100, 0x07070707);
    assert_ok(ws_graph_add_fill(graph, after_last(graph), a, 200, 3, &(char){7}, 1, NULL));
    then_stir(graph, d);
    then_fill(graph, a, 0, 100, 0x07070707);
    for (size_t piece = 4; piece-- > 0;)
        then_copy(graph, b, 40 * piece, c, 8 + 40 * piece, 40);

    ws_graph *optimised = new_checked(graph, NULL, BUFFERS(a, b, c, d));
    check_nodes(optimised, 3);
    assert_int_equal(node_info(optimised, place_of(optimised, 3)).bytes, 203);
    assert_int_equal(node_info(optimised, place_of(optimised, 4)).bytes, 160);
    check_nodes(new_optimised(graph, WITHOUT(WS_PASS_MERGE)), 8);
}

TEST(the_report_says_why_adjacent_transfers_stay_apart)
{
    static const int host[2] = {1, 2};
    ws_buffer *a = new_data(), *b = new_data();
    ws_graph *graph = new_graph();
    then_fill(graph, a, 0, 4, 1);
    then_fill(graph, a, 4, 4, 2);
    then_copy(graph, a, 140, a, 100, 40);
    then_copy(graph, a, 180, a, 140, 40);
    then_copy(graph, a, 400, b, 0, 4);
    then_copy(graph, a, 404, b, 8, 4);
    for (size_t index = 0; index < 2; index++)
        assert_ok(ws_graph_add_upload(graph, after_last(graph), a, 800 + 4 * index, &host[index], 4,
                                      NULL));
    then_fill(graph, b, 1000, 4, 5);
    then_smear(graph, ws_arg_range(WS_ARG_WRITE, b, 1000, 8), ws_arg_range(WS_ARG_READ, b, 1000, 8),
               2);
    then_fill(graph, b, 1004, 4, 5);

    ws_graph *optimised = new_checked(graph, NULL, BUFFERS(a, b));
    check_nodes(optimised, 11);
    static const char *const reasons[] = {"patterns differ", "reads what the other writes",
                                          "sources are not adjacent", "host memory",
                                          "wait for different nodes"};
    for (size_t index = 0; index < COUNT_OF(reasons); index++)
        check_note(optimised, WS_PASS_MERGE, false, reasons[index]);
}

TEST(large_transfers_are_merged_only_if_no_work_waits_for_just_one)
{
    const size_t half = 1 << 20;
    ws_buffer *a = new_ints(half / 2);
    for (size_t is_awaited = 0; is_awaited < 2; is_awaited++) {
        ws_graph *graph = new_graph();
        then_fill(graph, a, 0, half, 1);
        if (is_awaited)
            then_copy(graph, new_data(), 0, a, 0, BYTES);
        then_fill(graph, a, half, half, 1);
        check_nodes(new_optimised(graph, NULL), is_awaited ? 3 : 1);
    }
}

TEST(joining_never_makes_a_record_wait_for_a_wait)
{
    ws_buffer *a = new_data();
    ws_graph *graph = new_graph();
    then_apply(graph, kernel_named("scale"), a, 2);
    assert_ok(ws_graph_add_record(graph, AFTER(0), new_event(false), NULL));
    assert_ok(ws_graph_add_wait(graph, FIRST, new_event(false), NULL));
    assert_ok(ws_graph_add_launch(graph, AFTER(0, 2), kernel_named("shift"),
                                  ELEMENTWISE(ws_arg_write(a), ws_arg_f32(1), ws_arg_i32(ITEMS)),
                                  NULL));

    ws_buffer *b = new_data();
    assert_ok(ws_graph_add_fill(graph, AFTER(2), b, 0, 4, "", 1, NULL));
    assert_ok(ws_graph_add_fill(graph, FIRST, b, 4, 4, "", 1, NULL));
    assert_ok(ws_graph_add_record(graph, AFTER(5), new_event(false), NULL));

    ws_graph *optimised = new_optimised(graph, NULL);
    check_nodes(optimised, 7);
    check_note(optimised, WS_PASS_FUSE, false, "other work waits");
    check_note(optimised, WS_PASS_MERGE, false, "wait for different nodes");
}

TEST(writes_that_are_wholly_overwritten_unread_are_dropped)
{
    ws_buffer *a = new_data(), *b = new_data(), *c = new_data();
    ws_graph *graph = new_graph();
    then_fill(graph, a, 0, BYTES, 1);
    then_assign(graph, b, a);
    then_fill(graph, b, 0, 400, 2);
    then_copy(graph, b, 400, c, 0, BYTES - 400);
    then_assign(graph, a, c);

    ws_graph *optimised = new_checked(graph, NULL, BUFFERS(a, b, c));
    check_nodes(optimised, 3);
    assert_true(place_of(optimised, 0) == WS_NO_NODE && place_of(optimised, 1) == WS_NO_NODE);
    check_note(optimised, WS_PASS_DEAD_WRITES, true, "node 4 overwrites");
}

TEST(a_fill_stays_before_a_kernel_that_writes_only_part_of_the_buffer)
{
    ws_buffer *a = new_data(), *b = new_data();
    ws_arg targets[] = {ws_arg_write(a), ws_arg_range(WS_ARG_OVERWRITE, a, 0, BYTES / 2)};
    for (size_t index = 0; index < COUNT_OF(targets); index++) {
        ws_graph *graph = new_graph();
        then_fill(graph, a, 0, BYTES, 7);
        then_launch(
            graph, kernel_named("assign"),
            ELEMENTWISE(targets[index], ws_arg_read(b), ws_arg_u32(0), ws_arg_i32(ITEMS / 2)));

        ws_graph *optimised = new_checked(graph, NULL, BUFFERS(a));
        check_nodes(optimised, 2);
        assert_true(stay_ordered(optimised, 0, 1));
        if (index)
            check_note(optimised, WS_PASS_DEAD_WRITES, false, "only a part");
    }
}

TEST(a_write_stays_if_its_overwriter_reads_it_or_it_may_do_more)
{
    ws_buffer *a = new_data(), *b = new_data();
    ws_graph *graph = new_graph();
    then_fill(graph, a, 0, BYTES, 7);
    then_assign(graph, a, a);
    then_stir(graph, b);
    then_fill(graph, b, 0, BYTES, 8);

    ws_graph *optimised = new_checked(graph, NULL, BUFFERS(a, b));
    check_nodes(optimised, 4);
    check_note(optimised, WS_PASS_DEAD_WRITES, false, "may do more than write");
}

TEST(an_optimised_graph_can_be_named_cloned_and_nested_but_not_extended)
{
    ws_buffer *a = new_data(), *b = new_data();
    ws_graph *graph = new_graph(), *outer = new_graph(), *clone, *refused;
    check_nodes(new_checked(graph, NULL, BUFFERS(a)), 0);
    then_stir(graph, a);
    then_stir(graph, b);

    ws_graph *optimised = new_optimised(graph, OPTIONS(.name = "fast"));
    assert_string_equal(ws_graph_name(optimised), "fast");
    assert_ok(ws_graph_clone(optimised, NULL, &clone));
    assert_int_equal(report_of(own_graph(clone)).edges_after, 0);
    assert_ok(ws_graph_add_child(outer, FIRST, clone, NULL));
    check_same_bytes(new_executable(graph), new_executable(outer), BUFFERS(a, b));

    ws_optimizer_report report = {.struct_size = sizeof report};
    ws_optimizer_note note = {.struct_size = sizeof note};
    ws_node node;
    assert_fails(ws_graph_add_empty(clone, FIRST, NULL), WS_INVALID, "takes no more nodes");
    assert_fails(ws_graph_get_report(graph, &report), WS_INVALID, "not a result");
    assert_fails(ws_graph_get_note(clone, 9, &note), WS_INVALID, "no note 9");
    assert_fails(ws_graph_get_place(clone, 2, &node), WS_INVALID, "no node 2");
    assert_fails(ws_graph_optimize(graph, OPTIONS(.name = "fast"), &refused), WS_INVALID,
                 "already has");
    assert_fails(ws_graph_optimize(graph, OPTIONS(.temporary_count = 1), &refused), WS_INVALID,
                 "temporary 0 of 1 is NULL");
    assert_null(refused);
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

int run_pass_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(chains_that_took_turns_on_one_stream_become_parallel),
        CASE(wrapped_buffers_conflict_by_address),
        CASE(nodes_that_may_touch_anything_keep_their_order),
        CASE(parallel_branches_gain_no_order_even_where_their_marks_conflict),
        CASE(programmatic_edges_and_priorities_survive_optimising),
        CASE(a_path_through_a_programmatic_edge_makes_no_edge_redundant),
        CASE(children_are_flattened_unless_that_is_switched_off),
        CASE(empty_nodes_and_implied_edges_go_but_a_wide_join_stays),
        CASE(adjacent_fills_and_copies_are_merged_in_either_direction_and_across_other_work),
        CASE(the_report_says_why_adjacent_transfers_stay_apart),
        CASE(large_transfers_are_merged_only_if_no_work_waits_for_just_one),
        CASE(joining_never_makes_a_record_wait_for_a_wait),
        CASE(writes_that_are_wholly_overwritten_unread_are_dropped),
        CASE(a_fill_stays_before_a_kernel_that_writes_only_part_of_the_buffer),
        CASE(a_write_stays_if_its_overwriter_reads_it_or_it_may_do_more),
        CASE(an_optimised_graph_can_be_named_cloned_and_nested_but_not_extended),
        CASE(a_large_wide_graph_is_optimised_the_same_way_each_time),
        CASE(an_ordering_is_kept_through_a_very_wide_join),
        CASE(a_graph_with_too_many_parallel_conflicts_keeps_its_edges),
    };
    return cmocka_run_group_tests_name("passes", tests, NULL, NULL);
}
