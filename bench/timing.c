#include <stdlib.h>
#include <time.h>

#include "bench.h"

enum { FEWEST_SAMPLES = 5, MOST_SAMPLES = 201 };
static const double REPLAYING_SECONDS = 0.05;
static const double WARMING_SHARE = 0.1;

double bench_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int compare_doubles(const void *first, const void *second)
{
    double a = *(const double *)first;
    double b = *(const double *)second;
    return (a > b) - (a < b);
}

double bench_median(double *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, compare_doubles);
    return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
}

cli_result bench_sample(bench_trial *trial, void *context, double duration, double *seconds)
{
    double deadline = bench_seconds() + WARMING_SHARE * duration;
    do
        CLI_TRY(trial(context, seconds));
    while (bench_seconds() < deadline);

    double samples[MOST_SAMPLES];
    size_t count = 0;
    deadline = bench_seconds() + duration;
    while (count < FEWEST_SAMPLES || (count < MOST_SAMPLES && bench_seconds() < deadline))
        CLI_TRY(trial(context, &samples[count++]));
    *seconds = bench_median(samples, count);
    return CLI_DONE;
}

cli_result bench_end_capture(ws_stream *stream, ws_executable **executable)
{
    ws_graph *graph;
    CLI_CHECK(ws_stream_end_capture(stream, NULL, &graph));
    cli_result result = cli_check(ws_graph_instantiate(graph, executable));
    ws_graph_release(graph);
    return result;
}

typedef struct replay {
    ws_stream *stream;
    ws_executable *executable;
} replay;

static cli_result replay_once(void *context, double *seconds)
{
    const replay *self = context;
    ws_timing *timing;
    CLI_CHECK(ws_stream_replay_timed(self->stream, self->executable, &timing));
    cli_result result = cli_check(ws_timing_read(timing, seconds));
    ws_timing_release(timing);
    return result;
}

cli_result bench_time_replay(ws_stream *stream, ws_executable *executable, double *seconds)
{
    return bench_sample(replay_once, &(replay){stream, executable}, REPLAYING_SECONDS, seconds);
}
