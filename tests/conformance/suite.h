/* The conformance suite's fixture. Whatever a `new_` function makes is released after the test. */
#ifndef WS_TESTS_CONFORMANCE_SUITE_H
#define WS_TESTS_CONFORMANCE_SUITE_H

#include <stdatomic.h>

#include "support/support.h"

typedef struct suite_state {
    const char *name;
    ws_device *device;
    ws_device_info info;
    ws_stream *stream; /* A new one for each test. */
} suite_state;

extern suite_state suite;

#define CASE(name) cmocka_unit_test_setup_teardown(name, suite_before, suite_after)

#define LAUNCH(blocks, threads, ...)                                                               \
    (&(ws_launch){.struct_size = sizeof(ws_launch),                                                \
                  .grid = {.x = (blocks)},                                                         \
                  .block = {.x = (threads)},                                                       \
                  .args = (ws_arg[]){__VA_ARGS__},                                                 \
                  .arg_count = sizeof((ws_arg[]){__VA_ARGS__}) / sizeof(ws_arg)})

/* A launch of the kernel `append`. */
#define APPEND(buffer, digit) LAUNCH(1, 1, ws_arg_write(buffer), ws_arg_i32(digit))

#define AFTER(...)                                                                                 \
    ((ws_after){(ws_node[]){__VA_ARGS__}, sizeof((ws_node[]){__VA_ARGS__}) / sizeof(ws_node)})
#define FIRST ((ws_after){0})

#define NAMED(text) (&(ws_graph_options){.struct_size = sizeof(ws_graph_options), .name = (text)})

int suite_before(void **state);
int suite_after(void **state);

/* Calls each group on every device, and gives the exit status. */
int suite_main(int (*const *groups)(void), size_t count);

/* These skip the test, with the reason, unless the device has what they name. */
void need_feature(uint32_t feature, const char *name);
void need_cuda(void);
void need_concurrency(void);

/* Whether the device's kernels bind buffers. If so, the second skips: they have no `what`. */
bool suite_binds(void);
void need_cuda_c(const char *what);

/* A kernel of the folder `kernels`, in the device's language. The path is valid until the next
 * call. A shader fixes its block, which for `add` is one thread unless new_add gives another size.
 */
ws_kernel_source source_of_kernel(const char *entry);
ws_kernel *new_kernel(const char *entry);
ws_kernel *new_add(uint32_t block);

/* A kernel of gpu.cu, under the given macro. */
ws_kernel *new_gpu_kernel(const char *entry, const char *macro);

/* What one thread of a kernel stores in its one buffer. */
int value_of(ws_kernel *kernel);

/* Caches of one name share a folder, as two processes would. */
ws_kernel_cache *new_disk_cache(const char *name);

/* Streams and graphs must agree, and neither may keep anything of the launch. */
void check_launch_refused(ws_kernel *kernel, const ws_launch *launch, ws_status status,
                          const char *text);

/* Both hold `count` ints, all zero. */
ws_buffer *new_ints(size_t count);
ws_buffer *new_pinned_ints(size_t count);

ws_stream *new_stream(void);
ws_event *new_event(bool timing);
ws_graph *new_graph(void);
ws_graph *new_captured_graph(ws_stream *stream);
ws_executable *new_executable(ws_graph *graph);

/* Have a handle released after the test, and return it. */
ws_buffer *own_buffer(ws_buffer *buffer);
ws_kernel *own_kernel(ws_kernel *kernel);
ws_kernel_cache *own_kernel_cache(ws_kernel_cache *kernel_cache);
ws_stream *own_stream(ws_stream *stream);
ws_event *own_event(ws_event *event);
ws_graph *own_graph(ws_graph *graph);
ws_executable *own_executable(ws_executable *executable);

/* Synchronises the test's stream, and reads one int. */
int int_at(ws_buffer *buffer, size_t index);

ws_node add_append(ws_graph *graph, ws_after after, ws_buffer *number, int digit);

/* A graph that appends these digits, one launch after another. */
ws_graph *new_chain(ws_buffer *number, const char *digits);

ws_node_info node_info(const ws_graph *graph, ws_node node);
ws_graph_stats graph_stats(const ws_graph *graph);
void check_edge(const ws_graph *graph, ws_node node, size_t index, ws_node from, ws_edge_kind kind);

/* Valid until the next call. */
const char *dot_of(const ws_graph *graph);

/* Replays on the test's stream. */
void replay(ws_executable *executable);

/* Replays on a stream that is held up, and checks that a replay on the test's stream waits. */
void replay_twice_in_turn(ws_executable *executable);

/* Holds a stream up until the gate is opened, which the end of the test does too. Load kernels
 * first, and release no pinned buffer meanwhile: a GPU's driver may wait for all streams then. */
void close_gate(ws_stream *stream);
void open_gate(void);

/* A buffer of ints, all zero, that counts in `watched_releases` when the library lets go of it. It
 * is the caller's to release. */
ws_buffer *create_watched_ints(size_t count, ws_buffer **storage);
extern atomic_int watched_releases;

/* Waits, without calling the library, until a counter has this value. */
void await_count(const atomic_int *counter, int value);

/* A host function that adds one to an atomic_int. */
void count_call(void *counter);

/* A host function that takes 20 ms. */
void pause_for_a_while(void *unused);

void sleep_milliseconds(int milliseconds);

/* Runs a function on a thread of its own, and waits for it. */
void on_other_thread(void *(*function)(void *context), void *context);

/* Runs a function in a forked child, and checks that it returns true. */
void in_forked_child(bool (*function)(void));

int run_device_tests(void);
int run_buffer_tests(void);
int run_launch_tests(void);
int run_binding_tests(void);
int run_mixture_tests(void);
int run_loading_tests(void);
int run_stream_tests(void);
int run_event_tests(void);
int run_lifetime_tests(void);
int run_graph_tests(void);
int run_capture_tests(void);
int run_inspection_tests(void);
int run_update_tests(void);
int run_executable_cache_tests(void);
int run_cublas_tests(void);
int run_function_tests(void);
int run_gpu_tests(void);
int run_native_tests(void);
int run_fault_tests(void);
int run_driver_error_tests(void);

#endif
