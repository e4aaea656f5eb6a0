/* Names, clones, what a graph tells of itself, and its picture. */
#include "conformance/suite.h"
#include "support/process.h"

TEST(a_name_is_unique_and_lasts_as_long_as_its_graph)
{
    ws_graph *graph;
    ws_graph *other;
    assert_ok(ws_graph_create(suite.device, NAMED("step"), &graph));
    assert_string_equal(ws_graph_name(graph), "step");
    assert_ptr_equal(ws_graph_device(graph), suite.device);
    assert_fails(ws_graph_create(suite.device, NAMED("step"), &other), WS_INVALID, "\"step\"");
    assert_fails(ws_graph_clone(graph, NAMED("step"), &other), WS_INVALID, "already has");
    assert_ok(ws_graph_find(suite.device, "step", &other));
    assert_ptr_equal(other, graph);

    new_executable(graph);
    ws_graph_release(graph);
    ws_graph_release(other);
    assert_string_equal(ws_graph_name(new_graph()), "");
    assert_fails(ws_graph_find(suite.device, "step", &other), WS_NOT_FOUND, "\"step\"");
    assert_fails(ws_graph_find(suite.device, "", &other), WS_NOT_FOUND, "\"\"");
}

TEST(a_name_that_is_taken_does_not_lose_the_capture)
{
    ws_graph *graph;
    assert_ok(ws_graph_create(suite.device, NAMED("taken"), &graph));
    own_graph(graph);
    assert_ok(ws_stream_begin_capture(suite.stream, WS_CAPTURE_GLOBAL));
    assert_ok(ws_stream_call(suite.stream, pause_for_a_while, NULL));
    assert_fails(ws_stream_end_capture(suite.stream, NAMED("taken"), &graph), WS_INVALID, "taken");
    assert_ok(ws_stream_end_capture(suite.stream, NAMED("free"), &graph));
    assert_int_equal(node_info(own_graph(graph), 0).kind, WS_NODE_CALL);
}

TEST(a_clone_changes_on_its_own_and_knows_its_source)
{
    ws_buffer *number = new_ints(1);
    ws_graph *source;
    ws_graph *clone;
    assert_ok(ws_graph_create(suite.device, NAMED("source"), &source));
    add_append(source, FIRST, number, 1);
    assert_ok(ws_graph_clone(source, NULL, &clone));
    add_append(source, AFTER(0), number, 2);
    add_append(own_graph(clone), AFTER(0), number, 3);
    assert_null(graph_stats(source).cloned_from);

    replay(new_executable(source));
    ws_graph_release(source);
    replay(new_executable(clone));
    assert_int_equal(int_at(number, 0), 1213);
    assert_string_equal(graph_stats(clone).cloned_from, "source");
    assert_int_equal(graph_stats(clone).replays, 1);
}

TEST(a_captured_graph_shows_its_nodes_and_edges)
{
    ws_kernel *add = new_add(32);
    ws_buffer *values = new_ints(64);
    ws_executable *inner = new_executable(new_chain(values, "12"));
    ws_stream *side = new_stream();
    ws_event *event = new_event(false);

    assert_ok(ws_stream_begin_capture(suite.stream, WS_CAPTURE_GLOBAL));
    assert_ok(ws_stream_record(suite.stream, event));
    assert_ok(ws_stream_wait(side, event));
    assert_ok(ws_stream_fill(suite.stream, values, 0, 40, "", 1));
    assert_ok(ws_stream_replay(side, inner));
    assert_ok(ws_stream_record(side, event));
    assert_ok(ws_stream_wait(suite.stream, event));
    assert_ok(ws_stream_launch(suite.stream, add,
                               LAUNCH(2, 32, ws_arg_write(values), ws_arg_i32(1), ws_arg_i32(64))));
    ws_graph *graph = new_captured_graph(suite.stream);

    assert_true(node_info(graph, 0).kind == WS_NODE_FILL && node_info(graph, 0).bytes == 40);
    assert_true(node_info(graph, 1).kind == WS_NODE_CHILD && node_info(graph, 1).edge_count == 0);
    ws_node_info launch = node_info(graph, 2);
    assert_string_equal(launch.name, "add");
    assert_true(launch.kind == WS_NODE_LAUNCH && launch.kernel == add && !launch.foreign);
    assert_true(launch.grid.x == 2 && launch.block.x == 32 && launch.bytes == 256);
    check_edge(graph, 2, 0, 0, WS_EDGE_END);
    check_edge(graph, 2, 1, 1, WS_EDGE_END);
    assert_int_equal(graph_stats(graph).edges, 2);

    ws_graph *child;
    ws_node from;
    assert_ok(ws_graph_get_child(graph, 1, &child));
    assert_int_equal(graph_stats(own_graph(child)).nodes, 2);
    assert_fails(ws_graph_get_child(graph, 0, &child), WS_INVALID, "not a child");
    assert_fails(ws_graph_get_node(graph, 3, &launch), WS_INVALID, "no node 3");
    assert_fails(ws_graph_get_edge(graph, 2, 2, &from, NULL), WS_INVALID, "no edge 2");
}

TEST(overlap_and_priority_survive_clone_picture_and_replay)
{
    ws_stream_options options = {.struct_size = sizeof options, .priority = WS_PRIORITY_HIGH};
    ws_stream *urgent;
    assert_ok(ws_stream_create(suite.device, &options, &urgent));
    ws_buffer *number = new_ints(1);
    ws_launch launch = *APPEND(number, 5);
    launch.flags = WS_LAUNCH_OVERLAP;

    assert_ok(ws_stream_begin_capture(own_stream(urgent), WS_CAPTURE_GLOBAL));
    assert_ok(ws_stream_fill(urgent, number, 0, 4, &(int){1}, 4));
    for (int round = 0; round < 2; round++)
        assert_ok(ws_stream_launch(urgent, new_kernel("append"), &launch));
    ws_graph *clone;
    assert_ok(ws_graph_clone(new_captured_graph(urgent), NULL, &clone));

    replay(new_executable(own_graph(clone)));
    assert_int_equal(int_at(number, 0), 155);
    assert_true(node_info(clone, 2).priority > 0);
    assert_has(dot_of(clone), "\\npriority ");
    check_edge(clone, 1, 0, 0, WS_EDGE_END);
    if (suite.info.backend == WS_BACKEND_CUDA)
        need_feature(WS_FEATURE_OVERLAP, "overlapping launches");
    check_edge(clone, 2, 0, 1, WS_EDGE_SIGNAL);
    assert_has(dot_of(clone), "\"1\" -> \"2\" [style=dashed");
}

TEST(timed_replays_enter_the_statistics_once)
{
    ws_graph *graph = new_graph();
    assert_ok(ws_graph_add_call(graph, FIRST, pause_for_a_while, NULL, NULL));
    ws_executable *executable = new_executable(graph);
    replay(new_executable(graph));

    double seconds[2];
    for (int round = 0; round < 2; round++) {
        ws_timing *timing;
        assert_ok(ws_stream_replay_timed(suite.stream, executable, &timing));
        assert_ok(ws_timing_read(timing, &seconds[round]));
        assert_ok(ws_timing_read(timing, &seconds[round]));
        assert_ok(ws_event_query(ws_timing_event(timing)));
        ws_timing_release(timing);
        assert_that(seconds[round] >= 0.019, "a pause of 0.02 s took %g s", seconds[round]);
    }

    ws_graph_stats stats = graph_stats(graph);
    assert_true(stats.instantiations == 2 && stats.replays == 3 && stats.timed_replays == 2);
    assert_float_equal(stats.last_seconds, seconds[1], 1e-6);
    assert_float_equal(stats.total_seconds, seconds[0] + seconds[1], 1e-6);

    ws_timing *timing;
    assert_ok(ws_stream_begin_capture(suite.stream, WS_CAPTURE_GLOBAL));
    assert_fails(ws_stream_replay_timed(suite.stream, executable, &timing), WS_INVALID, "capture");
    assert_int_equal(ws_graph_node_count(new_captured_graph(suite.stream)), 0);
}

TEST(the_picture_marks_the_dearest_chain_not_the_longest)
{
    ws_buffer *number = new_ints(1);
    ws_graph *graph = new_chain(number, "123");
    assert_ok(ws_graph_add_fill(graph, FIRST, new_ints(2 << 20), 0, 8 << 20, "", 1, NULL));
    assert_ok(ws_graph_add_child(graph, AFTER(2, 3), new_chain(number, "45"), NULL));

    const char *text = dot_of(graph);
    assert_has(text, "label=\"0: append\\ngrid 1, block 1\\n4 B\"");
    assert_has(text, "label=\"3: fill\\n8 MiB\"");
    assert_has(text, "\"1\" -> \"2\" [style=solid];");
    assert_has(text, "\"2\" -> \"4\" [style=solid, lhead");
    assert_has(text, "\"3\" -> \"4\" [style=solid, color");
    assert_has(text, "\"4.0\" -> \"4.1\" [style=solid, color");

    char small[8] = "intact";
    size_t length = 0;
    assert_ok(ws_graph_to_dot(graph, NULL, 0, &length));
    assert_int_equal(length, strlen(text));
    assert_fails(ws_graph_to_dot(graph, small, sizeof small, &length), WS_INVALID, "not 8");
    assert_string_equal(small, "intact");
}

static const char *render(const char *name)
{
    test_process process = {0};
    test_run(&process, (const char *[]){"env", "dot", "-V", NULL});
    if (process.status != 0)
        test_skip_outside_ci("Graphviz is not installed");

    ws_graph *graph;
    assert_ok(ws_graph_create(suite.device, NAMED(name), &graph));
    add_append(own_graph(graph), FIRST, new_ints(1), 1);
    assert_ok(ws_graph_add_child(graph, AFTER(0), graph, NULL));
    assert_ok(ws_graph_add_child(graph, AFTER(1), new_graph(), NULL));

    char path[TEST_PATH_BYTES];
    test_scratch_path(path, "graph.dot");
    test_write_file(path, dot_of(graph), strlen(dot_of(graph)));
    test_run(&process, (const char *[]){"dot", "-Tsvg", path, NULL});
    assert_that(process.status == 0 && !strstr(process.err, "Warning"), "dot says: %s",
                process.err);
    return process.out;
}

TEST(graphviz_renders_any_name_as_text)
{
    assert_has(render("a\"]; b -> c [x=\"\\N<i>&lt;\\"),
               ">a&quot;]; b &#45;&gt; c [x=&quot;\\N&lt;i&gt;&amp;lt;\\</text>");
    assert_has(render("caf\xc3\xa9\n\xff\xed\xa0\x80\xe2\x82"),
               ">caf\xc3\xa9\\x0a\\xff\\xed\\xa0\\x80\\xe2\\x82</text>");

    static char endless[40000];
    memset(endless, 'w', sizeof endless - 1);
    assert_has(render(endless), "www...</text>");
}

int run_inspection_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_name_is_unique_and_lasts_as_long_as_its_graph),
        CASE(a_name_that_is_taken_does_not_lose_the_capture),
        CASE(a_clone_changes_on_its_own_and_knows_its_source),
        CASE(a_captured_graph_shows_its_nodes_and_edges),
        CASE(overlap_and_priority_survive_clone_picture_and_replay),
        CASE(timed_replays_enter_the_statistics_once),
        CASE(the_picture_marks_the_dearest_chain_not_the_longest),
        CASE(graphviz_renders_any_name_as_text),
    };
    return cmocka_run_group_tests_name("inspection", tests, NULL, NULL);
}
