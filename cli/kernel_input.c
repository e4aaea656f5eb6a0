#include "kernel_input.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <warmstart/registry.h>

ws_kernel_source cli_kernel_settings(const cli_arguments *arguments)
{
    ws_kernel_source source = {.struct_size = sizeof source};
    source.defines = cli_values(arguments, OPTION(DEFINE), &source.define_count);
    source.include_dirs = cli_values(arguments, OPTION(INCLUDE), &source.include_dir_count);
    source.options = cli_values(arguments, OPTION(COMPILER), &source.option_count);
    return source;
}

ws_kernel_source cli_kernel_source(const cli_arguments *arguments)
{
    ws_kernel_source source = cli_kernel_settings(arguments);
    source.path = arguments->operands[0];
    source.entry = arguments->operands[1];
    source.target = cli_value(arguments, OPTION(TARGET));
    return source;
}

void cli_kernel_source_free(ws_kernel_source *source)
{
    free((void *)source->defines);
    free((void *)source->include_dirs);
    free((void *)source->options);
}

static bool is_file(const char *path, struct stat *facts)
{
    return path && stat(path, facts) == 0 && S_ISREG(facts->st_mode);
}

/* A pipe can be read only once, so nothing but its name tells its language. */
static ws_language language_of_file(const char *path)
{
    enum { START_BYTES = 4096 };
    struct stat facts;
    ws_language language = ws_language_of_path(path);
    FILE *file = !language && is_file(path, &facts) ? fopen(path, "rb") : NULL;
    if (file) {
        char start[START_BYTES];
        language = ws_language_of_code(start, fread(start, 1, sizeof start, file));
        fclose(file);
    }
    return language ? language : WS_LANGUAGE_CUDA;
}

ws_device_needs cli_kernel_needs(const ws_kernel_source *source)
{
    return (ws_device_needs){.languages = WS_LANGUAGE_BIT(language_of_file(source->path))};
}

cli_result cli_spare_file(const char *input, const char *output)
{
    struct stat read, written;
    if (is_file(input, &read) && is_file(output, &written) && read.st_dev == written.st_dev &&
        read.st_ino == written.st_ino)
        return cli_misuse("writing %s would replace the kernel's own %s", output, input);
    return CLI_DONE;
}

typedef struct sparing {
    const char *output;
    cli_result result;
} sparing;

static void spare_header(void *context, const char *name, const char *path)
{
    sparing *check = context;
    if (name && check->result == CLI_DONE)
        check->result = cli_spare_file(path, check->output);
}

/* A pipe can be read only once. A source that cannot be listed is left for its load to report. */
cli_result cli_spare_source(const ws_kernel_source *source, const char *output)
{
    struct stat facts;
    sparing check = {output, cli_spare_file(source->path, output)};
    if (is_file(output, &facts) && is_file(source->path, &facts))
        ws_kernel_source_list_headers(source, spare_header, &check);
    return check.result;
}

/* A file that needs no compiling counts as coming from disk. */
static const char *origin_name(ws_origin origin)
{
    if (origin == WS_ORIGIN_COMPILED)
        return "compiled";
    return origin == WS_ORIGIN_MEMORY ? "memory" : "disk";
}

void cli_json_load_report(cli_json *json, const ws_load_report *report)
{
    cli_json_string(json, "cache", origin_name(report->origin));
    if (report->origin == WS_ORIGIN_COMPILED)
        cli_json_string(json, "reason", report->reason);
    cli_json_number(json, "load_seconds", report->seconds);
}

void cli_print_load_report(const char *entry, const ws_load_report *report)
{
    cli_text time = cli_seconds_text(report->seconds);
    if (report->origin == WS_ORIGIN_COMPILED)
        printf("%s: compiled in %s (%s)\n", entry, time.text, report->reason);
    else if (report->origin == WS_ORIGIN_BINARY)
        printf("%s: loaded in %s\n", entry, time.text);
    else
        printf("%s: loaded from the %s cache in %s\n", entry, origin_name(report->origin),
               time.text);
}
