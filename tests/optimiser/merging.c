/* Joining copies, and fills, of adjacent ranges. */
#include "optimiser/fixture.h"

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

int run_merge_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(adjacent_fills_and_copies_are_merged_in_either_direction_and_across_other_work),
        CASE(the_report_says_why_adjacent_transfers_stay_apart),
        CASE(large_transfers_are_merged_only_if_no_work_waits_for_just_one),
        CASE(joining_never_makes_a_record_wait_for_a_wait),
    };
    return cmocka_run_group_tests_name("merging", tests, NULL, NULL);
}
