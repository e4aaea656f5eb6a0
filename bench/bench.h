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

/* With that option, a suite brackets each timing with these. Without it they do nothing. */
extern const cli_option BENCH_TAKE_TURNS;
cli_result bench_begin_turn(const cli_arguments *arguments);
cli_result bench_end_turn(const cli_arguments *arguments);

extern const bench_suite BENCH_ANSWERS;
extern const bench_suite BENCH_CIRCUITS;
extern const bench_suite BENCH_CIRCUIT_CACHE;
extern const bench_suite BENCH_FIRST_GRADIENT;
extern const bench_suite BENCH_FLOOR;
extern const bench_suite BENCH_KERNEL_CACHE;
extern const bench_suite BENCH_LAUNCH;
extern const bench_suite BENCH_OPTIMISER;
extern const bench_suite BENCH_STREAMS;

/* A new temporary folder. Removing it frees its name too, and accepts NULL. */
cli_result bench_make_folder(char **folder);
void bench_remove_folder(char *folder);

bool bench_is_cuda(const ws_device *device);

/* Makes a CUDA device's context current, and gives a function of its driver; NULL on failure. */
void *bench_driver_function(const ws_device *device, const char *name);

/* On the host's monotonic clock. */
double bench_seconds(void);

/* Sorts the samples. */
double bench_median(double *samples, size_t count);

/* The median of what `trial` gives after a warm-up: 5 to 201 times, as fit in `duration`. */
typedef cli_result bench_trial(void *context, double *seconds);
cli_result bench_sample(bench_trial *trial, void *context, double duration, double *seconds);

/* Ends the stream's capture, and instantiates the graph. */
cli_result bench_end_capture(ws_stream *stream, ws_executable **executable);

/* The device's time for one replay, between two events, sampled in that way. */
cli_result bench_time_replay(ws_stream *stream, ws_executable *executable, double *seconds);

#endif
