/* What the circuit commands share: FILE, --vars, --root, --weights, --input and --given. */
#ifndef CLI_CIRCUIT_INPUT_H
#define CLI_CIRCUIT_INPUT_H

#include "commands.h"

typedef struct cli_circuit {
    ws_circuit *circuit;
    ws_circuit_info info;
    uint32_t root;
    int32_t *given;
    size_t given_count;

    size_t rows;
    bool batched; /* Results get an axis of rows. */
    /* Both `rows` x variables, with -inf for the opposite of each given literal. */
    double *log_true;
    double *log_false;
    int32_t *roots; /* `root`, for each row. */
} cli_circuit;

/* FILE is the first operand. Free the input even if this fails. */
cli_result cli_circuit_read(const cli_arguments *arguments, cli_circuit *input);
void cli_circuit_free(cli_circuit *input);

/* For a command that answers for one root: fails if there are several and --root chose none. */
cli_result cli_circuit_require_root(const cli_arguments *arguments, const cli_circuit *input);

/* Picks `max_rows`: as many of the input's as suit the device's memory. */
cli_result cli_circuit_plan(const cli_circuit *input, ws_device *device, ws_plan_options options,
                            ws_plan **plan);

/* The keys `variables` and `variables_guessed`. */
void cli_circuit_print_variables(const cli_circuit *input, cli_json *json);

/* Prints one row's result under `key`, which is NULL inside a list. */
typedef void (*cli_row_printer)(const void *context, cli_json *json, const char *key, size_t row);

/* The result of the only row, or for a batch, a list of each row's. */
void cli_circuit_print_rows(const cli_circuit *input, cli_json *json, const char *key,
                            cli_row_printer print_row, const void *context);

/* The literal of each variable whose value is 1 or -1: a JSON list, or a line if `json` is NULL. */
void cli_circuit_print_literals(const cli_circuit *input, cli_json *json, const char *key,
                                const int8_t *values);

#endif
