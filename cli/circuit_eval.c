/* `warmstart circuit eval`. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "circuit_input.h"

typedef struct job {
    const cli_arguments *arguments;
    bool single; /* The tables below hold floats, not doubles. */
    cli_circuit input;
    ws_device *device;
    ws_device_info device_info;
    ws_plan *plan;

    float *narrowed[2];
    void *log_z;
    int32_t *status;
    void *grad_true; /* Both NULL without --grad. */
    void *grad_false;
} job;

static cli_result create_plan(job *eval)
{
    ws_plan_options options = {
        .type = eval->single ? WS_F32 : WS_F64,
        .purpose = cli_has(eval->arguments, OPTION(GRAD)) ? WS_FOR_GRADIENTS : WS_FOR_VALUES,
        .as_written = cli_has(eval->arguments, OPTION(AS_WRITTEN)),
    };
    return cli_circuit_plan(&eval->input, eval->device, options, &eval->plan);
}

static cli_result narrow(const double *logs, size_t count, float **floats)
{
    *floats = cli_allocate(count, sizeof(float));
    for (size_t i = 0; i < count; i++) {
        (*floats)[i] = (float)logs[i];
        if (isinf((*floats)[i]) && !isinf(logs[i]))
            return cli_fail("the log weight %g does not fit f32; use --type f64", logs[i]);
    }
    return CLI_DONE;
}

static cli_result evaluate(job *eval)
{
    const cli_circuit *input = &eval->input;
    size_t cells = input->rows * input->info.variables;
    size_t bytes = eval->single ? sizeof(float) : sizeof(double);
    if (eval->single) {
        CLI_TRY(narrow(input->log_true, cells, &eval->narrowed[0]));
        CLI_TRY(narrow(input->log_false, cells, &eval->narrowed[1]));
    }

    eval->log_z = cli_allocate(input->rows, bytes);
    eval->status = cli_allocate(input->rows, sizeof *eval->status);
    if (cli_has(eval->arguments, OPTION(GRAD))) {
        eval->grad_true = cli_allocate(cells, bytes);
        eval->grad_false = cli_allocate(cells, bytes);
    }

    ws_host_evaluation evaluation = {
        .struct_size = sizeof evaluation,
        .rows = input->rows,
        .input = WS_INPUT_LOG_WEIGHTS,
        .weights_true = eval->single ? (void *)eval->narrowed[0] : input->log_true,
        .weights_false = eval->single ? (void *)eval->narrowed[1] : input->log_false,
        .root = input->info.roots > 1 ? input->roots : NULL,
        .log_z = eval->log_z,
        .status = eval->status,
        .grad_true = eval->grad_true,
        .grad_false = eval->grad_false,
    };
    return cli_check(ws_plan_evaluate_host(eval->plan, &evaluation));
}

static void note_zero_rows(const job *eval)
{
    size_t count = 0;
    for (size_t row = 0; row < eval->input.rows; row++)
        count += eval->status[row] == WS_ROW_ZERO;

    if (count > 0 && eval->input.batched)
        cli_note("Z is 0 in %zu of %zu rows; their marginals are undefined, and printed as 0",
                 count, eval->input.rows);
    else if (count > 0)
        cli_note("Z is 0, so the marginals are undefined, and printed as 0");
}

static void print_json_number(const job *eval, cli_json *json, const char *key, const void *table,
                              size_t index)
{
    if (eval->single)
        cli_json_float(json, key, ((const float *)table)[index]);
    else
        cli_json_number(json, key, ((const double *)table)[index]);
}

static void print_json_log_z(const void *context, cli_json *json, const char *key, size_t row)
{
    const job *eval = context;
    print_json_number(eval, json, key, eval->log_z, row);
}

typedef struct marginals {
    const job *eval;
    const void *table;
} marginals;

static void print_json_marginals(const void *context, cli_json *json, const char *key, size_t row)
{
    const marginals *side = context;
    size_t variables = side->eval->input.info.variables;
    cli_json_array(json, key);
    for (size_t i = 0; i < variables; i++)
        print_json_number(side->eval, json, NULL, side->table, row * variables + i);
    cli_json_end(json);
}

static void print_json(const job *eval)
{
    const cli_circuit *input = &eval->input;
    cli_json json = {.file = stdout};
    cli_json_object(&json, NULL);
    cli_json_string(&json, "device", eval->device_info.name);
    cli_json_string(&json, "type", eval->single ? "f32" : "f64");
    cli_circuit_print_variables(input, &json);

    cli_circuit_print_rows(input, &json, "log_z", print_json_log_z, eval);
    if (eval->grad_true) {
        cli_circuit_print_rows(input, &json, "grad_true", print_json_marginals,
                               &(marginals){eval, eval->grad_true});
        cli_circuit_print_rows(input, &json, "grad_false", print_json_marginals,
                               &(marginals){eval, eval->grad_false});
    }
    cli_json_end(&json);
}

static cli_text text_of(const job *eval, const void *table, size_t index)
{
    double value = eval->single ? ((const float *)table)[index] : ((const double *)table)[index];
    return cli_number_text(value, eval->single);
}

static void print_text(const job *eval)
{
    size_t variables = eval->input.info.variables;
    for (size_t row = 0; row < eval->input.rows; row++) {
        if (eval->input.batched)
            printf("%srow %zu: ", row > 0 && eval->grad_true ? "\n" : "", row);
        printf("log Z = %s\n", text_of(eval, eval->log_z, row).text);
        if (!eval->grad_true)
            continue;

        printf("%8s  %-23s  %s\n", "variable", "true", "false");
        for (size_t i = 0; i < variables; i++)
            printf("%8zu  %-23s  %s\n", i + 1,
                   text_of(eval, eval->grad_true, row * variables + i).text,
                   text_of(eval, eval->grad_false, row * variables + i).text);
    }
}

static cli_result perform(job *eval)
{
    int type = WS_F64;
    CLI_TRY(cli_get_choice(eval->arguments, OPTION(TYPE), &type));
    eval->single = type == WS_F32;

    ws_device_needs needs = {.languages = WS_LANGUAGE_BIT(WS_LANGUAGE_CUDA) |
                                          WS_LANGUAGE_BIT(WS_LANGUAGE_SPIRV),
                             .features = WS_FEATURE_F64 | WS_FEATURE_I64};
    CLI_TRY(cli_open_device(eval->arguments, needs, &eval->device, &eval->device_info));
    CLI_TRY(cli_circuit_read(eval->arguments, &eval->input));
    CLI_TRY(cli_circuit_require_root(eval->arguments, &eval->input));
    CLI_TRY(create_plan(eval));
    CLI_TRY(evaluate(eval));

    if (eval->grad_true)
        note_zero_rows(eval);
    if (cli_has(eval->arguments, OPTION(JSON)))
        print_json(eval);
    else
        print_text(eval);
    return CLI_DONE;
}

static cli_result run_command(const cli_arguments *arguments)
{
    job eval = {.arguments = arguments};
    cli_result result = perform(&eval);

    free(eval.narrowed[0]);
    free(eval.narrowed[1]);
    free(eval.log_z);
    free(eval.status);
    free(eval.grad_true);
    free(eval.grad_false);
    ws_plan_release(eval.plan);
    ws_device_release(eval.device);
    cli_circuit_free(&eval.input);
    return result;
}

const cli_command cli_circuit_eval = {
    .syntax =
        {
            .name = "circuit eval",
            .operands = "FILE",
            .min_operands = 1,
            .max_operands = 1,
            .summary = "Compute a circuit's log weighted model count and marginals",
            .details = "FILE is a c2d, d4, SDD or saved circuit, plain or in gzip, xz or zstd.\n"
                       "Either file may be -, for standard input. A .npy batch has the shape\n"
                       "(ROWS, VARIABLES, 2), true before false; or (ROWS, VARIABLES) for\n"
                       "probabilities and logits.",
            .options = CLI_OPTIONS(OPTION(VARS), OPTION(ROOT), OPTION(WEIGHTS), OPTION(INPUT),
                                   OPTION(GIVEN), OPTION(GRAD), OPTION(TYPE), OPTION(AS_WRITTEN),
                                   OPTION(DEVICE), OPTION(JSON)),
        },
    .run = run_command,
};
