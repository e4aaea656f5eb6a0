/* What the benchmark's suites share. Each suite is a command of warmstart-bench. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <warmstart/warmstart.h>

#include "common/json.h"
#include "common/options.h"

typedef struct bench_suite {
    cli_syntax syntax;
    /* Prints a table. With --json, `json` is an open object for the same figures; otherwise NULL.
     */
    cli_result (*run)(const cli_arguments *arguments, ws_device *device, cli_json *json);
} bench_suite;

/* Every suite lists these two. */
extern const cli_option BENCH_DEVICE, BENCH_JSON;

extern const bench_suite BENCH_CIRCUITS;
extern const bench_suite BENCH_CIRCUIT_CACHE;
extern const bench_suite BENCH_KERNEL_CACHE;
extern const bench_suite BENCH_LAUNCH;
extern const bench_suite BENCH_OPTIMISER;
extern const bench_suite BENCH_STREAMS;

/* A new temporary folder. Removing it frees its name too, and accepts NULL. */
cli_result bench_make_folder(char **folder);
void bench_remove_folder(char *folder);

/* On the host's monotonic clock. */
double bench_seconds(void);

/* Sorts the samples. */
double bench_median(double *samples, size_t count);

/* The device's time for one replay, between two events: the median of as many as fit in a few
 * tenths of a second, after one to warm up. */
cli_result bench_time_replay(ws_stream *stream, ws_executable *executable, double *seconds);

#endif
