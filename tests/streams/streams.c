#include "streams/streams.h"

#include <stdio.h>
#include <time.h>

void note_outcome(void *context, ws_status status)
{
    outcome *seen = context;
    seen->status = status;
    snprintf(seen->message, sizeof seen->message, "%s", status == WS_OK ? "" : ws_last_error());
    atomic_fetch_add(&seen->calls, 1);
}

ws_status finish(ws_future *future)
{
    ws_status status = ws_future_wait(future, PATIENCE);
    ws_future_release(future);
    return status;
}

pthread_t start_thread(void *(*function)(void *context), void *context)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, function, context), 0);
    return thread;
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

ws_stream_pool *create_pool(uint32_t max_leases)
{
    ws_stream_pool_options options = {.struct_size = sizeof options, .max_leases = max_leases};
    ws_stream_pool *pool;
    assert_ok(ws_stream_pool_create(suite.device, &options, &pool));
    return pool;
}

ws_stream *lease(ws_stream_pool *pool, ws_priority priority)
{
    ws_stream *stream;
    assert_ok(ws_stream_pool_lease(pool, priority, 0, &stream));
    return stream;
}

ws_task_graph *create_tasks(ws_stream_pool *pool, uint32_t max_streams)
{
    ws_task_graph_options options = {sizeof options, pool, max_streams};
    ws_task_graph *graph;
    assert_ok(ws_task_graph_create(&options, &graph));
    return graph;
}

void add_task_after(ws_task_graph *graph, const char *name, ws_task_function function,
                    void *context, const char *const *after)
{
    ws_task task = {sizeof task, name, function, context, after, 0};
    while (after[task.after_count])
        task.after_count++;
    assert_ok(ws_task_graph_add(graph, &task));
}

ws_stream_info info_of(ws_stream *stream)
{
    ws_stream_info info = {.struct_size = sizeof info};
    assert_ok(ws_stream_get_info(stream, &info));
    return info;
}

ws_stream_pool_stats pool_stats(ws_stream_pool *pool)
{
    ws_stream_pool_stats stats = {.struct_size = sizeof stats};
    assert_ok(ws_stream_pool_get_stats(pool, &stats));
    return stats;
}

ws_stream_stats device_stats(void)
{
    ws_stream_stats stats = {.struct_size = sizeof stats};
    assert_ok(ws_device_get_stream_stats(suite.device, &stats));
    assert_int_equal(stats.idle + stats.busy + stats.capturing + stats.failed + stats.unknown,
                     stats.streams);
    return stats;
}

static struct {
    pthread_t thread;
    atomic_int looks;
    atomic_bool stopped;
    int rounds;
    ws_status status;
} monitor;

static void *watch_statistics(void *unused)
{
    while (!monitor.stopped) {
        ws_stream_stats stats = {.struct_size = sizeof stats};
        if (monitor.status == WS_OK)
            monitor.status = ws_device_get_stream_stats(suite.device, &stats);
        monitor.looks++;
    }
    return unused;
}

void start_monitor(void)
{
    monitor.looks = 0;
    monitor.rounds = 0;
    monitor.stopped = false;
    monitor.thread = start_thread(watch_statistics, NULL);
}

bool keep_monitoring(void)
{
    enum { ENOUGH = 200 };
    return ++monitor.rounds < ENOUGH || monitor.looks < ENOUGH;
}

void stop_monitor(void)
{
    monitor.stopped = true;
    pthread_join(monitor.thread, NULL);
    assert_int_equal(monitor.status, WS_OK);
}

void need_cpu(void)
{
    if (suite.info.backend != WS_BACKEND_CPU)
        test_skip("a forked child can use only the CPU");
}
