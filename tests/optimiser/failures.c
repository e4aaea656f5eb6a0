/* Fails each of this thread's allocations in turn. The linker sends the library's calls here. */
#include "optimiser/fixture.h"
#include "support/allocations.h"

/* Gives whether an allocation failed. */
static bool stop_counting(ws_status status)
{
    bool has_failed = allocation_countdown == 0;
    allocation_countdown = 0;
    assert_that(status == WS_OK || (has_failed && status == WS_NO_MEMORY), "%s", ws_last_error());
    return has_failed;
}

/* It gives every pass something to do. */
static ws_graph *new_busy_graph(ws_buffer *x, ws_buffer *y, ws_buffer *const *temporaries)
{
    ws_graph *graph = new_graph(), *child = new_graph();
    for (size_t index = 0; index < 2; index++) {
        then_copy(child, temporaries[index], 0, y, 0, 400);
        then_copy(child, y, 4, temporaries[index], 0, 400);
    }
    then_fill(graph, y, 0, 80, 1);
    then_fill(graph, y, 0, 40, 2);
    then_fill(graph, y, 40, 40, 2);
    assert_ok(ws_graph_add_child(graph, FIRST, new_graph(), NULL));
    assert_ok(ws_graph_add_child(graph, AFTER(0, 2), child, NULL));
    then_apply(graph, kernel_named("scale"), x, 1.1f);
    then_apply(graph, kernel_named("shift"), x, 1.1f);
    return graph;
}

TEST(a_failed_allocation_anywhere_is_reported_and_spoils_nothing)
{
    ws_buffer *x = new_data(), *y = new_data(), *z = new_data();
    ws_buffer *temporaries[] = {new_data(), new_data()};
    ws_graph *graph = new_busy_graph(x, y, temporaries), *moved = new_busy_graph(z, y, temporaries);
    const ws_optimizer_options *options = OPTIONS(.temporaries = temporaries, .temporary_count = 2);
    ws_executable *plain = new_executable(graph),
                  *fast = new_executable(new_optimised(graph, options));

    size_t failures = 0;
    for (bool has_failed = true; has_failed; failures++) {
        ws_graph *optimised;
        allocation_countdown = failures + 1;
        ws_status status = ws_graph_optimize(graph, options, &optimised);
        has_failed = stop_counting(status);
        assert_true((status == WS_OK) == (optimised != NULL));
        ws_graph_release(optimised);
    }
    assert_true(failures > 100);

    ws_status status = WS_NO_MEMORY;
    for (failures = 0; status != WS_OK; failures++) {
        check_same_bytes(plain, fast, BUFFERS(x, y, z));
        allocation_countdown = failures + 1;
        status = ws_executable_update(fast, moved, NULL);
        stop_counting(status);
    }
    assert_true(failures > 20);
    check_same_bytes(new_executable(moved), fast, BUFFERS(x, y, z));
}

int run_failure_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_failed_allocation_anywhere_is_reported_and_spoils_nothing),
    };
    return cmocka_run_group_tests_name("allocation failures", tests, NULL, NULL);
}
