/* One cell of the circuit benchmark: a plan on a workload, checked and then timed. */
#ifndef BENCH_CELL_H
#define BENCH_CELL_H

#include "workload.h"

typedef struct bench_cell {
    ws_plan_options options;
    ws_plan_info info;
    ws_plan *plan;
    size_t rows;
    void *tables[BENCH_TABLES]; /* In host memory, of the plan's type. */
    size_t calls;               /* On the CPU: how many the next sample is the mean of. */

    /* Unused by the vector executor, which works on the host's tables. */
    ws_buffer *buffers[BENCH_TABLES];
    ws_stream *stream;
    ws_executable *executable;
} bench_cell;

/* Sets `tables`: the workload's weights, and outputs of NaN. */
void bench_cell_fill(bench_cell *cell, const bench_workload *work);

/* Makes a plan with `options` for the workload's rows, and evaluates it once. Fails if an answer is
 * wrong. Free the cell after a failure too. */
cli_result bench_cell_prepare(bench_cell *cell, ws_device *device, const bench_workload *work);
void bench_cell_free(bench_cell *cell);

/* The time for log Z and every gradient of the batch. On a GPU it is between two events around one
 * replay of a captured evaluation. On the CPU it is the host's, for the whole call. */
cli_result bench_cell_time(bench_cell *cell, double *seconds);

#endif
