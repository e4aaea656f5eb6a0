#include "common/npy.h"

#include <stdlib.h>
#include <string.h>

#include "common/options.h"

static const char magic[] = "\x93NUMPY";

/* The magic, two bytes of version, and the header's length in two bytes or four. */
enum { MAGIC_BYTES = sizeof magic - 1, LENGTH_AT = MAGIC_BYTES + 2, DATA_ALIGNMENT = 64 };

static const char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

typedef struct layout {
    size_t data_at;
    bool swapped;
    bool fortran_order;
} layout;

bool cli_array_measure(cli_array *array)
{
    size_t bytes = 0;
    array->count = 1;
    for (int axis = 0; axis < array->axes; axis++)
        if (__builtin_mul_overflow(array->count, array->shape[axis], &array->count))
            return false;
    return !__builtin_mul_overflow(array->count, array->item_bytes, &bytes);
}

char *cli_array_shape_text(const cli_array *array)
{
    char text[CLI_MAX_AXES * sizeof ", 18446744073709551615"] = "";
    size_t used = 0;
    for (int axis = 0; axis < array->axes; axis++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%zu", axis ? ", " : "",
                                 array->shape[axis]);
    return cli_format("(%s%s)", text, array->axes == 1 ? "," : "");
}

bool cli_is_npy(const cli_bytes *bytes)
{
    return bytes->size >= MAGIC_BYTES && memcmp(bytes->data, magic, MAGIC_BYTES) == 0;
}

/* The header is a Python dictionary. Gives the text of a key's value, or "". */
static const char *find_value(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool parse_type(const char *at, cli_array *array, layout *found)
{
    if (*at && strchr("<>|=", *at)) {
        found->swapped = (*at == '<' || *at == '>') && *at != native_order;
        at++;
    }
    if (!*at || !strchr("biufc", *at))
        return false;

    uint64_t bytes = 0;
    array->kind = *at++;
    if (!cli_scan_number(&at, &bytes))
        return false;
    array->item_bytes = (size_t)bytes;
    return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8 || bytes == 16;
}

static bool parse_shape(const char *at, cli_array *array)
{
    if (*at++ != '(')
        return false;

    /* Python 2 wrote an L after a size. */
    for (at += strspn(at, " "); *at != ')'; at += strspn(at, "L, ")) {
        uint64_t size = 0;
        if (array->axes == CLI_MAX_AXES || !cli_scan_number(&at, &size))
            return false;
        array->shape[array->axes++] = (size_t)size;
    }
    return cli_array_measure(array);
}

static cli_result parse_dictionary(const char *header, const char *name, cli_array *array,
                                   layout *found)
{
    const char *order = find_value(header, "fortran_order");
    found->fortran_order = strncmp(order, "True", strlen("True")) == 0;
    bool has_order = found->fortran_order || strncmp(order, "False", strlen("False")) == 0;

    const char *type = find_value(header, "descr");
    if (*type && !parse_type(type, array, found))
        return cli_fail("%s: the array's type, %.*s, is not a plain number", name,
                        (int)strcspn(type, "'\"\n"), type);
    if (!*type || !has_order || !parse_shape(find_value(header, "shape"), array))
        return cli_fail("%s: the .npy header is damaged", name);
    return CLI_DONE;
}

static cli_result parse_header(const cli_bytes *bytes, const char *name, cli_array *array,
                               layout *found)
{
    const uint8_t *data = (const uint8_t *)bytes->data;
    if (!cli_is_npy(bytes))
        return cli_fail("%s: not a .npy file; write one with numpy.save", name);
    if (bytes->size < LENGTH_AT + sizeof(uint32_t))
        return cli_fail("%s: the file is cut short in its header", name);

    int version = data[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return cli_fail("%s: version %d of the .npy format is not known", name, version);

    size_t start = LENGTH_AT + (version == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
    size_t length = 0;
    for (size_t at = start; at-- > LENGTH_AT;)
        length = length << 8 | data[at];
    if (length > bytes->size - start)
        return cli_fail("%s: the file is cut short in its header", name);
    found->data_at = start + length;

    char *header = memcpy(cli_allocate(length + 1, 1), data + start, length);
    cli_result result = parse_dictionary(header, name, array, found);
    free(header);
    return result;
}

/* In Fortran order, the first axis runs fastest. */
static void copy_transposed(cli_array *array, const char *source)
{
    size_t index[CLI_MAX_AXES] = {0};
    for (size_t item = 0; item < array->count; item++) {
        size_t place = 0;
        for (int axis = 0; axis < array->axes; axis++)
            place = place * array->shape[axis] + index[axis];
        memcpy((char *)array->data + place * array->item_bytes, source + item * array->item_bytes,
               array->item_bytes);

        for (int axis = 0; axis < array->axes && ++index[axis] == array->shape[axis]; axis++)
            index[axis] = 0;
    }
}

static void swap_bytes(cli_array *array)
{
    size_t width = array->kind == 'c' ? array->item_bytes / 2 : array->item_bytes;
    char *end = (char *)array->data + array->count * array->item_bytes;
    for (char *number = array->data; width > 1 && number < end; number += width) {
        for (size_t i = 0; i < width / 2; i++) {
            char byte = number[i];
            number[i] = number[width - 1 - i];
            number[width - 1 - i] = byte;
        }
    }
}

cli_result cli_npy_parse(const cli_bytes *bytes, const char *name, cli_array *array)
{
    layout found = {0};
    *array = (cli_array){0};
    CLI_TRY(parse_header(bytes, name, array, &found));

    size_t size = array->count * array->item_bytes;
    size_t present = bytes->size - found.data_at;
    if (present != size)
        return cli_fail("%s: the header describes %zu bytes of data, but %zu follow it%s", name,
                        size, present, present < size ? "; the file is cut short" : "");

    array->data = cli_allocate(size, 1);
    if (found.fortran_order)
        copy_transposed(array, bytes->data + found.data_at);
    else
        memcpy(array->data, bytes->data + found.data_at, size);
    if (found.swapped)
        swap_bytes(array);
    return CLI_DONE;
}

cli_result cli_npy_load(const char *path, cli_array *array)
{
    cli_bytes bytes;
    cli_result result = cli_read_file(path, &bytes);
    if (result == CLI_DONE)
        result = cli_npy_parse(&bytes, cli_input_name(path), array);
    free(bytes.data);
    return result;
}

void cli_npy_write(FILE *file, const cli_array *array)
{
    char *shape = cli_array_shape_text(array);
    char *header = cli_format("{'descr': '%c%c%zu', 'fortran_order': False, 'shape': %s, }",
                              array->item_bytes == 1 ? '|' : native_order, array->kind,
                              array->item_bytes, shape);

    /* Blanks and a newline pad the header. */
    size_t start = LENGTH_AT + sizeof(uint16_t);
    size_t length = ((start + strlen(header)) / DATA_ALIGNMENT + 1) * DATA_ALIGNMENT - start;
    const uint8_t version_and_length[] = {1, 0, (uint8_t)length, (uint8_t)(length >> 8)};
    fputs(magic, file);
    fwrite(version_and_length, 1, sizeof version_and_length, file);
    fprintf(file, "%-*s\n", (int)length - 1, header);
    fwrite(array->data, array->item_bytes, array->count, file);

    free(header);
    free(shape);
}
