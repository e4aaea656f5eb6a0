/* A graph captured from one stream, beside its optimised form. Both must give the same bytes. */
#include <stdlib.h>
#include <string.h>

#include "bench.h"

extern const char bench_optimiser_cu[];

enum { THREADS = 256, KERNELS = 4, MAX_CHAINS = 8, SMALL = 1 << 14, LARGE = 1 << 26 };

typedef struct workload {
    const char *name;
    int launches;
    int chains; /* Each has a buffer of its own, and they take turns on the stream. */
    int floats;
    uint32_t skip;
    double target; /* On a GPU; 0 for none. */
} workload;

static const workload WORKLOADS[] = {
    {"200 kernels in 8 chains, fusion off", 200, 8, THREADS, WS_PASS_BIT(WS_PASS_FUSE), 3.5},
    {"200 kernels in 8 chains", 200, 8, THREADS, 0, 0},
    {"2,000 kernels in 8 chains, fusion off", 2000, 8, THREADS, WS_PASS_BIT(WS_PASS_FUSE), 0},
    {"20,000 kernels in 8 chains, fusion off", 20000, 8, THREADS, WS_PASS_BIT(WS_PASS_FUSE), 0},
    {"16 kernels over 16K floats", 16, 1, SMALL, 0, 0},
    {"16 kernels over 64M floats", 16, 1, LARGE, 0, 12},
};

enum { PLAIN, OPTIMISED, FORMS };

typedef struct trial {
    const workload *load;
    size_t bytes; /* Of one chain. */
    ws_stream *stream;
    ws_kernel *kernels[KERNELS];
    ws_buffer *buffers[MAX_CHAINS];
    ws_graph *graphs[FORMS];
    ws_executable *executables[FORMS];
    float *results[FORMS];
} trial;

static cli_result prepare(trial *self, ws_device *device)
{
    static const char *const entries[KERNELS] = {"scale", "shift", "affine", "at_least"};
    CLI_CHECK(ws_stream_create(device, NULL, &self->stream));
    for (int index = 0; index < KERNELS; index++) {
        ws_kernel_source source = {
            .struct_size = sizeof source, .code = bench_optimiser_cu, .entry = entries[index]};
        CLI_CHECK(ws_kernel_load(device, &source, NULL, &self->kernels[index]));
    }
    for (int chain = 0; chain < self->load->chains; chain++)
        CLI_CHECK(ws_buffer_create(device, self->bytes, NULL, &self->buffers[chain]));
    return CLI_DONE;
}

static cli_result capture(trial *self)
{
    const workload *load = self->load;
    CLI_CHECK(ws_stream_begin_capture(self->stream, WS_CAPTURE_THREAD_LOCAL));
    for (int index = 0; index < load->launches; index++) {
        int step = index / load->chains;
        ws_arg args[] = {ws_arg_write(self->buffers[index % load->chains]),
                         ws_arg_f32(0.7f + 0.01f * (float)(step % 25)), ws_arg_i32(load->floats)};
        ws_launch launch = {.struct_size = sizeof launch,
                            .grid = {.x = (uint32_t)load->floats / THREADS},
                            .block = {.x = THREADS},
                            .flags = WS_LAUNCH_ELEMENTWISE,
                            .args = args,
                            .arg_count = CLI_COUNT_OF(args)};
        CLI_CHECK(ws_stream_launch(self->stream, self->kernels[step % KERNELS], &launch));
    }
    CLI_CHECK(ws_stream_end_capture(self->stream, NULL, &self->graphs[PLAIN]));

    ws_optimizer_options options = {.struct_size = sizeof options, .skip = load->skip};
    return cli_check(ws_graph_optimize(self->graphs[PLAIN], &options, &self->graphs[OPTIMISED]));
}

static cli_result run_once(trial *self, int form)
{
    size_t floats = (size_t)self->load->floats;
    size_t chains = (size_t)self->load->chains;
    float *values = self->results[form] = malloc(chains * self->bytes);
    if (!values)
        return cli_fail("out of memory");
    for (size_t index = 0; index < chains * floats; index++)
        values[index] = (float)(index % 100003) * 1e-3f - 20;

    CLI_CHECK(ws_graph_instantiate(self->graphs[form], &self->executables[form]));
    for (size_t chain = 0; chain < chains; chain++)
        CLI_CHECK(ws_buffer_write(self->buffers[chain], 0, values + chain * floats, self->bytes));
    CLI_CHECK(ws_stream_replay(self->stream, self->executables[form]));
    CLI_CHECK(ws_stream_synchronize(self->stream));
    for (size_t chain = 0; chain < chains; chain++)
        CLI_CHECK(ws_buffer_read(self->buffers[chain], 0, values + chain * floats, self->bytes));
    return CLI_DONE;
}

static cli_result show(const trial *self, const double seconds[FORMS], bool has_target,
                       cli_json *json)
{
    ws_optimizer_report report = {.struct_size = sizeof report};
    CLI_CHECK(ws_graph_get_report(self->graphs[OPTIMISED], &report));
    double gain = seconds[PLAIN] / seconds[OPTIMISED];
    printf("%-38s %6llu %12.1f %12.1f %7.2f %12.2f", self->load->name,
           (unsigned long long)report.nodes_after, seconds[PLAIN] * 1e6, seconds[OPTIMISED] * 1e6,
           gain, report.seconds * 1e3);
    if (has_target)
        printf("  %s the target of %g", gain >= self->load->target ? "meets" : "MISSES",
               self->load->target);
    putchar('\n');

    if (json) {
        cli_json_object(json, NULL);
        cli_json_string(json, "name", self->load->name);
        cli_json_integer(json, "nodes", (int64_t)report.nodes_after);
        cli_json_number(json, "graph_seconds", seconds[PLAIN]);
        cli_json_number(json, "optimized_seconds", seconds[OPTIMISED]);
        cli_json_number(json, "optimizing_seconds", report.seconds);
        cli_json_end(json);
    }
    return CLI_DONE;
}

static cli_result measure(trial *self, ws_device *device, cli_json *json)
{
    ws_device_info info = {.struct_size = sizeof info};
    CLI_CHECK(ws_device_get_info(device, &info));
    CLI_TRY(prepare(self, device));
    CLI_TRY(capture(self));
    for (int form = 0; form < FORMS; form++)
        CLI_TRY(run_once(self, form));
    if (memcmp((void *)self->results[PLAIN], (void *)self->results[OPTIMISED],
               (size_t)self->load->chains * self->bytes) != 0)
        return cli_fail("%s: the optimised graph gives other bytes", self->load->name);

    double seconds[FORMS];
    for (int form = 0; form < FORMS; form++)
        CLI_TRY(bench_time_replay(self->stream, self->executables[form], &seconds[form]));
    return show(self, seconds, self->load->target > 0 && info.backend != WS_BACKEND_CPU, json);
}

static void release(trial *self)
{
    for (int form = 0; form < FORMS; form++) {
        ws_executable_release(self->executables[form]);
        ws_graph_release(self->graphs[form]);
        free(self->results[form]);
    }
    for (int chain = 0; chain < MAX_CHAINS; chain++)
        ws_buffer_release(self->buffers[chain]);
    for (int index = 0; index < KERNELS; index++)
        ws_kernel_release(self->kernels[index]);
    ws_stream_release(self->stream);
}

static cli_result run(const cli_arguments *arguments, ws_device *device, cli_json *json)
{
    (void)arguments;
    printf("%-38s %6s %12s %12s %7s %12s\n", "", "nodes", "graph us", "optimised us", "gain",
           "to make, ms");
    if (json)
        cli_json_array(json, "workloads");

    cli_result result = CLI_DONE;
    for (size_t index = 0; result == CLI_DONE && index < CLI_COUNT_OF(WORKLOADS); index++) {
        trial self = {.load = &WORKLOADS[index],
                      .bytes = (size_t)WORKLOADS[index].floats * sizeof(float)};
        result = measure(&self, device, json);
        release(&self);
    }
    return result;
}

const bench_suite BENCH_OPTIMISER = {
    .syntax = {.name = "optimizer",
               .summary = "Graphs captured from one stream, before and after optimising",
               .options = CLI_OPTIONS(&BENCH_DEVICE, &BENCH_JSON)},
    .run = run,
};
