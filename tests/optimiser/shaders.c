/* The passes on a device that binds buffers, whose kernels cannot be fused. */
#include "optimiser/fixture.h"

enum { RANGE_ALIGNMENT = 256, RANGES = BYTES / RANGE_ALIGNMENT };

static void then_add(ws_graph *graph, ws_arg target, int amount, int count)
{
    then_launch(graph, new_add(BLOCK), ELEMENTWISE(target, ws_arg_i32(amount), ws_arg_i32(count)));
}

static void then_saxpy(ws_graph *graph, ws_buffer *target, ws_buffer *source)
{
    then_launch(graph, new_kernel("saxpy"),
                ELEMENTWISE(ws_arg_write(target), ws_arg_read(source), ws_arg_f32(0.5F),
                            ws_arg_i32(ITEMS)));
}

TEST(shaders_stay_apart_and_the_report_says_why)
{
    ws_buffer *x = new_data();
    ws_graph *graph = new_graph();
    then_add(graph, ws_arg_write(x), 1, ITEMS);
    then_add(graph, ws_arg_write(x), 2, ITEMS);

    ws_graph *optimised = new_checked(graph, NULL, BUFFERS(x));
    check_nodes(optimised, 2);
    check_note(optimised, WS_PASS_FUSE, false, "CUDA C");
}

TEST(independent_shaders_are_freed_of_their_order)
{
    ws_buffer *x = new_data();
    ws_buffer *y = new_data();
    ws_graph *graph = new_graph();
    then_add(graph, ws_arg_write(x), 1, ITEMS);
    then_add(graph, ws_arg_write(y), 2, ITEMS);
    then_saxpy(graph, y, x);

    ws_graph *optimised = new_checked(graph, NULL, BUFFERS(x, y));
    ws_node first = place_of(optimised, 0);
    ws_node second = place_of(optimised, 1);
    assert_false(is_ordered(optimised, first, second) || is_ordered(optimised, second, first));
    assert_true(is_ordered(optimised, first, place_of(optimised, 2)));
}

TEST(transfers_merge_and_dead_ones_go)
{
    ws_buffer *x = new_data();
    ws_buffer *y = new_data();
    ws_graph *graph = new_graph();
    then_fill(graph, x, 0, BYTES, 1);
    then_copy(graph, x, 0, y, 0, BYTES / 2 + 1);
    then_copy(graph, x, BYTES / 2 + 1, y, BYTES / 2 + 1, BYTES / 2 - 1);
    then_saxpy(graph, y, x);
    check_nodes(new_checked(graph, NULL, BUFFERS(x, y)), 2);
}

TEST(temporaries_share_memory)
{
    ws_buffer *x = new_data();
    ws_buffer *temporaries[] = {new_data(), new_data(), new_data()};
    ws_graph *graph = new_graph();
    for (size_t index = 0; index < COUNT_OF(temporaries); index++) {
        then_copy(graph, temporaries[index], 0, x, 0, BYTES);
        then_add(graph, ws_arg_write(temporaries[index]), (int)index + 1, ITEMS);
        then_saxpy(graph, x, temporaries[index]);
    }

    ws_graph *optimised = new_checked(
        graph, OPTIONS(.temporaries = temporaries, .temporary_count = COUNT_OF(temporaries)),
        BUFFERS(x));
    assert_int_equal(report_of(optimised).changes[WS_PASS_MEMORY], 2);
}

static void then_draw(ws_graph *graph, ws_buffer *const *buffers, uint64_t *seed)
{
    size_t which = test_random(seed) % 3;
    ws_buffer *target = buffers[which];
    ws_buffer *source = buffers[(which + 1 + test_random(seed) % 2) % 3];
    size_t first = test_random(seed) % RANGES;
    size_t offset = first * RANGE_ALIGNMENT;
    size_t size = (1 + test_random(seed) % (RANGES - first)) * RANGE_ALIGNMENT;
    int value = (int)(test_random(seed) % 1000);

    uint64_t kind = test_random(seed) % 3;
    if (kind == 0)
        then_fill(graph, target, offset, size, value);
    else if (kind == 1)
        then_copy(graph, target, offset, source, 0, size);
    else
        then_add(graph, ws_arg_range(WS_ARG_WRITE, target, offset, size), value,
                 (int)(size / sizeof value));
}

TEST(random_graphs_give_the_same_bytes_once_optimised)
{
    for (uint64_t round = 1; round <= 20; round++) {
        uint64_t seed = round;
        ws_buffer *buffers[] = {new_data(), new_data(), new_data(), NULL};
        ws_graph *graph = new_graph();
        for (int step = 0; step < 16; step++)
            then_draw(graph, buffers, &seed);
        new_checked(graph, NULL, buffers);
    }
}

int run_shader_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(shaders_stay_apart_and_the_report_says_why),
        CASE(independent_shaders_are_freed_of_their_order),
        CASE(transfers_merge_and_dead_ones_go),
        CASE(temporaries_share_memory),
        CASE(random_graphs_give_the_same_bytes_once_optimised),
    };
    return cmocka_run_group_tests_name("shaders", tests, NULL, NULL);
}
