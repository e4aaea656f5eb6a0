#include "cell.h"

#include <math.h>
#include <stdlib.h>

enum { WEIGHTS_TRUE, WEIGHTS_FALSE, GRAD_TRUE, GRAD_FALSE, LOG_Z, TABLE_COUNT };
enum { CHECKED_ROWS = 8, MASK_EVERY = 16 };
static const double MASK = -1e9;

typedef struct workload {
    size_t rows, variables;
    bool is_f32;
    void *host[TABLE_COUNT];
    ws_buffer *buffers[TABLE_COUNT];
    double *expected[TABLE_COUNT]; /* One row. */
    ws_plan *plan, *reference;
    ws_stream *stream;
    ws_executable *executable;
} workload;

static size_t columns_of(const workload *work, int table)
{
    return table == LOG_Z ? 1 : work->variables;
}

static size_t bytes_of(const workload *work, int table)
{
    return work->rows * columns_of(work, table) * (work->is_f32 ? sizeof(float) : sizeof(double));
}

static double get(const workload *work, int table, size_t at)
{
    return work->is_f32 ? ((float *)work->host[table])[at] : ((double *)work->host[table])[at];
}

static void set(workload *work, int table, size_t at, double value)
{
    if (work->is_f32)
        ((float *)work->host[table])[at] = (float)value;
    else
        ((double *)work->host[table])[at] = value;
}

/* Evaluates one row in f64 on the CPU, into `expected`. */
static cli_result evaluate_reference(workload *work, size_t row)
{
    for (int table = WEIGHTS_TRUE; table <= WEIGHTS_FALSE; table++)
        for (size_t at = 0; at < work->variables; at++)
            work->expected[table][at] = get(work, table, row * work->variables + at);

    ws_host_evaluation evaluation = {.struct_size = sizeof evaluation,
                                     .rows = 1,
                                     .weights_true = work->expected[WEIGHTS_TRUE],
                                     .weights_false = work->expected[WEIGHTS_FALSE],
                                     .log_z = work->expected[LOG_Z],
                                     .grad_true = work->expected[GRAD_TRUE],
                                     .grad_false = work->expected[GRAD_FALSE]};
    return cli_check(ws_plan_evaluate_host(work->reference, &evaluation));
}

/* Masks the less likely literal of one variable after another, each given the masks before it, so
 * some model avoids them all. Every row gets the first row's masks. */
static cli_result add_masks(workload *work)
{
    size_t step = work->variables / MASK_EVERY + 1;
    for (size_t variable = 0; variable < work->variables; variable += step) {
        CLI_TRY(evaluate_reference(work, 0));
        bool likely = work->expected[GRAD_TRUE][variable] >= work->expected[GRAD_FALSE][variable];
        for (size_t row = 0; row < work->rows; row++)
            set(work, likely ? WEIGHTS_FALSE : WEIGHTS_TRUE, row * work->variables + variable,
                MASK);
    }
    return CLI_DONE;
}

static cli_result make_tables(workload *work, ws_device *device, bool masks)
{
    for (int table = 0; table < TABLE_COUNT; table++) {
        work->host[table] = cli_allocate(bytes_of(work, table), 1);
        work->expected[table] = cli_allocate(columns_of(work, table), sizeof(double));
    }

    unsigned short seed[3] = {1, 2, 3};
    for (size_t at = 0; at < work->rows * work->variables; at++) {
        double probability = 0.2 + 0.6 * erand48(seed);
        set(work, WEIGHTS_TRUE, at, log(probability));
        set(work, WEIGHTS_FALSE, at, log(1 - probability));
        set(work, GRAD_TRUE, at, NAN);
        set(work, GRAD_FALSE, at, NAN);
    }
    if (masks)
        CLI_TRY(add_masks(work));

    for (int table = 0; table < TABLE_COUNT; table++) {
        ws_buffer_options filled = {.struct_size = sizeof filled, .contents = work->host[table]};
        CLI_CHECK(ws_buffer_create(device, bytes_of(work, table), &filled, &work->buffers[table]));
    }
    return CLI_DONE;
}

static cli_result capture(workload *work)
{
    ws_evaluation evaluation = {.struct_size = sizeof evaluation,
                                .rows = work->rows,
                                .weights_true = {.buffer = work->buffers[WEIGHTS_TRUE]},
                                .weights_false = {.buffer = work->buffers[WEIGHTS_FALSE]},
                                .log_z = {.buffer = work->buffers[LOG_Z]},
                                .grad_true = {.buffer = work->buffers[GRAD_TRUE]},
                                .grad_false = {.buffer = work->buffers[GRAD_FALSE]}};
    ws_graph *graph;
    CLI_CHECK(ws_stream_begin_capture(work->stream, WS_CAPTURE_THREAD_LOCAL));
    CLI_CHECK(ws_plan_evaluate(work->plan, work->stream, &evaluation));
    CLI_CHECK(ws_stream_end_capture(work->stream, NULL, &graph));

    cli_result result = cli_check(ws_graph_instantiate(graph, &work->executable));
    ws_graph_release(graph);
    return result;
}

static cli_result check_row(workload *work, size_t row)
{
    CLI_TRY(evaluate_reference(work, row));
    for (int table = GRAD_TRUE; table <= LOG_Z; table++) {
        double tolerance = !work->is_f32 ? 1e-9 : table == LOG_Z ? 1e-5 : 1e-4;
        for (size_t at = 0; at < columns_of(work, table); at++) {
            double wanted = work->expected[table][at];
            double got = get(work, table, row * columns_of(work, table) + at);
            if (got != wanted && !(fabs(got - wanted) <= tolerance * fmax(1, fabs(wanted))))
                return cli_fail("row %zu has a %s of %.17g, not %.17g", row,
                                table == LOG_Z ? "log Z" : "marginal", got, wanted);
        }
    }
    return CLI_DONE;
}

/* Rows from the first to the last are compared with the CPU's one-row path. */
static cli_result check(workload *work)
{
    CLI_CHECK(ws_stream_replay(work->stream, work->executable));
    CLI_CHECK(ws_stream_synchronize(work->stream));
    for (int table = GRAD_TRUE; table <= LOG_Z; table++)
        CLI_CHECK(
            ws_buffer_read(work->buffers[table], 0, work->host[table], bytes_of(work, table)));

    for (size_t at = 0; at < CHECKED_ROWS && at < work->rows; at++)
        CLI_TRY(check_row(
            work, work->rows <= CHECKED_ROWS ? at : at * (work->rows - 1) / (CHECKED_ROWS - 1)));
    return CLI_DONE;
}

static cli_result make_reference(workload *work, ws_circuit *circuit, bool as_written)
{
    ws_plan_options options = {.struct_size = sizeof options, .as_written = as_written};
    ws_device *cpu;
    CLI_CHECK(ws_device_open("cpu", &cpu));
    cli_result result = cli_check(ws_plan_create(cpu, circuit, &options, &work->reference));
    ws_device_release(cpu);
    return result;
}

static cli_result run(workload *work, ws_device *device, ws_circuit *circuit, bench_cell *cell)
{
    double start = bench_seconds();
    CLI_CHECK(ws_plan_create(device, circuit, &cell->options, &work->plan));
    cell->plan_seconds = bench_seconds() - start;
    cell->plan.struct_size = sizeof cell->plan;
    CLI_CHECK(ws_plan_get_info(work->plan, &cell->plan));

    CLI_TRY(make_reference(work, circuit, cell->options.as_written));
    CLI_TRY(make_tables(work, device, cell->masks));
    CLI_CHECK(ws_stream_create(device, NULL, &work->stream));
    CLI_TRY(capture(work));
    CLI_TRY(check(work));
    return bench_time_replay(work->stream, work->executable, &cell->seconds);
}

cli_result bench_run_cell(ws_device *device, ws_circuit *circuit, bench_cell *cell)
{
    ws_circuit_info info = {.struct_size = sizeof info};
    CLI_CHECK(ws_circuit_get_info(circuit, &info));
    workload work = {.rows = cell->options.max_rows,
                     .variables = info.variables,
                     .is_f32 = cell->options.type == WS_F32};
    cli_result result = run(&work, device, circuit, cell);

    ws_executable_release(work.executable);
    ws_stream_release(work.stream);
    ws_plan_release(work.plan);
    ws_plan_release(work.reference);
    for (int table = 0; table < TABLE_COUNT; table++) {
        ws_buffer_release(work.buffers[table]);
        free(work.host[table]);
        free(work.expected[table]);
    }
    return result;
}
