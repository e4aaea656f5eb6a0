/* The circuit cache's suite: one call for a mixed batch, and a warm start. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

enum { CIRCUITS = 64, ROWS_EACH = 16, ROWS = CIRCUITS * ROWS_EACH, MOST_VARIABLES = 48 };
enum { CELLS = ROWS * MOST_VARIABLES, STEPS = 51, STARTS = 3 };

/* As it lies in one buffer. The first results are the plans', and the second the cache's. */
typedef struct batch {
    double probabilities[CELLS];
    struct {
        double gradients[CELLS], log_z[ROWS];
    } results[2];
} batch;

typedef struct mixture {
    ws_stream *stream;
    ws_circuit_cache *cache;
    ws_plan *plans[CIRCUITS];
    ws_cached handles[ROWS];
    ws_buffer *buffer;
    batch *host;
} mixture;

/* Exactly k of n variables, for 64 pairs of k and n. */
static cli_result add_circuit(mixture *work, int number)
{
    int32_t literals[MOST_VARIABLES];
    size_t count = MOST_VARIABLES - 2 * (size_t)(number / 4);
    for (size_t at = 0; at < count; at++)
        literals[at] = (int32_t)at + 1;

    ws_builder *builder;
    ws_circuit *circuit;
    CLI_CHECK(ws_builder_create(&builder));
    ws_gate root = ws_builder_exactly(builder, 1 + 2 * (size_t)(number % 4), literals, count);
    ws_status status = ws_builder_finish(builder, &root, 1, NULL, &circuit);
    ws_builder_release(builder);
    CLI_CHECK(status);

    ws_cached handle = 0;
    ws_claim outcome;
    ws_plan_options options = {.struct_size = sizeof options, .max_rows = ROWS_EACH};
    status =
        ws_plan_create(ws_stream_device(work->stream), circuit, &options, &work->plans[number]);
    if (status == WS_OK)
        status = ws_circuit_cache_claim(work->cache, work->stream, ws_circuit_key(circuit), &handle,
                                        &outcome);
    if (status == WS_OK)
        status = ws_circuit_cache_store(work->cache, work->stream, handle, circuit);
    for (int row = 0; row < ROWS_EACH; row++)
        work->handles[number * ROWS_EACH + row] = handle;
    ws_circuit_release(circuit);
    return cli_check(status);
}

static ws_evaluation evaluation_of(const mixture *work, size_t first_row, size_t rows, bool mixed)
{
    size_t cell = first_row * MOST_VARIABLES * sizeof(double);
    size_t results = mixed ? offsetof(batch, results[1]) : offsetof(batch, results[0]);
    return (ws_evaluation){
        .struct_size = sizeof(ws_evaluation),
        .rows = rows,
        .input = WS_INPUT_PROBABILITIES,
        .weights_true = {work->buffer, cell, MOST_VARIABLES, 1},
        .grad_true = {work->buffer, results + cell, MOST_VARIABLES, 1},
        .log_z = {work->buffer, results + (CELLS + first_row) * sizeof(double), 1, 1}};
}

static cli_result step(const mixture *work, bool mixed)
{
    if (mixed) {
        ws_batch_circuits circuits = {.struct_size = sizeof circuits, .handles = work->handles};
        ws_evaluation evaluation = evaluation_of(work, 0, ROWS, true);
        CLI_CHECK(
            ws_circuit_cache_evaluate_batch(work->cache, work->stream, &circuits, &evaluation));
    }
    for (size_t number = 0; !mixed && number < CIRCUITS; number++) {
        ws_evaluation evaluation = evaluation_of(work, number * ROWS_EACH, ROWS_EACH, false);
        CLI_CHECK(ws_plan_evaluate(work->plans[number], work->stream, &evaluation));
    }
    return cli_check(ws_stream_synchronize(work->stream));
}

static cli_result time_steps(const mixture *work, bool mixed, double *seconds)
{
    double samples[STEPS];
    for (int at = 0; at < STEPS; at++) {
        double start = bench_seconds();
        CLI_TRY(step(work, mixed));
        samples[at] = bench_seconds() - start;
    }
    *seconds = bench_median(samples, STEPS);
    return CLI_DONE;
}

static cli_result check_same(const double *wanted, const double *got, size_t count)
{
    for (size_t at = 0; at < count; at++)
        if (!(fabs(got[at] - wanted[at]) <= 1e-9 * fmax(1, fabs(wanted[at]))))
            return cli_fail("result %zu is %.17g, not %.17g", at, got[at], wanted[at]);
    return CLI_DONE;
}

static cli_result time_mixture(mixture *work, ws_device *device, double seconds[2])
{
    unsigned short seed[3] = {1, 2, 3};
    for (size_t at = 0; at < CELLS; at++)
        work->host->probabilities[at] = 0.2 + 0.6 * erand48(seed);

    ws_buffer_options filled = {.struct_size = sizeof filled, .contents = work->host};
    ws_circuit_cache_options options = {
        .struct_size = sizeof options, .slots = CIRCUITS, .max_variables = MOST_VARIABLES};
    CLI_CHECK(ws_buffer_create(device, sizeof(batch), &filled, &work->buffer));
    CLI_CHECK(ws_circuit_cache_create(device, &options, &work->cache));
    for (int number = 0; number < CIRCUITS; number++)
        CLI_TRY(add_circuit(work, number));

    CLI_TRY(step(work, false));
    CLI_TRY(step(work, true));
    CLI_CHECK(ws_buffer_read(work->buffer, 0, work->host, sizeof(batch)));
    CLI_TRY(check_same(work->host->results[0].gradients, work->host->results[1].gradients, CELLS));
    CLI_TRY(check_same(work->host->results[0].log_z, work->host->results[1].log_z, ROWS));
    CLI_TRY(time_steps(work, false, &seconds[0]));
    return time_steps(work, true, &seconds[1]);
}

static void report(cli_json *json, const char *name, const char *slow, const char *fast,
                   const double seconds[2])
{
    printf("%-12s %-10s %10s   %-10s %10s   %5.1fx\n", name, slow,
           cli_seconds_text(seconds[0]).text, fast, cli_seconds_text(seconds[1]).text,
           seconds[0] / seconds[1]);
    if (json) {
        cli_json_object(json, name);
        cli_json_number(json, slow, seconds[0]);
        cli_json_number(json, fast, seconds[1]);
        cli_json_end(json);
    }
}

static cli_result run_mixture(ws_stream *stream, cli_json *json)
{
    double seconds[2];
    mixture work = {.stream = stream, .host = cli_allocate(1, sizeof(batch))};
    cli_result result = time_mixture(&work, ws_stream_device(stream), seconds);
    if (result == CLI_DONE)
        report(json, "mixed_batch", "64_calls", "one_call", seconds);

    for (int number = 0; number < CIRCUITS; number++)
        ws_plan_release(work.plans[number]);
    ws_circuit_cache_release(work.cache);
    ws_buffer_release(work.buffer);
    free(work.host);
    return result;
}

/* From a file's name to its first gradient. */
static cli_result start_up(ws_circuit_cache *cache, ws_stream *stream, const char *path, bool cold,
                           double *log_z)
{
    uint64_t key;
    ws_cached handle;
    ws_claim outcome;
    CLI_CHECK(ws_circuit_file_key(path, NULL, &key));
    CLI_CHECK(ws_circuit_cache_claim(cache, stream, key, &handle, &outcome));
    if (outcome != (cold ? WS_CLAIM_EMPTY : WS_CLAIM_RESTORED))
        return cli_fail("the store %s the circuit", cold ? "already had" : "did not keep");
    if (outcome == WS_CLAIM_EMPTY) {
        ws_circuit *circuit;
        CLI_CHECK(ws_circuit_load(path, NULL, &circuit));
        ws_status status = ws_circuit_cache_store(cache, stream, handle, circuit);
        ws_circuit_release(circuit);
        CLI_CHECK(status);
    }

    ws_circuit_cache_tables tables = {.struct_size = sizeof tables};
    ws_cached_evaluation evaluation = {.struct_size = sizeof evaluation, .gradients = true};
    CLI_CHECK(ws_circuit_cache_get_tables(cache, &tables));
    CLI_CHECK(ws_circuit_cache_evaluate(cache, stream, handle, &evaluation));
    CLI_CHECK(ws_stream_synchronize(stream));
    return cli_check(ws_buffer_read(tables.log_values, 0, log_z, sizeof *log_z));
}

static cli_result time_starts(ws_stream *stream, ws_store *store, const char *path,
                              double seconds[2])
{
    ws_circuit_cache_options options = {.struct_size = sizeof options,
                                        .slots = 1,
                                        .max_variables = 1 << 16,
                                        .store = store,
                                        .name = "bench"};
    double samples[2][STARTS], log_z[2];
    for (int at = 0; at < 2 * STARTS; at++) {
        ws_circuit_cache *cache;
        bool cold = at % 2 == 0;
        if (cold)
            CLI_CHECK(ws_store_clear(store, NULL));
        CLI_CHECK(ws_circuit_cache_create(ws_stream_device(stream), &options, &cache));

        double start = bench_seconds();
        cli_result result = start_up(cache, stream, path, cold, &log_z[at % 2]);
        samples[at % 2][at / 2] = bench_seconds() - start;
        ws_circuit_cache_release(cache);
        CLI_TRY(result);
    }
    seconds[0] = bench_median(samples[0], STARTS);
    seconds[1] = bench_median(samples[1], STARTS);
    return check_same(&log_z[0], &log_z[1], 1);
}

static cli_result run_starts(ws_stream *stream, const char *path, cli_json *json)
{
    char *folder;
    CLI_TRY(bench_make_folder(&folder));
    ws_store *store = NULL;
    ws_store_options options = {.struct_size = sizeof options, .path = folder};
    double seconds[2];
    cli_result result = cli_check(ws_store_open(&options, &store));
    if (result == CLI_DONE)
        result = time_starts(stream, store, path, seconds);
    if (result == CLI_DONE)
        report(json, "start", "cold", "warm", seconds);

    ws_store_release(store);
    bench_remove_folder(folder);
    return result;
}

static cli_result run(const cli_arguments *arguments, ws_device *device, cli_json *json)
{
    ws_stream *stream;
    CLI_CHECK(ws_stream_create(device, NULL, &stream));
    cli_result result = run_mixture(stream, json);
    if (result == CLI_DONE && arguments->operand_count)
        result = run_starts(stream, arguments->operands[0], json);
    ws_stream_release(stream);
    return result;
}

const bench_suite BENCH_CIRCUIT_CACHE = {
    {"circuit-cache", "[FILE]", 0, 1, "Time a batch over 64 circuits, and a cold and a warm start",
     "The batch has 1,024 rows, and is compared with a call of each circuit's own plan.\n"
     "A start is from FILE's name to its first gradient, in a new cache, with the device open\n"
     "and the kernels compiled. All times are on the host's clock, with a synchronisation.",
     CLI_OPTIONS(&BENCH_DEVICE, &BENCH_JSON)},
    run};
