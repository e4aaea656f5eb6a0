/* Graphs are captured or built, optimised, instantiated, updated and replayed. */
#include "faults/scenario.h"

enum { COUNT = 64, BYTES = COUNT * sizeof(int) };

static ws_kernel *add;
static ws_graph *fused; /* Keeps the fused kernel loaded. */

#define ADD(buffer, amount)                                                                        \
    elementwise(LAUNCH(1, COUNT, ws_arg_write(buffer), ws_arg_i32(amount), ws_arg_i32(COUNT)))

static ws_launch *elementwise(ws_launch *launch)
{
    launch->flags = WS_LAUNCH_ELEMENTWISE;
    return launch;
}

static void load_kernel(void)
{
    /* A shader's block is 64 threads by default, and a module with variables is not fused. */
    ws_kernel_source source = {.struct_size = sizeof source,
                               .entry = "add",
                               .code =
                                   "__global__ void add(int *values, int amount, int count) {\n"
                                   "    if (threadIdx.x < count) values[threadIdx.x] += amount;\n"
                                   "}\n"};
    if (suite_binds()) {
        static const char *const block = "BLOCK=64";
        source = source_of_kernel("add");
        source.defines = &block;
        source.define_count = 1;
    }
    assert_ok(ws_kernel_load(suite.device, &source, NULL, &add));
}

static void release_kernel(void)
{
    ws_kernel_release(add);
    ws_graph_release(fused);
    fused = NULL;
}

/* Leaves 5 + 3 * amount in each int of `result`, with something for every pass to do. */
static ws_status queue_work(ws_stream *stream, ws_buffer *const *temporaries, ws_buffer *result,
                            int amount)
{
    OWNED(stream) side = NULL;
    TRY(ws_stream_create(suite.device, NULL, &side));
    TRY(ws_stream_fill(stream, temporaries[0], 0, BYTES, &(int){9}, sizeof(int)));
    TRY(ws_stream_follow(side, stream));
    TRY(ws_stream_fill(side, temporaries[0], 0, BYTES / 2, &(int){5}, sizeof(int)));
    TRY(ws_stream_fill(side, temporaries[0], BYTES / 2, BYTES / 2, &(int){5}, sizeof(int)));
    TRY(ws_stream_follow(stream, side));
    TRY(ws_stream_copy(stream, result, 0, temporaries[0], 0, BYTES));
    TRY(ws_stream_copy(stream, temporaries[1], 0, result, 0, BYTES));
    TRY(ws_stream_launch(stream, add, ADD(temporaries[1], amount)));
    TRY(ws_stream_launch(stream, add, ADD(temporaries[1], 2 * amount)));
    return ws_stream_copy(stream, result, 0, temporaries[1], 0, BYTES);
}

/* The stream must work again after a capture that failed. */
static ws_status capture(ws_stream *stream, ws_buffer *const *temporaries, ws_buffer *result,
                         int amount, ws_graph **graph)
{
    STEP(ws_stream_begin_capture(stream, WS_CAPTURE_THREAD_LOCAL));
    ws_status queued = checked(queue_work(stream, temporaries, result, amount), "queue_work");
    ws_status ended = ws_stream_end_capture(stream, NULL, graph);
    EXPECT(!ws_stream_is_capturing(stream));
    if (queued == WS_OK)
        return ended;

    ws_graph_release(*graph);
    *graph = NULL;
    return fail_as_planned();
}

static ws_status replay_and_check(ws_executable *executable, ws_buffer *result, int wanted)
{
    OWNED(stream) stream = NULL;
    OWNED(timing) timing = NULL;
    double seconds;
    int values[COUNT] = {0};
    STEP(ws_stream_create(suite.device, NULL, &stream));
    STEP(ws_stream_fill(stream, result, 0, BYTES, "", 1));
    STEP(ws_stream_replay_timed(stream, executable, &timing));
    TRY(ws_timing_read(timing, &seconds));
    STEP(ws_buffer_read(result, 0, values, BYTES));
    EXPECT(values[0] == wanted && values[COUNT - 1] == wanted);
    return WS_OK;
}

/* An update that fails must change nothing. */
static ws_status update(ws_executable *executable, ws_graph *graph, ws_buffer *result, int before)
{
    ws_status status = checked(ws_executable_update(executable, graph, NULL), "the update");
    if (status == WS_OK || !tries_again())
        return status;

    TRY(replay_and_check(executable, result, before));
    return ws_executable_update(executable, graph, NULL);
}

static ws_status run_optimiser(void)
{
    OWNED(stream) stream = NULL;
    OWNED(buffer) first = NULL;
    OWNED(buffer) second = NULL;
    OWNED(buffer) result = NULL;
    STEP(ws_stream_create(suite.device, NULL, &stream));
    STEP(ws_buffer_create(suite.device, BYTES, NULL, &first));
    STEP(ws_buffer_create(suite.device, BYTES, NULL, &second));
    STEP(ws_buffer_create(suite.device, BYTES, NULL, &result));

    OWNED(graph) graph = NULL;
    OWNED(graph) fast = NULL;
    ws_buffer *temporaries[] = {first, second};
    ws_optimizer_options options = {
        .struct_size = sizeof options, .temporaries = temporaries, .temporary_count = 2};
    STEP(capture(stream, temporaries, result, 1, &graph));
    STEP(ws_graph_optimize(graph, &options, &fast));
    if (!fused)
        fused = ws_graph_retain(fast);

    ws_optimizer_report report = {.struct_size = sizeof report};
    STEP(ws_graph_get_report(fast, &report));
    EXPECT(report.changes[WS_PASS_FUSE] || suite_binds() || may_have_failed());
    EXPECT(report.changes[WS_PASS_DEAD_WRITES] && report.changes[WS_PASS_MERGE]);

    OWNED(graph) changed = NULL;
    OWNED(executable) executable = NULL;
    STEP(ws_graph_instantiate(fast, &executable));
    STEP(replay_and_check(executable, result, 8));
    STEP(capture(stream, temporaries, result, 10, &changed));
    TRY(update(executable, changed, result, 8));
    STEP(replay_and_check(executable, result, 35));
    return WS_OK;
}

const scenario optimiser_scenario = {"capture and optimiser", run_optimiser, load_kernel,
                                     release_kernel, .uses_no_files = true};

/* Leaves 1 + 100 + amount. */
static ws_status build(ws_graph *graph, ws_buffer *result, int amount)
{
    OWNED(graph) child = NULL;
    STEP(ws_graph_create(suite.device, NULL, &child));
    STEP(ws_graph_add_launch(child, FIRST, add, ADD(result, 100), NULL));
    STEP(ws_graph_add_fill(graph, FIRST, result, 0, BYTES, &(int){1}, sizeof(int), NULL));
    STEP(ws_graph_add_child(graph, AFTER(0), child, NULL));
    STEP(ws_graph_add_empty(graph, AFTER(0, 1), NULL));
    STEP(ws_graph_add_launch(graph, AFTER(2), add, ADD(result, amount), NULL));
    EXPECT(ws_graph_node_count(graph) == 4);
    return WS_OK;
}

static ws_status replay_from_cache(ws_executable_cache *cache, ws_graph *graph, ws_buffer *result,
                                   int wanted)
{
    OWNED(executable) executable = NULL;
    STEP(ws_executable_cache_get(cache, graph, &executable));
    STEP(replay_and_check(executable, result, wanted));
    return WS_OK;
}

static ws_status run_graphs(void)
{
    OWNED(buffer) result = NULL;
    OWNED(graph) graph = NULL;
    OWNED(graph) other = NULL;
    OWNED(graph) clone = NULL;
    STEP(ws_buffer_create(suite.device, BYTES, NULL, &result));
    STEP(ws_graph_create(suite.device, NAMED("built"), &graph));
    STEP(ws_graph_create(suite.device, NULL, &other));
    WS_TRY(build(graph, result, 10));
    WS_TRY(build(other, result, 20));
    STEP(ws_graph_clone(graph, NAMED("clone"), &clone));
    STEP(ws_graph_add_launch(clone, AFTER(3), add, ADD(result, 1000), NULL));

    char dot[4096];
    size_t length;
    STEP(ws_graph_to_dot(clone, dot, sizeof dot, &length));
    EXPECT(strstr(dot, "digraph") && strstr(dot, "}\n"));

    OWNED(executable) executable = NULL;
    STEP(ws_graph_instantiate(clone, &executable));
    STEP(ws_executable_set_launch(executable, 4, add, ADD(result, 2000), NULL));
    STEP(replay_and_check(executable, result, 2111));

    OWNED(executable_cache) cache = NULL;
    STEP(ws_executable_cache_create(suite.device, NULL, &cache));
    WS_TRY(replay_from_cache(cache, graph, result, 111));
    return replay_from_cache(cache, other, result, 121);
}

const scenario graph_scenario = {"graphs", run_graphs, load_kernel, release_kernel,
                                 .uses_no_files = true};
