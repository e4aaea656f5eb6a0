#include "common/report.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *program_name = "warmstart";

static void print_log(void *context, ws_log_level level, const char *message)
{
    (void)context;
    cli_message(level <= WS_LOG_WARNING ? "warning" : "note", "%s", message);
}

void cli_start(const char *program)
{
    program_name = program;
    ws_set_log(WS_LOG_WARNING, print_log, NULL);

    /* A refused write becomes an error, so that unfinished outputs are removed. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void cli_message(const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    flockfile(stderr);
    fprintf(stderr, "%s: %s: ", program_name, kind);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    funlockfile(stderr);
    va_end(arguments);
}

cli_result cli_flush(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return CLI_DONE;

    /* A reader such as `head` that has seen enough needs no message. */
    if (errno == EPIPE)
        return CLI_FAILED;
    return cli_fail("cannot write to standard output: %s", strerror(errno));
}

void *cli_allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        exit(cli_fail("no memory for %zu items of %zu bytes", count, size));
    return memory;
}

char *cli_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        exit(cli_fail("no memory for a string"));
    return text;
}

cli_text cli_number_text(double value, bool single)
{
    if (isnan(value))
        return (cli_text){"nan"};

    cli_text number;
    for (int digits = single ? FLT_DIG : DBL_DIG;; digits++) {
        snprintf(number.text, sizeof number.text, "%.*g", digits, value);
        bool exact =
            single ? strtof(number.text, NULL) == value : strtod(number.text, NULL) == value;
        if (exact || digits == DBL_DECIMAL_DIG)
            return number;
    }
}

/* Three digits, in the largest unit that leaves a whole one. */
static cli_text scaled_text(double value, double step, const char *const *units)
{
    for (; value >= step && units[1]; units++)
        value /= step;

    cli_text scaled;
    snprintf(scaled.text, sizeof scaled.text, value < 100 ? "%.3g %s" : "%.0f %s", value, *units);
    return scaled;
}

cli_text cli_seconds_text(double seconds)
{
    return scaled_text(seconds * 1e9, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

cli_text cli_bytes_text(uint64_t bytes)
{
    return scaled_text((double)bytes, 1024,
                       (const char *const[]){"bytes", "KiB", "MiB", "GiB", "TiB", NULL});
}
