#include "circuit_input.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "circuit_weights.h"

#define NOT_STATED UINT64_MAX

/* A larger batch goes through the plan in parts. */
enum { MAX_PLAN_ROWS = 1024 };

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

static cli_result fill_roots(const char *path, cli_circuit *input)
{
    if (input->root >= input->info.roots)
        return cli_fail("--root is %" PRIu32 ", but the last root of %s is %" PRIu32, input->root,
                        cli_input_name(path), input->info.roots - 1);

    input->roots = cli_allocate(input->rows, sizeof *input->roots);
    for (size_t row = 0; row < input->rows; row++)
        input->roots[row] = (int32_t)input->root;
    return CLI_DONE;
}

cli_result cli_circuit_read(const cli_arguments *arguments, cli_circuit *input)
{
    const char *path = arguments->operands[0];
    const char *weights_path = cli_value(arguments, OPTION(WEIGHTS));
    uint64_t variables = NOT_STATED;
    uint64_t root = 0;
    *input = (cli_circuit){.info = {.struct_size = sizeof input->info}};
    if (weights_path && strcmp(weights_path, "-") == 0 && strcmp(path, "-") == 0)
        return cli_misuse("the circuit and its weights cannot both come from standard input");
    CLI_TRY(cli_get_number(arguments, OPTION(VARS), 0, WS_MAX_VARIABLES, &variables));
    CLI_TRY(cli_get_number(arguments, OPTION(ROOT), 0, WS_MAX_ROOTS - 1, &root));
    CLI_TRY(parse_given(arguments, input));
    input->root = (uint32_t)root;

    cli_weights weights;
    cli_result result = cli_weights_read(arguments, &weights);
    if (result == CLI_DONE)
        result = load_circuit(path, variables, &weights, input);
    if (result == CLI_DONE)
        result = fill_tables(&weights, input);
    cli_weights_free(&weights);
    return result == CLI_DONE ? fill_roots(path, input) : result;
}

void cli_circuit_free(cli_circuit *input)
{
    ws_circuit_release(input->circuit);
    free(input->given);
    free(input->log_true);
    free(input->log_false);
    free(input->roots);
}

cli_result cli_circuit_require_root(const cli_arguments *arguments, const cli_circuit *input)
{
    if (input->info.roots == 1 || cli_has(arguments, OPTION(ROOT)))
        return CLI_DONE;
    return cli_fail("%s has %" PRIu32 " roots; choose one with --root, from 0",
                    cli_input_name(arguments->operands[0]), input->info.roots);
}

cli_result cli_circuit_plan(const cli_circuit *input, ws_device *device, ws_plan_options options,
                            ws_plan **plan)
{
    options.struct_size = sizeof options;
    options.max_rows = input->rows < MAX_PLAN_ROWS ? input->rows : MAX_PLAN_ROWS;
    for (;; options.max_rows /= 2) {
        ws_status status = ws_plan_create(device, input->circuit, &options, plan);
        if (status != WS_NO_MEMORY || options.max_rows == 1)
            return cli_check(status);
    }
}

void cli_circuit_print_variables(const cli_circuit *input, cli_json *json)
{
    cli_json_integer(json, "variables", input->info.variables);
    cli_json_boolean(json, "variables_guessed", input->info.variables_guessed);
}

void cli_circuit_print_rows(const cli_circuit *input, cli_json *json, const char *key,
                            cli_row_printer print_row, const void *context)
{
    if (!input->batched) {
        print_row(context, json, key, 0);
        return;
    }

    cli_json_array(json, key);
    for (size_t row = 0; row < input->rows; row++)
        print_row(context, json, NULL, row);
    cli_json_end(json);
}

void cli_circuit_print_literals(const cli_circuit *input, cli_json *json, const char *key,
                                const int8_t *values)
{
    const char *separator = "";
    if (json)
        cli_json_array(json, key);
    for (int32_t variable = 1; variable <= (int32_t)input->info.variables; variable++) {
        int32_t literal = values[variable - 1] * variable;
        if (literal && json) {
            cli_json_integer(json, NULL, literal);
        } else if (literal) {
            printf("%s%" PRId32, separator, literal);
            separator = " ";
        }
    }

    if (json)
        cli_json_end(json);
    else
        putchar('\n');
}
