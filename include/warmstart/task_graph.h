/* Task graphs: named host functions that queue work, run in the order of their dependencies.
 *
 * Each task is called with a stream. What it queues there runs after the work of the tasks that it
 * names, and beside that of the others. Events keep this order on the device: the host never waits,
 * and there is no barrier between levels. Unlike a ws_graph, a task decides anew at each run what
 * to queue. One thread at a time may change a task graph, and not while it runs.
 */
#ifndef WARMSTART_TASK_GRAPH_H
#define WARMSTART_TASK_GRAPH_H

#include <warmstart/future.h>
#include <warmstart/stream_pool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_task_graph ws_task_graph;

/* May call the library or the driver. `stream` is borrowed until it returns. The work of earlier
 * tasks has been queued but may not have finished. Anything but WS_OK stops the run. */
typedef ws_status (*ws_task_function)(void *context, ws_stream *stream);

typedef struct ws_task {
    size_t struct_size;
    const char *name; /* Copied, as are the names in `after`. */
    ws_task_function function;
    void *context;            /* Must outlive the runs. */
    const char *const *after; /* The tasks that it depends on, which may be added later. */
    size_t after_count;
} ws_task;

typedef struct ws_task_graph_options {
    size_t struct_size;
    ws_stream_pool *pool; /* Default: that of the device it runs on. */
    uint32_t max_streams; /* Per run, with the caller's. Default: 16. At most 64. */
} ws_task_graph_options;

WS_API ws_status ws_task_graph_create(const ws_task_graph_options *options, ws_task_graph **graph);
WS_API ws_task_graph *ws_task_graph_retain(ws_task_graph *graph);
WS_API void ws_task_graph_release(ws_task_graph *graph);

/* WS_INVALID if the name is empty or taken. A failure leaves the graph as it was. */
WS_API ws_status ws_task_graph_add(ws_task_graph *graph, const ws_task *task);

/* Calls every task on this thread, and returns without waiting for their work. That work follows
 * what is on `stream` now, and what is queued there later follows it, even if a task fails; so a
 * capture of `stream` records it all. Tasks get `stream` and leases of its priority. If the pool is
 * short of leases, they share fewer streams.
 *
 * A cycle or a missing dependency is WS_INVALID before any task is called. That message, and the
 * one for a task that fails, names the tasks. */
WS_API ws_status ws_task_graph_run(ws_task_graph *graph, ws_stream *stream);

/* Checks the graph, and runs it on a thread of the library's. The future ends when the tasks' work
 * has; until then, other work on `stream` has no set order with it. After ws_future_cancel no more
 * tasks are called, and waiters get WS_CANCELED once the current one has returned. */
WS_API ws_status ws_task_graph_start(ws_task_graph *graph, ws_stream *stream, ws_future **future);

#ifdef __cplusplus
}
#endif

#endif
