/* `warmstart circuit count`. */
#include <inttypes.h>
#include <stdlib.h>

#include "circuit_input.h"

enum { DECIMAL = 10 };

typedef struct job {
    cli_circuit input;
    bool per_variable;
    ws_counts *counts;
    char *digits;
    size_t capacity;
} job;

static cli_result get_digits(job *count, int32_t literal)
{
    return cli_check(
        ws_counts_get(count->counts, literal, DECIMAL, count->digits, count->capacity));
}

static cli_result print_json_list(job *count, cli_json *json, const char *key, int32_t sign)
{
    cli_json_array(json, key);
    for (int32_t variable = 1; variable <= (int32_t)count->input.info.variables; variable++) {
        CLI_TRY(get_digits(count, sign * variable));
        cli_json_string(json, NULL, count->digits);
    }
    cli_json_end(json);
    return CLI_DONE;
}

static cli_result print_json(job *count)
{
    cli_json json = {.file = stdout};
    cli_json_object(&json, NULL);
    cli_circuit_print_variables(&count->input, &json);
    cli_json_string(&json, "count", count->digits);
    if (count->per_variable) {
        CLI_TRY(print_json_list(count, &json, "count_true", 1));
        CLI_TRY(print_json_list(count, &json, "count_false", -1));
    }
    cli_json_end(&json);
    return CLI_DONE;
}

static cli_result print_text(job *count)
{
    int width = printf("%s\n", count->digits) - 1;
    if (!count->per_variable)
        return CLI_DONE;

    width = width < (int)sizeof "false" ? (int)sizeof "false" - 1 : width;
    printf("%8s  %*s  %*s\n", "variable", width, "true", width, "false");
    for (int32_t variable = 1; variable <= (int32_t)count->input.info.variables; variable++) {
        CLI_TRY(get_digits(count, variable));
        printf("%8" PRId32 "  %*s", variable, width, count->digits);
        CLI_TRY(get_digits(count, -variable));
        printf("  %*s\n", width, count->digits);
    }
    return CLI_DONE;
}

static cli_result perform(const cli_arguments *arguments, job *count)
{
    CLI_TRY(cli_circuit_read(arguments, &count->input));
    CLI_TRY(cli_circuit_require_root(arguments, &count->input));
    ws_count_options options = {
        .struct_size = sizeof options,
        .root = count->input.root,
        .assumptions = count->input.given,
        .assumption_count = count->input.given_count,
        .per_variable = count->per_variable,
    };
    CLI_CHECK(ws_circuit_count(count->input.circuit, &options, &count->counts));

    count->capacity = ws_counts_capacity(count->counts);
    count->digits = cli_allocate(count->capacity, 1);
    CLI_TRY(get_digits(count, WS_ALL_MODELS));
    return cli_has(arguments, OPTION(JSON)) ? print_json(count) : print_text(count);
}

static cli_result run_command(const cli_arguments *arguments)
{
    job count = {.per_variable = cli_has(arguments, OPTION(PER_VARIABLE))};
    cli_result result = perform(arguments, &count);

    free(count.digits);
    ws_counts_release(count.counts);
    cli_circuit_free(&count.input);
    return result;
}

const cli_command cli_circuit_count = {
    .syntax =
        {
            .name = "circuit count",
            .operands = "FILE",
            .min_operands = 1,
            .max_operands = 1,
            .summary = "Count a circuit's models exactly",
            .options = CLI_OPTIONS(OPTION(VARS), OPTION(ROOT), OPTION(GIVEN), OPTION(PER_VARIABLE),
                                   OPTION(JSON)),
        },
    .run = run_command,
};
