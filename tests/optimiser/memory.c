/* Temporaries share memory by lifetime. */
#include "optimiser/fixture.h"

#define TEMPORARIES(list, ...)                                                                     \
    OPTIONS(.temporaries = (list), .temporary_count = COUNT_OF(list),                              \
            .skip = WS_PASS_BIT(WS_PASS_FUSE), __VA_ARGS__)

/* From `x` through each temporary in turn, and back into `x`. */
static void then_relay(ws_graph *graph, ws_buffer *x, ws_buffer *const *temporaries, size_t count)
{
    for (size_t index = 0; index < count; index++)
        then_assign(graph, temporaries[index], index ? temporaries[index - 1] : x);
    then_blend(graph, x, temporaries[count - 1]);
}

TEST(a_relay_needs_two_buffers_and_lets_the_others_go)
{
    ws_buffer *x = new_data(), *storage, *temporaries[5];
    for (size_t index = 0; index < COUNT_OF(temporaries); index++)
        temporaries[index] = create_watched_ints(ITEMS, &storage);
    ws_graph *graph;
    ws_executable *plain;
    assert_ok(ws_graph_create(suite.device, NULL, &graph));
    then_relay(graph, x, temporaries, COUNT_OF(temporaries));

    ws_graph *optimised = new_optimised(graph, TEMPORARIES(temporaries));
    ws_executable *fast = new_executable(optimised);
    assert_ok(ws_graph_instantiate(graph, &plain));
    check_same_bytes(plain, fast, BUFFERS(x));
    ws_optimizer_report report = report_of(optimised);
    assert_true(report.temporary_bytes_before == 5 * BYTES &&
                report.temporary_bytes_after == 2 * BYTES);
    check_note(optimised, WS_PASS_MEMORY, true, "temporary 2 lives in the memory of temporary 0");

    ws_executable_release(plain);
    ws_graph_release(graph);
    for (size_t index = 0; index < COUNT_OF(temporaries); index++)
        ws_buffer_release(temporaries[index]);
    replay(fast);
    assert_ok(ws_stream_synchronize(suite.stream));
    await_count(&watched_releases, 3);
}

TEST(the_largest_tenant_lends_the_memory)
{
    ws_buffer *x = new_data();
    ws_buffer *temporaries[] = {new_ints(10), new_ints(ITEMS), new_ints(20)};
    ws_graph *graph = new_graph();
    for (size_t index = 0; index < COUNT_OF(temporaries); index++) {
        size_t size = ws_buffer_size(temporaries[index]);
        then_copy(graph, temporaries[index], 4, x, 0, size - 4);
        then_copy(graph, x, 4, temporaries[index], 4, size - 4);
    }
    assert_int_equal(
        report_of(new_checked(graph, TEMPORARIES(temporaries), BUFFERS(x))).temporary_bytes_after,
        BYTES);
}

TEST(parallel_work_shares_only_as_the_budget_demands)
{
    ws_buffer *x = new_data(), *y = new_data();
    ws_buffer *temporaries[] = {new_data(), new_data()};
    ws_graph *on_stream = new_graph(), *branched = new_graph(), *child = new_graph(), *refused;
    then_relay(on_stream, x, temporaries, 1);
    then_relay(on_stream, y, temporaries + 1, 1);
    then_relay(branched, x, temporaries, 1);
    then_relay(child, y, temporaries + 1, 1);
    assert_ok(ws_graph_add_child(branched, FIRST, child, NULL));

    ws_graph *graphs[] = {on_stream, branched};
    for (size_t index = 0; index < COUNT_OF(graphs); index++) {
        ws_optimizer_report report =
            report_of(new_checked(graphs[index], TEMPORARIES(temporaries), BUFFERS(x, y)));
        assert_true(report.temporary_bytes_after == 2 * BYTES && report.depth_after == 2);
        report = report_of(new_checked(
            graphs[index], TEMPORARIES(temporaries, .memory_budget = BYTES), BUFFERS(x, y)));
        assert_true(report.temporary_bytes_after == BYTES && report.depth_after == 4);
        assert_fails(ws_graph_optimize(graphs[index],
                                       TEMPORARIES(temporaries, .memory_budget = BYTES - 1),
                                       &refused),
                     WS_OVER_LIMIT, "need 4000 bytes, and the budget is 3999");
    }
}

TEST(a_budget_costs_only_the_parallelism_that_it_must)
{
    ws_buffer *data[7] = {0}, *temporaries[6];
    ws_graph *graph = new_graph();
    for (size_t index = 0; index < COUNT_OF(temporaries); index++) {
        data[index] = new_data();
        temporaries[index] = new_data();
        then_relay(graph, data[index], temporaries + index, 1);
    }

    ws_optimizer_report report =
        report_of(new_checked(graph, TEMPORARIES(temporaries, .memory_budget = 3 * BYTES), data));
    assert_int_equal(report.temporary_bytes_after, 3 * BYTES);
    assert_int_equal(report.depth_after, 4);
}

TEST(a_temporary_that_is_reached_another_way_stays_where_it_is)
{
    ws_buffer *x = new_data(), *alias;
    ws_buffer *temporaries[] = {new_data(), new_data(), new_pinned_ints(ITEMS), new_data(),
                                new_data()};
    assert_ok(ws_buffer_wrap(suite.device, ws_buffer_native(temporaries[0]), BYTES, NULL, &alias));
    ws_graph *graph = new_graph();
    for (size_t index = 0; index < 4; index++)
        then_relay(graph, x, temporaries + index, 1);
    then_blend(graph, x, own_buffer(alias));
    then_launch(graph, kernel_named("blend"),
                OVER_ITEMS(ws_arg_write(x), ws_arg_pointer(ws_buffer_native(temporaries[1])),
                           ws_arg_u32(0), ws_arg_i32(ITEMS)));

    ws_graph *optimised = new_checked(graph, TEMPORARIES(temporaries), BUFFERS(x));
    assert_int_equal(report_of(optimised).changes[WS_PASS_MEMORY], 0);
    static const char *const reasons[] = {"another buffer", "unmarked pointer", "pinned",
                                          "no other's memory is free", "no node uses it"};
    for (size_t index = 0; index < COUNT_OF(reasons); index++)
        check_note(optimised, WS_PASS_MEMORY, false, reasons[index]);
}

TEST(a_write_to_a_temporary_that_nothing_reads_is_dropped)
{
    ws_buffer *x = new_data();
    ws_buffer *temporaries[] = {new_data()};
    ws_graph *graph = new_graph();
    then_relay(graph, x, temporaries, 1);
    then_fill(graph, temporaries[0], 0, BYTES, 0);
    check_nodes(new_checked(graph, TEMPORARIES(temporaries), BUFFERS(x)), 2);
}

int run_memory_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_relay_needs_two_buffers_and_lets_the_others_go),
        CASE(the_largest_tenant_lends_the_memory),
        CASE(parallel_work_shares_only_as_the_budget_demands),
        CASE(a_budget_costs_only_the_parallelism_that_it_must),
        CASE(a_temporary_that_is_reached_another_way_stays_where_it_is),
        CASE(a_write_to_a_temporary_that_nothing_reads_is_dropped),
    };
    return cmocka_run_group_tests_name("temporaries", tests, NULL, NULL);
}
