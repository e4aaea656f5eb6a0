#include "conformance/suite.h"

TEST(every_kind_of_node_runs_in_order_at_each_replay)
{
    static atomic_int calls;
    static int in;
    static int out;
    calls = 0;
    ws_buffer *number = new_ints(2);
    ws_graph *child = new_graph();
    add_append(child, FIRST, number, 5);

    ws_graph *graph = new_graph();
    ws_node last;
    assert_ok(ws_graph_add_upload(graph, FIRST, number, 4, &in, 4, &last));
    assert_ok(ws_graph_add_copy(graph, AFTER(last), number, 0, number, 4, 4, &last));
    assert_ok(ws_graph_add_empty(graph, AFTER(last, last), &last));
    assert_ok(ws_graph_add_copy(graph, AFTER(last), number, 0, number, 0, 0, &last));
    last = add_append(graph, AFTER(last), number, 4);
    assert_ok(ws_graph_add_child(graph, AFTER(last), child, &last));
    assert_ok(ws_graph_add_download(graph, AFTER(last), number, 0, &out, 4, &last));
    assert_ok(ws_graph_add_fill(graph, AFTER(last), number, 0, 4, &(int){-1}, 4, &last));
    assert_ok(ws_graph_add_call(graph, AFTER(last), count_call, &calls, &last));
    assert_int_equal(last, 8);
    assert_int_equal(ws_graph_node_count(graph), 9);

    ws_executable *executable = new_executable(graph);
    for (in = 1; in <= 3; in++) {
        replay(executable);
        assert_int_equal(int_at(number, 0), -1);
        assert_int_equal(out, in * 100 + 45);
        assert_int_equal(calls, in);
    }
}

TEST(an_empty_graph_replays)
{
    ws_graph *graph = new_graph();
    replay(new_executable(graph));

    ws_buffer *number = new_ints(1);
    ws_node last = add_append(graph, FIRST, number, 1);
    assert_ok(ws_graph_add_child(graph, AFTER(last), new_graph(), &last));
    add_append(graph, AFTER(last), number, 2);
    replay(new_executable(graph));
    assert_int_equal(int_at(number, 0), 12);
}

TEST(independent_branches_run_at_once)
{
    need_concurrency();
    ws_kernel *meet = new_kernel("meet");
    ws_buffer *counts = new_ints(2);
    ws_graph *graph = new_graph();
    for (int branch = 0; branch < 2; branch++)
        assert_ok(
            ws_graph_add_launch(graph, FIRST, meet, LAUNCH(1, 1, ws_arg_write(counts)), NULL));
    replay(new_executable(graph));
    assert_int_equal(int_at(counts, 1), 2);
}

TEST(two_executables_of_one_graph_overlap)
{
    need_concurrency();
    ws_buffer *counts = new_ints(2);
    ws_graph *graph = new_graph();
    assert_ok(ws_graph_add_launch(graph, FIRST, new_kernel("meet"),
                                  LAUNCH(1, 1, ws_arg_write(counts)), NULL));
    ws_executable *first = new_executable(graph);
    ws_executable *second = new_executable(graph);
    ws_stream *other = new_stream();

    assert_ok(ws_stream_replay(other, first));
    replay(second);
    assert_ok(ws_stream_synchronize(other));
    assert_int_equal(int_at(counts, 1), 2);
}

TEST(replays_of_one_executable_take_turns)
{
    ws_buffer *number = new_ints(1);
    ws_graph *graph = new_graph();
    add_append(graph, AFTER(add_append(graph, FIRST, number, 1)), number, 2);
    ws_executable *executable = new_executable(graph);
    replay(executable);
    assert_int_equal(int_at(number, 0), 12);

    replay_twice_in_turn(executable);
    assert_int_equal(int_at(number, 0), 121212);
}

TEST(later_changes_reach_no_executable_and_no_parent)
{
    ws_buffer *number = new_ints(1);
    ws_graph *graph = new_graph();
    ws_node last = add_append(graph, FIRST, number, 1);
    ws_executable *early = new_executable(graph);
    assert_ok(ws_graph_add_child(graph, AFTER(last), graph, &last));
    add_append(graph, AFTER(last), number, 2);

    replay(early);
    replay(new_executable(graph));
    assert_int_equal(int_at(number, 0), 1112);
}

TEST(a_child_waits_and_is_waited_for_as_a_whole)
{
    ws_buffer *numbers[] = {new_ints(1), new_ints(1)};
    ws_graph *child = new_graph();
    ws_graph *graph = new_graph();
    ws_node before[2];
    for (int side = 0; side < 2; side++) {
        add_append(child, FIRST, numbers[side], 2);
        before[side] = add_append(graph, FIRST, numbers[side], 1);
    }

    ws_node middle;
    assert_ok(ws_graph_add_child(graph, (ws_after){before, 2}, child, &middle));
    for (int side = 0; side < 2; side++)
        add_append(graph, AFTER(middle), numbers[side], 3);
    replay(new_executable(graph));
    assert_int_equal(int_at(numbers[0], 0), 123);
    assert_int_equal(int_at(numbers[1], 0), 123);
}

TEST(nesting_has_no_limit_of_depth)
{
    ws_buffer *number = new_ints(1);
    ws_graph *graph = ws_graph_retain(new_graph());
    add_append(graph, FIRST, number, 9);
    for (int depth = 0; depth < 50000; depth++) {
        ws_graph *parent;
        assert_ok(ws_graph_create(suite.device, NULL, &parent));
        assert_ok(ws_graph_add_child(parent, FIRST, graph, NULL));
        ws_graph_release(graph);
        graph = parent;
    }
    replay(new_executable(own_graph(graph)));
    assert_int_equal(int_at(number, 0), 9);
}

TEST(event_nodes_order_a_graph_with_streams)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_event *ready = new_event(false);
    ws_event *done = new_event(false);
    ws_stream *before = new_stream();
    ws_stream *during = new_stream();

    ws_graph *graph = new_graph();
    ws_node last;
    assert_ok(ws_graph_add_wait(graph, FIRST, ready, &last));
    last = add_append(graph, AFTER(last), number, 2);
    assert_ok(ws_graph_add_record(graph, AFTER(last), done, NULL));
    ws_executable *executable = new_executable(graph);

    close_gate(before);
    assert_ok(ws_stream_launch(before, append, APPEND(number, 1)));
    assert_ok(ws_stream_record(before, ready));
    assert_ok(ws_stream_replay(during, executable));
    assert_ok(ws_stream_wait(suite.stream, done));
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(number, 3)));
    assert_int_equal(ws_event_query(done), WS_NOT_READY);
    open_gate();
    assert_int_equal(int_at(number, 0), 123);
}

TEST(a_long_chain_of_overlapping_kernels_keeps_its_order)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_graph *graph = new_graph();
    ws_node last;
    assert_ok(ws_graph_add_fill(graph, FIRST, number, 0, 4, "", 1, &last));

    int wanted = 0;
    for (int step = 0; step < 300; step++) {
        ws_launch launch = *APPEND(number, step % 7);
        launch.flags = WS_LAUNCH_OVERLAP;
        assert_ok(ws_graph_add_launch(graph, AFTER(last), append, &launch, &last));
        wanted = (wanted * 10 + step % 7) % 100000007;
    }

    ws_executable *executable = new_executable(graph);
    for (int round = 0; round < 3; round++)
        replay(executable);
    assert_int_equal(int_at(number, 0), wanted);
}

TEST(a_wrong_dependency_leaves_the_graph_as_it_was)
{
    ws_graph *graph = new_graph();
    ws_node node = 77;
    assert_ok(ws_graph_add_empty(graph, FIRST, NULL));
    assert_fails(ws_graph_add_empty(graph, AFTER(0, 1), &node), WS_INVALID, "no node 1");
    assert_fails(ws_graph_add_empty(graph, (ws_after){NULL, 1}, &node), WS_INVALID, "NULL");
    assert_int_equal(node, 77);
    assert_int_equal(ws_graph_node_count(graph), 1);
}

int run_graph_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_kind_of_node_runs_in_order_at_each_replay),
        CASE(an_empty_graph_replays),
        CASE(independent_branches_run_at_once),
        CASE(two_executables_of_one_graph_overlap),
        CASE(replays_of_one_executable_take_turns),
        CASE(later_changes_reach_no_executable_and_no_parent),
        CASE(a_child_waits_and_is_waited_for_as_a_whole),
        CASE(nesting_has_no_limit_of_depth),
        CASE(event_nodes_order_a_graph_with_streams),
        CASE(a_long_chain_of_overlapping_kernels_keeps_its_order),
        CASE(a_wrong_dependency_leaves_the_graph_as_it_was),
    };
    return cmocka_run_group_tests_name("graphs", tests, NULL, NULL);
}
