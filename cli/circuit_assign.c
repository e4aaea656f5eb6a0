/* `warmstart circuit mpe` and `warmstart circuit sample`. */
#include <stdlib.h>

#include "circuit_input.h"

typedef struct job {
    const cli_arguments *arguments;
    bool is_sample;
    ws_sampling sampling; /* The most probable assignment is one to a row, too. */
    cli_circuit input;
    ws_device *device;
    ws_device_info device_info;
    ws_plan *plan;

    int8_t *assignments;
    double *log_weights;
    int32_t *status;
} job;

static cli_result read_sampling(job *query)
{
    uint64_t count = 1;
    CLI_TRY(cli_get_number(query->arguments, OPTION(SAMPLES), 1, WS_MAX_ROWS, &count));
    CLI_TRY(cli_get_number(query->arguments, OPTION(SEED), 0, UINT64_MAX, &query->sampling.seed));
    query->sampling.struct_size = sizeof query->sampling;
    query->sampling.samples = (uint32_t)count;
    return CLI_DONE;
}

static cli_result assign(job *query)
{
    const cli_circuit *input = &query->input;
    query->assignments = cli_allocate(input->rows * query->sampling.samples, input->info.variables);
    query->log_weights = cli_allocate(input->rows, sizeof *query->log_weights);
    query->status = cli_allocate(input->rows, sizeof *query->status);

    ws_host_assignment tables = {
        .struct_size = sizeof tables,
        .rows = input->rows,
        .input = WS_INPUT_LOG_WEIGHTS,
        .weights_true = input->log_true,
        .weights_false = input->log_false,
        .root = input->info.roots > 1 ? input->roots : NULL,
        .assignments = query->assignments,
        .log_weight = query->log_weights,
        .status = query->status,
    };
    return cli_check(query->is_sample ? ws_plan_sample_host(query->plan, &query->sampling, &tables)
                                      : ws_plan_most_probable_host(query->plan, &tables));
}

static cli_result refuse_zero_rows(const job *query)
{
    const char *cause = query->input.given_count
                            ? "no model that agrees with --given has a weight above 0"
                            : "no model has a weight above 0";
    for (size_t row = 0; row < query->input.rows; row++) {
        if (query->status[row] == WS_ROW_ZERO && query->input.batched)
            return cli_fail("row %zu: Z is 0: %s", row, cause);
        if (query->status[row] == WS_ROW_ZERO)
            return cli_fail("Z is 0: %s", cause);
    }
    return CLI_DONE;
}

/* As lines if `json` is NULL. */
static void print_assignments(const void *context, cli_json *json, const char *key, size_t row)
{
    const job *query = context;
    size_t first = row * query->sampling.samples;
    for (size_t at = first; at < first + query->sampling.samples; at++)
        cli_circuit_print_literals(&query->input, json, key,
                                   query->assignments + at * query->input.info.variables);
}

static void print_json_log_weight(const void *context, cli_json *json, const char *key, size_t row)
{
    const job *query = context;
    cli_json_number(json, key, query->log_weights[row]);
}

static void print_json_samples(const void *query, cli_json *json, const char *key, size_t row)
{
    cli_json_array(json, key);
    print_assignments(query, json, NULL, row);
    cli_json_end(json);
}

static void print_json(const job *query)
{
    cli_json json = {.file = stdout};
    cli_json_object(&json, NULL);
    cli_json_string(&json, "device", query->device_info.name);
    cli_circuit_print_variables(&query->input, &json);
    if (query->is_sample) {
        cli_circuit_print_rows(&query->input, &json, "log_z", print_json_log_weight, query);
        cli_circuit_print_rows(&query->input, &json, "samples", print_json_samples, query);
    } else {
        cli_circuit_print_rows(&query->input, &json, "log_weight", print_json_log_weight, query);
        cli_circuit_print_rows(&query->input, &json, "assignment", print_assignments, query);
    }
    cli_json_end(&json);
}

static void print_text(const job *query)
{
    for (size_t row = 0; row < query->input.rows; row++) {
        if (query->input.batched)
            printf("%srow %zu:\n", row > 0 ? "\n" : "", row);
        if (!query->is_sample)
            printf("log weight = %s\n", cli_number_text(query->log_weights[row], false).text);
        print_assignments(query, NULL, NULL, row);
    }
}

static cli_result perform(job *query)
{
    CLI_TRY(read_sampling(query));
    ws_device_needs needs = {.languages = WS_LANGUAGE_BIT(WS_LANGUAGE_CUDA)};
    CLI_TRY(cli_open_device(query->arguments, needs, &query->device, &query->device_info));
    CLI_TRY(cli_circuit_read(query->arguments, &query->input));
    CLI_TRY(cli_circuit_require_root(query->arguments, &query->input));
    CLI_TRY(cli_circuit_plan(&query->input, query->device,
                             (ws_plan_options){.purpose = WS_FOR_ASSIGNMENTS}, &query->plan));
    CLI_TRY(assign(query));
    CLI_TRY(refuse_zero_rows(query));

    if (cli_has(query->arguments, OPTION(JSON)))
        print_json(query);
    else
        print_text(query);
    return CLI_DONE;
}

static cli_result run_job(job query)
{
    cli_result result = perform(&query);

    free(query.assignments);
    free(query.log_weights);
    free(query.status);
    ws_plan_release(query.plan);
    ws_device_release(query.device);
    cli_circuit_free(&query.input);
    return result;
}

static cli_result run_mpe(const cli_arguments *arguments)
{
    return run_job((job){.arguments = arguments});
}

static cli_result run_sample(const cli_arguments *arguments)
{
    return run_job((job){.arguments = arguments, .is_sample = true});
}

const cli_command cli_circuit_mpe = {
    .syntax =
        {
            .name = "circuit mpe",
            .operands = "FILE",
            .min_operands = 1,
            .max_operands = 1,
            .summary = "Find a circuit's most probable assignment",
            .options = CLI_OPTIONS(OPTION(VARS), OPTION(ROOT), OPTION(WEIGHTS), OPTION(INPUT),
                                   OPTION(GIVEN), OPTION(DEVICE), OPTION(JSON)),
        },
    .run = run_mpe,
};

const cli_command cli_circuit_sample = {
    .syntax =
        {
            .name = "circuit sample",
            .operands = "FILE",
            .min_operands = 1,
            .max_operands = 1,
            .summary = "Draw models of a circuit, each with a chance of its weight over Z",
            .options = CLI_OPTIONS(OPTION(SAMPLES), OPTION(SEED), OPTION(VARS), OPTION(ROOT),
                                   OPTION(WEIGHTS), OPTION(INPUT), OPTION(GIVEN), OPTION(DEVICE),
                                   OPTION(JSON)),
        },
    .run = run_sample,
};
