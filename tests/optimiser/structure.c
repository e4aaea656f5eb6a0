/* Children, empty nodes and implied edges, and what an optimised graph allows. */
#include "optimiser/fixture.h"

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

int run_structure_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_path_through_a_programmatic_edge_makes_no_edge_redundant),
        CASE(children_are_flattened_unless_that_is_switched_off),
        CASE(empty_nodes_and_implied_edges_go_but_a_wide_join_stays),
        CASE(an_optimised_graph_can_be_named_cloned_and_nested_but_not_extended),
    };
    return cmocka_run_group_tests_name("structure", tests, NULL, NULL);
}
