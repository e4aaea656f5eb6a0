/* The file of --weights: text, which is one row, or a .npy batch. The content tells which. */
#ifndef CLI_CIRCUIT_WEIGHTS_H
#define CLI_CIRCUIT_WEIGHTS_H

#include "commands.h"
#include "common/npy.h"

/* With no file, there is one row, and every literal weighs 1. */
typedef struct cli_weights {
    const char *name;
    uint32_t variables; /* The least that the circuit must have. */
    size_t rows;
    bool batched; /* The array has an axis of rows, so the results get one. */

    ws_weights *text;
    cli_array array;
    ws_input input;
} cli_weights;

/* Free the weights even if this fails. */
cli_result cli_weights_read(const cli_arguments *arguments, cli_weights *weights);
void cli_weights_free(cli_weights *weights);

/* Fails if an array's shape does not suit a circuit of this many variables. */
cli_result cli_weights_check_shape(const cli_weights *weights, uint32_t variables);

/* Fills zeroed tables of `rows` x `variables` log weights. */
cli_result cli_weights_get_logs(const cli_weights *weights, uint32_t variables, double *log_true,
                                double *log_false);

#endif
