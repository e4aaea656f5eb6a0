/* What the circuit commands share: FILE, --vars, --weights, --input and --given. */
#ifndef CLI_CIRCUIT_INPUT_H
#define CLI_CIRCUIT_INPUT_H

#include "commands.h"

typedef struct cli_circuit {
    ws_circuit *circuit;
    ws_circuit_info info;
    int32_t *given;
    size_t given_count;

    size_t rows;
    bool batched; /* Results get an axis of rows. */
    /* Both `rows` x variables, with -inf for the opposite of each given literal. */
    double *log_true;
    double *log_false;
} cli_circuit;

/* FILE is the first operand. Free the input even if this fails. */
cli_result cli_circuit_read(const cli_arguments *arguments, cli_circuit *input);
void cli_circuit_free(cli_circuit *input);

#endif
