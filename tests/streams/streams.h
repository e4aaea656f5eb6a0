/* What the tests of streams add to the conformance suite's fixture. */
#ifndef WS_TESTS_STREAMS_H
#define WS_TESTS_STREAMS_H

#include <pthread.h>

#include "conformance/suite.h"

/* A time limit that only a fault lets pass. */
#define PATIENCE MILLISECONDS(10000)

/* What a callback or a waiting thread was told. */
typedef struct outcome {
    atomic_int calls;
    ws_status status;
    char message[256];
} outcome;

/* A ws_stream_callback that fills an outcome. */
void note_outcome(void *context, ws_status status);

/* Waits for a future, releases it, and gives its status. */
ws_status finish(ws_future *future);

pthread_t start_thread(void *(*function)(void *context), void *context);
double seconds_now(void);

/* These three are the caller's to release. */
ws_stream_pool *create_pool(uint32_t max_leases);
ws_stream *lease(ws_stream_pool *pool, ws_priority priority);
ws_task_graph *create_tasks(ws_stream_pool *pool, uint32_t max_streams);

/* The arguments after `context` are the names of the task's dependencies, and then NULL. */
#define add_task(graph, name, function, context, ...)                                              \
    add_task_after(graph, name, function, context, (const char *[]){__VA_ARGS__})
void add_task_after(ws_task_graph *graph, const char *name, ws_task_function function,
                    void *context, const char *const *after);

ws_stream_info info_of(ws_stream *stream);
ws_stream_pool_stats pool_stats(ws_stream_pool *pool);
ws_stream_stats device_stats(void);

/* A thread that reads the device's statistics without pause. keep_monitoring is true until both it
 * and the test have gone round many times. */
void start_monitor(void);
bool keep_monitoring(void);
void stop_monitor(void);

/* Skips the test on a device that a forked child cannot use. */
void need_cpu(void);

int run_creation_tests(void);
int run_wait_tests(void);
int run_callback_tests(void);
int run_pool_tests(void);
int run_task_tests(void);
int run_task_order_tests(void);
int run_stats_tests(void);
int run_native_stream_tests(void);

#endif
