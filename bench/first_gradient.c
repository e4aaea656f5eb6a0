/* From a circuit's file to its first gradient, with the device open and the kernels cached. */
#include <stdlib.h>
#include <string.h>

#include "cell.h"
#include "common/files.h"

enum { MOST_RUNS = 5 };
static const double RUNNING_SECONDS = 0.5;

typedef struct trial {
    ws_device *device;
    const char *path;
    bench_workload work;
    bench_cell cell;
    double load[MOST_RUNS], plan[MOST_RUNS], total[MOST_RUNS];
} trial;

static cli_result run_once(trial *state, size_t run)
{
    bench_cell cell = {.options.struct_size = sizeof cell.options};
    ws_circuit *circuit = NULL;
    bench_cell_fill(&cell, &state->work);
    ws_host_evaluation evaluation = bench_host_evaluation(1, cell.tables);

    double start = bench_seconds();
    ws_status status = ws_circuit_load(state->path, NULL, &circuit);
    state->load[run] = bench_seconds() - start;
    if (status == WS_OK)
        status = ws_plan_create(state->device, circuit, &cell.options, &cell.plan);
    state->plan[run] = bench_seconds() - start - state->load[run];
    if (status == WS_OK)
        status = ws_plan_evaluate_host(cell.plan, &evaluation);
    state->total[run] = bench_seconds() - start;

    cli_result result = cli_check(status);
    if (result == CLI_DONE)
        result = bench_workload_check(&state->work, WS_F64, cell.tables);
    bench_cell_free(&cell);
    ws_circuit_release(circuit);
    return result;
}

/* Works out the answer, and caches the kernels. */
static cli_result prepare(trial *state)
{
    state->work.rows = 1;
    CLI_CHECK(ws_circuit_load(state->path, NULL, &state->work.circuit));
    CLI_TRY(bench_workload_fill(&state->work));
    CLI_TRY(bench_workload_solve(&state->work, false));
    return bench_cell_prepare(&state->cell, state->device, &state->work);
}

/* Unlike getrusage, this leaves out what the process inherited from the one that started it. */
static int64_t peak_bytes(void)
{
    static const char key[] = "VmHWM:";
    cli_bytes status = {0};
    const char *found =
        cli_read_file("/proc/self/status", &status) == CLI_DONE ? strstr(status.data, key) : NULL;
    int64_t kibibytes = found ? strtoll(found + strlen(key), NULL, 10) : 0;
    free(status.data);
    return kibibytes * 1024;
}

/* A line of its own if `json` is NULL, and otherwise keys of that object. */
static void report(trial *state, size_t runs, cli_json *json)
{
    double load = bench_median(state->load, runs);
    double plan = bench_median(state->plan, runs);
    double total = bench_median(state->total, runs);
    if (!json) {
        printf("load %s, plan %s, in all %s\n", cli_seconds_text(load).text,
               cli_seconds_text(plan).text, cli_seconds_text(total).text);
        return;
    }

    cli_json_integer(json, "edges", (int64_t)state->work.edges);
    cli_json_integer(json, "rows", 1);
    cli_json_string(json, "type", "f64");
    cli_json_string(json, "mode", "smoothed");
    cli_json_number(json, "load_seconds", load);
    cli_json_number(json, "plan_seconds", plan);
    cli_json_number(json, "seconds", total);
    cli_json_integer(json, "peak_host_bytes", peak_bytes());
}

static cli_result measure(trial *state, const cli_arguments *arguments, cli_json *json)
{
    CLI_TRY(prepare(state));
    CLI_TRY(bench_begin_turn(arguments));

    size_t runs = 0;
    double deadline = bench_seconds() + RUNNING_SECONDS;
    while (runs == 0 || (runs < MOST_RUNS && bench_seconds() < deadline))
        CLI_TRY(run_once(state, runs++));

    report(state, runs, NULL);
    if (json)
        report(state, runs, json);
    if (cli_has(arguments, &BENCH_TAKE_TURNS)) {
        cli_json line = {.file = stdout};
        cli_json_object(&line, NULL);
        report(state, runs, &line);
        cli_json_end(&line);
    }
    return CLI_DONE;
}

static cli_result run(const cli_arguments *arguments, ws_device *device, cli_json *json)
{
    trial state = {.device = device, .path = arguments->operands[0]};
    cli_result result = measure(&state, arguments, json);
    bench_cell_free(&state.cell);
    bench_workload_free(&state.work);
    ws_circuit_release(state.work.circuit);
    return result;
}

const bench_suite BENCH_FIRST_GRADIENT = {
    {"first-gradient", "FILE", 1, 1, "Time the way from a circuit's file to its first gradient",
     "The device is open and the kernels are cached. The circuit is not.",
     CLI_OPTIONS(&BENCH_DEVICE, &BENCH_JSON, &BENCH_TAKE_TURNS)},
    run};
