#include <stdlib.h>
#include <time.h>

#include "bench.h"

enum { FEWEST_SAMPLES = 5, MOST_SAMPLES = 201 };
static const double SAMPLING_SECONDS = 0.2;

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

static cli_result sample_replays(ws_stream *stream, ws_executable *executable, ws_event *start,
                                 ws_event *end, double *seconds)
{
    CLI_CHECK(ws_stream_replay(stream, executable));
    CLI_CHECK(ws_stream_synchronize(stream));

    double samples[MOST_SAMPLES];
    size_t count = 0;
    double deadline = bench_seconds() + SAMPLING_SECONDS;
    while (count < FEWEST_SAMPLES || (count < MOST_SAMPLES && bench_seconds() < deadline)) {
        CLI_CHECK(ws_stream_record(stream, start));
        CLI_CHECK(ws_stream_replay(stream, executable));
        CLI_CHECK(ws_stream_record(stream, end));
        CLI_CHECK(ws_event_elapsed(start, end, &samples[count++]));
    }
    *seconds = bench_median(samples, count);
    return CLI_DONE;
}

cli_result bench_time_replay(ws_stream *stream, ws_executable *executable, double *seconds)
{
    ws_event_options timed = {.struct_size = sizeof timed, .timing = true};
    ws_event *start = NULL;
    ws_event *end = NULL;
    cli_result result = cli_check(ws_event_create(ws_stream_device(stream), &timed, &start));
    if (result == CLI_DONE)
        result = cli_check(ws_event_create(ws_stream_device(stream), &timed, &end));
    if (result == CLI_DONE)
        result = sample_replays(stream, executable, start, end, seconds);

    ws_event_release(start);
    ws_event_release(end);
    return result;
}
