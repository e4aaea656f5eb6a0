/* The circuit suite: log Z and every gradient, for each circuit at each batch size. */
#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "cell.h"
#include "peers.h"

static const cli_option ROWS = {"--rows", "N", "a batch size; default: 1, 128 and 4096", true};
static const cli_option TYPE = {"--type", "f64|f32", "of the weights and the results", false};
static const cli_option AS_WRITTEN = {"--as-written", NULL, "do not smooth", false};
static const cli_option MASKS = {"--masks", NULL, "give up to 16 literals a log weight of -1e9",
                                 false};
static const cli_option EXECUTOR = {"--executor", "auto|vector|shared|global|levels",
                                    "force an executor", false};
static const cli_option PEERS = {"--peers", "FILE",
                                 "run the cells listed there for this GPU, and compare;\n"
                                 "columns: GPU, circuit, batch, microseconds",
                                 false};

enum { MOST_BATCHES = 32 };

typedef struct suite {
    ws_device *device;
    cli_json *json;
    bench_cell cell;
    size_t batches[MOST_BATCHES];
    size_t batch_count;
    bench_peers peers;
    double log_speedups, worst_speedup;
    size_t compared;
} suite;

static double peak_megabytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss * 1024 / 1e6;
}

static void write_cell(cli_json *json, const char *name, const bench_cell *cell,
                       double load_seconds, double peer_seconds)
{
    cli_json_object(json, NULL);
    cli_json_string(json, "circuit", name);
    cli_json_integer(json, "rows", (int64_t)cell->options.max_rows);
    cli_json_string(json, "executor", ws_executor_name(cell->plan.executor));
    cli_json_integer(json, "products", (int64_t)cell->plan.products);
    cli_json_number(json, "load_seconds", load_seconds);
    cli_json_number(json, "plan_seconds", cell->plan_seconds);
    cli_json_number(json, "seconds", cell->seconds);
    if (peer_seconds > 0)
        cli_json_number(json, "peer_seconds", peer_seconds);
    cli_json_end(json);
}

static cli_result run_cell(suite *state, const char *name, ws_circuit *circuit, double load_seconds,
                           size_t rows, double peer_seconds)
{
    bench_cell *cell = &state->cell;
    ws_circuit_info info = {.struct_size = sizeof info};
    cell->options.max_rows = rows;
    CLI_CHECK(ws_circuit_get_info(circuit, &info));
    CLI_TRY(bench_run_cell(state->device, circuit, cell));

    printf("%-26s %9llu %8.3f %6zu %-8s %12.1f", name, (unsigned long long)info.edges,
           load_seconds + cell->plan_seconds, rows, ws_executor_name(cell->plan.executor),
           cell->seconds * 1e6);
    if (peer_seconds > 0) {
        double speedup = peer_seconds / cell->seconds;
        printf(" %10.0f %7.1fx", peer_seconds * 1e6, speedup);
        state->log_speedups += log(speedup);
        state->worst_speedup = state->compared++ ? fmin(state->worst_speedup, speedup) : speedup;
    }
    putchar('\n');

    if (state->json)
        write_cell(state->json, name, cell, load_seconds, peer_seconds);
    return CLI_DONE;
}

/* Takes over the circuit. */
static cli_result run_circuit(suite *state, const char *name, ws_circuit *circuit, double start)
{
    double load_seconds = bench_seconds() - start;
    cli_result result = CLI_DONE;
    for (size_t at = 0; at < state->peers.count && result == CLI_DONE; at++) {
        const bench_peer *peer = &state->peers.items[at];
        if (strcmp(name, peer->circuit) == 0)
            result = run_cell(state, name, circuit, load_seconds, peer->rows, peer->seconds);
    }
    for (size_t at = 0; !state->peers.count && at < state->batch_count && result == CLI_DONE; at++)
        result = run_cell(state, name, circuit, load_seconds, state->batches[at], 0);

    ws_circuit_release(circuit);
    return result;
}

/* Where a circuit file's name ends, before any ending for its compression; or NULL. */
static const char *end_of_name(const char *name)
{
    const char *ending = strstr(name, ".nnf");
    if (!ending)
        ending = strstr(name, ".sdd");
    return ending ? ending + strlen(".nnf") : NULL;
}

static cli_result run_file(suite *state, const char *path)
{
    ws_circuit *circuit;
    double start = bench_seconds();
    CLI_CHECK(ws_circuit_load(path, NULL, &circuit));

    const char *file = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *end = end_of_name(file);
    char *name = cli_format("%.*s", (int)(end ? (size_t)(end - file) : strlen(file)), file);
    cli_result result = run_circuit(state, name, circuit, start);
    free(name);
    return result;
}

static cli_result run_path(suite *state, const char *path)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0)
        return run_file(state, path);

    cli_result result = CLI_DONE;
    for (int at = 0; at < count; at++) {
        char *file = cli_format("%s/%s", path, entries[at]->d_name);
        if (result == CLI_DONE && end_of_name(entries[at]->d_name))
            result = run_file(state, file);
        free(file);
        free(entries[at]);
    }
    free(entries);
    return result;
}

static cli_result run_constraint(suite *state, size_t k, int32_t count)
{
    double start = bench_seconds();
    ws_builder *builder;
    CLI_CHECK(ws_builder_create(&builder));
    int32_t *literals = cli_allocate((size_t)count, sizeof *literals);
    for (int32_t at = 0; at < count; at++)
        literals[at] = at + 1;

    ws_circuit *circuit;
    ws_gate root = ws_builder_exactly(builder, k, literals, (size_t)count);
    cli_result result = cli_check(ws_builder_finish(builder, &root, 1, NULL, &circuit));
    char *name = cli_format("exactly %zu of %d", k, count);
    if (result == CLI_DONE)
        result = run_circuit(state, name, circuit, start);

    free(name);
    free(literals);
    ws_builder_release(builder);
    return result;
}

static cli_result read_batches(suite *state, const cli_arguments *arguments)
{
    for (size_t at = 0; at < arguments->setting_count; at++) {
        if (arguments->settings[at].option != &ROWS)
            continue;

        const char *text = arguments->settings[at].value;
        uint64_t rows;
        if (!cli_scan_number(&text, &rows) || *text || !rows || state->batch_count == MOST_BATCHES)
            return cli_misuse("--rows takes a positive number, up to %d times", MOST_BATCHES);
        state->batches[state->batch_count++] = rows;
    }

    static const size_t usual[] = {1, 128, 4096};
    if (!state->batch_count) {
        memcpy(state->batches, usual, sizeof usual);
        state->batch_count = CLI_COUNT_OF(usual);
    }
    return CLI_DONE;
}

static cli_result configure(suite *state, const cli_arguments *arguments)
{
    int type = WS_F64;
    int executor = WS_EXECUTOR_AUTO;
    CLI_TRY(cli_get_choice(arguments, &TYPE, &type));
    CLI_TRY(cli_get_choice(arguments, &EXECUTOR, &executor));
    CLI_TRY(read_batches(state, arguments));
    state->cell.masks = cli_has(arguments, &MASKS);
    state->cell.options = (ws_plan_options){.struct_size = sizeof(ws_plan_options),
                                            .type = (ws_type)type,
                                            .as_written = cli_has(arguments, &AS_WRITTEN),
                                            .executor = (ws_executor)executor};

    ws_device_info info = {.struct_size = sizeof info};
    CLI_CHECK(ws_device_get_info(state->device, &info));
    const char *peers = cli_value(arguments, &PEERS);
    return peers ? bench_read_peers(peers, info.model, &state->peers) : CLI_DONE;
}

static cli_result run_all(suite *state, const cli_arguments *arguments)
{
    CLI_TRY(configure(state, arguments));
    printf("%-26s %9s %8s %6s %-8s %12s%s\n", "circuit", "edges", "ready s", "rows", "executor",
           "time us", state->peers.count ? "    peer us  faster" : "");
    if (state->json)
        cli_json_array(state->json, "cells");

    for (size_t at = 0; at < arguments->operand_count; at++)
        CLI_TRY(run_path(state, arguments->operands[at]));
    if (!arguments->operand_count) {
        CLI_TRY(run_constraint(state, 1, 100));
        CLI_TRY(run_constraint(state, 10, 200));
        CLI_TRY(run_constraint(state, 50, 1000));
    }

    if (state->compared)
        printf("over %zu of %zu cells: geometric mean %.1fx, worst %.1fx\n", state->compared,
               state->peers.count, exp(state->log_speedups / (double)state->compared),
               state->worst_speedup);
    printf("peak host memory: %.0f MB\n", peak_megabytes());
    return CLI_DONE;
}

static cli_result run(const cli_arguments *arguments, ws_device *device, cli_json *json)
{
    suite state = {.device = device, .json = json};
    cli_result result = run_all(&state, arguments);
    free(state.peers.items);
    return result;
}

const bench_suite BENCH_CIRCUITS = {
    {"circuits", "[FILE|FOLDER]...", 0, CLI_ANY_NUMBER,
     "Time log Z and every gradient, with random weights in each row.",
     "Without files it makes circuits of its own. Answers are checked before they are timed.\n"
     "\"ready\" is the time to load the circuit and make the plan.",
     CLI_OPTIONS(&BENCH_DEVICE, &BENCH_JSON, &ROWS, &TYPE, &AS_WRITTEN, &MASKS, &EXECUTOR, &PEERS)},
    run};
