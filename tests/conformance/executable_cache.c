#include <pthread.h>

#include "conformance/suite.h"

static ws_executable_cache *create_cache(size_t max_entries)
{
    ws_executable_cache_options options = {sizeof options, max_entries};
    ws_executable_cache *cache;
    assert_ok(ws_executable_cache_create(suite.device, &options, &cache));
    return cache;
}

static void run_through(ws_executable_cache *cache, ws_graph *graph)
{
    ws_executable *executable;
    assert_ok(ws_executable_cache_get(cache, graph, &executable));
    replay(executable);
    ws_executable_release(executable);
}

static ws_executable_cache_stats cache_stats(ws_executable_cache *cache)
{
    ws_executable_cache_stats stats = {.struct_size = sizeof stats};
    assert_ok(ws_executable_cache_get_stats(cache, &stats));
    return stats;
}

TEST(a_known_shape_is_updated_and_not_instantiated)
{
    ws_executable_cache *cache = create_cache(0);
    ws_buffer *number = new_ints(1);
    ws_graph *second = new_chain(number, "34");
    run_through(cache, new_chain(number, "12"));
    run_through(cache, second);
    run_through(cache, second);
    run_through(cache, new_chain(number, "5"));

    ws_executable_cache_stats stats = cache_stats(cache);
    ws_executable_cache_release(cache);
    assert_int_equal(int_at(number, 0), 1234345);
    assert_true(stats.instantiations == 2 && stats.updates == 1 && stats.hits == 1);
    assert_true(stats.entries == 2 && stats.evictions == 0);
}

TEST(a_graph_that_has_changed_is_no_hit)
{
    ws_executable_cache *cache = create_cache(0);
    ws_buffer *number = new_ints(1);
    ws_graph *graph = new_chain(number, "1");
    run_through(cache, graph);
    add_append(graph, AFTER(0), number, 2);
    run_through(cache, graph);
    ws_executable_cache_release(cache);
    assert_int_equal(int_at(number, 0), 112);
}

TEST(an_executable_that_a_caller_holds_is_left_alone)
{
    ws_executable_cache *cache = create_cache(0);
    ws_buffer *number = new_ints(1);
    ws_executable *held;
    assert_ok(ws_executable_cache_get(cache, new_chain(number, "1"), &held));
    run_through(cache, new_chain(number, "2"));
    ws_executable_cache_release(cache);
    replay(own_executable(held));
    assert_int_equal(int_at(number, 0), 21);
}

TEST(the_least_recently_used_shape_goes_first)
{
    ws_executable_cache *cache = create_cache(2);
    ws_buffer *number = new_ints(1);
    const char *sequence[] = {"1", "22", "1", "333", "1"};
    for (size_t index = 0; index < COUNT_OF(sequence); index++)
        run_through(cache, new_chain(number, sequence[index]));

    ws_executable_cache_stats stats = cache_stats(cache);
    ws_executable_cache_release(cache);
    assert_int_equal(int_at(number, 0), 12213331);
    assert_true(stats.instantiations == 3 && stats.updates == 2 && stats.evictions == 1);
}

TEST(many_more_shapes_than_entries_keep_memory_bounded)
{
    enum { ENTRIES = 4, SHAPES = 10 * ENTRIES };
    ws_executable_cache *cache = create_cache(ENTRIES);
    for (int shape = 1; shape <= SHAPES; shape++) {
        ws_buffer *storage;
        ws_buffer *watched = create_watched_ints(1, &storage);
        ws_graph *graph;
        assert_ok(ws_graph_create(suite.device, NULL, &graph));
        add_append(graph, FIRST, watched, shape);
        for (int node = 0; node < shape; node++)
            assert_ok(ws_graph_add_empty(graph, AFTER(0), NULL));
        run_through(cache, graph);
        ws_graph_release(graph);
        ws_buffer_release(watched);
        assert_int_equal(int_at(storage, 0), shape);
    }
    await_count(&watched_releases, SHAPES - ENTRIES);
    assert_int_equal(cache_stats(cache).entries, ENTRIES);

    ws_device_trim(suite.device);
    assert_int_equal(watched_releases, SHAPES);
    assert_int_equal(cache_stats(cache).entries, 0);
    ws_executable_cache_release(cache);
}

enum { THREADS = 3, STEPS = 100 };

typedef struct stepper {
    pthread_t thread;
    ws_executable_cache *cache;
    ws_kernel *add;
    ws_stream *stream;
    ws_buffer *sum;
    bool passed;
} stepper;

static void *capture_every_step(void *context)
{
    stepper *self = context;
    for (int step = 1; step <= STEPS && self->passed; step++) {
        ws_launch launch = *LAUNCH(1, 1, ws_arg_write(self->sum), ws_arg_i32(step), ws_arg_i32(1));
        ws_graph *graph = NULL;
        ws_executable *executable = NULL;
        self->passed = ws_stream_begin_capture(self->stream, WS_CAPTURE_GLOBAL) == WS_OK &&
                       ws_stream_launch(self->stream, self->add, &launch) == WS_OK &&
                       ws_stream_end_capture(self->stream, NULL, &graph) == WS_OK &&
                       ws_executable_cache_get(self->cache, graph, &executable) == WS_OK &&
                       ws_stream_replay(self->stream, executable) == WS_OK;
        if (!self->passed)
            print_error("step %d: %s\n", step, ws_last_error());
        ws_executable_release(executable);
        ws_graph_release(graph);
        if (step % 40 == 0)
            ws_executable_cache_clear(self->cache);
    }
    return NULL;
}

TEST(threads_can_capture_and_share_a_cache)
{
    ws_executable_cache *cache = create_cache(2);
    stepper steppers[THREADS];
    for (stepper *self = steppers; self < steppers + THREADS; self++)
        *self = (stepper){0, cache, new_kernel("add"), new_stream(), new_ints(1), true};
    for (stepper *self = steppers; self < steppers + THREADS; self++)
        assert_int_equal(pthread_create(&self->thread, NULL, capture_every_step, self), 0);
    for (stepper *self = steppers; self < steppers + THREADS; self++)
        pthread_join(self->thread, NULL);
    ws_executable_cache_release(cache);

    assert_ok(ws_device_synchronize(suite.device));
    for (stepper *self = steppers; self < steppers + THREADS; self++)
        assert_int_equal(int_at(self->sum, 0), STEPS * (STEPS + 1) / 2);
}

int run_executable_cache_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_known_shape_is_updated_and_not_instantiated),
        CASE(a_graph_that_has_changed_is_no_hit),
        CASE(an_executable_that_a_caller_holds_is_left_alone),
        CASE(the_least_recently_used_shape_goes_first),
        CASE(many_more_shapes_than_entries_keep_memory_bounded),
        CASE(threads_can_capture_and_share_a_cache),
    };
    return cmocka_run_group_tests_name("executable cache", tests, NULL, NULL);
}
