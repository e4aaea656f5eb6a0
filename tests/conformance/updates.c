#include "conformance/suite.h"

TEST(an_update_reaches_later_replays_only)
{
    ws_buffer *number = new_ints(1);
    ws_kernel *append = new_kernel("append");
    ws_graph *next = new_chain(number, "34");
    ws_executable *executable = new_executable(new_chain(number, "12"));

    /* The stream is slow and not stopped, since a driver may make an update wait for replays. */
    assert_ok(ws_stream_call(suite.stream, pause_for_a_while, NULL));
    replay(executable);
    assert_ok(ws_executable_update(executable, next, NULL));
    replay(executable);
    assert_ok(ws_executable_set_launch(executable, 1, append, APPEND(number, 5), NULL));
    replay(executable);
    replay(new_executable(next));

    assert_int_equal(int_at(number, 0), 12343534);
    assert_int_equal(graph_stats(next).updates, 2);
    assert_int_equal(graph_stats(next).replays, 3);
}

typedef struct step {
    ws_buffer *values;
    ws_event *done;
    atomic_int calls;
    int out;
} step;

static ws_graph *new_step(step *self, const char *entry, int start, size_t count)
{
    self->values = new_ints(8);
    self->done = new_event(false);
    ws_buffer *values = self->values;
    ws_graph *graph = new_graph();
    assert_ok(ws_graph_add_fill(graph, FIRST, values, 0, 16, &start, 4, NULL));
    assert_ok(ws_graph_add_launch(
        graph, AFTER(0), new_kernel(entry),
        count == 1 ? APPEND(values, 7)
                   : LAUNCH(count, 1, ws_arg_write(values), ws_arg_i32(7), ws_arg_i32(4)),
        NULL));
    assert_ok(
        ws_graph_add_child(graph, AFTER(1), new_chain(values, count == 1 ? "12" : "34"), NULL));
    assert_ok(ws_graph_add_copy(graph, AFTER(2), values, 16, values, 0, count * 4, NULL));
    assert_ok(ws_graph_add_download(graph, AFTER(3), values, 16, &self->out, 4, NULL));
    assert_ok(ws_graph_add_call(graph, AFTER(4), count_call, &self->calls, NULL));
    assert_ok(ws_graph_add_record(graph, AFTER(5), self->done, NULL));
    return graph;
}

TEST(everything_but_the_shape_may_change)
{
    static step first;
    static step second;
    first.calls = second.calls = 0;
    ws_executable *executable = new_executable(new_step(&first, "append", 1, 1));
    replay(executable);
    assert_ok(ws_executable_update(executable, new_step(&second, "add", 2, 4), NULL));
    replay(executable);

    assert_ok(ws_event_synchronize(second.done));
    assert_true(first.calls == 1 && second.calls == 1);
    assert_int_equal(first.out, 1712);
    assert_int_equal(second.out, 934);
    assert_int_equal(int_at(second.values, 7), 9);
}

TEST(a_node_keeps_its_number_beside_children)
{
    ws_buffer *number = new_ints(1);
    ws_graph *graph = new_graph();
    assert_ok(ws_graph_add_child(graph, FIRST, new_chain(number, "123"), NULL));
    add_append(graph, AFTER(0), number, 4);
    ws_executable *executable = new_executable(graph);

    assert_ok(ws_executable_set_launch(
        executable, 1, new_kernel("add"),
        LAUNCH(1, 1, ws_arg_write(number), ws_arg_i32(1000), ws_arg_i32(1)), NULL));
    replay(executable);
    assert_int_equal(int_at(number, 0), 1123);
}

TEST(an_update_lets_go_of_the_old_buffers)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *storage;
    ws_buffer *watched = create_watched_ints(1, &storage);
    ws_graph *graph;
    assert_ok(ws_graph_create(suite.device, NULL, &graph));
    add_append(graph, FIRST, watched, 1);
    ws_executable *executable = new_executable(graph);
    ws_graph_release(graph);
    ws_buffer_release(watched);

    replay(executable);
    assert_ok(ws_executable_set_launch(executable, 0, append, APPEND(storage, 2), NULL));
    await_count(&watched_releases, 1);
    replay(executable);
    assert_int_equal(int_at(storage, 0), 12);
}

static void check_refused(ws_executable *executable, ws_graph *graph, ws_refusal refusal,
                          ws_node node, const char *text)
{
    ws_update_report report = {.struct_size = sizeof report};
    assert_fails(ws_executable_update(executable, graph, &report), WS_UNSUPPORTED, text);
    assert_int_equal(report.refusal, refusal);
    assert_int_equal(report.node, node);
    assert_int_equal(graph_stats(graph).errors, 1);
}

TEST(a_new_shape_is_refused_by_node_and_the_old_one_still_runs)
{
    ws_buffer *number = new_ints(1);
    ws_executable *executable = new_executable(new_chain(number, "123"));
    check_refused(executable, new_chain(number, "4567"), WS_REFUSAL_NODE_COUNT, 3, "from 3 to 4");

    ws_graph *graph = new_chain(number, "45");
    add_append(graph, AFTER(0), number, 6);
    check_refused(executable, graph, WS_REFUSAL_EDGES, 2, "node 2: it waited for node 1");

    graph = new_chain(number, "45");
    add_append(graph, AFTER(0, 1), number, 6);
    check_refused(executable, graph, WS_REFUSAL_EDGES, 2, "from 1 to 2");

    graph = new_chain(number, "4");
    assert_ok(ws_graph_add_empty(graph, AFTER(0), NULL));
    check_refused(executable, graph, WS_REFUSAL_KIND, 1, "from launch to empty node");

    graph = new_graph();
    ws_launch launch = *APPEND(number, 4);
    launch.flags = WS_LAUNCH_OVERLAP;
    assert_ok(ws_graph_add_launch(graph, FIRST, new_kernel("append"), &launch, NULL));
    check_refused(executable, graph, WS_REFUSAL_ATTRIBUTES, 0, "flags");

    replay(executable);
    assert_int_equal(int_at(number, 0), 123);
}

TEST(a_difference_inside_a_child_names_both_nodes)
{
    ws_buffer *number = new_ints(1);
    ws_graph *graphs[] = {new_chain(number, "1"), new_chain(number, "1")};
    assert_ok(ws_graph_add_child(graphs[0], AFTER(0), new_chain(number, "234"), NULL));
    assert_ok(ws_graph_add_child(graphs[1], AFTER(0), new_chain(number, "23"), NULL));
    check_refused(new_executable(graphs[0]), graphs[1], WS_REFUSAL_NODE_COUNT, 1,
                  "node 1: node 2 of this child");
}

TEST(a_wrong_single_update_changes_nothing)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_graph *graph = new_chain(number, "1");
    assert_ok(ws_graph_add_empty(graph, AFTER(0), NULL));
    ws_executable *executable = new_executable(graph);

    ws_update_report report = {.struct_size = sizeof report};
    assert_fails(ws_executable_set_launch(executable, 1, append, APPEND(number, 2), &report),
                 WS_UNSUPPORTED, "from empty node to launch");
    assert_true(report.refusal == WS_REFUSAL_KIND && report.node == 1);
    assert_fails(ws_executable_set_launch(executable, 2, append, APPEND(number, 2), &report),
                 WS_INVALID, "no node 2");
    assert_true(report.refusal == WS_REFUSAL_NONE && report.node == WS_NO_NODE);
    assert_fails(ws_executable_set_launch(executable, 0, append, LAUNCH(0, 1, ws_arg_i32(0)), NULL),
                 WS_INVALID, "grid");
    report.struct_size = 0;
    assert_fails(ws_executable_set_launch(executable, 0, append, APPEND(number, 2), &report),
                 WS_INVALID, "struct_size");

    replay(executable);
    assert_int_equal(int_at(number, 0), 1);
}

int run_update_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(an_update_reaches_later_replays_only),
        CASE(everything_but_the_shape_may_change),
        CASE(a_node_keeps_its_number_beside_children),
        CASE(an_update_lets_go_of_the_old_buffers),
        CASE(a_new_shape_is_refused_by_node_and_the_old_one_still_runs),
        CASE(a_difference_inside_a_child_names_both_nodes),
        CASE(a_wrong_single_update_changes_nothing),
    };
    return cmocka_run_group_tests_name("updates", tests, NULL, NULL);
}
