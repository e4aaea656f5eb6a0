/* The circuit suite: log Z and every gradient, for each circuit at each batch size. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "cell.h"

static const cli_option ROWS = {"--rows", "N", "a batch size; default: 1, 128 and 4096", true};
static const cli_option TYPE = {"--type", "f64|f32", "of the weights and the results", false};
static const cli_option AS_WRITTEN = {"--as-written", NULL, "do not smooth", false};
static const cli_option MASKS = {"--masks", NULL, "give up to 16 literals a log weight of -1e9",
                                 false};
static const cli_option EVERY_MODE = {
    "--every-mode", NULL, "both types: as written, smoothed, and smoothed with masks", false};
static const cli_option AWAKE = {"--awake", NULL,
                                 "another process keeps the GPU at its full clocks", false};
static const cli_option EXECUTOR = {"--executor", "auto|vector|shared|global|levels",
                                    "force an executor", false};

enum { MOST_BATCHES = 32 };

/* A GPU with no CUDA context slows its clocks when idle, and takes a while to raise them. */
static const double DOZING_SECONDS = 0.2;
static const double WAKING_SECONDS = 1;

/* In the order in which one workload can go through them. */
typedef struct weighting {
    bool as_written, masks;
} weighting;
static const weighting EVERY_WEIGHTING[] = {{.as_written = true}, {0}, {.masks = true}};
static const ws_type EVERY_TYPE[] = {WS_F64, WS_F32};

typedef struct suite {
    const cli_arguments *arguments;
    ws_device *device;
    bool on_cpu, dozes;
    double last_busy;
    cli_json *json;
    char *folder;
    ws_store *store;

    ws_executor executor;
    const weighting *weightings;
    const ws_type *types;
    size_t weighting_count, type_count;
    weighting chosen_weighting;
    size_t batches[MOST_BATCHES];
    size_t batch_count;

} suite;

/* What the cells of one circuit and batch size share. */
typedef struct batch {
    const char *name;
    bench_workload work;
    weighting weights;
} batch;

static const char *type_name(ws_type type)
{
    return type == WS_F32 ? "f32" : "f64";
}

static const char *mode_name(weighting weights)
{
    if (weights.masks)
        return weights.as_written ? "written-masks" : "masks";
    return weights.as_written ? "written" : "smoothed";
}

static void write_cell(cli_json *json, const batch *rows, const bench_cell *cell, double seconds)
{
    cli_json_object(json, NULL);
    cli_json_string(json, "circuit", rows->name);
    cli_json_integer(json, "variables", (int64_t)rows->work.variables);
    cli_json_integer(json, "edges", (int64_t)rows->work.edges);
    cli_json_integer(json, "rows", (int64_t)cell->rows);
    cli_json_string(json, "type", type_name(cell->options.type));
    cli_json_string(json, "mode", mode_name(rows->weights));
    cli_json_string(json, "executor", ws_executor_name(cell->info.executor));
    cli_json_integer(json, "products", (int64_t)cell->info.products);
    cli_json_integer(json, "levels", cell->info.levels);
    cli_json_integer(json, "plan_bytes",
                     (int64_t)(cell->info.program_bytes + cell->info.workspace_bytes));
    cli_json_number(json, "seconds", seconds);
    cli_json_end(json);
}

static void print_cell(const batch *rows, const bench_cell *cell, double seconds)
{
    printf("%-26s %9zu %6zu %-4s %-9s %-8s %12.1f\n", rows->name, rows->work.edges, cell->rows,
           type_name(cell->options.type), mode_name(rows->weights),
           ws_executor_name(cell->info.executor), seconds * 1e6);
}

static cli_result wake(const suite *state, const bench_cell *cell)
{
    double start = bench_seconds();
    if (!state->dozes || start - state->last_busy < DOZING_SECONDS)
        return CLI_DONE;

    for (size_t replays = 1; bench_seconds() - start < WAKING_SECONDS; replays += replays / 4 + 1) {
        for (size_t replay = 0; replay < replays; replay++)
            CLI_CHECK(ws_stream_replay(cell->stream, cell->executable));
        CLI_CHECK(ws_stream_synchronize(cell->stream));
    }
    return CLI_DONE;
}

static cli_result measure_cell(suite *state, const batch *rows, bench_cell *cell)
{
    if (bench_cell_prepare(cell, state->device, &rows->work) != CLI_DONE)
        return cli_fail("in %s, %zu rows, %s, %s", rows->name, rows->work.rows,
                        type_name(cell->options.type), mode_name(rows->weights));

    double seconds;
    CLI_TRY(bench_begin_turn(state->arguments));
    CLI_TRY(wake(state, cell));
    CLI_TRY(bench_cell_time(cell, &seconds));
    state->last_busy = bench_seconds();
    if (cli_has(state->arguments, &BENCH_TAKE_TURNS))
        write_cell(&(cli_json){.file = stdout}, rows, cell, seconds);
    else
        print_cell(rows, cell, seconds);
    if (state->json)
        write_cell(state->json, rows, cell, seconds);
    return bench_end_turn(state->arguments);
}

static cli_result run_modes(suite *state, batch *rows)
{
    CLI_TRY(bench_workload_fill(&rows->work));
    for (size_t at = 0; at < state->weighting_count; at++) {
        bool solved = at > 0 && rows->weights.as_written == state->weightings[at].as_written;
        rows->weights = state->weightings[at];
        if (!solved)
            CLI_TRY(bench_workload_solve(&rows->work, rows->weights.as_written));
        if (rows->weights.masks)
            CLI_TRY(bench_workload_mask(&rows->work));

        for (size_t type = 0; type < state->type_count; type++) {
            bench_cell cell = {.options = {.type = state->types[type],
                                           .as_written = rows->weights.as_written,
                                           .executor = state->executor}};
            cli_result result = measure_cell(state, rows, &cell);
            bench_cell_free(&cell);
            CLI_TRY(result);
        }
    }
    return CLI_DONE;
}

static cli_result run_batch(suite *state, const char *name, ws_circuit *circuit, size_t size)
{
    batch rows = {
        .name = name,

        .work = {
            .circuit = circuit, .rows = size, .store = state->store, .tests_cpu = state->on_cpu}};
    cli_result result = run_modes(state, &rows);
    bench_workload_free(&rows.work);
    return result;
}

/* Takes over the circuit. */
static cli_result run_circuit(suite *state, const char *name, ws_circuit *circuit)
{
    cli_result result = CLI_DONE;
    for (size_t at = 0; at < state->batch_count && result == CLI_DONE; at++)
        result = run_batch(state, name, circuit, state->batches[at]);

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
    CLI_CHECK(ws_circuit_load(path, NULL, &circuit));

    const char *file = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *end = end_of_name(file);
    char *name = cli_format("%.*s", (int)(end ? (size_t)(end - file) : strlen(file)), file);
    cli_result result = run_circuit(state, name, circuit);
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
        result = run_circuit(state, name, circuit);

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
    state->executor = (ws_executor)executor;
    state->chosen_weighting =
        (weighting){cli_has(arguments, &AS_WRITTEN), cli_has(arguments, &MASKS)};

    bool every = cli_has(arguments, &EVERY_MODE);
    state->weightings = every ? EVERY_WEIGHTING : &state->chosen_weighting;
    state->weighting_count = every ? CLI_COUNT_OF(EVERY_WEIGHTING) : 1;
    state->types = every ? EVERY_TYPE : &EVERY_TYPE[type];
    state->type_count = every ? CLI_COUNT_OF(EVERY_TYPE) : 1;

    CLI_TRY(bench_make_folder(&state->folder));
    ws_store_options store = {.struct_size = sizeof store, .path = state->folder};
    CLI_CHECK(ws_store_open(&store, &state->store));

    ws_device_info info = {.struct_size = sizeof info};
    CLI_CHECK(ws_device_get_info(state->device, &info));
    state->on_cpu = info.backend == WS_BACKEND_CPU;
    state->dozes = (info.features & WS_FEATURE_BINDINGS) &&
                   !(info.features & WS_FEATURE_SOFTWARE) && !cli_has(arguments, &AWAKE);
    return CLI_DONE;
}

static cli_result run_all(suite *state, const cli_arguments *arguments)
{
    CLI_TRY(configure(state, arguments));
    printf("%-26s %9s %6s %-4s %-9s %-8s %12s\n", "circuit", "edges", "rows", "type", "mode",
           "executor", "time us");
    if (state->json)
        cli_json_array(state->json, "cells");

    for (size_t at = 0; at < arguments->operand_count; at++)
        CLI_TRY(run_path(state, arguments->operands[at]));
    if (!arguments->operand_count) {
        CLI_TRY(run_constraint(state, 1, 100));
        CLI_TRY(run_constraint(state, 10, 200));
        CLI_TRY(run_constraint(state, 50, 1000));
    }

    return CLI_DONE;
}

static cli_result run(const cli_arguments *arguments, ws_device *device, cli_json *json)
{
    suite state = {.arguments = arguments, .device = device, .json = json};
    cli_result result = run_all(&state, arguments);
    ws_store_release(state.store);
    bench_remove_folder(state.folder);
    return result;
}

const bench_suite BENCH_CIRCUITS = {
    {"circuits", "[FILE|FOLDER]...", 0, CLI_ANY_NUMBER,
     "Time log Z and every gradient, with random weights in each row",
     "Without files it makes circuits of its own. Every answer is checked before it is timed.",
     CLI_OPTIONS(&BENCH_DEVICE, &BENCH_JSON, &ROWS, &TYPE, &AS_WRITTEN, &MASKS, &EVERY_MODE,
                 &EXECUTOR, &AWAKE, &BENCH_TAKE_TURNS)},
    run};
