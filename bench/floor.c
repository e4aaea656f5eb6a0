/* What no evaluation on a device can beat: an empty launch, and the memory's bandwidth. */
#include "bench.h"

extern const char bench_floor_cu[];

/* Far more than any cache holds. */
static const size_t MOST_COPY_BYTES = (size_t)1 << 30;
enum { SHARE_OF_MEMORY = 16, BYTES_PER_THREAD = 16, BLOCK_THREADS = 256 };

typedef struct fixture {
    ws_stream *stream;
    ws_kernel *nothing, *copier;
    ws_buffer *source, *target;
    ws_executable *launch, *copy;
} fixture;

static cli_result capture_kernels(fixture *self, ws_device *device, size_t bytes)
{
    ws_kernel_source source = {
        .struct_size = sizeof source, .code = bench_floor_cu, .entry = "nothing"};
    CLI_CHECK(ws_kernel_load(device, &source, NULL, &self->nothing));
    source.entry = "copy";
    CLI_CHECK(ws_kernel_load(device, &source, NULL, &self->copier));

    ws_launch launch = {.struct_size = sizeof launch, .grid.x = 1};
    CLI_CHECK(ws_stream_begin_capture(self->stream, WS_CAPTURE_THREAD_LOCAL));
    CLI_CHECK(ws_stream_launch(self->stream, self->nothing, &launch));
    CLI_TRY(bench_end_capture(self->stream, &self->launch));

    ws_arg args[] = {ws_arg_read(self->source), ws_arg_write(self->target)};
    launch.grid.x = (uint32_t)(bytes / BYTES_PER_THREAD / BLOCK_THREADS);
    launch.block.x = BLOCK_THREADS;
    launch.args = args;
    launch.arg_count = CLI_COUNT_OF(args);
    CLI_CHECK(ws_stream_begin_capture(self->stream, WS_CAPTURE_THREAD_LOCAL));
    CLI_CHECK(ws_stream_launch(self->stream, self->copier, &launch));
    return bench_end_capture(self->stream, &self->copy);
}

/* Where CUDA C does not run natively, the smallest fill and a plain copy stand in for kernels. On
 * CUDA, a graph's copy reaches only two thirds of the bandwidth. */
static cli_result capture_commands(fixture *self, size_t bytes)
{
    const float zero = 0;
    CLI_CHECK(ws_stream_begin_capture(self->stream, WS_CAPTURE_THREAD_LOCAL));
    CLI_CHECK(ws_stream_fill(self->stream, self->target, 0, sizeof zero, &zero, sizeof zero));
    CLI_TRY(bench_end_capture(self->stream, &self->launch));

    CLI_CHECK(ws_stream_begin_capture(self->stream, WS_CAPTURE_THREAD_LOCAL));
    CLI_CHECK(ws_stream_copy(self->stream, self->target, 0, self->source, 0, bytes));
    return bench_end_capture(self->stream, &self->copy);
}

static cli_result measure(fixture *self, ws_device *device, cli_json *json)
{
    ws_device_info info = {.struct_size = sizeof info};
    CLI_CHECK(ws_device_get_info(device, &info));
    size_t bytes = MOST_COPY_BYTES;
    while (bytes > info.memory_bytes / SHARE_OF_MEMORY)
        bytes /= 2;

    const float pattern = 0.3F;
    CLI_CHECK(ws_stream_create(device, NULL, &self->stream));
    CLI_CHECK(ws_buffer_create(device, bytes, NULL, &self->source));
    CLI_CHECK(ws_buffer_create(device, bytes, NULL, &self->target));
    CLI_CHECK(ws_stream_fill(self->stream, self->source, 0, bytes, &pattern, sizeof pattern));
    CLI_TRY(info.backend == WS_BACKEND_CUDA ? capture_kernels(self, device, bytes)
                                            : capture_commands(self, bytes));

    double copy_seconds, launch_seconds;
    CLI_TRY(bench_time_replay(self->stream, self->copy, &copy_seconds));
    CLI_TRY(bench_time_replay(self->stream, self->launch, &launch_seconds));
    double bandwidth = 2 * (double)bytes / copy_seconds;
    printf("an empty launch takes %s; a copy reads and writes %.0f GB/s\n",
           cli_seconds_text(launch_seconds).text, bandwidth * 1e-9);
    if (json) {
        cli_json_number(json, "launch_seconds", launch_seconds);
        cli_json_number(json, "bytes_per_second", bandwidth);
    }
    return CLI_DONE;
}

static cli_result run(const cli_arguments *arguments, ws_device *device, cli_json *json)
{
    (void)arguments;
    fixture self = {0};
    cli_result result = measure(&self, device, json);
    ws_executable_release(self.launch);
    ws_executable_release(self.copy);
    ws_kernel_release(self.nothing);
    ws_kernel_release(self.copier);
    ws_buffer_release(self.source);
    ws_buffer_release(self.target);
    ws_stream_release(self.stream);
    return result;
}

const bench_suite BENCH_FLOOR = {
    .syntax = {.name = "floor",
               .summary = "Time an empty launch, and measure the memory's bandwidth",
               .options = CLI_OPTIONS(&BENCH_DEVICE, &BENCH_JSON)},
    .run = run,
};
