/* A kernel's ARG on the command line: a scalar, or a buffer from and to .npy files. */
#ifndef CLI_KERNEL_ARGUMENTS_H
#define CLI_KERNEL_ARGUMENTS_H

#include "commands.h"
#include "common/npy.h"

/* All zero is an empty one. */
typedef struct cli_kernel_argument {
    ws_arg scalar; /* If there is neither path. */
    char *input_path;
    char *output_path;
    cli_array array;
    ws_buffer *buffer;
    cli_output output;
} cli_kernel_argument;

/* Touches no file. */
cli_result cli_kernel_argument_parse(const char *text, cli_kernel_argument *argument);

/* Reads the input, or clears the output, and gives what to launch with. */
cli_result cli_kernel_argument_upload(cli_kernel_argument *argument, ws_device *device,
                                      ws_arg *arg);

/* Writes an output in full, ready for cli_output_commit. */
cli_result cli_kernel_argument_download(cli_kernel_argument *argument);

void cli_kernel_argument_free(cli_kernel_argument *argument);

#endif
