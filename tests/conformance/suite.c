#include "conformance/suite.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "support/process.h"

enum { MAX_OWNED = 4096, PATIENCE_MILLISECONDS = 5000, CHILD_SECONDS = 10, TEST_SECONDS = 60 };

suite_state suite;
atomic_int watched_releases;

static struct {
    void *handle;
    void (*release)(void *handle);
} owned[MAX_OWNED];
static size_t owned_count;

static atomic_int gate_open;
static atomic_bool gate_timed_out;
static int (*const *suite_groups)(void);
static size_t suite_group_count;

#define DEFINE_OWN(type)                                                                           \
    static void release_##type(void *handle)                                                       \
    {                                                                                              \
        ws_##type##_release(handle);                                                               \
    }                                                                                              \
    ws_##type *own_##type(ws_##type *(type))                                                       \
    {                                                                                              \
        assert_that(owned_count < MAX_OWNED, "a test owns too many handles");                      \
        owned[owned_count].handle = (type);                                                        \
        owned[owned_count++].release = release_##type;                                             \
        return (type);                                                                             \
    }

DEFINE_OWN(buffer)
DEFINE_OWN(kernel)
DEFINE_OWN(kernel_cache)
DEFINE_OWN(stream)
DEFINE_OWN(event)
DEFINE_OWN(graph)
DEFINE_OWN(executable)

int suite_before(void **state)
{
    (void)state;
    alarm(TEST_SECONDS); /* A hang ends the program, with the test's name as its last line. */
    atomic_store(&watched_releases, 0);
    suite.stream = new_stream();
    return 0;
}

int suite_after(void **state)
{
    (void)state;
    open_gate();
    while (owned_count--)
        owned[owned_count].release(owned[owned_count].handle);
    owned_count = 0;
    (void)ws_device_synchronize(suite.device);
    if (!atomic_exchange(&gate_timed_out, false))
        return 0;

    print_error("the gate was never opened: a call blocked that should not\n");
    return -1;
}

static void print_log(void *context, ws_log_level level, const char *message)
{
    (void)context;
    (void)level;
    fprintf(stderr, "warmstart: %s\n", message);
}

static int run_on(const char *name)
{
    suite.name = name;
    suite.info.struct_size = sizeof suite.info;
    if (ws_device_open(name, &suite.device) != WS_OK ||
        ws_device_get_info(suite.device, &suite.info) != WS_OK) {
        print_error("cannot open %s: %s\n", name, ws_last_error());
        return 1;
    }

    int failures = 0;
    for (size_t group = 0; group < suite_group_count; group++)
        failures += suite_groups[group]();
    ws_device_release(suite.device);
    return failures;
}

int suite_main(int (*const *groups)(void), size_t count)
{
    /* Overlap needs several workers, however few processors there are. */
    setenv("WARMSTART_CPU_THREADS", "3", 0);
    setvbuf(stdout, NULL, _IOLBF, 0);
    ws_set_log(WS_LOG_WARNING, print_log, NULL);
    suite_groups = groups;
    suite_group_count = count;
    return test_each_device_of(UINT32_MAX, run_on) ? EXIT_FAILURE : EXIT_SUCCESS;
}

void need_feature(uint32_t feature, const char *name)
{
    char reason[128];
    snprintf(reason, sizeof reason, "%s has no %s", suite.info.name, name);
    if (!(suite.info.features & feature))
        test_skip(reason);
}

void need_cuda(void)
{
    if (suite.info.backend != WS_BACKEND_CUDA)
        test_skip("this needs a CUDA device");
}

static void need_asynchrony(void)
{
    for (char **variable = environ; *variable; variable++)
        if (suite.info.backend == WS_BACKEND_CUDA && strstr(*variable, "SANITIZER_INJECTION"))
            test_skip("compute-sanitizer runs one piece of work at a time");
}

void need_concurrency(void)
{
    need_asynchrony();
    need_cuda_c("promise that two of them run at once");
    if (suite.info.units < 2)
        test_skip("the device runs one block at a time");
}

static ws_buffer *new_zeros(ws_memory memory, size_t count)
{
    int *zeros = calloc(count, sizeof *zeros);
    ws_buffer_options options = {
        .struct_size = sizeof options, .memory = memory, .contents = zeros};
    ws_buffer *buffer;
    ws_status status = ws_buffer_create(suite.device, count * sizeof *zeros, &options, &buffer);
    free(zeros);
    assert_ok(status);
    return own_buffer(buffer);
}

ws_buffer *new_ints(size_t count)
{
    return new_zeros(WS_MEMORY_DEVICE, count);
}

ws_buffer *new_pinned_ints(size_t count)
{
    return new_zeros(WS_MEMORY_PINNED, count);
}

ws_stream *new_stream(void)
{
    ws_stream *stream;
    assert_ok(ws_stream_create(suite.device, NULL, &stream));
    return own_stream(stream);
}

ws_event *new_event(bool timing)
{
    ws_event_options options = {.struct_size = sizeof options, .timing = timing};
    ws_event *event;
    assert_ok(ws_event_create(suite.device, &options, &event));
    return own_event(event);
}

ws_graph *new_graph(void)
{
    ws_graph *graph;
    assert_ok(ws_graph_create(suite.device, NULL, &graph));
    return own_graph(graph);
}

ws_graph *new_captured_graph(ws_stream *stream)
{
    ws_graph *graph;
    assert_ok(ws_stream_end_capture(stream, NULL, &graph));
    return own_graph(graph);
}

ws_executable *new_executable(ws_graph *graph)
{
    ws_executable *executable;
    assert_ok(ws_graph_instantiate(graph, &executable));
    return own_executable(executable);
}

int int_at(ws_buffer *buffer, size_t index)
{
    int value = 0;
    assert_ok(ws_stream_synchronize(suite.stream));
    assert_ok(ws_buffer_read(buffer, index * sizeof value, &value, sizeof value));
    return value;
}

ws_node add_append(ws_graph *graph, ws_after after, ws_buffer *number, int digit)
{
    ws_node node;
    assert_ok(
        ws_graph_add_launch(graph, after, new_kernel("append"), APPEND(number, digit), &node));
    return node;
}

ws_graph *new_chain(ws_buffer *number, const char *digits)
{
    ws_graph *graph = new_graph();
    for (ws_node node = 0; digits[node]; node++)
        add_append(graph, node ? AFTER(node - 1) : FIRST, number, digits[node] - '0');
    return graph;
}

ws_node_info node_info(const ws_graph *graph, ws_node node)
{
    ws_node_info info = {.struct_size = sizeof info};
    assert_ok(ws_graph_get_node(graph, node, &info));
    return info;
}

void check_edge(const ws_graph *graph, ws_node node, size_t index, ws_node from, ws_edge_kind kind)
{
    ws_node seen_from;
    ws_edge_kind seen_kind;
    assert_ok(ws_graph_get_edge(graph, node, index, &seen_from, &seen_kind));
    assert_int_equal(seen_from, from);
    assert_int_equal(seen_kind, kind);
}

ws_graph_stats graph_stats(const ws_graph *graph)
{
    ws_graph_stats stats = {.struct_size = sizeof stats};
    assert_ok(ws_graph_get_stats(graph, &stats));
    return stats;
}

const char *dot_of(const ws_graph *graph)
{
    static char text[1 << 16];
    size_t length = 0;
    assert_ok(ws_graph_to_dot(graph, text, sizeof text, &length));
    assert_int_equal(length, strlen(text));
    return text;
}

void pause_for_a_while(void *unused)
{
    (void)unused;
    sleep_milliseconds(20);
}

void replay(ws_executable *executable)
{
    assert_ok(ws_stream_replay(suite.stream, executable));
}

void replay_twice_in_turn(ws_executable *executable)
{
    ws_stream *blocked = new_stream();
    close_gate(blocked);
    assert_ok(ws_stream_replay(blocked, executable));
    replay(executable);
    sleep_milliseconds(5);
    assert_int_equal(ws_stream_query(suite.stream), WS_NOT_READY);
    open_gate();
}

void sleep_milliseconds(int milliseconds)
{
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000L}, NULL);
}

static bool reaches(const atomic_int *counter, int value)
{
    for (int waited = 0; atomic_load(counter) != value && waited < PATIENCE_MILLISECONDS; waited++)
        sleep_milliseconds(1);
    return atomic_load(counter) == value;
}

void await_count(const atomic_int *counter, int value)
{
    assert_that(reaches(counter, value), "the count stayed at %d, not %d", *counter, value);
}

static void wait_at_gate(void *unused)
{
    (void)unused;
    if (!reaches(&gate_open, true))
        atomic_store(&gate_timed_out, true);
}

void close_gate(ws_stream *stream)
{
    need_asynchrony();
    atomic_store(&gate_open, false);
    assert_ok(ws_stream_call(stream, wait_at_gate, NULL));
}

void open_gate(void)
{
    atomic_store(&gate_open, true);
}

void count_call(void *counter)
{
    atomic_fetch_add((atomic_int *)counter, 1);
}

ws_buffer *create_watched_ints(size_t count, ws_buffer **storage)
{
    ws_buffer_wrap_options options = {sizeof options, count_call, &watched_releases};
    ws_buffer *buffer;
    *storage = new_ints(count);
    assert_ok(ws_buffer_wrap(suite.device, ws_buffer_native(*storage), count * sizeof(int),
                             &options, &buffer));
    return buffer;
}

void on_other_thread(void *(*function)(void *context), void *context)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, function, context), 0);
    pthread_join(thread, NULL);
}

void in_forked_child(bool (*function)(void))
{
#ifdef __SANITIZE_THREAD__
    test_skip("ThreadSanitizer cannot follow threads into a forked child");
#endif
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        alarm(CHILD_SECONDS);
        bool passed = function();
        if (!passed)
            fprintf(stderr, "in the child: %s\n", ws_last_error());
        _exit(passed ? EXIT_SUCCESS : EXIT_FAILURE);
    }

    assert_int_equal(test_wait(child), 0);
}
