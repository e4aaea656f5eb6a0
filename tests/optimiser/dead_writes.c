/* Dropping the writes that nothing reads. */
#include "optimiser/fixture.h"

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

int run_dead_write_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(writes_that_are_wholly_overwritten_unread_are_dropped),
        CASE(a_fill_stays_before_a_kernel_that_writes_only_part_of_the_buffer),
        CASE(a_write_stays_if_its_overwriter_reads_it_or_it_may_do_more),
    };
    return cmocka_run_group_tests_name("dead writes", tests, NULL, NULL);
}
