/* The JSON writer. It writes one value on one line, as the calls come.
 *
 *     cli_json json = {.file = stdout};
 *     cli_json_object(&json, NULL);
 *     cli_json_number(&json, "log_z", log_z);
 *     cli_json_end(&json);
 *
 * `key` is NULL for the outermost value and for the items of an array. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct cli_json {
    FILE *file;
    int depth;       /* Up to 64. */
    uint64_t arrays; /* A bit for each open container, the innermost lowest: is it an array? */
    bool after_item;
} cli_json;

void cli_json_object(cli_json *json, const char *key);
void cli_json_array(cli_json *json, const char *key);

/* Closes the innermost container. A newline follows the outermost. */
void cli_json_end(cli_json *json);

/* Bytes that are not UTF-8 become U+FFFD. */
void cli_json_string(cli_json *json, const char *key, const char *text);
void cli_json_boolean(cli_json *json, const char *key, bool value);
void cli_json_integer(cli_json *json, const char *key, int64_t value);

/* Numbers that are not finite become the strings "inf", "-inf" and "nan". */
void cli_json_number(cli_json *json, const char *key, double value);
void cli_json_float(cli_json *json, const char *key, float value);

#endif
