/* How a program fails, warns and ends. Messages go to standard error. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include <warmstart/base.h>

#define CLI_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The exit status. A function that gives a failure has printed its cause. */
typedef enum cli_result { CLI_DONE = 0, CLI_FAILED = 1, CLI_WRONG_USAGE = 2 } cli_result;

/* Names the program in messages, and sends the library's warnings to standard error. */
void cli_start(const char *program);

/* Prints "PROGRAM: KIND: ...". */
void cli_message(const char *kind, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define cli_fail(...) (cli_message("error", __VA_ARGS__), CLI_FAILED)
#define cli_misuse(...) (cli_message("error", __VA_ARGS__), CLI_WRONG_USAGE)
#define cli_note(...) cli_message("note", __VA_ARGS__)

/* Turns a library call's failure into the program's. */
static inline cli_result cli_check(ws_status status)
{
    return status == WS_OK ? CLI_DONE : cli_fail("%s", ws_last_error());
}

#define CLI_TRY(call)                                                                              \
    do {                                                                                           \
        cli_result tried_ = (call);                                                                \
        if (tried_ != CLI_DONE)                                                                    \
            return tried_;                                                                         \
    } while (0)

/* CLI_TRY for a library call. */
#define CLI_CHECK(call) CLI_TRY(cli_check(call))

/* Fails if any write to standard output so far has. */
cli_result cli_flush(void);

/* Zeroed memory and a formatted string, both for free(). Without memory, the program exits. */
void *cli_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
char *cli_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

typedef struct cli_text {
    char text[40];
} cli_text;

/* Digits that read back as the same double, or the same float if `single`; or inf, -inf or nan. */
cli_text cli_number_text(double value, bool single);

/* Such as "1.25 ms", and "79.2 GiB". */
cli_text cli_seconds_text(double seconds);
cli_text cli_bytes_text(uint64_t bytes);

#endif
