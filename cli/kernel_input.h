/* What the kernel commands share: the source that a command line names, and how it was served. */
#ifndef CLI_KERNEL_INPUT_H
#define CLI_KERNEL_INPUT_H

#include "commands.h"

/* A source with only what -D, -I and --option give. */
ws_kernel_source cli_kernel_settings(const cli_arguments *arguments);

/* The same with --target, and with FILE and ENTRY, which are the first two operands. */
ws_kernel_source cli_kernel_source(const cli_arguments *arguments);
void cli_kernel_source_free(ws_kernel_source *source);

/* A device that runs the source's language. */
ws_device_needs cli_kernel_needs(const ws_kernel_source *source);

/* Each refuses an `output` that is that file, or that source or a header of it. It may be NULL. */
cli_result cli_spare_file(const char *input, const char *output);
cli_result cli_spare_source(const ws_kernel_source *source, const char *output);

/* Adds the keys `cache`, `load_seconds` and, after a compile, `reason`. */
void cli_json_load_report(cli_json *json, const ws_load_report *report);

/* One line, such as "scale: loaded from the disk cache in 1.2 ms". */
void cli_print_load_report(const char *entry, const ws_load_report *report);

#endif
