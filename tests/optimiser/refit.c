/* Updates of an optimised executable name the original nodes, and keep it right or are refused. */
#include "optimiser/fixture.h"

#define APPLY_TO(x, a, count) ELEMENTWISE(ws_arg_write(x), ws_arg_f32(a), ws_arg_i32(count))
#define BLEND(target, source)                                                                      \
    ELEMENTWISE(ws_arg_write(target), ws_arg_read(source), ws_arg_u32(4), ws_arg_i32(ITEMS))

/* A graph's two executables, which get the same updates. */
typedef struct twins {
    ws_executable *plain;
    ws_executable *fast;
    ws_buffer *const *buffers;
} twins;

static twins new_twins(ws_graph *graph, const ws_optimizer_options *options,
                       ws_buffer *const *buffers)
{
    return (twins){new_executable(graph), new_executable(new_optimised(graph, options)), buffers};
}

static void check_accepted(twins both, ws_node node, const char *entry, const ws_launch *launch)
{
    assert_ok(ws_executable_set_launch(both.plain, node, kernel_named(entry), launch, NULL));
    assert_ok(ws_executable_set_launch(both.fast, node, kernel_named(entry), launch, NULL));
    check_same_bytes(both.plain, both.fast, both.buffers);
}

static void check_refused(twins both, ws_node node, const char *entry, const ws_launch *launch,
                          const char *reason)
{
    ws_update_report report = {.struct_size = sizeof report};
    assert_fails(ws_executable_set_launch(both.fast, node, kernel_named(entry), launch, &report),
                 WS_UNSUPPORTED, reason);
    assert_int_equal(report.refusal, WS_REFUSAL_OPTIMIZED);
    assert_int_equal(report.node, node);
    check_same_bytes(both.plain, both.fast, both.buffers);
}

static uint64_t cache_lookups(void)
{
    ws_kernel_cache *cache;
    ws_kernel_cache_stats stats = {.struct_size = sizeof stats};
    assert_ok(ws_kernel_cache_default(suite.device, &cache));
    assert_ok(ws_kernel_cache_get_stats(cache, &stats));
    ws_kernel_cache_release(cache);
    return stats.memory_hits + stats.memory_misses;
}

TEST(a_stage_of_a_fused_kernel_takes_new_arguments_or_a_new_kernel)
{
    ws_buffer *x = new_data(), *y = new_data();
    ws_kernel *shift = kernel_named("shift");
    ws_graph *graph = new_graph();
    then_apply(graph, kernel_named("scale"), x, 1.1f);
    then_apply(graph, shift, x, 1.1f);
    twins both = new_twins(graph, NULL, BUFFERS(x, y));

    uint64_t lookups = cache_lookups();
    assert_ok(ws_executable_set_launch(both.fast, 1, shift, APPLY_TO(x, 5, ITEMS), NULL));
    assert_int_equal(cache_lookups(), lookups);
    check_accepted(both, 1, "shift", APPLY_TO(x, -7, ITEMS));
    check_accepted(both, 0, "affine", APPLY_TO(y, 3, 10));

    ws_launch *wider = APPLY_TO(x, 1, ITEMS);
    wider->grid.x++;
    check_refused(both, 1, "shift", wider, "fused, and now their launch shapes differ");
    check_refused(both, 1, "shift",
                  ELEMENTWISE(ws_arg_range(WS_ARG_WRITE, y, 4, 40), ws_arg_f32(1), ws_arg_i32(10)),
                  "overlap");
}

TEST(an_update_that_needs_a_dropped_ordering_is_refused)
{
    ws_buffer *a = new_data(), *b = new_data(), *c = new_data(), *d = new_data();
    ws_graph *graph = new_graph();
    then_blend(graph, a, d);
    then_blend(graph, b, d);
    then_blend(graph, a, d);
    twins both = new_twins(graph, WITHOUT(WS_PASS_FUSE), BUFFERS(a, b, c, d));

    check_refused(both, 1, "blend", BLEND(b, a), "node 1 would have to wait for node 0");
    check_refused(both, 0, "blend", BLEND(d, a), "node 1 would have to wait for node 0");
    check_refused(both, 1, "blend",
                  ELEMENTWISE(ws_arg_pointer(ws_buffer_native(b)), ws_arg_read(d), ws_arg_u32(0),
                              ws_arg_i32(1)),
                  "made parallel");
    check_accepted(both, 2, "blend", BLEND(c, d));
    check_accepted(both, 2, "blend", BLEND(c, a));
}

TEST(an_update_that_needs_a_dropped_write_is_refused)
{
    ws_buffer *a = new_data(), *b = new_data(), *c = new_data();
    ws_graph *graph = new_graph();
    then_assign(graph, a, c);
    then_assign(graph, a, b);
    twins both = new_twins(graph, NULL, BUFFERS(a, b, c));

    check_refused(both, 1, "blend", BLEND(a, b), "node 0 was dropped as a dead write");
    check_refused(both, 0, "blend", BLEND(b, c), "node 0 was dropped as a dead write");
    check_accepted(both, 0, "blend", BLEND(a, c));
}

TEST(an_update_names_a_moved_temporary_but_may_not_lengthen_its_life)
{
    ws_buffer *x = new_data();
    ws_buffer *temporaries[] = {new_data(), new_data()};
    ws_graph *graph = new_graph();
    for (size_t index = 0; index < COUNT_OF(temporaries); index++) {
        then_assign(graph, temporaries[index], x);
        then_blend(graph, x, temporaries[index]);
    }
    twins both = new_twins(graph,
                           OPTIONS(.temporaries = temporaries, .temporary_count = 2,
                                   .skip = WS_PASS_BIT(WS_PASS_FUSE)),
                           BUFFERS(x));

    check_accepted(both, 3, "blend", BLEND(x, temporaries[1]));
    check_refused(both, 3, "blend", BLEND(x, temporaries[0]), "it would use temporary 0");

    ws_buffer *alias;
    void *address = ws_buffer_native(temporaries[1]);
    assert_ok(ws_buffer_wrap(suite.device, address, BYTES, NULL, &alias));
    check_refused(both, 3, "blend", BLEND(x, alias), "another way into temporary 1");
    check_refused(
        both, 3, "blend",
        ELEMENTWISE(ws_arg_write(x), ws_arg_pointer(address), ws_arg_u32(4), ws_arg_i32(ITEMS)),
        "another way into temporary 1");
    ws_buffer_release(alias);
}

static ws_graph *new_fills(ws_buffer *target, size_t offset, int second_value)
{
    ws_graph *graph = new_graph();
    then_fill(graph, target, offset, 40, 1);
    then_fill(graph, target, offset + 40, 40, second_value);
    return graph;
}

TEST(a_whole_update_takes_a_graph_of_the_original_shape_or_an_optimised_one)
{
    ws_buffer *a = new_data();
    ws_executable *fast = new_executable(new_optimised(new_fills(a, 0, 1), NULL));
    ws_graph *moved = new_fills(a, 400, 1), *again = new_fills(a, 800, 1);
    assert_ok(ws_executable_update(fast, moved, NULL));
    check_same_bytes(new_executable(moved), fast, BUFFERS(a));

    assert_fails(ws_executable_update(fast, new_fills(a, 0, 2), NULL), WS_UNSUPPORTED,
                 "merged, and now their patterns differ");
    assert_fails(ws_executable_update(fast, new_graph(), NULL), WS_UNSUPPORTED, "from 2 to 0");
    assert_fails(ws_executable_update(fast, new_optimised(new_fills(a, 0, 2), NULL), NULL),
                 WS_UNSUPPORTED, "from 1 to 2");
    assert_ok(ws_executable_update(fast, new_optimised(again, NULL), NULL));
    check_same_bytes(new_executable(again), fast, BUFFERS(a));
}

TEST(the_executable_cache_updates_one_optimised_graph_to_the_next)
{
    ws_buffer *a = new_data();
    ws_executable_cache *cache;
    ws_executable_cache_stats stats = {.struct_size = sizeof stats};
    assert_ok(ws_executable_cache_create(suite.device, NULL, &cache));
    for (size_t round = 0; round < 6; round++) {
        ws_graph *graph = new_fills(a, 400 * round, 1);
        ws_executable *executable;
        assert_ok(ws_executable_cache_get(cache, round % 2 ? graph : new_optimised(graph, NULL),
                                          &executable));
        check_same_bytes(new_executable(graph), executable, BUFFERS(a));
        ws_executable_release(executable);
    }
    assert_ok(ws_executable_cache_get_stats(cache, &stats));
    ws_executable_cache_release(cache);
    assert_true(stats.instantiations == 2 && stats.updates == 4);
}

int run_refit_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_stage_of_a_fused_kernel_takes_new_arguments_or_a_new_kernel),
        CASE(an_update_that_needs_a_dropped_ordering_is_refused),
        CASE(an_update_that_needs_a_dropped_write_is_refused),
        CASE(an_update_names_a_moved_temporary_but_may_not_lengthen_its_life),
        CASE(a_whole_update_takes_a_graph_of_the_original_shape_or_an_optimised_one),
        CASE(the_executable_cache_updates_one_optimised_graph_to_the_next),
    };
    return cmocka_run_group_tests_name("updates", tests, NULL, NULL);
}
