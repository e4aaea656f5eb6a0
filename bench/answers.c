/* The inputs that the peers get, and the answers that they are checked against. */
#include "common/npy.h"
#include "workload.h"

static const cli_option ROWS = {"--rows", "N", "the batch size; default: 1", false};
static const cli_option AS_WRITTEN = {"--as-written", NULL, "do not smooth", false};

static cli_result write_tables(const bench_workload *work, const char *path)
{
    cli_output output = {0};
    cli_result result = cli_output_open(&output, path);
    for (int table = 0; table < BENCH_TABLES && result == CLI_DONE; table++) {
        size_t size = bench_workload_size(work, table);
        cli_npy_write(output.file, &(cli_array){.kind = 'f',
                                                .item_bytes = sizeof(double),
                                                .axes = 2,
                                                .shape = {work->rows, size / work->rows},
                                                .count = size,
                                                .data = work->tables[table]});
    }
    if (result == CLI_DONE)
        result = cli_output_close(&output);
    if (result == CLI_DONE)
        result = cli_output_commit(&output);
    cli_output_free(&output);
    return result;
}

static cli_result answer(bench_workload *work, const cli_arguments *arguments)
{
    uint64_t rows = 1;
    CLI_TRY(cli_get_number(arguments, &ROWS, 1, WS_MAX_ROWS, &rows));
    work->rows = rows;

    CLI_CHECK(ws_circuit_load(arguments->operands[0], NULL, &work->circuit));
    CLI_TRY(bench_workload_fill(work));
    CLI_TRY(bench_workload_solve(work, cli_has(arguments, &AS_WRITTEN)));
    return write_tables(work, arguments->operands[1]);
}

static cli_result run(const cli_arguments *arguments, ws_device *device, cli_json *json)
{
    (void)device, (void)json;
    bench_workload work = {0};
    cli_result result = answer(&work, arguments);
    bench_workload_free(&work);
    ws_circuit_release(work.circuit);
    return result;
}

const bench_suite BENCH_ANSWERS = {
    {"answers", "CIRCUIT OUTPUT", 2, 2, "Write the weights of a batch, and their answers",
     "OUTPUT gets five .npy arrays, one after the other: the true and the false log weights,\n"
     "their gradients, and log Z.",
     CLI_OPTIONS(&BENCH_DEVICE, &ROWS, &AS_WRITTEN)},
    run};
