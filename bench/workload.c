#include "workload.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_MASKS = 16, FEWEST_ROWS = 8, MOST_REFERENCE_ROWS = 512 };
static const double MASK = -1e9;

static size_t columns_of(const bench_workload *work, int table)
{
    return table == BENCH_LOG_Z ? 1 : work->variables;
}

/* A small batch has spare rows, so that the reference can evaluate it as a batch. */
static size_t rows_held(const bench_workload *work)
{
    return work->rows < FEWEST_ROWS ? FEWEST_ROWS : work->rows;
}

size_t bench_workload_size(const bench_workload *work, int table)
{
    return work->rows * columns_of(work, table);
}

cli_result bench_workload_fill(bench_workload *work)
{
    ws_circuit_info info = {.struct_size = sizeof info};
    CLI_CHECK(ws_circuit_get_info(work->circuit, &info));
    if (info.roots != 1)
        return cli_fail("the benchmark takes circuits with one root, not %u", info.roots);

    work->variables = info.variables;
    work->edges = info.edges;
    for (int table = 0; table < BENCH_TABLES; table++)
        work->tables[table] =
            cli_allocate(rows_held(work) * columns_of(work, table), sizeof(double));

    unsigned short seed[3] = {1, 2, 3};
    for (size_t at = 0; at < rows_held(work) * work->variables; at++) {
        float probability = (float)(0.2 + 0.6 * erand48(seed));
        work->tables[BENCH_WEIGHTS_TRUE][at] = logf(probability);
        work->tables[BENCH_WEIGHTS_FALSE][at] = logf(1 - probability);
    }
    return CLI_DONE;
}

void bench_workload_free(bench_workload *work)
{
    ws_plan_release(work->reference);
    for (int table = 0; table < BENCH_TABLES; table++)
        free(work->tables[table]);
}

ws_host_evaluation bench_host_evaluation(size_t rows, void *const tables[BENCH_TABLES])
{
    return (ws_host_evaluation){.struct_size = sizeof(ws_host_evaluation),
                                .rows = rows,
                                .weights_true = tables[BENCH_WEIGHTS_TRUE],
                                .weights_false = tables[BENCH_WEIGHTS_FALSE],
                                .log_z = tables[BENCH_LOG_Z],
                                .grad_true = tables[BENCH_GRAD_TRUE],
                                .grad_false = tables[BENCH_GRAD_FALSE]};
}

static cli_result solve_rows(bench_workload *work, size_t rows)
{
    void *tables[BENCH_TABLES];
    for (int table = 0; table < BENCH_TABLES; table++)
        tables[table] = work->tables[table];
    ws_host_evaluation evaluation = bench_host_evaluation(rows, tables);
    return cli_check(ws_plan_evaluate_host(work->reference, &evaluation));
}

cli_result bench_workload_solve(bench_workload *work, bool as_written)
{
    size_t rows = rows_held(work) < MOST_REFERENCE_ROWS ? rows_held(work) : MOST_REFERENCE_ROWS;
    ws_plan_options options = {.struct_size = sizeof options,
                               .max_rows = work->tests_cpu && work->rows > 1 ? 1 : rows,
                               .as_written = as_written,
                               .store = work->store};
    ws_device *cpu;
    CLI_CHECK(ws_device_open("cpu", &cpu));
    ws_plan_release(work->reference);
    cli_result result = cli_check(ws_plan_create(cpu, work->circuit, &options, &work->reference));
    ws_device_release(cpu);
    return result == CLI_DONE ? solve_rows(work, rows_held(work)) : result;
}

/* Masks the less likely literal of one variable after another, each given the masks before it.
 * Every row gets the first row's masks. */
cli_result bench_workload_mask(bench_workload *work)
{
    double **tables = work->tables;
    size_t step = work->variables / MOST_MASKS + 1;
    for (size_t variable = 0; variable < work->variables; variable += step) {
        CLI_TRY(solve_rows(work, 1));
        bool likely = tables[BENCH_GRAD_TRUE][variable] >= tables[BENCH_GRAD_FALSE][variable];
        double *masked = tables[likely ? BENCH_WEIGHTS_FALSE : BENCH_WEIGHTS_TRUE];
        for (size_t row = 0; row < rows_held(work); row++)
            masked[row * work->variables + variable] = MASK;
    }
    return solve_rows(work, rows_held(work));
}

cli_result bench_workload_check(const bench_workload *work, ws_type type,
                                void *const tables[BENCH_TABLES])
{
    for (int table = BENCH_FIRST_OUTPUT; table < BENCH_TABLES; table++) {
        bool is_log_z = table == BENCH_LOG_Z;
        double tolerance = type == WS_F64 ? 1e-9 : is_log_z ? 1e-5 : 1e-4;
        size_t size = bench_workload_size(work, table);
        for (size_t at = 0; at < size; at++) {
            double wanted = work->tables[table][at];
            double got = type == WS_F32 ? ((const float *)tables[table])[at]
                                        : ((const double *)tables[table])[at];
            double scale = is_log_z && isfinite(wanted) ? fmax(1, fabs(wanted)) : 1;
            if (got != wanted && !(fabs(got - wanted) <= tolerance * scale))
                return cli_fail("wrong answer: row %zu has a %s of %.17g, not %.17g",
                                at / columns_of(work, table), is_log_z ? "log Z" : "marginal", got,
                                wanted);
        }
    }
    return CLI_DONE;
}
