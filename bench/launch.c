/* The host's time for a launch, a replay and a change of graph, beside the raw driver's. */
#include "bench.h"

extern const char bench_scale_cu[];

enum {
    NODES = 200,
    /* Few enough that the driver's queue never fills, which would time the device instead. */
    LAUNCHES = 256,
    REPLAYS = 8,
    ROUNDS = 201,
    SLOW_ROUNDS = 21
};

/* These signatures have never changed, so the benchmark needs no CUDA header. */
typedef struct raw_driver {
    int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                  void *stream, void **values, void **extra);
    int (*replay)(void *executable, void *stream);
} raw_driver;

typedef struct fixture {
    ws_device *device;
    ws_kernel *kernel;
    ws_buffer *buffer;
    ws_stream *own;     /* Only the library knows it. */
    ws_stream *exposed; /* Others may capture it, so each call asks the driver whether they do. */
    ws_graph *graphs[2];
    ws_executable *executable;
    ws_executable_cache *cache;
    unsigned turn;

    raw_driver raw;
    void *function, *address, *stream, *graph;
} fixture;

typedef ws_status (*operation)(fixture *self, ws_stream *stream);

#define SCALE(buffer, factor)                                                                      \
    (&(ws_launch){.struct_size = sizeof(ws_launch),                                                \
                  .grid.x = 1,                                                                     \
                  .args = (ws_arg[]){ws_arg_write(buffer), ws_arg_f32(factor), ws_arg_i32(1)},     \
                  .arg_count = 3})

static ws_status launch(fixture *self, ws_stream *stream)
{
    return ws_stream_launch(stream, self->kernel, SCALE(self->buffer, 1));
}

static ws_status launch_raw(fixture *self, ws_stream *stream)
{
    (void)stream;
    void *values[] = {&self->address, &(float){1}, &(int){1}};
    int result = self->raw.launch(self->function, 1, 1, 1, 1, 1, 1, 0, self->stream, values, NULL);
    return result ? WS_DEVICE_ERROR : WS_OK;
}

static ws_status replay(fixture *self, ws_stream *stream)
{
    return ws_stream_replay(stream, self->executable);
}

static ws_status replay_raw(fixture *self, ws_stream *stream)
{
    (void)stream;
    return self->raw.replay(self->graph, self->stream) ? WS_DEVICE_ERROR : WS_OK;
}

static ws_status instantiate(fixture *self, ws_stream *stream)
{
    (void)stream;
    ws_executable *executable;
    ws_status status = ws_graph_instantiate(self->graphs[0], &executable);
    ws_executable_release(executable);
    return status;
}

static ws_status update(fixture *self, ws_stream *stream)
{
    (void)stream;
    return ws_executable_update(self->executable, self->graphs[++self->turn % 2], NULL);
}

static ws_status set_launch(fixture *self, ws_stream *stream)
{
    (void)stream;
    return ws_executable_set_launch(self->executable, NODES / 2, self->kernel,
                                    SCALE(self->buffer, ++self->turn % 2), NULL);
}

static ws_status get_cached(fixture *self, ws_stream *stream)
{
    (void)stream;
    ws_executable *executable;
    ws_status status = ws_executable_cache_get(self->cache, self->graphs[0], &executable);
    ws_executable_release(executable);
    return status;
}

typedef struct row {
    const char *name;
    operation ours;
    operation raw;
    bool exposed;
    int calls; /* Between two synchronisations. */
    int rounds;
} row;

static const row ROWS[] = {
    {"noise: driver on both sides", launch_raw, launch_raw, true, LAUNCHES, ROUNDS},
    {"launch", launch, launch_raw, false, LAUNCHES, ROUNDS},
    {"launch, shared stream", launch, launch_raw, true, LAUNCHES, ROUNDS},
    {"replay", replay, replay_raw, false, REPLAYS, ROUNDS},
    {"replay, shared stream", replay, replay_raw, true, REPLAYS, ROUNDS},
    {"instantiate and release", instantiate, NULL, false, 1, SLOW_ROUNDS},
    {"update every node", update, NULL, false, 1, SLOW_ROUNDS},
    {"update one node", set_launch, NULL, false, REPLAYS, SLOW_ROUNDS},
    {"cache hit", get_cached, NULL, false, REPLAYS, SLOW_ROUNDS},
};

static cli_result sample(fixture *self, operation call, ws_stream *stream, int calls,
                         double *seconds)
{
    double start = bench_seconds();
    for (int index = 0; index < calls; index++)
        CLI_CHECK(call(self, stream));
    *seconds = (bench_seconds() - start) / calls;
    return cli_check(ws_stream_synchronize(stream));
}

/* The two sides take turns, and take turns to go first, so that a drift in the machine's speed
 * reaches both. The extra time is the median of the rounds' differences. */
static cli_result measure_row(fixture *self, const row *what, cli_json *json)
{
    double ours[ROUNDS], raw[ROUNDS] = {0}, extra[ROUNDS];
    bool compared = what->raw && self->raw.launch;
    ws_stream *stream = what->exposed ? self->exposed : self->own;
    for (int round = 0; round < what->rounds; round++) {
        if (compared && round % 2)
            CLI_TRY(sample(self, what->raw, self->exposed, what->calls, &raw[round]));
        CLI_TRY(sample(self, what->ours, stream, what->calls, &ours[round]));
        if (compared && round % 2 == 0)
            CLI_TRY(sample(self, what->raw, self->exposed, what->calls, &raw[round]));
        extra[round] = ours[round] - raw[round];
    }

    double extra_seconds = bench_median(extra, what->rounds);
    double seconds = bench_median(ours, what->rounds);
    double raw_seconds = compared ? bench_median(raw, what->rounds) : 0;
    printf("%-28s %10.2f", what->name, seconds * 1e6);
    if (compared)
        printf(" %10.2f %+10.2f", raw_seconds * 1e6, extra_seconds * 1e6);
    putchar('\n');

    if (json) {
        cli_json_object(json, what->name);
        cli_json_number(json, "seconds", seconds);
        if (compared) {
            cli_json_number(json, "raw_seconds", raw_seconds);
            cli_json_number(json, "extra_seconds", extra_seconds);
        }
        cli_json_end(json);
    }
    return CLI_DONE;
}

static cli_result find_raw_driver(fixture *self)
{
    self->raw.launch = bench_driver_function(self->device, "cuLaunchKernel");
    self->raw.replay = bench_driver_function(self->device, "cuGraphLaunch");
    if (!self->raw.launch || !self->raw.replay)
        return cli_fail("cannot call the CUDA driver directly");

    self->function = ws_kernel_native(self->kernel);
    self->address = ws_buffer_native(self->buffer);
    self->stream = ws_stream_native(self->exposed);
    self->graph = ws_executable_native(self->executable);
    return CLI_DONE;
}

static cli_result prepare(fixture *self)
{
    ws_kernel_source source = {.struct_size = sizeof source,
                               .code = bench_scale_cu,
                               .entry = "scale",
                               .defines = (const char *[]){"SHIFT=0"},
                               .define_count = 1};
    ws_buffer_options zeroed = {.struct_size = sizeof zeroed, .contents = &(float){0}};
    CLI_CHECK(ws_kernel_load(self->device, &source, NULL, &self->kernel));
    CLI_CHECK(ws_buffer_create(self->device, sizeof(float), &zeroed, &self->buffer));
    CLI_CHECK(ws_stream_create(self->device, NULL, &self->own));
    CLI_CHECK(ws_stream_create(self->device, NULL, &self->exposed));
    CLI_CHECK(ws_executable_cache_create(self->device, NULL, &self->cache));

    for (int index = 0; index < 2; index++) {
        CLI_CHECK(ws_stream_begin_capture(self->own, WS_CAPTURE_THREAD_LOCAL));
        for (int node = 0; node < NODES; node++)
            CLI_CHECK(ws_stream_launch(self->own, self->kernel, SCALE(self->buffer, index)));
        CLI_CHECK(ws_stream_end_capture(self->own, NULL, &self->graphs[index]));
    }
    CLI_CHECK(ws_graph_instantiate(self->graphs[0], &self->executable));
    return bench_is_cuda(self->device) ? find_raw_driver(self) : CLI_DONE;
}

static cli_result measure(fixture *self, cli_json *json)
{
    CLI_TRY(prepare(self));
    printf(
        "Median host time for one call, in microseconds. The graph is a chain of %d kernels.\n\n",
        NODES);
    printf("%-28s %10s%s\n", "", "warmstart", self->raw.launch ? "     driver      extra" : "");
    for (const row *what = ROWS; what < ROWS + CLI_COUNT_OF(ROWS); what++)
        if (!what->exposed || self->raw.launch)
            CLI_TRY(measure_row(self, what, json));
    return CLI_DONE;
}

static cli_result run(const cli_arguments *arguments, ws_device *device, cli_json *json)
{
    (void)arguments;
    fixture self = {.device = device};
    cli_result result = measure(&self, json);

    ws_executable_cache_release(self.cache);
    ws_executable_release(self.executable);
    ws_graph_release(self.graphs[0]);
    ws_graph_release(self.graphs[1]);
    ws_stream_release(self.own);
    ws_stream_release(self.exposed);
    ws_buffer_release(self.buffer);
    ws_kernel_release(self.kernel);
    return result;
}

const bench_suite BENCH_LAUNCH = {
    .syntax = {.name = "launch",
               .summary = "The host's time for a launch and a replay, beside the raw driver's",
               .options = CLI_OPTIONS(&BENCH_DEVICE, &BENCH_JSON)},
    .run = run,
};
