#include "common/json.h"

#include <inttypes.h>
#include <math.h>

#include "common/report.h"

/* The length of the well-formed UTF-8 character at `text`, or 0. */
static int character_length(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xc0 || text[0] >= 0xf8)
        return 0;

    int length = 2 + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    uint32_t code = text[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

static void write_string(FILE *file, const char *text)
{
    fputc('"', file);
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int length = character_length(at);
        if (length == 0)
            fputs("\\ufffd", file);
        else if (*at == '"' || *at == '\\')
            fprintf(file, "\\%c", *at);
        else if (*at < ' ')
            fprintf(file, "\\u%04x", *at);
        else
            fwrite(at, 1, (size_t)length, file);
        at += length ? length : 1;
    }
    fputc('"', file);
}

static void start_item(cli_json *json, const char *key)
{
    if (json->after_item)
        fputs(", ", json->file);
    if (key) {
        write_string(json->file, key);
        fputs(": ", json->file);
    }
    json->after_item = true;
}

static void open_container(cli_json *json, const char *key, bool is_array)
{
    start_item(json, key);
    fputc(is_array ? '[' : '{', json->file);
    json->arrays = json->arrays << 1 | is_array;
    json->depth++;
    json->after_item = false;
}

void cli_json_object(cli_json *json, const char *key)
{
    open_container(json, key, false);
}

void cli_json_array(cli_json *json, const char *key)
{
    open_container(json, key, true);
}

void cli_json_end(cli_json *json)
{
    fputc(json->arrays & 1 ? ']' : '}', json->file);
    json->arrays >>= 1;
    json->after_item = --json->depth > 0;
    if (json->depth == 0)
        fputc('\n', json->file);
}

void cli_json_string(cli_json *json, const char *key, const char *text)
{
    start_item(json, key);
    write_string(json->file, text);
}

void cli_json_boolean(cli_json *json, const char *key, bool value)
{
    start_item(json, key);
    fputs(value ? "true" : "false", json->file);
}

void cli_json_integer(cli_json *json, const char *key, int64_t value)
{
    start_item(json, key);
    fprintf(json->file, "%" PRId64, value);
}

static void write_number(cli_json *json, const char *key, double value, bool single)
{
    start_item(json, key);
    fprintf(json->file, isfinite(value) ? "%s" : "\"%s\"", cli_number_text(value, single).text);
}

void cli_json_number(cli_json *json, const char *key, double value)
{
    write_number(json, key, value, false);
}

void cli_json_float(cli_json *json, const char *key, float value)
{
    write_number(json, key, value, true);
}
