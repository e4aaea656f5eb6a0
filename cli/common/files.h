/* Reading whole files, and replacing files all at once or not at all. */
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include <stdio.h>

#include "common/report.h"

typedef struct cli_bytes {
    char *data; /* For free(), even after a failure. A NUL follows the content. */
    size_t size;
} cli_bytes;

/* The path "-" is standard input. */
cli_result cli_read_file(const char *path, cli_bytes *bytes);

/* What messages call that path. */
const char *cli_input_name(const char *path);

/* A file that is written beside its target, and renamed over it once the command has succeeded. A
 * device or a pipe is written directly. All zero is one that was never opened. */
typedef struct cli_output {
    FILE *file;
    const char *path;
    char *target; /* `path`, through any symbolic link. */
    char *temporary;
} cli_output;

/* Refuses "-", which as an input is no file. Standard output is for the command's report. */
cli_result cli_check_output_path(const char *path);

cli_result cli_output_open(cli_output *output, const char *path);

/* Fails if any write to `file` did. */
cli_result cli_output_close(cli_output *output);
cli_result cli_output_commit(cli_output *output);

/* Always call this last. It removes what was not committed. */
void cli_output_free(cli_output *output);

#endif
