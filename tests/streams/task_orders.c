/* Random task graphs. A task's result is one more than the sum of its dependencies', so one that
 * runs early gets it wrong. */
#include <stdio.h>

#include "streams/streams.h"

enum { TASKS = 24, MAX_AFTER = 3, GRAPHS = 40 };

typedef struct node {
    int index;
    int after[MAX_AFTER];
    size_t after_count;
    ws_kernel *kernel;
    ws_buffer *sums;
} node;

static ws_status queue_sum(void *context, ws_stream *stream)
{
    const node *self = context;
    return ws_stream_launch(stream, self->kernel,
                            LAUNCH(1, 1, ws_arg_write(self->sums), ws_arg_i32(self->index),
                                   ws_arg_i32(self->after[0]), ws_arg_i32(self->after[1]),
                                   ws_arg_i32(self->after[2]), ws_arg_i32(self->index % 5 * 3000)));
}

/* Slot TASKS is never written, and stands for no dependency. Returns the task's right result. */
static int draw_node(node *self, const int *expected, uint64_t *seed)
{
    int sum = 1;
    self->after_count = self->index ? test_random(seed) % (MAX_AFTER + 1) : 0;
    for (size_t edge = 0; edge < MAX_AFTER; edge++) {
        self->after[edge] =
            edge < self->after_count ? (int)(test_random(seed) % (uint64_t)self->index) : TASKS;
        sum += expected[self->after[edge]];
    }
    return sum % 1000003;
}

static void add_node(ws_task_graph *graph, node *self)
{
    char names[MAX_AFTER + 1][16];
    const char *after[MAX_AFTER];
    for (size_t edge = 0; edge < MAX_AFTER; edge++) {
        snprintf(names[edge], sizeof names[edge], "%d", self->after[edge]);
        after[edge] = names[edge];
    }
    snprintf(names[MAX_AFTER], sizeof names[MAX_AFTER], "%d", self->index);
    ws_task task = {sizeof task, names[MAX_AFTER], queue_sum, self, after, self->after_count};
    assert_ok(ws_task_graph_add(graph, &task));
}

TEST(random_graphs_keep_every_dependency_at_every_width)
{
    ws_kernel *kernel = new_kernel("sum");
    ws_stream_pool *pool = create_pool(16);
    for (uint64_t round = 0; round < GRAPHS; round++) {
        uint64_t seed = round + 1;
        ws_buffer *sums = new_ints(TASKS + 1);
        node nodes[TASKS];
        int expected[TASKS + 1] = {0};
        for (int index = 0; index < TASKS; index++) {
            nodes[index] = (node){.index = index, .kernel = kernel, .sums = sums};
            expected[index] = draw_node(&nodes[index], expected, &seed);
        }

        ws_task_graph *graph = create_tasks(pool, 1 + round % 10);
        for (size_t turn = 0; turn < TASKS; turn++)
            add_node(graph, &nodes[(turn * 7 + round) % TASKS]);
        assert_ok(ws_task_graph_run(graph, suite.stream));
        ws_task_graph_release(graph);

        for (int index = 0; index < TASKS; index++)
            assert_that(int_at(sums, index) == expected[index], "task %d of graph %d ran early",
                        index, (int)round);
    }
    ws_stream_pool_release(pool);
}

int run_task_order_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(random_graphs_keep_every_dependency_at_every_width),
    };
    return cmocka_run_group_tests_name("task orders", tests, NULL, NULL);
}
