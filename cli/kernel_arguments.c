#include "kernel_arguments.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct element_type {
    const char *name;
    size_t bytes;
    ws_arg_kind scalar; /* 0 for a type that only buffers have. */
} element_type;

/* A name's first letter is NumPy's for the kind. */
static const element_type types[] = {
    {"i32", 4, WS_ARG_I32}, {"u32", 4, WS_ARG_U32}, {"i64", 8, WS_ARG_I64}, {"u64", 8, WS_ARG_U64},
    {"f32", 4, WS_ARG_F32}, {"f64", 8, WS_ARG_F64}, {"i8", 1, 0},           {"u8", 1, 0},
    {"i16", 2, 0},          {"u16", 2, 0},          {"f16", 2, 0},
};

/* What follows "WORD:" at the start of `text`, or NULL. */
static const char *after(const char *text, const char *word)
{
    size_t length = strlen(word);
    return strncmp(text, word, length) == 0 && text[length] == ':' ? text + length + 1 : NULL;
}

static const element_type *find_type(const char *text)
{
    for (size_t i = 0; i < CLI_COUNT_OF(types); i++)
        if (after(text, types[i].name))
            return &types[i];
    return NULL;
}

/* Decimal, or hexadecimal after 0x. A leading 0 does not mean octal. */
static bool parse_integer(const char *text, ws_arg *arg)
{
    char *end = NULL;
    int base = strpbrk(text, "xX") ? 16 : 10;
    errno = 0;
    if (arg->kind == WS_ARG_I32 || arg->kind == WS_ARG_I64) {
        int64_t value = strtoll(text, &end, base);
        *arg = arg->kind == WS_ARG_I64 ? ws_arg_i64(value) : ws_arg_i32((int32_t)value);
        if (arg->kind == WS_ARG_I32 && arg->value.i32 != value)
            return false;
    } else {
        uint64_t value = strtoull(text, &end, base);
        *arg = arg->kind == WS_ARG_U64 ? ws_arg_u64(value) : ws_arg_u32((uint32_t)value);
        if (strchr(text, '-') || (arg->kind == WS_ARG_U32 && arg->value.u32 != value))
            return false;
    }
    return end > text && !*end && errno == 0;
}

static bool parse_real(const char *text, ws_arg *arg)
{
    char *end = NULL;
    errno = 0;
    bool single = arg->kind == WS_ARG_F32;
    double value = single ? strtof(text, &end) : strtod(text, &end);
    bool out_of_range = errno == ERANGE && (value == 0 || isinf(value));
    *arg = single ? ws_arg_f32((float)value) : ws_arg_f64(value);
    return end > text && !*end && !out_of_range;
}

static cli_result parse_scalar(const char *text, const element_type *type, ws_arg *arg)
{
    const char *value = after(text, type->name);
    *arg = ws_arg_of_kind(type->scalar);
    if (type->name[0] == 'f' ? parse_real(value, arg) : parse_integer(value, arg))
        return CLI_DONE;
    return cli_misuse("argument %s: \"%s\" is not a number that fits %s", text, value, type->name);
}

static bool parse_shape(const char *at, cli_array *array)
{
    for (;; at++) {
        uint64_t size = 0;
        if (array->axes == CLI_MAX_AXES || !cli_scan_number(&at, &size))
            return false;
        array->shape[array->axes++] = (size_t)size;
        if (*at != ',' && *at != 'x')
            return !*at && cli_array_measure(array);
    }
}

/* PATH:TYPE:SHAPE is split from the right, since a path may have colons. */
static cli_result parse_out(const char *text, const char *rest, cli_kernel_argument *argument)
{
    const char *shape = strrchr(rest, ':');
    const char *path_end = NULL;
    for (const char *at = rest; shape && at < shape; at++)
        if (*at == ':')
            path_end = at;
    if (!path_end || path_end == rest)
        return cli_misuse("argument %s: an output needs a path, a type and a size, such as "
                          "out:B.npy:f32:1024",
                          text);

    const element_type *type = find_type(path_end + 1);
    if (!type)
        return cli_misuse("argument %s: the type is not one of i8 to i64, u8 to u64 or f16 to f64",
                          text);
    argument->array = (cli_array){.kind = type->name[0], .item_bytes = type->bytes};
    if (!parse_shape(shape + 1, &argument->array))
        return cli_misuse("argument %s: \"%s\" is not a size, such as 1024 or 32x32", text,
                          shape + 1);
    argument->output_path = cli_format("%.*s", (int)(path_end - rest), rest);
    return CLI_DONE;
}

static cli_result parse_inout(const char *text, const char *rest, cli_kernel_argument *argument)
{
    const char *ending = strstr(rest, ".npy:");
    const char *colon = strchr(ending ? ending : rest, ':');
    if (!colon || colon == rest || !colon[1])
        return cli_misuse("argument %s: two paths are needed, such as inout:A.npy:B.npy", text);
    argument->input_path = cli_format("%.*s", (int)(colon - rest), rest);
    argument->output_path = cli_format("%s", colon + 1);
    return CLI_DONE;
}

cli_result cli_kernel_argument_parse(const char *text, cli_kernel_argument *argument)
{
    const element_type *type = find_type(text);
    if (type && type->scalar)
        return parse_scalar(text, type, &argument->scalar);

    const char *rest = after(text, "out");
    if (rest)
        return parse_out(text, rest, argument);
    rest = after(text, "inout");
    if (rest)
        return parse_inout(text, rest, argument);
    rest = after(text, "in");
    if (!rest || !*rest)
        return cli_misuse("argument %s is neither a scalar (i32:7; also u32, i64, u64, f32, f64) "
                          "nor a buffer (in:A.npy, out:B.npy:f32:1024, inout:A.npy:B.npy)",
                          text);
    argument->input_path = cli_format("%s", rest);
    return CLI_DONE;
}

cli_result cli_kernel_argument_upload(cli_kernel_argument *argument, ws_device *device, ws_arg *arg)
{
    cli_array *array = &argument->array;
    if (argument->input_path) {
        CLI_TRY(cli_npy_load(argument->input_path, array));
    } else if (argument->output_path) {
        array->data = cli_allocate(array->count, array->item_bytes);
    } else {
        *arg = argument->scalar;
        return CLI_DONE;
    }

    ws_buffer_options options = {.struct_size = sizeof options, .contents = array->data};
    CLI_CHECK(
        ws_buffer_create(device, array->count * array->item_bytes, &options, &argument->buffer));
    *arg = argument->output_path ? ws_arg_write(argument->buffer) : ws_arg_read(argument->buffer);
    return CLI_DONE;
}

cli_result cli_kernel_argument_download(cli_kernel_argument *argument)
{
    if (!argument->output_path)
        return CLI_DONE;

    cli_array *array = &argument->array;
    CLI_CHECK(ws_buffer_read(argument->buffer, 0, array->data, ws_buffer_size(argument->buffer)));
    CLI_TRY(cli_output_open(&argument->output, argument->output_path));
    cli_npy_write(argument->output.file, array);
    return cli_output_close(&argument->output);
}

void cli_kernel_argument_free(cli_kernel_argument *argument)
{
    cli_output_free(&argument->output);
    ws_buffer_release(argument->buffer);
    free(argument->array.data);
    free(argument->input_path);
    free(argument->output_path);
}
