#include "circuit_input.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "circuit_weights.h"

#define NOT_STATED UINT64_MAX

static cli_result parse_literals(const char *list, cli_circuit *input)
{
    static const char separators[] = ", \t\r\n";
    for (const char *at = list + strspn(list, separators); *at; at += strspn(at, separators)) {
        bool negative = *at == '-';
        uint64_t variable = 0;
        at += *at == '-' || *at == '+';
        if (!cli_scan_number(&at, &variable) || variable == 0 || variable > WS_MAX_VARIABLES ||
            !strchr(separators, *at))
            return cli_misuse(
                "--given takes literals, which count from 1, such as 3,-7, not \"%s\"", list);
        input->given[input->given_count++] = negative ? -(int32_t)variable : (int32_t)variable;
    }
    return CLI_DONE;
}

static cli_result parse_given(const cli_arguments *arguments, cli_circuit *input)
{
    size_t count = 0;
    size_t characters = 0;
    const char **lists = cli_values(arguments, OPTION(GIVEN), &count);
    for (size_t i = 0; i < count; i++)
        characters += strlen(lists[i]);
    input->given = cli_allocate(characters, sizeof *input->given);

    cli_result result = CLI_DONE;
    for (size_t i = 0; i < count && result == CLI_DONE; i++)
        result = parse_literals(lists[i], input);
    free((void *)lists);
    return result;
}

static cli_result apply_given(cli_circuit *input)
{
    uint32_t variables = input->info.variables;
    for (size_t i = 0; i < input->given_count; i++) {
        int32_t literal = input->given[i];
        uint32_t variable = (uint32_t)abs(literal);
        if (variable > variables)
            return cli_fail("--given names variable %" PRIu32 ", but the circuit has only %" PRIu32,
                            variable, variables);

        double *opposite = literal > 0 ? input->log_false : input->log_true;
        for (size_t row = 0; row < input->rows; row++)
            opposite[row * variables + variable - 1] = -INFINITY;
    }
    return CLI_DONE;
}

/* `stated` is the value of --vars, or NOT_STATED. */
static cli_result load_circuit(const char *path, uint64_t stated, const cli_weights *weights,
                               cli_circuit *input)
{
    ws_circuit_options options = {
        .struct_size = sizeof options,
        .variables = stated == NOT_STATED ? 0 : (uint32_t)stated,
        .min_variables = stated == NOT_STATED ? weights->variables : 0,
    };
    CLI_CHECK(ws_circuit_load(path, &options, &input->circuit));
    CLI_CHECK(ws_circuit_get_info(input->circuit, &input->info));

    /* To the library, a count of 0 means the default. */
    ws_circuit_info *info = &input->info;
    if (stated == 0 && info->variables > 0)
        return cli_fail("--vars is 0, but %s has %" PRIu32, cli_input_name(path), info->variables);

    info->variables_guessed &= stated == NOT_STATED;
    if (info->variables_guessed)
        cli_note("%s does not state its variable count; using %" PRIu32
                 ", the largest in the circuit%s (set it with --vars)",
                 cli_input_name(path), info->variables, weights->name ? " or its weights" : "");
    return CLI_DONE;
}

static cli_result fill_tables(const cli_weights *weights, cli_circuit *input)
{
    uint32_t variables = input->info.variables;
    CLI_TRY(cli_weights_check_shape(weights, variables));
    input->rows = weights->rows;
    input->batched = weights->batched;
    input->log_true = cli_allocate(input->rows * variables, sizeof(double));
    input->log_false = cli_allocate(input->rows * variables, sizeof(double));
    CLI_TRY(cli_weights_get_logs(weights, variables, input->log_true, input->log_false));
    return apply_given(input);
}

cli_result cli_circuit_read(const cli_arguments *arguments, cli_circuit *input)
{
    const char *path = arguments->operands[0];
    const char *weights_path = cli_value(arguments, OPTION(WEIGHTS));
    uint64_t variables = NOT_STATED;
    *input = (cli_circuit){.info = {.struct_size = sizeof input->info}};
    if (weights_path && strcmp(weights_path, "-") == 0 && strcmp(path, "-") == 0)
        return cli_misuse("the circuit and its weights cannot both come from standard input");
    CLI_TRY(cli_get_number(arguments, OPTION(VARS), 0, WS_MAX_VARIABLES, &variables));
    CLI_TRY(parse_given(arguments, input));

    cli_weights weights;
    cli_result result = cli_weights_read(arguments, &weights);
    if (result == CLI_DONE)
        result = load_circuit(path, variables, &weights, input);
    if (result == CLI_DONE)
        result = fill_tables(&weights, input);
    cli_weights_free(&weights);
    return result;
}

void cli_circuit_free(cli_circuit *input)
{
    ws_circuit_release(input->circuit);
    free(input->given);
    free(input->log_true);
    free(input->log_false);
}
