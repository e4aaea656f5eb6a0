/* NumPy's .npy files, versions 1 to 3, of plain numbers. */
#ifndef CLI_NPY_H
#define CLI_NPY_H

#include "common/files.h"

enum { CLI_MAX_AXES = 32 };

/* In memory, an array is always in C order and in this machine's byte order. */
typedef struct cli_array {
    char kind; /* NumPy's letter: 'b' boolean, 'i', 'u', 'f' or 'c' complex. */
    size_t item_bytes;
    int axes;
    size_t shape[CLI_MAX_AXES];
    size_t count; /* Of items; set by cli_array_measure. */
    void *data;   /* For free(). */
} cli_array;

/* Sets `count`. False if the size in bytes overflows. */
bool cli_array_measure(cli_array *array);

/* As Python writes it, such as "(2, 3)"; for free(). */
char *cli_array_shape_text(const cli_array *array);

bool cli_is_npy(const cli_bytes *bytes);

/* `name` is for messages. */
cli_result cli_npy_parse(const cli_bytes *bytes, const char *name, cli_array *array);
cli_result cli_npy_load(const char *path, cli_array *array);

/* A failure is left in the file's error flag. */
void cli_npy_write(FILE *file, const cli_array *array);

#endif
