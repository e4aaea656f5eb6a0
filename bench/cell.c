#include "cell.h"

#include <stdlib.h>
#include <string.h>

/* Longer than for a GPU, because the host is less steady. */
static const double HOST_SECONDS = 0.25;
static const double HOST_SAMPLE_SECONDS = 0.0005;

static size_t bytes_of(const bench_cell *cell, const bench_workload *work, int table)
{
    return bench_workload_size(work, table) *
           (cell->options.type == WS_F32 ? sizeof(float) : sizeof(double));
}

void bench_cell_fill(bench_cell *cell, const bench_workload *work)
{
    const int nan_in_both_types = 0xff;
    cell->rows = work->rows;
    for (int table = 0; table < BENCH_TABLES; table++) {
        size_t size = bench_workload_size(work, table);
        size_t bytes = bytes_of(cell, work, table);
        cell->tables[table] = cli_allocate(bytes, 1);
        if (table >= BENCH_FIRST_OUTPUT)
            memset(cell->tables[table], nan_in_both_types, bytes);
        else if (cell->options.type == WS_F64)
            memcpy(cell->tables[table], work->tables[table], bytes);
        else
            for (size_t at = 0; at < size; at++)
                ((float *)cell->tables[table])[at] = (float)work->tables[table][at];
    }
}

static cli_result capture(bench_cell *cell)
{
    ws_evaluation evaluation = {.struct_size = sizeof evaluation,
                                .rows = cell->rows,
                                .weights_true = {.buffer = cell->buffers[BENCH_WEIGHTS_TRUE]},
                                .weights_false = {.buffer = cell->buffers[BENCH_WEIGHTS_FALSE]},
                                .log_z = {.buffer = cell->buffers[BENCH_LOG_Z]},
                                .grad_true = {.buffer = cell->buffers[BENCH_GRAD_TRUE]},
                                .grad_false = {.buffer = cell->buffers[BENCH_GRAD_FALSE]}};
    CLI_CHECK(ws_stream_begin_capture(cell->stream, WS_CAPTURE_THREAD_LOCAL));
    CLI_CHECK(ws_plan_evaluate(cell->plan, cell->stream, &evaluation));
    return bench_end_capture(cell->stream, &cell->executable);
}

static cli_result evaluate_on_device(bench_cell *cell, ws_device *device,
                                     const bench_workload *work)
{
    for (int table = 0; table < BENCH_TABLES; table++) {
        ws_buffer_options filled = {.struct_size = sizeof filled, .contents = cell->tables[table]};
        CLI_CHECK(
            ws_buffer_create(device, bytes_of(cell, work, table), &filled, &cell->buffers[table]));
    }
    CLI_CHECK(ws_stream_create(device, NULL, &cell->stream));
    CLI_TRY(capture(cell));
    CLI_CHECK(ws_stream_replay(cell->stream, cell->executable));
    CLI_CHECK(ws_stream_synchronize(cell->stream));

    for (int table = BENCH_FIRST_OUTPUT; table < BENCH_TABLES; table++)
        CLI_CHECK(ws_buffer_read(cell->buffers[table], 0, cell->tables[table],
                                 bytes_of(cell, work, table)));
    return CLI_DONE;
}

static cli_result evaluate_on_host(void *context, double *seconds)
{
    bench_cell *cell = context;
    ws_host_evaluation evaluation = bench_host_evaluation(cell->rows, cell->tables);
    double start = bench_seconds();
    for (size_t call = 0; call < cell->calls; call++)
        CLI_CHECK(ws_plan_evaluate_host(cell->plan, &evaluation));
    *seconds = (bench_seconds() - start) / (double)cell->calls;
    cell->calls = 1 + (size_t)(HOST_SAMPLE_SECONDS / *seconds);
    return CLI_DONE;
}

cli_result bench_cell_prepare(bench_cell *cell, ws_device *device, const bench_workload *work)
{
    cell->options.struct_size = sizeof cell->options;
    cell->options.max_rows = work->rows;
    cell->options.store = work->store;
    cell->info.struct_size = sizeof cell->info;
    CLI_CHECK(ws_plan_create(device, work->circuit, &cell->options, &cell->plan));
    CLI_CHECK(ws_plan_get_info(cell->plan, &cell->info));

    double unused;
    cell->calls = 1;
    bench_cell_fill(cell, work);
    CLI_TRY(cell->info.executor == WS_EXECUTOR_VECTOR ? evaluate_on_host(cell, &unused)
                                                      : evaluate_on_device(cell, device, work));
    return bench_workload_check(work, cell->options.type, cell->tables);
}

cli_result bench_cell_time(bench_cell *cell, double *seconds)
{
    return cell->executable ? bench_time_replay(cell->stream, cell->executable, seconds)
                            : bench_sample(evaluate_on_host, cell, HOST_SECONDS, seconds);
}

void bench_cell_free(bench_cell *cell)
{
    ws_executable_release(cell->executable);
    ws_stream_release(cell->stream);
    ws_plan_release(cell->plan);
    for (int table = 0; table < BENCH_TABLES; table++) {
        ws_buffer_release(cell->buffers[table]);
        free(cell->tables[table]);
    }
}
