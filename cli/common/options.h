/* The command line's parser. The description that it parses by also prints --help. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "common/report.h"

/* A value follows its option as the next word, after "=", or directly after a one-letter name. */
typedef struct cli_option {
    const char *name;  /* With its dashes: "--vars" or "-D". */
    const char *value; /* What help calls the value, such as "N"; NULL for a flag. */
    const char *help;  /* May have several lines. */
    bool repeats;
} cli_option;

#define CLI_ANY_NUMBER SIZE_MAX

typedef struct cli_syntax {
    const char *name;     /* The words that start it, such as "circuit eval". */
    const char *operands; /* For the usage line, such as "FILE ENTRY ARG...". */
    size_t min_operands;
    size_t max_operands;
    const char *summary;              /* One line. */
    const char *details;              /* Optional; printed after the options. */
    const cli_option *const *options; /* Ends with NULL. --help is implied. */
} cli_syntax;

/* The list for `options`, at file scope. */
#define CLI_OPTIONS(...) ((const cli_option *const[]){__VA_ARGS__, NULL})

typedef struct cli_setting {
    const cli_option *option;
    const char *value;
} cli_setting;

/* The strings are those of the words that were parsed. */
typedef struct cli_arguments {
    bool help; /* Asked for; the rest is then not checked. */
    const char **operands;
    size_t operand_count;
    cli_setting *settings;
    size_t setting_count;
} cli_arguments;

/* Parses the words after the command's name, up to a NULL. Free the arguments even on failure. */
cli_result cli_parse(const cli_syntax *syntax, char *const *words, cli_arguments *arguments);
void cli_arguments_free(cli_arguments *arguments);

void cli_print_help(const char *program, const cli_syntax *syntax);

bool cli_has(const cli_arguments *arguments, const cli_option *option);

/* NULL if the option was not given. */
const char *cli_value(const cli_arguments *arguments, const cli_option *option);

/* Every value of an option that repeats, in an array for free(). */
const char **cli_values(const cli_arguments *arguments, const cli_option *option, size_t *count);

/* These leave the result alone if the option was not given. A choice is the position of the value
 * among those in the option's `value`, such as "f64|f32". */
cli_result cli_get_number(const cli_arguments *arguments, const cli_option *option, uint64_t least,
                          uint64_t most, uint64_t *number);
cli_result cli_get_choice(const cli_arguments *arguments, const cli_option *option, int *choice);

/* Reads decimal digits and moves `text` past them. False if there are none, or too many. */
bool cli_scan_number(const char **text, uint64_t *number);

#endif
